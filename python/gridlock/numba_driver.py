"""Gives Numba gridlock's runtime as its CUDA driver."""
import contextlib
import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import config
from numba.cuda.cudadrv.driver import USE_NV_BINDING, Context, CudaAPIError, Driver, driver
from numba.cuda.dispatcher import CUDADispatcher

from gridlock import _native
from gridlock.callers import user_lines
from gridlock.errors import Error, SetupError
from gridlock.session import Session

RUNTIME = Path(_native.__file__).with_name("libgridlock_cudart.so")


def _checked(check: _native.DriverCheck, call: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(call)
    def checked_call(*arguments: Any) -> None:
        __tracebackhide__ = True  # noqa: F841
        refusal = None
        check.begin_call(user_lines())
        try:
            call(*arguments)
        except CudaAPIError as error:
            refusal = error
        finally:
            failure = check.end_call(Session.current.native)
        Session.current.settle(failure)
        if refusal is not None:
            raise refusal

    return checked_call


def _check_driver_calls(check: _native.DriverCheck) -> None:
    bind = Driver._ctypes_wrap_fn

    def bind_checked(self: Driver, name: str, function: Any = None) -> Callable[..., None]:
        setattr(self, name, _checked(check, bind(self, name, function)))
        return getattr(self, name)

    Driver._ctypes_wrap_fn = bind_checked


def _finish_work_before_reset() -> None:
    """An exception in the middle of one would leave a context that is neither open nor closed."""
    reset = Context.reset

    def finish_and_reset(self: Context) -> None:
        with contextlib.suppress(Error):  # The session keeps it, so the test still fails.
            Session.current.finish_queued_work()
        reset(self)

    Context.reset = finish_and_reset


def _compile_with_lines() -> None:
    make = CUDADispatcher.__init__

    def make_with_lines(self: CUDADispatcher, function: Any, targetoptions: dict[str, Any], **more: Any) -> None:
        make(self, function, targetoptions | {"lineinfo": not targetoptions.get("debug")}, **more)

    CUDADispatcher.__init__ = make_with_lines


def install() -> None:
    if not RUNTIME.exists():
        raise SetupError("checking Numba kernels needs a gridlock that was built where nvcc is installed")
    if USE_NV_BINDING or config.DISABLE_CUDA:
        raise SetupError("to check Numba kernels, unset NUMBA_CUDA_USE_NVIDIA_BINDING and NUMBA_DISABLE_CUDA")
    if driver.pid is not None:
        raise SetupError("Numba already uses a GPU, so enable gridlock before its first call")
    driver.lib = ctypes.CDLL(str(RUNTIME))
    driver.is_initialized, driver.initialization_error = False, None
    Session.driver = _native.DriverCheck(str(RUNTIME))
    Session.driver.use(Session.current.native)
    _check_driver_calls(Session.driver)
    _finish_work_before_reset()
    _compile_with_lines()
