"""What a check found."""
import html
from typing import Any

from gridlock import _native


class Report:
    """It prints as the command's report does, and a notebook shows its picture."""

    def __init__(self, native: _native.Report, text: str) -> None:
        self._native = native
        self._text = text
        self.verdict = native.verdict
        self.proved = native.proved
        self.schedules = native.schedules
        self.findings = native.findings
        self.warnings = native.warnings
        self.inconclusive_reason = native.inconclusive_reason

    @property
    def clean(self) -> bool:
        return self.verdict == "clean"

    def __bool__(self) -> bool:
        """So that `assert gridlock.check(...)` cannot pass a faulty kernel."""
        return self.clean

    def to_json(self) -> str:
        return self._native.to_json()

    def to_html(self) -> str:
        """One page that needs no other file."""
        return self._native.to_html()

    def __repr__(self) -> str:
        return self._text

    def __deepcopy__(self, memo: dict[int, Any]) -> "Report":
        return self

    def _repr_html_(self) -> str:
        page = html.escape(self.to_html())
        return f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="width:100%;height:640px;border:0"></iframe>'
