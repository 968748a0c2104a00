"""For scripts and notebooks."""
from collections.abc import Callable, Sequence

from gridlock import _native, libraries
from gridlock.errors import Error
from gridlock.report import Report
from gridlock.session import Session


def _words_of(options: dict[str, object]) -> list[str]:
    return ["--" + name.replace("_", "-") + ("" if value is True else f"={value}")
            for name, value in options.items() if value is not None and value is not False]


def start(words: Sequence[str], name: str) -> Session:
    if hasattr(Session, "current"):
        Session.current.finish_queued_work()
    Session(words, name).make_current()
    libraries.simulate()
    return Session.current


def enable(**options: object) -> None:
    """From now on `cuda` is the simulator, and a launch with a fault raises FindingError.

    The options are those of `gridlock run`, such as `schedules=50` or `device="a100"`.
    """
    start(_words_of(options), "this process")


def check(body: Callable[[], object], /, **options: object) -> Report:
    """Calls `body` once, and reports on every kernel that it launches. It ends at the first launch with a fault.

    The options are as for `enable`, which this calls if nothing has yet.
    """
    session = Session(_words_of(options), f"`{getattr(body, '__name__', 'body')}`", draws=True)
    if not hasattr(Session, "current"):
        enable()
    libraries.simulate()
    outer = Session.current
    outer.finish_queued_work()
    session.make_current()
    has_finished = False
    _native.wait_on_host_for_all()
    try:
        body()
        session.finish_queued_work()
        has_finished = True
    except Error as error:
        if error not in session.raised:
            raise
    finally:
        outer.make_current()
        _native.wait_on_host_for_all()
        outer.native.count_launches(session.native.launches)
    return session.report_of(session.native.finish(has_finished))
