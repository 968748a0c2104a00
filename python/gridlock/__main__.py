"""`python -m gridlock script.py` checks an unchanged script."""
import argparse
import contextlib
import enum
import os
import runpy
import sys
import traceback

from gridlock import _native, scripts
from gridlock.errors import Error, SetupError


class Status(enum.IntEnum):
    clean = 0
    findings = 1
    bad_input = 2
    inconclusive = 3


def parse_arguments() -> tuple[list[str], list[str]]:
    """Returns gridlock's options, and the script with its arguments."""
    parser = argparse.ArgumentParser(prog="python -m gridlock", allow_abbrev=False,
                                     description="Run a script that was written for a GPU, and check its kernels.")
    for name, value, help_text in _native.offered_options():
        if value:
            parser.add_argument(name, metavar=value, help=help_text, dest="words", action="append",
                                type=f"{name}={{}}".format)
        else:
            parser.add_argument(name, help=help_text, dest="words", action="append_const", const=name)
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    parsed = parser.parse_args()
    if not os.path.isfile(parsed.script):
        parser.error(f"cannot read {parsed.script}")
    return parsed.words or [], [parsed.script, *parsed.arguments]


def run_script(command: list[str]) -> bool:
    """Returns whether it succeeded."""
    sys.argv = command
    sys.path[0] = os.path.dirname(os.path.abspath(command[0]))
    try:
        runpy.run_path(os.path.abspath(command[0]), run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            print(f"{command[0]} exited with {ending.code}", file=sys.stderr)
        return not ending.code
    except Error:
        return False
    except Exception:
        traceback.print_exc()
        return False
    return True


def main() -> Status:
    words, command = parse_arguments()
    try:
        session = scripts.start(words, command[0])
        has_succeeded = run_script(command)
        with contextlib.suppress(Error):
            session.finish_queued_work()
        if not has_succeeded:
            session.native.add_doubt("the script failed, so the rest of it was not checked")
        report = session.report_of(session.native.finish(has_succeeded))
    except (SetupError, _native.InputError) as error:
        print(f"error: {error}", file=sys.stderr)
        return Status.bad_input
    sys.stdout.flush()
    print(report, file=sys.stderr)
    return Status[report.verdict]


if __name__ == "__main__":
    sys.exit(main())
