"""`pytest --gridlock`."""
import argparse
import contextlib
from collections.abc import Generator
from typing import Any

import pytest

from gridlock import _native, libraries, scripts
from gridlock.errors import Error, SetupError
from gridlock.session import Session


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gridlock", "checking GPU kernels with gridlock")
    group.addoption("--gridlock", action="store_true", help="Run on a simulated GPU, and check every launch")
    for name, value, help_text in _native.offered_options():
        kind: dict[str, Any] = {"action": "append_const", "const": name}
        if value:
            kind = {"action": "append", "metavar": value, "type": f"{name}={{}}".format}
        group.addoption(f"--gridlock{name[1:]}", dest="gridlock_words", help=help_text, **kind)


def _words_in(options: argparse.Namespace) -> list[str]:
    """The last of each option counts, so that a command line can override `addopts`."""
    return list({word.partition("=")[0]: word for word in options.gridlock_words or []}.values())


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may already ask whether there is a GPU."""
    options = early_config.known_args_namespace
    if not options.gridlock:
        return
    try:
        session = scripts.start(_words_in(options), "the tests")
    except SetupError as error:
        raise pytest.UsageError(f"--gridlock: {error}") from None
    if getattr(options, "numprocesses", None) and session.native.writes_files:
        raise pytest.UsageError("--gridlock: reports and baselines can be written only by one process, so leave out -n")
    early_config.pluginmanager.register(Checks(session), "gridlock-checks")


class Checks:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.ran_everything = True
        self.has_expected_failure = False
        self.outcomes: list[tuple[bool, str]] = []  # Of each process that ran tests: whether it passes, and why.

    def pytest_report_header(self) -> str:
        return f"gridlock {_native.version}: simulating one {self.session.native.device.name}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """Hypothesis's default deadline for an example suits a GPU, and not a simulator."""
        if libraries.is_installed("hypothesis"):
            from hypothesis import settings

            settings.register_profile("gridlock", settings.default, deadline=None)
            settings.load_profile("gridlock")

    def pytest_deselected(self) -> None:
        self.ran_everything = False

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo) -> Generator[None, Any, pytest.TestReport]:
        """A test that has caught one of gridlock's exceptions fails with it after all."""
        with contextlib.suppress(Error):
            self.session.finish_queued_work()
        raised = self.session.raised
        if raised and (call.excinfo is None or call.excinfo.errisinstance(pytest.skip.Exception)):
            call.excinfo = pytest.ExceptionInfo.from_exception(raised[0])
        elif raised and call.excinfo is not None and not _is_shown(raised, call.excinfo.value):
            call.excinfo.value.__cause__ = raised[0]
        raised.clear()
        if call.when == "teardown":
            _native.wait_on_host_for_all()
        report = yield
        self.ran_everything &= report.passed
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.has_expected_failure |= hasattr(report, "wasxfail")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """A worker of pytest-xdist has ended."""
        self.outcomes += getattr(node, "workeroutput", {}).get("gridlock", [])

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.config.option.collectonly:
            return
        has_passed = session.exitstatus == pytest.ExitCode.OK
        if not self.outcomes:
            self.outcomes.append(self._finish(self.ran_everything and has_passed))
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["gridlock"] = self.outcomes
        # A fault has failed its test already. This is about checking nothing, which one worker of several may do.
        elif has_passed and not any(passes for passes, _ in self.outcomes):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _finish(self, ran_everything: bool) -> tuple[bool, str]:
        native = self.session.native
        try:
            total = native.finish(ran_everything)
        except _native.InputError as error:
            return False, f"error: {error}"
        was_expected = self.has_expected_failure and native.has_checked_a_launch
        return total.verdict == "clean" or was_expected, native.summary_of(total).rstrip()

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.outcomes:
            terminalreporter.section("gridlock")
        for _, summary in self.outcomes:
            terminalreporter.write_line(summary)


def _is_shown(raised: list[Error], exception: BaseException | None) -> bool:
    """Whether pytest will print one of those with `exception`."""
    if exception is None:
        return False
    causes = [exception.__cause__, exception.__context__, *getattr(exception, "exceptions", ())]
    return exception in raised or any(_is_shown(raised, cause) for cause in causes)
