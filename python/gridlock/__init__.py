"""Runs Python code that was written for a GPU on gridlock's simulator, and checks every kernel that it launches."""
import importlib
from typing import TYPE_CHECKING, Any

from gridlock.errors import Error, FindingError, InconclusiveError, SetupError, UnsupportedError

if TYPE_CHECKING:
    from gridlock.report import Report
    from gridlock.scripts import check, enable

__all__ = ["Error", "FindingError", "InconclusiveError", "Report", "SetupError", "UnsupportedError", "check", "enable"]


def __getattr__(name: str) -> Any:
    """pytest imports this package in every run, so the rest is loaded only when it is used."""
    if name not in __all__:
        raise AttributeError(f"module 'gridlock' has no attribute '{name}'")
    return getattr(importlib.import_module("gridlock.report" if name == "Report" else "gridlock.scripts"), name)
