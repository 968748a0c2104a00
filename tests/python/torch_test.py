"""A CPU build of torch behaves as one with a GPU."""
import copy
import pickle
import threading

import numpy as np
import pytest
import torch
import torch.utils.checkpoint
from small_kernels import N, double

import gridlock

CUDA = torch.device("cuda", 0)


def on_device():
    return torch.arange(4.0, device="cuda")


def with_default_device():
    with torch.device("cuda"):
        return torch.nn.Linear(2, 2)(torch.tensor([1.0, 2.0]))


@pytest.mark.parametrize("make", [
    on_device,
    with_default_device,
    lambda: torch.zeros(2, device=0),
    lambda: torch.empty(0, device="cuda:0"),
    lambda: torch.tensor([1, 2], device=CUDA),
    lambda: torch.as_tensor(np.ones(2), device="cuda"),
    lambda: torch.ones(2).to("cuda", torch.bfloat16),
    lambda: torch.ones(2).to(on_device()),
    lambda: torch.ones(2).type_as(on_device()),
    lambda: torch.ones(2).pin_memory().cuda(non_blocking=True),
    lambda: torch.randn(2, generator=torch.Generator("cuda").manual_seed(1), device="cuda"),
    lambda: on_device().to(torch.float8_e4m3fn).view(torch.uint8),
    lambda: on_device().to(dtype=torch.half, copy=True),
    lambda: on_device().new_tensor([1.0]),
    lambda: on_device().new_zeros(3),
    lambda: on_device().sort().indices[1:].t(),
    lambda: torch.cat([on_device(), on_device()]),
    lambda: torch.nn.functional.one_hot(on_device().long(), 5),
    lambda: copy.deepcopy(on_device()),
    lambda: pickle.loads(pickle.dumps(on_device())),
    lambda: torch.ones(2).type("torch.cuda.HalfTensor"),
    lambda: torch.ones(2, device=torch.device(0)),
    lambda: torch.nn.Linear(2, 2).cuda().weight,
    lambda: torch.nn.Linear(2, 2).to(0).half().weight,
])
def test_a_tensor_is_on_the_device(make):
    tensor = make()
    assert (tensor.device, tensor.is_cuda, tensor.is_cpu) == (CUDA, True, False)


@pytest.mark.parametrize("make", [
    lambda: torch.ones(2) + 1,
    lambda: on_device().cpu(),
    lambda: on_device().to("cpu", torch.half),
    lambda: torch.zeros_like(on_device(), device="cpu"),
    lambda: torch.zeros(4).copy_(on_device()),
    lambda: torch.ones(2, pin_memory=True),
    lambda: torch.nn.Linear(2, 2, device="cuda").cpu().weight,
])
def test_a_tensor_is_on_the_host(make):
    assert make().device == torch.device("cpu")


def test_only_a_move_between_devices_copies():
    array = np.zeros(2)
    tensor = torch.as_tensor(array, device="cuda")
    tensor += 1
    tensor.cpu().zero_()
    assert tensor.cuda() is tensor and tensor.to("cuda") is tensor
    assert (array.tolist(), tensor.tolist()) == ([0, 0], [1, 1])


def test_gradients_lie_with_their_tensors():
    on_host, weights = torch.ones(4, requires_grad=True), on_device().requires_grad_()
    (on_host.cuda() * weights)[1:].cpu().sum().backward()
    assert (on_host.grad.is_cuda, weights.grad.is_cuda) == (False, True)


def test_a_checkpoint_recomputes_on_the_device():
    weights = on_device().requires_grad_()
    torch.utils.checkpoint.checkpoint(torch.sin, weights, use_reentrant=False).sum().backward()
    torch.testing.assert_close(weights.grad, weights.cos())


def test_a_view_points_into_its_storage():
    view = on_device()[1:]
    assert view.data_ptr() == view.untyped_storage().data_ptr() + 4


def test_an_optimizer_trains_a_module_under_autocast():
    layer = torch.nn.Linear(4, 1, device="cuda")
    optimizer, before = torch.optim.Adam(layer.parameters()), layer.weight.clone()
    with torch.autocast("cuda"):
        result = layer(on_device())
    result.sum().backward()
    optimizer.step()
    assert result.dtype == torch.float16 and layer.weight.is_cuda and not torch.equal(layer.weight, before)


def test_a_custom_operator_for_cuda_launches_its_kernel():
    @torch.library.custom_op("tests::double", mutates_args=(), device_types="cuda")
    def doubled(source: torch.Tensor) -> torch.Tensor:
        out = torch.empty(source.shape, device=source.device)
        double(out, source)
        return out

    doubled.register_autograd(lambda context, grad: doubled(grad.contiguous()))
    source = torch.ones(N, device="cuda", requires_grad=True)
    doubled(source).sum().backward()
    assert source.grad.tolist() == [2] * N


def test_mistakes_with_devices_raise_what_they_do_on_a_gpu():
    with pytest.raises(TypeError, match="to numpy"):
        on_device().numpy()
    with pytest.raises(ValueError, match="cpu tensor"):
        double(torch.ones(N), torch.ones(N))


def launch_in_a_thread():
    def launch():
        with pytest.raises(gridlock.UnsupportedError):
            double(tensor, tensor)

    tensor = torch.ones(N, device="cuda")
    thread = threading.Thread(target=launch)
    thread.start()
    thread.join()


@pytest.mark.parametrize("use, reason", [
    (lambda: torch.cuda.CUDAGraph(), "CUDA graphs"),
    (lambda: torch.compile(torch.sin)(on_device()), "torch.compile"),
    (lambda: torch.ones(1, device="cuda:1"), "more than one GPU"),
    (lambda: torch.cuda.max_memory_allocated(), "statistics"),
    (lambda: torch.cuda.cudart(), "`cudart`"),
    (lambda: np.from_dlpack(on_device()), "DLPack"),
    (lambda: on_device().to_sparse(), "sparse"),
    (launch_in_a_thread, "more than one thread"),
])
def test_what_cannot_be_simulated_is_inconclusive(use, reason):
    report = gridlock.check(use)
    assert report.verdict == "inconclusive" and reason in report.inconclusive_reason
