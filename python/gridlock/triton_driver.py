"""A driver for Triton that hands each launch to the simulator."""
import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch
import triton
import triton.testing
from triton._C.libtriton import nvidia
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.backends.nvidia.driver import ty_to_cpp
from triton.compiler import CompiledKernel
from triton.runtime import _allocation
from triton.runtime.autotuner import Autotuner

from gridlock import _native, torch_streams, triton_arguments
from gridlock.callers import user_lines
from gridlock.session import Session, limits, refuse
from gridlock.torch_cuda import WARP_SIZE

MOST_THREADS = 1024


class Launcher:
    """One for each compiled kernel."""

    thread = threading.get_ident()  # torch's modes, and so the simulated device, exist only in this one.

    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature = source.signature
        self.metadata = metadata
        self.kernel: _native.Kernel

    def load(self, files: dict[str, str]) -> None:
        ptx, cubin = (next(path for name, path in files.items() if name.endswith(kind)) for kind in (".ptx", ".cubin"))
        self.kernel = _native.Kernel(self.metadata.name, ptx, cubin, triton.knobs.nvidia.cuobjdump.path)

    def __call__(self, x: int, y: int, z: int, stream: int, function: object, packed_metadata: tuple[int, int, int],
                 launch_metadata: object, enter_hook: Callable | None, exit_hook: Callable | None,
                 *arguments: object) -> None:
        __tracebackhide__ = True  # noqa: F841
        if threading.get_ident() != self.thread:
            refuse("launching kernels from more than one thread")
        warps, cluster, shared_bytes = packed_metadata
        x, y, z = int(x) * cluster, int(y), int(z)
        scratch = self._scratch(x * y * z, stream)
        if enter_hook is not None:
            enter_hook(launch_metadata)
        layouts = iter(getattr(self.metadata, "tensordesc_meta", None) or [])
        parameters = [parameter for (name, signature), value in zip(self.signature.items(), arguments)
                      for parameter in triton_arguments.parameters(str(name), signature, value, layouts)]
        parameters += [triton_arguments.pointer("scratch", "u8", buffer) for buffer in scratch]
        if x * y * z > 0:
            session = Session.current
            session.settle(session.native.launch(
                self.kernel, (x, y, z), warps * WARP_SIZE, cluster, shared_bytes,
                bool(self.metadata.launch_cooperative_grid), bool(self.metadata.launch_pdl), stream, parameters,
                user_lines()))
        if exit_hook is not None:
            exit_hook(launch_metadata)

    def _scratch(self, blocks: int, stream: int) -> list[object]:
        known = self.metadata
        wanted = [(_allocation._allocator, known.global_scratch_size, known.global_scratch_align),
                  (_allocation._profile_allocator, known.profile_scratch_size, known.profile_scratch_align)]
        return [allocator.get()(blocks * size, alignment, stream) if size else None
                for allocator, size, alignment in wanted]


class Utilities:
    def get_device_properties(self, device: int) -> dict[str, int]:
        known = limits()
        return {"max_shared_mem": known.shared_bytes_per_block, "max_num_regs": known.registers_per_multiprocessor,
                "multiprocessor_count": known.multiprocessors, "warpSize": WARP_SIZE, "sm_clock_rate": known.clock_khz,
                "mem_clock_rate": known.memory_clock_khz, "mem_bus_width": known.bus_bits}

    def load_binary(self, name: str, cubin: bytes, shared_bytes: int, device: int) -> tuple[int, int, None, int, int]:
        """The module, the function, the registers, the spills and the most threads. A launch needs only the PTX."""
        return 1, 1, None, 0, MOST_THREADS

    def set_printf_fifo_size(self, size: int) -> None:
        """The simulator's has no limit."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *args: refuse(f"`{name}` of Triton's driver")


class Driver(DriverBase):
    launcher_cls = Launcher
    utils = Utilities()

    @classmethod
    def is_active(cls) -> bool:
        return True

    def map_python_to_cpp_type(self, type_name: str) -> str:
        return ty_to_cpp(type_name)

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("cuda", limits().compute_capability, WARP_SIZE)

    def get_active_torch_device(self) -> torch.device:
        return torch_streams.DEVICE

    def get_device_interface(self) -> object:
        return torch.cuda

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: int) -> None:
        torch.cuda.set_device(device)

    def get_device_capability(self, device: int = 0) -> tuple[int, int]:
        return torch.cuda.get_device_capability()

    def get_current_stream(self, device: int = 0) -> int:
        return torch_streams.current().cuda_stream

    def get_benchmarker(self) -> Callable[..., object]:
        return run_once

    def get_empty_cache_for_benchmark(self) -> torch.Tensor:
        return torch.empty(0, device="cuda")

    def clear_cache(self, cache: torch.Tensor) -> None:
        """The simulator has none."""


class CublasLt:
    """Triton's tests take their expected products from it. `b` is transposed."""

    def __init__(self, workspace: torch.Tensor) -> None:
        pass

    def matmul(self, a: torch.Tensor, b: torch.Tensor, out: torch.Tensor) -> None:
        out.copy_(a.float() @ b.float().T)

    def gemm(self, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor, out: torch.Tensor, alpha: float,
             beta: float) -> None:
        out.copy_(torch.addmm(c.float(), a.float(), b.float().T, alpha=alpha, beta=beta))


def run_once(fn: Callable[[], object], warmup: float = 0, rep: float = 0, grad_to_none: Sequence | None = None,
             quantiles: Sequence[float] | None = None, return_mode: str = "mean") -> float | list[float]:
    """Stands in for `do_bench`. The time is the simulator's work, so autotuning picks the same winner in every run."""
    __tracebackhide__ = True  # noqa: F841
    for tensor in grad_to_none or []:
        tensor.grad = None
    start = _native.milliseconds()
    fn()
    torch.cuda.synchronize()
    duration = round(_native.milliseconds() - start, 6) + torch_streams.Clock.TICK
    if quantiles is not None:
        return [duration] * len(quantiles) if len(quantiles) != 1 else duration
    return [duration] if return_mode == "all" else duration


def _tune_without_disk_cache(tuner: Autotuner, key: object, configurations: object, tune: Callable[[], None]) -> bool:
    """Stored timings would leave configurations unchecked, and simulated ones would mislead a later run on a GPU."""
    tune()
    return False


def _registers(kernel: CompiledKernel) -> int:
    return kernel.run.kernel.registers() or refuse("`n_regs` without a cuobjdump that can read the kernel")


def install() -> None:
    initialise = CompiledKernel._init_handles

    def load(kernel: CompiledKernel) -> None:
        if kernel.module is None:
            initialise(kernel)
            kernel.run.load(kernel.metadata_group)

    CompiledKernel._init_handles = load
    # Counting them takes a process, so it waits until somebody asks.
    CompiledKernel.n_regs = property(_registers, lambda kernel, count: None)
    Autotuner.check_disk_cache = _tune_without_disk_cache
    nvidia.cublas.CublasLt = CublasLt
    triton.testing.do_bench = run_once
    triton.testing.do_bench_cudagraph = lambda fn, rep=0, *args, **kwargs: run_once(fn, 0, rep, *args, **kwargs)
    triton.runtime.driver._default = Driver()
    triton.runtime.driver.reset_active()
