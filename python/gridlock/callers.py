"""Finds the lines of the code under test in the call stack."""
import functools
import os
import sys
from types import FrameType

LIBRARIES = {"gridlock", "torch", "triton", "numba", "numpy", "hypothesis", "pytest", "_pytest", "pluggy", "IPython",
             "ipykernel"}
MOST_LINES = 3


@functools.cache
def _is_library(module: str, file: str) -> bool:
    package = module.partition(".")[0]
    is_standard = package in sys.stdlib_module_names and file.startswith((os.path.dirname(os.__file__), "<frozen"))
    return package in LIBRARIES or is_standard


def user_lines() -> list[tuple[str, int]]:
    """The innermost first."""
    lines: list[tuple[str, int]] = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and len(lines) < MOST_LINES:
        module, file = frame.f_globals.get("__name__") or "", frame.f_code.co_filename
        if not _is_library(module, file):
            lines.append((file, frame.f_lineno))
        elif module == "_pytest.runner":
            break
        frame = frame.f_back
    return lines
