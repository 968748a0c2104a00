"""Stand-ins for the rest of torch.cuda, and refusals for what cannot be simulated."""
import contextlib
import functools
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import torch

from gridlock import _native, torch_streams
from gridlock.session import limits, refuse

WARP_SIZE = 32
CUDA_VERSION = "13.0"
CpuGenerator = torch.Generator


def is_cuda(device: Any) -> bool:
    if device is None or (not isinstance(device, int) and torch.device(device).type != "cuda"):
        return False
    if (device if isinstance(device, int) else torch.device(device).index) not in (None, 0):
        refuse(f"more than one GPU, so there is no device {device}")
    return True


def _require_cuda(device: Any) -> None:
    if device is not None and device != -1 and not is_cuda(device):
        raise ValueError(f"Expected a cuda device, but got: {device}")


class device:
    """There is only one, so it is always current."""

    def __init__(self, device: Any) -> None:
        _require_cuda(device)
        self.idx = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


@contextlib.contextmanager
def _no_effect(*args: object, **kwargs: object) -> Iterator[None]:
    yield


def _properties(device: Any = None) -> types.SimpleNamespace:
    known = limits()
    major, minor = divmod(known.compute_capability, 10)
    return types.SimpleNamespace(
        name=known.board_name, major=major, minor=minor, total_memory=known.memory_bytes,
        multi_processor_count=known.multiprocessors, warp_size=WARP_SIZE, L2_cache_size=known.l2_bytes,
        max_threads_per_multi_processor=known.warps_per_multiprocessor * WARP_SIZE, max_threads_per_block=1024,
        regs_per_multiprocessor=known.registers_per_multiprocessor, shared_memory_per_block=48 * 1024,
        shared_memory_per_block_optin=known.shared_bytes_per_block, is_integrated=0, is_multi_gpu_board=0,
        shared_memory_per_multiprocessor=known.shared_bytes_per_multiprocessor, gcnArchName=known.board_name,
        clock_rate=known.clock_khz, memory_clock_rate=known.memory_clock_khz, memory_bus_width=known.bus_bits)


class _AnyGenerator(type(CpuGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, CpuGenerator)


class Generator(CpuGenerator, metaclass=_AnyGenerator):  # type: ignore[misc, valid-type]
    """It draws the CPU's numbers, which differ from a GPU's for the same seed."""

    def __new__(cls, device: Any = "cpu") -> Any:
        return super().__new__(cls, "cpu") if is_cuda(device) else CpuGenerator(device)

    @property
    def device(self) -> torch.device:
        return torch_streams.DEVICE


def _returning(value: object) -> Callable[..., object]:
    return lambda *args, **kwargs: value


def _refusing(what: str, advice: str = "") -> Callable[..., NoReturn]:
    return lambda *args, **kwargs: refuse(what, advice)


def _refuse_the_rest() -> NoReturn:
    """Whatever else needs a real GPU starts by initialising it."""
    refuse(f"this use of CUDA, through `{sys._getframe(1).f_code.co_name}`")


def _compile(model: Any = None, **options: Any) -> Any:
    """The refusal of a function waits for its call, so that the file that has it can still be imported."""
    if model is None:
        return functools.partial(_compile, **options)
    if options.get("disable"):
        return model
    refusal = _refusing("torch.compile", "call the function itself, so that its own Triton kernels are checked")
    return refusal() if isinstance(model, torch.nn.Module) else refusal


def _stand_ins() -> dict[str, object]:
    random = torch.default_generator
    graphs = _refusing("CUDA graphs in Python", "launch the kernels directly")
    return {
        **dict.fromkeys(["is_available", "is_initialized"], _returning(True)),
        **dict.fromkeys(["is_bf16_supported", "is_tf32_supported"], _returning(limits().compute_capability >= 80)),
        **dict.fromkeys(["init", "empty_cache", "ipc_collect", "reset_peak_memory_stats", "_sleep"], _returning(None)),
        **dict.fromkeys(["CUDAGraph", "graph", "graph_pool_handle", "make_graphed_callables"], graphs),
        **dict.fromkeys(["memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved",
                         "memory_stats"], _refusing("torch's statistics of GPU memory")),
        **dict.fromkeys(["manual_seed", "manual_seed_all"], lambda seed: random.manual_seed(int(seed))),
        **dict.fromkeys(["seed", "seed_all"], random.seed),
        **dict.fromkeys(["stream", "StreamContext"], torch_streams.using),
        "initial_seed": random.initial_seed,
        "get_rng_state": lambda device="cuda": random.get_state(),
        "set_rng_state": lambda new_state, device="cuda": random.set_state(new_state),
        "get_rng_state_all": lambda: [random.get_state()],
        "set_rng_state_all": lambda new_states: random.set_state(new_states[0]),
        "default_generators": (random,),
        "device_count": _returning(1),
        "current_device": _returning(0),
        "set_device": _require_cuda,
        "device": device,
        "device_of": _no_effect,
        "get_device_name": _returning(limits().board_name),
        "get_device_capability": _returning(divmod(limits().compute_capability, 10)),
        "get_device_properties": _properties,
        "mem_get_info": _returning((limits().memory_bytes, limits().memory_bytes)),
        "synchronize": lambda device=None: _native.wait_on_host_for_all(),
        "Stream": torch_streams.Stream,
        "ExternalStream": _refusing("streams from outside torch"),
        "Event": torch_streams.Event,
        "current_stream": torch_streams.current,
        "default_stream": _returning(torch_streams.DEFAULT),
        "set_stream": torch_streams.set_stream,
        "is_current_stream_capturing": _returning(False),
    }


def _use_autocast_of_cpu() -> None:
    def on_cpu(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda device_type="cuda": function("cpu" if device_type == "cuda" else device_type)

    initialise = torch.autocast.__init__

    def autocast(self: Any, device_type: str, dtype: Any = None, *args: Any, **kwargs: Any) -> None:
        if device_type == "cuda":
            device_type, dtype = "cpu", dtype or torch.float16
        initialise(self, device_type, dtype, *args, **kwargs)

    torch.autocast.__init__ = autocast
    torch.is_autocast_enabled = on_cpu(torch.is_autocast_enabled)
    torch.get_autocast_dtype = on_cpu(torch.get_autocast_dtype)


def _distinct(stand_in: Any) -> object:
    """Dynamo, which torch.optim imports, fails if two of torch's functions are the same object."""
    if isinstance(stand_in, (type, tuple)):
        return stand_in
    return lambda *args, **kwargs: stand_in(*args, **kwargs)


def install() -> None:
    stand_ins = _stand_ins()
    for module in (torch.cuda, torch.cuda.random, torch.cuda.memory, torch.cuda.streams, torch.accelerator):
        for name in stand_ins.keys() & vars(module).keys():
            setattr(module, name, _distinct(stand_ins[name]))
    torch.accelerator.current_accelerator = _returning(torch.device("cuda"))
    torch.accelerator.current_device_index = _returning(0)
    for name in ("range_push", "range_pop", "mark"):
        setattr(torch.cuda.nvtx, name, _returning(0))
    torch.cuda._lazy_init = _refuse_the_rest
    torch.Generator = Generator
    torch.compile = _compile
    torch.version.cuda = torch.version.cuda or CUDA_VERSION
    _use_autocast_of_cpu()
