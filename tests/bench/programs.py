"""Times built programs beside their peers, at two sizes, and on two cores.

docs/reference/performance.md gives the method.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0))
ONE_CORE = CORES[-1:]
MPIRUN = ["mpirun", "--allow-run-as-root", "--bind-to", "none", "--oversubscribe", "-n", "2"]


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    cores: Sequence[int]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def cost_of(command: Command) -> Cost:
    """The wall time of the whole command, which must succeed, and the memory of its largest process."""
    os.sched_setaffinity(0, command.cores)
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen(command.words, cwd=HERE, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            output.seek(0)
            sys.exit(f"{' '.join(map(str, command.words))} failed:\n{output.read().decode(errors='replace')}")
    os.sched_setaffinity(0, CORES)
    return Cost(seconds, usage.ru_maxrss / 1024)


class Bench:
    def __init__(self, gridlock: Path, samples: int, scratch: Path) -> None:
        self.gridlock = gridlock
        self.samples = samples
        self.scratch = scratch

    def built(self, name: str) -> Path:
        """`name` may end in flags for nvcc."""
        program = self.scratch / name
        stem, *flags = name.split()
        if not program.exists():
            cost_of(Command([self.gridlock, "build", f"{stem}.cu", *flags, "-o", program], CORES))
            # The first run caches the count of registers.
            cost_of(Command([self.gridlock, "run", program, "--schedules", "1"], CORES))
        return program

    def check(self, name: str, arguments: str = "", schedules: int = 1) -> Command:
        options = ["--schedules", str(schedules), "--jobs", "1", "--timeout", "600"]
        return Command([self.gridlock, "run", self.built(name), *options, "--", *arguments.split()], ONE_CORE)

    def compare(self, label: str, first: Command, second: Command, target: str) -> None:
        """Runs the two in turn, and prints the pair with the median ratio of times."""
        pairs = [(cost_of(first), cost_of(second)) for _ in range(self.samples)]
        pairs.sort(key=lambda pair: pair[0].seconds / pair[1].seconds)
        ratios = [one.seconds / other.seconds for one, other in pairs]
        costs = "".join(f"{cost.seconds:9.3f} s {cost.megabytes:5.0f} MB" for cost in pairs[len(pairs) // 2])
        spread = f"({ratios[0]:.2f} to {ratios[-1]:.2f})"
        print(f"{label:<44}{costs}  ratio {ratios[len(pairs) // 2]:6.2f} {spread:<19} target {target}", flush=True)


def beside_oclgrind(bench: Bench) -> None:
    """Oclgrind's race check of the OpenCL twin, and one schedule"""
    for name in ["reduce", "matmul"]:
        theirs = Command(["oclgrind-kernel", "--num-threads", "1", "--data-races", f"{name}.sim"], ONE_CORE)
        bench.compare(name, theirs, bench.check(name), ">= 100")


def beside_racecheck(bench: Bench) -> None:
    """compute-sanitizer's racecheck on the GPU, and one schedule"""
    if not shutil.which("compute-sanitizer") or not shutil.which("nvidia-smi"):
        print("skipped: it needs a GPU")
        return
    for name, size in [("reduce", "16384"), ("matmul", "512")]:
        program = bench.scratch / f"{name}-for-gpu"
        cost_of(Command(["nvcc", "-arch=native", f"{name}.cu", "-o", program], CORES))
        theirs = Command(["compute-sanitizer", "--tool", "racecheck", program, size], CORES)
        bench.compare(f"{name} {size}", theirs, bench.check(name, size), "> 1")


def at_two_sizes(bench: Bench) -> None:
    """About ten times the work, and the usual size"""
    for name, large, usual, target in [
        ("grid_sync", "1056", "106", "<= 15, and 4 GB"),
        ("reduce", "10240", "1024", "<= 10"),
        ("matmul", "272", "128", "<= 9.6"),
        ("launches", "10000", "1000", "<= 10"),
        ("launches", "100000", "10000", "<= 10"),
        ("atomics", "1000 1000", "1000 100", "<= 10"),
        ("atomics", "1000000 1", "100000 1", "<= 10"),
    ]:
        bench.compare(f"{name} {large}, {usual}", bench.check(name, large), bench.check(name, usual), target)
    barriers = [bench.check(f"counter_barrier -DN={threads}") for threads in (1000, 100)]
    bench.compare("counter_barrier 1000, 100", barriers[0], barriers[1], "<= 10")


def with_host_checked(bench: Bench) -> None:
    """A host loop that fills a pinned buffer beside an upload, and the same loop after it"""
    for size in ["16001 1000", "1000003 64", "16777216 6"]:
        beside, after = (bench.check("refill -O2", f"{size} {waits_first}") for waits_first in (0, 1))
        bench.compare(f"refill {size}", beside, after, "<= 3")


def in_process(bench: Bench) -> None:
    """`gridlock run` and `check_cuda` with 2,000 schedules, and then ten times the calls"""
    name = "in_process -std=c++20"
    program = bench.built(name)
    bench.compare("in_process", bench.check(name, schedules=2000), Command([program, "1", "2000"], ONE_CORE), "> 1")
    many, few = (Command([program, calls, "2"], ONE_CORE) for calls in ("10000", "1000"))
    bench.compare("in_process 10000, 1000", many, few, "<= 10, in the same memory")


def on_two_cores(bench: Bench) -> None:
    """One job, and two jobs or two ranks"""
    if len(CORES) < 2:
        print("skipped: it needs two cores")
        return
    has_mpi = shutil.which("mpirun") and (bench.gridlock.parents[1] / "lib/libgridlock_mpi.so").exists()
    works: list[tuple[str, list[str | Path]]] = [
        ("a kernel", ["run", "counter-barrier/correct", "--schedules", "10000"]),
        ("a program", ["run", bench.built("in_process -std=c++20"), "--schedules", "5000"]),
        ("fuzz", ["fuzz", "--no-card", "--programs", "1000", "--checkpoint", bench.scratch / "checkpoint"]),
    ]
    for label, words in works:
        one = Command([bench.gridlock, *words, "--jobs", "1"], CORES)
        bench.compare(f"{label}, --jobs 2", one, Command([bench.gridlock, *words, "--jobs", "2"], CORES), ">= 1.7")
        if has_mpi:
            bench.compare(f"{label}, mpirun -n 2", one, Command([*MPIRUN, *one.words], CORES), "none")


PARTS: dict[str, Callable[[Bench], None]] = {
    "oclgrind": beside_oclgrind,
    "racecheck": beside_racecheck,
    "sizes": at_two_sizes,
    "host": with_host_checked,
    "in-process": in_process,
    "cores": on_two_cores,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gridlock", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--samples", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.gridlock.resolve(), arguments.samples, Path(scratch))
        for name in arguments.only:
            print(f"\n{PARTS[name].__doc__}", flush=True)
            PARTS[name](bench)


if __name__ == "__main__":
    main()
