"""Numba's kernels. They run in processes of their own, since the runtime watches the whole process."""
KERNELS = """
import numpy as np
import pytest
from hypothesis import given, settings, strategies
from numba import cuda

import gridlock

@cuda.jit
def add_one(values):
    values[cuda.grid(1)] += 1

@cuda.jit
def wait_for(flag):
    while cuda.atomic.add(flag, 0, 0) == 0:
        pass

def zeros(count):
    return cuda.to_device(np.zeros(count, np.int32))
"""


def test_each_fault_fails_its_own_test_and_the_device_goes_on(project):
    project.makepyfile(KERNELS + """
kept = zeros(1)

def test_never_waits():
    add_one[1, 2](zeros(1))

def test_same_fault_again():
    add_one[1, 2](np.zeros(1, np.int32))

def test_hangs():
    wait_for[1, 1](zeros(1))
    cuda.synchronize()

def test_streams_race():
    values = zeros(1)
    for stream in cuda.stream(), cuda.stream():
        add_one[1, 1, stream](values)
    cuda.synchronize()

def test_host_reads_early():
    values = cuda.managed_array(1, np.int32)
    values[0] = 0
    add_one[1, 1](values)
    int(values[0])

@settings(deadline=None, database=None, derandomize=True)
@given(strategies.integers(1, 64))
def test_shrinks(threads):
    add_one[1, threads](np.zeros(20, np.int32))

def test_check_reports():
    report = gridlock.check(lambda: add_one[1, 2](zeros(1)))
    assert [finding.code for finding in report.findings] == ["out-of-bounds"]

def test_memory_from_before_is_kept():
    add_one[1, 1](kept)
    assert kept.copy_to_host()[0] == 1

def test_closes_after_a_fault():
    add_one[1, 2](zeros(1))
    cuda.close()

def test_opens_again():
    assert zeros(1).copy_to_host()[0] == 0
""")
    result = project.runpytest_subprocess("--gridlock", "-rN", "--disable-warnings")
    result.assert_outcomes(passed=3, failed=7)
    result.stdout.re_match_lines([
        r"_+ test_never_waits", r".*error\[out-of-bounds\]", r".*add_one\[1, 2\]\(zeros\(1\)\)",
        r"_+ test_same_fault_again", r".*error\[out-of-bounds\]",
        r"_+ test_hangs", r".*error\[endless-spin\]",
        r"_+ test_streams_race", r".*error\[unordered-streams\]",
        r"_+ test_host_reads_early", r".*error\[unsynchronized-host\]",
        r"_+ test_shrinks", r".*threads=21",
    ])


def test_numbas_own_simulator_is_refused(project, monkeypatch):
    monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")
    project.makepyfile("from numba import cuda\n\ndef test_nothing(): pass")
    result = project.runpytest_subprocess("--gridlock")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["*NUMBA_ENABLE_CUDASIM is set*"])
