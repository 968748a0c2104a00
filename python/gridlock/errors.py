"""What gridlock raises."""
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gridlock.report import Report


class Error(Exception):
    """The base of the others."""


class SetupError(Error):
    """gridlock cannot run here: a package is missing or has the wrong version, or an option is wrong."""


class FindingError(Error):
    """A kernel has a race, a hang or another fault. The message is the report."""

    def __init__(self, report: "Report") -> None:
        super().__init__(report)
        self.report = report


class InconclusiveError(Error):
    """Something was not checked to its end, so it is not known to be correct."""


class UnsupportedError(InconclusiveError):
    """The code does something that gridlock cannot simulate."""
