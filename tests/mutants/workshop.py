"""The copy of the sources that is mutated, and its build. The checkout itself is only read."""

import contextlib
import io
import os
import signal
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from mutant_list import Mutant

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
FOLDER = CHECKOUT / "build-mutants"
SOURCE = FOLDER / "source"
BUILD = FOLDER / "build"
LOGS = FOLDER / "logs"


class Failure(Exception):
    """Something that is no verdict on a mutant."""


@dataclass(frozen=True)
class Ran:
    status: int | None  # None after a time-out, and negative after a signal.
    log: Path

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def ending(self) -> str:
        if self.status is None:
            return "time-out"
        return "crash" if self.status < 0 else f"exit {self.status}"

    def failure(self, what: str) -> Failure:
        last_lines = self.output().splitlines()[-20:]
        return Failure("\n".join([f"{what} ({self.ending()}). The end of {self.log}:", *last_lines]))


def end_with_children(process: subprocess.Popen[bytes]) -> None:
    """Gently at first, so that Ninja can stop its compilers and delete what they half wrote."""
    with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(timeout=10)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def run(command: Sequence[str | Path], log_name: str, timeout: float | None = None, folder: Path = SOURCE) -> Ran:
    """By default as ctest would run a test: from the root of the sources, with a fixed seed."""
    log = LOGS / f"{log_name}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    with open(log, "wb") as output:
        process = subprocess.Popen(command, cwd=folder, env={**os.environ, "RC_PARAMS": "seed=1"},
                                   stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
    try:
        return Ran(process.wait(timeout), log)
    except subprocess.TimeoutExpired:
        return Ran(None, log)
    finally:
        if process.returncode is None:
            end_with_children(process)


@dataclass(frozen=True)
class SourceFile:
    name: str
    content: bytes
    mode: int


def git(*arguments: str) -> bytes:
    ran = subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True)
    if ran.returncode != 0:
        raise Failure(f"git {arguments[0]}: {ran.stderr.decode(errors='replace').strip()}")
    return ran.stdout


def files_of_working_tree() -> Iterator[SourceFile]:
    for name in map(os.fsdecode, git("ls-files", "-z").split(b"\0")):
        path = CHECKOUT / name
        if path.is_file():
            yield SourceFile(name, path.read_bytes(), path.stat().st_mode)


def files_of_revision(revision: str) -> Iterator[SourceFile]:
    with tarfile.open(fileobj=io.BytesIO(git("archive", "--end-of-options", revision))) as archive:
        for member in archive:
            if content := archive.extractfile(member):
                yield SourceFile(member.name, content.read(), member.mode)


def copy_sources(revision: str | None) -> None:
    """Writes only what differs, so the build is incremental. That also undoes the mutant of a run that was killed."""
    copied = set()
    for file in files_of_revision(revision) if revision else files_of_working_tree():
        path = SOURCE / file.name
        if not path.is_file() or path.read_bytes() != file.content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.content)
        path.chmod(file.mode)
        copied.add(path)
    for path in set(SOURCE.rglob("*")) - copied:
        if path.is_file():
            path.unlink()


def configure(mutated_files: list[str]) -> None:
    ran = run(["cmake", "-S", SOURCE, "-B", BUILD, "-G", "Ninja",
               "-DCMAKE_BUILD_TYPE=Release",
               "-DCMAKE_CXX_FLAGS_RELEASE=-O1",
               f"-DCMAKE_PROJECT_INCLUDE={HERE / 'compile_alone.cmake'}",
               f"-DGRIDLOCK_MUTATED_FILES={';'.join(mutated_files)}",
               *os.environ.get("GRIDLOCK_CMAKE_FLAGS", "").split(),
               "-DGRIDLOCK_WERROR=OFF"],  # A wrong rule may leave a variable unused.
              "configure")
    if ran.status != 0:
        raise ran.failure("CMake failed")


def build(targets: list[str]) -> None:
    cores = len(os.sched_getaffinity(0))
    ran = run(["ninja", "-C", BUILD, f"-j{cores}", *targets], "build")
    if ran.status != 0:
        raise ran.failure("it does not compile")


@contextlib.contextmanager
def mutated(mutant: Mutant) -> Iterator[None]:
    path = SOURCE / mutant.file
    original = path.read_bytes()
    try:
        path.write_bytes(original.replace(mutant.old.encode(), mutant.new.encode()))
        yield
    finally:
        path.write_bytes(original)
