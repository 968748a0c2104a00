"""The options that are in force, and the exceptions that their checks raise."""
from collections.abc import Sequence
from typing import ClassVar, NoReturn

from gridlock import _native
from gridlock.errors import Error, FindingError, InconclusiveError, SetupError, UnsupportedError
from gridlock.report import Report


class Session:
    current: ClassVar["Session"]

    # The first session chooses it for the whole process, since compiled kernels are kept.
    device: ClassVar[_native.DeviceLimits | None] = None

    # Once Numba is in use.
    driver: ClassVar[_native.DriverCheck | None] = None

    def __init__(self, words: Sequence[str], name: str, draws: bool = False) -> None:
        """`words` are options of `gridlock run`, each as `--name` or `--name=value`."""
        try:
            self.native = _native.Session(words, name, Session.device, draws)
        except _native.InputError as error:
            raise SetupError(str(error)) from None
        if Session.device is not None and Session.device.name != self.native.device.name:
            raise SetupError(f"this process already simulates the {Session.device.name}, and cannot change its device")
        Session.device = self.native.device
        self.raised: list[Error] = []  # The code under test may catch them.

    def make_current(self) -> None:
        Session.current = self
        if Session.driver is not None:
            Session.driver.use(self.native)

    def finish_queued_work(self) -> None:
        """Numba's launches run only when something waits for them."""
        __tracebackhide__ = True  # noqa: F841
        if Session.driver is not None:
            self.settle(Session.driver.end_stretch(self.native))

    def settle(self, failure: _native.Report | None) -> None:
        """Raises the report of work that was not clean."""
        __tracebackhide__ = True  # noqa: F841
        if failure is None:
            return
        report = self.report_of(failure)
        self.raised.append(FindingError(report) if report.findings else InconclusiveError(str(report)))
        raise self.raised[-1]

    def report_of(self, native: _native.Report) -> Report:
        return Report(native, self.native.text_of(native).rstrip())


def limits() -> _native.DeviceLimits:
    assert Session.device is not None
    return Session.device


def refuse(what: str, advice: str = "") -> NoReturn:
    """Ends the code under test, and makes its check inconclusive."""
    __tracebackhide__ = True  # noqa: F841
    reason = f"gridlock does not support {what}" + (advice and f"; {advice}")
    session = Session.current
    session.native.add_doubt(reason)
    session.raised.append(UnsupportedError(reason))
    raise session.raised[-1]
