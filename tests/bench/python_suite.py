"""Times a small Triton launch, and the correct tests of tests/python/suite beside Triton's own interpreter.

Each way runs in a process of its own, with Triton's disk cache filled. The times are CPU seconds, the least of several
runs. The interpreter gets plain CPU tensors, and a test that it fails is left out of both sums.
"""
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

TESTS = Path(__file__).parents[1] / "python"
RUNS = 3
Times = dict[str, float]


class Stopwatch:
    def __init__(self) -> None:
        self.times: Times = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        start = time.process_time()
        yield
        self.times[item.nodeid] = time.process_time() - start


def pretend_that_the_cpu_is_cuda() -> None:
    """The least that lets the interpreter run these tests."""
    import torch

    from gridlock import session, torch_cuda, triton_driver

    class AllOnCpu(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, types: object, args: tuple = (), kwargs: Any = None) -> Any:
            if function in (torch.Tensor.device.__get__, torch.Tensor.is_cuda.__get__):
                return torch.device("cuda") if function == torch.Tensor.device.__get__ else True
            if function == torch.Tensor.cuda:
                return args[0]
            if function == torch.Tensor.to:
                args = tuple("cpu" if isinstance(each, torch.device) else each for each in args)
            return function(*args, **{**kwargs, "device": "cpu"} if kwargs and "device" in kwargs else kwargs or {})

    def with_mode(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with AllOnCpu():
                return function(*args, **kwargs)

        return call

    session.Session.current = session.Session([], "")
    torch_cuda.install()
    triton_driver.install()
    torch.autograd._engine_run_backward = with_mode(torch.autograd._engine_run_backward)
    AllOnCpu().__enter__()


def time_tests(way: str) -> Times:
    if way == "interpreter":
        os.environ["TRITON_INTERPRET"] = "1"
        pretend_that_the_cpu_is_cuda()
    # Once for each process, torch imports this for its first backward pass, and Triton hashes its own files.
    import torch.fx.experimental.symbolic_shapes  # noqa: F401
    import triton.runtime.cache

    triton.runtime.cache.triton_key()
    stopwatch = Stopwatch()
    files = [str(file) for file in sorted(TESTS.glob("suite/*_test.py")) if "import triton" in file.read_text()]
    options = ["--noconftest", "--tb=no", "-k", "not test_bug_", *(["--gridlock"] if way == "gridlock" else [])]
    pytest.main([*files, *options], plugins=[stopwatch])
    return stopwatch.times


def time_launches() -> Times:
    sys.path.insert(0, str(TESTS))
    import torch
    from small_kernels import count_kernel, double

    import gridlock

    gridlock.enable()
    source, counter = torch.ones(1024, device="cuda"), torch.zeros(1, dtype=torch.int32, device="cuda")
    out = torch.empty_like(source)
    launches = {"4 programs double 1,024 floats": lambda: double(out, source),
                "4 programs add to one counter": lambda: count_kernel[(4,)](counter),
                "a torch operator": lambda: source + source}
    times = {}
    for name, launch in launches.items():
        samples = []
        for _ in range(100):
            start = time.process_time()
            launch()
            samples.append(time.process_time() - start)
        times[name] = statistics.median(samples)
    return times


def in_new_process(way: str) -> Times:
    output = subprocess.check_output([sys.executable, "-B", __file__, way], text=True,
                                     env={**os.environ, "OMP_NUM_THREADS": "1"})
    return json.loads(output.splitlines()[-1])


def least_of_runs(way: str) -> Times:
    runs = [in_new_process(way) for _ in range(RUNS)]
    return {test: min(run[test] for run in runs) for test in runs[0]}


def main() -> None:
    for name, seconds in in_new_process("launches").items():
        print(f"{name}: {1000 * seconds:.2f} ms")
    checked, interpreted = least_of_runs("gridlock"), least_of_runs("interpreter")
    common = checked.keys() & interpreted.keys()
    print(f"\n{'':32}{'tests':>6}{'gridlock':>10}{'interpreter':>13}{'ratio':>7}")
    for prefix in [*sorted({test.partition("::")[0] for test in common}), ""]:
        tests = [test for test in common if test.startswith(prefix)]
        ours, theirs = (sum(times[test] for test in tests) for times in (checked, interpreted))
        print(f"{Path(prefix).name or 'all':32}{len(tests):6}{ours:9.2f}s{theirs:12.2f}s{ours / theirs:7.2f}")
    for test in sorted(checked.keys() - common):
        print(f"the interpreter fails {test}")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        print("\n" + json.dumps(time_launches() if sys.argv[1] == "launches" else time_tests(sys.argv[1])))
