"""`pytest --gridlock` and `python -m gridlock`, from the installed wheel and outside the checkout."""
import json
import pathlib
import re
import shutil
import sys
from xml.etree import ElementTree

import pytest

SUITE = pathlib.Path(__file__).with_name("suite")
RACE = """
import pytest
import torch
from small_kernels import own_number_kernel

def launch(programs):
    own_number_kernel[(programs,)](torch.zeros(1, dtype=torch.int32, device="cuda"))
"""


def test_every_bug_in_the_suite_fails_at_a_blamed_line_and_the_rest_passes(project):
    blamed = {}
    for file in SUITE.glob("*_test.py"):
        shutil.copy(file, project.path)
        lines = enumerate(file.read_text().splitlines(), 1)
        blamed[file.stem] = {f"{file.name}:{number}" for number, line in lines if "# BLAME" in line}
    project.runpytest_subprocess("--gridlock", "--junitxml=results.xml")
    tests = list(ElementTree.parse(project.path / "results.xml").iter("testcase"))
    assert {test.get("classname") for test in tests} == set(blamed)
    for test in tests:
        problems = " ".join(part.get("message") for part in test if part.tag in ("failure", "error", "skipped"))
        if test.get("name").startswith("test_bug_"):
            assert "error[" in problems and blamed[test.get("classname")] & set(re.findall(r"\w+\.py:\d+", problems))
        else:
            assert not problems, test.get("name")


def test_an_expected_failure_does_not_excuse_checking_nothing(project):
    project.makepyfile(RACE + """
def test_race():
    launch(2)

@pytest.mark.xfail
def test_unrelated():
    assert False
""")
    assert project.runpytest_subprocess("--gridlock", "--gridlock-kernel-name=typo").ret == pytest.ExitCode.TESTS_FAILED


def test_a_test_cannot_hide_a_finding_or_a_refusal(project):
    project.makepyfile(RACE + """
def test_catches():
    with pytest.raises(Exception):
        launch(2)

def test_skips():
    try:
        torch.cuda.CUDAGraph()
    except Exception:
        pytest.skip("no graphs")

def test_after_them():
    launch(1)
""")
    result = project.runpytest_subprocess("--gridlock", "--gridlock-sarif=out.sarif", "--gridlock-html", "out.html")
    result.assert_outcomes(failed=2, passed=1)
    result.stdout.fnmatch_lines(["*error[[]unsynchronized]*", "*does not support CUDA graphs*"])
    results = json.loads((project.path / "out.sarif").read_text())["runs"][0]["results"]
    assert [each["ruleId"] for each in results] == ["unsynchronized"]
    assert "own_number_kernel" in (project.path / "out.html").read_text()


def test_a_run_that_launches_nothing_fails(project):
    project.makepyfile("def test_nothing(): pass")
    result = project.runpytest_subprocess("--gridlock")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["inconclusive: no kernel ran*"])


def test_each_worker_of_xdist_gives_its_verdict(project):
    project.makepyfile(RACE + "def test_one_program(): launch(1)")
    result = project.runpytest_subprocess("--gridlock", "-n2")
    assert result.ret == pytest.ExitCode.OK
    result.stdout.fnmatch_lines_random(["clean: *(1 launch)*", "inconclusive: no kernel ran*"])


def test_without_its_flag_the_plugin_does_nothing(project):
    project.makepyfile("import sys\ndef test_imports(): assert 'torch' not in sys.modules")
    assert project.runpytest_subprocess().ret == pytest.ExitCode.OK


@pytest.mark.parametrize("preparation, option, complaint", [
    ("import triton; triton.__version__ = '3.7.1'", "", "supports Triton 3.6, not 3.7"),
    ("sys.modules['torch'] = None", "", "needs torch, which is not installed"),
    ("os.environ['TRITON_INTERPRET'] = '1'", "", "TRITON_INTERPRET is set"),
    ("pass", "--gridlock-memory=tso", "--memory: tso not in"),
])
def test_a_wrong_setup_is_an_error_before_any_test(project, preparation, option, complaint):
    project.makepyfile("def test_nothing(): pass")
    program = f"import os, sys, pytest; {preparation}; sys.exit(pytest.main())"
    result = project.run(sys.executable, "-c", program, "--gridlock", *option.split())
    assert result.ret == pytest.ExitCode.USAGE_ERROR and complaint in result.stderr.str()


@pytest.mark.parametrize("programs, status, verdict", [("1", 0, "clean: "), ("2", 1, "error[unsynchronized]")])
def test_a_script_gets_the_exit_status_of_the_command(project, programs, status, verdict):
    script = project.makepyfile(RACE + """
import sys
assert torch.cuda.get_device_capability() == (8, 0)
launch(int(sys.argv[1]))
""")
    result = project.run(sys.executable, "-m", "gridlock", "--device", "a100", script, programs)
    assert result.ret == status and verdict in result.stderr.str()
