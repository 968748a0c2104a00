"""Sees every call of torch's Python interface. It turns `cuda` into the CPU, and answers questions about devices."""
import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.utils._device
from torch import Tensor
from torch.overrides import TorchFunctionMode

from gridlock import torch_streams
from gridlock.callers import user_lines
from gridlock.session import refuse
from gridlock.torch_cuda import is_cuda
from gridlock.torch_memory import Place, mark, memory_of, place_of, tensors_in
from gridlock.torch_operators import ALLOCATORS, Operators, read_on_host

Handler = Callable[..., Any]

# A handler is given torch's own function, and then the arguments. While it runs, every tensor is plainly on the CPU.
HANDLERS: dict[object, Handler] = {}


def handles(*functions: object) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(functions, handler))
        return handler

    return register


class Functions(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: object, args: tuple = (), kwargs: dict | None = None) -> Any:
        __tracebackhide__ = True  # noqa: F841
        return HANDLERS.get(function, _call)(function, *args, **(kwargs or {}))


@contextlib.contextmanager
def in_python_code() -> Iterator[None]:
    """torch turns a mode off while it handles a call, but autograd and custom operators call back into user code."""
    is_on = any(isinstance(mode, Functions) for mode in torch.overrides._get_current_function_mode_stack())
    with torch._C._EnableTorchFunction(), contextlib.ExitStack() as modes:
        if not is_on:
            modes.enter_context(Functions())
        yield


operators = Operators(in_python_code)


def _is_on_device(tensor: Tensor) -> bool:
    return place_of(tensor) is Place.DEVICE


def _take_place(function: object, kwargs: dict[str, Any]) -> Place | None:
    """Where the keywords ask for the result to be. They then ask for the CPU."""
    device = kwargs.get("device")
    if device is None and function in torch.utils._device._device_constructors():
        device = torch.utils._device.CURRENT_DEVICE
    if is_cuda(device):
        kwargs["device"] = "cpu"
        return Place.DEVICE
    if kwargs.get("pin_memory"):
        kwargs["pin_memory"] = False
        return Place.PINNED
    return None if device is None else Place.HOST


def _call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True  # noqa: F841
    asked = _take_place(function, kwargs)
    is_about_device = any(map(_is_on_device, tensors_in(args)))
    return operators.call(lambda: function(*args, **kwargs), asked, Place.DEVICE if is_about_device else Place.HOST)


@handles(*(getattr(Tensor if name.startswith("new_") else torch, name) for name in ALLOCATORS))
def _empty(function: Any, /, *args: Any, **kwargs: Any) -> Tensor:
    tensor = _call(function, *args, **kwargs)
    if _is_on_device(tensor) and "out" not in kwargs:
        memory_of(tensor).leave_unwritten()
    return tensor


@handles(Tensor.new)
def _new(function: Any, tensor: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
    if all(isinstance(each, (int, torch.Size)) for each in args):
        return _empty(function, tensor, *args, **kwargs)
    return _call(function, tensor, *args, **kwargs)


@handles(torch._C._nn.one_hot)
def _one_hot(function: Any, tensor: Tensor, /, num_classes: int = -1) -> Tensor:
    """The CPU's version reads the least and the greatest index, which on a GPU would be waits."""
    if num_classes < 0 or not _is_on_device(tensor):
        return _call(function, tensor, num_classes)
    zeros = _call(Tensor.new_zeros, tensor, (*tensor.shape, num_classes))
    return _call(Tensor.scatter_, zeros, -1, tensor.unsqueeze(-1), 1)


def _moved(tensor: Tensor, place: Place, non_blocking: bool = False, **conversion: Any) -> Tensor:
    __tracebackhide__ = True  # noqa: F841
    was_on_device = _is_on_device(tensor)
    crosses = was_on_device != (place is Place.DEVICE)
    if crosses and was_on_device and non_blocking:
        place = Place.PINNED
    conversion["copy"] = conversion.get("copy", False) or crosses
    result = operators.call(lambda: tensor.to("cpu", non_blocking=non_blocking, **conversion), place, place)
    if crosses and result.grad_fn is not None:
        back = "cuda" if was_on_device else "cpu"
        result.grad_fn.register_hook(lambda grads, _: tuple(grad if grad is None else grad.to(back) for grad in grads))
    return result


@handles(Tensor.to, Tensor.type_as)
def _to(function: Any, tensor: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
    __tracebackhide__ = True  # noqa: F841
    if args and isinstance(args[0], Tensor):
        args = (torch_streams.DEVICE if _is_on_device(args[0]) else args[0].device, args[0].dtype, *args[1:])
    elif args and isinstance(args[0], torch.dtype):
        args = (kwargs.pop("device", None), *args)
    conversion = dict(zip(("device", "dtype", "non_blocking", "copy"), args), **kwargs)
    device = conversion.pop("device", None)
    if device is not None and (is_cuda(device) or torch.device(device).type == "cpu"):
        return _moved(tensor, Place.DEVICE if is_cuda(device) else Place.HOST, **conversion)
    return _call(Tensor.to, tensor, device=device, **conversion)


@handles(Tensor.type)
def _type(function: Any, tensor: Tensor, /, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    if dtype is None:
        return function(tensor).replace("torch.", "torch.cuda." if _is_on_device(tensor) else "torch.")
    if isinstance(dtype, torch.dtype):
        return _call(function, tensor, dtype, *args, **kwargs)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    return _moved(tensor, Place.DEVICE if ".cuda." in name else Place.HOST,
                  dtype=getattr(torch, name.rpartition(".")[2]).dtype)


@handles(torch.device)
def _device(function: Any, /, *args: Any, **kwargs: Any) -> torch.device:
    return function("cuda", *args) if args and type(args[0]) is int else function(*args, **kwargs)


@handles(Tensor.cuda)
def _cuda(function: Any, tensor: Tensor, /, device: object = None, non_blocking: bool = False, **kwargs: Any) -> Tensor:
    __tracebackhide__ = True  # noqa: F841
    if device is not None and not is_cuda(device):
        raise RuntimeError("Invalid device, must be cuda device")
    return _moved(tensor, Place.DEVICE, non_blocking, **kwargs)


@handles(Tensor.cpu)
def _cpu(function: Any, tensor: Tensor, /, **kwargs: Any) -> Tensor:
    __tracebackhide__ = True  # noqa: F841
    return _moved(tensor, Place.HOST, **kwargs)


@handles(torch.tensor, torch.as_tensor, torch.asarray, Tensor.new_tensor)
def _from_data(function: Any, /, *args: Any, **kwargs: Any) -> Tensor:
    """These fill a tensor where no operator shows it, so it is made first and moved afterwards."""
    for element in tensors_in([each for each in args if not isinstance(each, Tensor)]):
        read_on_host(function.__name__, element)
    place = _take_place(function, kwargs)
    if place is None and function == Tensor.new_tensor and _is_on_device(args[0]):
        place = Place.DEVICE
    if place is None:
        return function(*args, **kwargs)
    requires_grad = kwargs.pop("requires_grad", False)
    made = operators.call(lambda: function(*args, **kwargs), None, Place.HOST)
    if made.device.type == "cpu":
        made = _pin(None, made) if place is Place.PINNED else _moved(made, place)
    return made.requires_grad_() if requires_grad else made


@handles(torch._C._nn._parse_to)
def _parse_to(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For `Module.to`."""
    first = args[0] if args else None
    if type(first) is int and is_cuda(first):
        return function(torch_streams.DEVICE, *args[1:], **kwargs)
    device, *rest = function(*args, **kwargs)
    return torch_streams.DEVICE if isinstance(first, Tensor) and _is_on_device(first) else device, *rest


@handles(Tensor.pin_memory)
def _pin(function: Any, tensor: Tensor, /, device: object = None) -> Tensor:
    if _is_on_device(tensor):
        raise RuntimeError("cannot pin a CUDA tensor: only dense CPU tensors can be pinned")
    return tensor if place_of(tensor) is Place.PINNED else _moved(tensor, Place.PINNED, copy=True)


@handles(Tensor.is_pinned)
def _is_pinned(function: Any, tensor: Tensor, /, device: object = None) -> bool:
    return place_of(tensor) is Place.PINNED


def _answer_on_device(answer: object, function: Any, tensor: Tensor) -> object:
    return answer if _is_on_device(tensor) else function(tensor)


HANDLERS.update({question: functools.partial(_answer_on_device, answer) for question, answer in [
    (Tensor.device.__get__, torch_streams.DEVICE),
    (Tensor.is_cuda.__get__, True),
    (Tensor.is_cpu.__get__, False),
    (Tensor.get_device, 0),
    (torch.get_device, 0),
]})


@handles(Tensor.data_ptr)
def _data_ptr(function: Any, tensor: Tensor, /) -> int:
    if place_of(tensor) is Place.HOST or tensor.numel() == 0:
        return function(tensor)
    return memory_of(tensor).address() + tensor.storage_offset() * tensor.element_size()


def _record_stream(tensor: Tensor, stream: torch_streams.Stream) -> None:
    memory_of(tensor).record_stream(stream.cuda_stream)


@handles(Tensor.tolist, Tensor.numpy, Tensor.__array__)
def _read_on_host(function: Any, tensor: Tensor, /, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True  # noqa: F841
    if _is_on_device(tensor) and function != Tensor.tolist and not kwargs.get("force"):
        raise TypeError("can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() to copy the tensor to host "
                        "memory first.")
    if place_of(tensor) is Place.PINNED:
        read_on_host(function.__name__, tensor)
    return function(_moved(tensor.detach(), Place.HOST) if _is_on_device(tensor) else tensor, *args, **kwargs)


@handles(Tensor.__dlpack__)
def _export(function: Any, tensor: Tensor, /, **kwargs: Any) -> Any:
    if _is_on_device(tensor):
        refuse("handing a CUDA tensor to another library through DLPack")
    return function(tensor, **kwargs)


@handles(Tensor.__repr__)
def _repr(function: Any, tensor: Tensor, /, **kwargs: Any) -> str:
    read_on_host("print", tensor)
    text = function(tensor, **kwargs)
    if not _is_on_device(tensor):
        return text
    return f"{text[:-1]}, device='{torch_streams.DEVICE}')"


@handles(Tensor.__format__)
def _format(function: Any, tensor: Tensor, /, specification: str) -> str:
    return _repr(repr, tensor) if tensor.dim() != 0 and not specification else function(tensor, specification)


@handles(Tensor.__deepcopy__)
def _deepcopy(function: Any, tensor: Tensor, /, memo: dict) -> Tensor:
    copy = function(tensor, memo)
    if _is_on_device(tensor) and not _is_on_device(copy):
        mark(copy.untyped_storage(), Place.DEVICE, "deepcopy", user_lines())
    return copy


def install() -> None:
    run_backward = torch.autograd._engine_run_backward
    set_hooks = torch.autograd.graph.saved_tensors_hooks.__init__

    def backward(roots: tuple, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True  # noqa: F841
        # On a GPU it runs in the streams of the forward pass, and so follows that.
        for root in filter(_is_on_device, tensors_in(roots)):
            torch_streams.current().wait_stream(root.untyped_storage().gridlock_stream)
        with in_python_code():
            return run_backward(roots, *args, **kwargs)

    def set_hooks_in_python(hooks: object, pack_hook: Callable, unpack_hook: Callable) -> None:
        set_hooks(hooks, in_python_code()(pack_hook), in_python_code()(unpack_hook))

    torch.autograd._engine_run_backward = backward
    torch.autograd.graph.saved_tensors_hooks.__init__ = set_hooks_in_python
    # Its parser would refuse a stand-in for a stream before any mode saw the call.
    Tensor.record_stream = _record_stream
    Functions().__enter__()
    operators.__enter__()
