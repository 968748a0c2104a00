"""Puts the simulator behind the GPU libraries that are installed. That lasts until the process ends."""
import functools
import importlib.util
import re
from importlib import import_module

from gridlock.errors import SetupError
from gridlock.import_hooks import after_import

TRITON_RELEASE = (3, 6)  # Its interface to a driver is internal, and changes with each release.
OLDEST_TORCH = (2, 10)
NUMBA_CUDA_RELEASE = (0, 5)


def is_installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


def release_of(package: str) -> tuple[int, ...]:
    try:
        version = import_module(package).__version__
    except ImportError as error:
        raise SetupError(f"{package} is installed, but cannot be imported: {error}") from error
    return tuple(int(number) for number in re.findall(r"\d+", version)[:2])


def _dotted(release: tuple[int, ...]) -> str:
    return ".".join(map(str, release))


def _require_triton() -> None:
    if release_of("triton") != TRITON_RELEASE:
        raise SetupError(f"gridlock supports Triton {_dotted(TRITON_RELEASE)}, not {_dotted(release_of('triton'))}")
    if not is_installed("torch"):
        raise SetupError("checking Triton kernels needs torch, which is not installed; a CPU build is enough")
    if import_module("triton").knobs.runtime.interpret:
        raise SetupError("TRITON_INTERPRET is set, so no kernel would be compiled or checked; unset it")


def _require_torch() -> None:
    if release_of("torch") < OLDEST_TORCH:
        raise SetupError(f"gridlock needs torch {_dotted(OLDEST_TORCH)} or later, not {_dotted(release_of('torch'))}")


def _simulate_numba() -> None:
    if not is_installed("numba_cuda") or release_of("numba_cuda") != NUMBA_CUDA_RELEASE:
        raise SetupError(f"checking Numba kernels needs numba-cuda {_dotted(NUMBA_CUDA_RELEASE)}")
    if import_module("numba").config.ENABLE_CUDASIM:
        raise SetupError("NUMBA_ENABLE_CUDASIM is set, so no kernel would be compiled or checked; unset it")
    import_module("gridlock.numba_driver").install()


@functools.cache
def simulate() -> None:
    """Raises SetupError before it changes anything."""
    if not is_installed("triton") and not is_installed("numba"):
        raise SetupError("there is nothing to check kernels of: install Triton and torch, or numba-cuda")
    if is_installed("triton"):
        _require_triton()
        _require_torch()
        for module in ("torch_cuda", "torch_memory", "torch_functions", "triton_driver"):
            import_module(f"gridlock.{module}").install()
    after_import("numba.cuda", _simulate_numba)
