"""Triton's launches, and `gridlock.check`."""
import json

import pytest
import torch
import triton
import triton.language as tl
from hypothesis import given, settings
from hypothesis import strategies as st
from small_kernels import N, count_kernel, double, double_kernel, own_number_kernel

import gridlock


def one_integer():
    return torch.zeros(1, dtype=torch.int32, device="cuda")


def race():
    own_number_kernel[(2,)](one_integer())


def codes_of(findings):
    return [finding.code for finding in findings]


def test_a_report_names_the_line_and_shows_as_its_picture():
    report = gridlock.check(race)
    assert not report and "tl.store(out, tl.program_id(0))" in str(report)
    assert report.findings[0].locations[0][0].endswith("small_kernels.py")
    assert json.loads(report.to_json())["findings"][0]["code"] == "unsynchronized"
    assert report._repr_html_().startswith("<iframe") and "own_number_kernel" in report._repr_html_()


def test_a_finding_that_the_body_catches_is_still_reported():
    def body():
        with pytest.raises(gridlock.FindingError):
            race()

    assert gridlock.check(body).verdict == "findings"


def test_a_body_that_launches_nothing_is_inconclusive():
    assert "no kernel ran" in gridlock.check(one_integer).inconclusive_reason
    assert gridlock.check(one_integer, allow_no_kernels=True).clean


def test_only_a_search_of_every_schedule_proves_a_kernel_with_atomics():
    def body():
        count_kernel[(2,)](one_integer(), num_warps=1)

    sampled = gridlock.check(body, schedules=7)
    assert (sampled.clean, sampled.schedules, sampled.proved) == (True, 7, False)
    assert gridlock.check(body, exhaustive=True).proved
    assert not gridlock.check(lambda: (body(), body()), exhaustive=True).proved


@pytest.mark.parametrize("options, complaint", [
    ({"schedules": 0}, "--schedules"),
    ({"trace": "file"}, "--trace is not an option"),
    ({"baseline": "/missing.json"}, "missing.json"),
    ({"device": "a100"}, "already simulates the h100"),
])
def test_a_wrong_option_is_refused(options, complaint):
    with pytest.raises(gridlock.SetupError, match=complaint):
        gridlock.check(race, **options)


def test_a_baseline_sets_aside_only_what_it_has(tmp_path):
    def known():
        race()
        counter = one_integer()
        with torch.cuda.Stream():
            count_kernel[(1,)](counter)

    def overrun():
        double(torch.ones(N - 1, device="cuda"), torch.ones(N, device="cuda"))

    file = tmp_path / "baseline.json"
    assert gridlock.check(known, baseline=file, update_baseline=True).clean
    assert sorted(each["code"] for each in json.loads(file.read_text())["findings"]) == [
        "unordered-streams", "unsynchronized"]
    report = gridlock.check(known, baseline=file)
    assert report.clean and not report.proved
    assert codes_of(gridlock.check(overrun, baseline=file).findings) == ["out-of-bounds"]


def test_a_launch_that_is_left_out_still_computes():
    def body():
        counter = one_integer()
        race()
        count_kernel[(3,)](counter)
        own_number_kernel[(1,)](one_integer())
        assert counter.item() == 3

    report = gridlock.check(body, kernel_name="count")
    assert report.clean and "only 1 of 3 launches" in str(report)
    assert gridlock.check(body, kernel_name="nothing").verdict == "inconclusive"


def test_hypothesis_shrinks_to_the_smallest_launch_with_a_finding():
    @settings(deadline=None, database=None, derandomize=True)
    @given(st.integers(1, 30))
    def is_clean(programs):
        own_number_kernel[(programs,)](one_integer())

    with pytest.raises(gridlock.FindingError) as failure:
        is_clean()
    assert "programs=2," in "".join(failure.value.__notes__)


def test_an_empty_tensor_is_undefined_until_it_is_written():
    def body(written):
        source = torch.empty(N, device="cuda")
        source[:written] = 1
        double(torch.empty_like(source), source)

    assert gridlock.check(lambda: body(N)).clean
    assert codes_of(gridlock.check(lambda: body(N - 1)).findings) == ["uninitialised-read"]


@pytest.mark.parametrize("make, expected", [
    (lambda: torch.empty(N, device="cuda").add_(1), ["unwritten-bytes-copied"]),
    (lambda: torch.ones(1, device="cuda").new(N) + 1, ["unwritten-bytes-copied"]),
    (lambda: torch.empty(N, device="cuda").normal_(), []),
])
def test_an_operator_in_place_reads_its_tensor_unless_it_fills_it(make, expected):
    assert codes_of(gridlock.check(make, allow_no_kernels=True).warnings) == expected


def test_reading_what_a_kernel_left_unwritten_is_a_warning():
    def body(read):
        out = torch.empty(2 * N, device="cuda")
        double(out, torch.ones(N, device="cuda"))
        assert (out[:read] == 2).sum() == N

    assert gridlock.check(lambda: body(N)).warnings == []
    assert codes_of(gridlock.check(lambda: body(N + 1)).warnings) == ["unwritten-bytes-copied"]
    assert not gridlock.check(lambda: body(N + 1), deny="warnings")


@triton.jit
def increment_through_table_kernel(table):
    target = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.int32))
    tl.atomic_add(target, 1)


def test_a_kernel_follows_a_table_of_pointers_unless_one_dangles():
    targets = [one_integer(), one_integer()]
    table = torch.tensor([target.data_ptr() for target in targets], device="cuda")
    increment_through_table_kernel[(2,)](table)
    assert torch.cat(targets).tolist() == [1, 1]
    del targets[1]
    assert [each.kind for each in gridlock.check(lambda: increment_through_table_kernel[(2,)](table)).findings] == [
        "memory"]


@triton.jit
def scale_tile_kernel(matrix, factor, SIDE: tl.constexpr):
    tiles = tl.make_tensor_descriptor(matrix, [2 * SIDE, SIDE], [SIDE, 1], [SIDE, SIDE])
    tiles.store([SIDE, 0], tiles.load([0, 0]) * factor)


def test_a_descriptor_that_the_kernel_makes_uses_the_allocator():
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device="cuda"))
    matrix = torch.rand(32, 16, device="cuda")
    kernel = scale_tile_kernel[(1,)](matrix, 0.5, SIDE=16)
    assert torch.equal(matrix[16:], matrix[:16] / 2)
    assert 0 < kernel.n_regs <= 255


def tuned_by_programs():
    configurations = [triton.Config({}, num_warps=1), triton.Config({}, num_warps=2)]
    return triton.autotune(configurations, key=[], reset_to_zero=["counter"], cache_results=True)(count_kernel)


def test_autotuning_runs_each_configuration_once():
    def body():
        counter, tuned = one_integer(), tuned_by_programs()
        tuned[(5,)](counter)
        assert counter.item() == 5 and tuned.best_config.num_warps == 1

    for _ in range(2):
        assert "(3 launches)" in str(gridlock.check(body))


def test_autotuning_finds_a_fault_in_a_configuration_that_would_lose():
    tuned = triton.autotune([triton.Config({"BLOCK": N}), triton.Config({"BLOCK": 2 * N})], key=[])(double_kernel)
    vector = torch.ones(N, device="cuda")
    assert codes_of(gridlock.check(lambda: tuned[(1,)](vector, vector)).findings) == ["out-of-bounds"]


def test_do_bench_calls_its_function_once():
    counter = one_integer()
    times = triton.testing.do_bench(lambda: count_kernel[(1,)](counter), quantiles=[0.5, 0.2, 0.8])
    assert counter.item() == 1 and len(times) == 3 and min(times) > 0


@triton.jit
def wait_kernel(flag):
    while tl.atomic_add(flag, 0) == 0:
        pass


def test_a_kernel_that_waits_for_ever_is_a_hang():
    assert [each.kind for each in gridlock.check(lambda: wait_kernel[(1,)](one_integer())).findings] == ["hang"]


def test_a_cooperative_grid_must_fit():
    report = gridlock.check(lambda: count_kernel[(5000,)](one_integer(), launch_cooperative_grid=True))
    assert codes_of(report.findings) == ["cooperative-launch-too-large"]


def test_a_launch_that_a_gpu_would_refuse_raises_an_ordinary_error():
    with pytest.raises(RuntimeError, match="cannot launch"):
        count_kernel[(1, 70000)](one_integer())


@triton.jit
def video_kernel(out):
    tl.store(out, tl.inline_asm_elementwise("vadd.u32.u32.u32 $0, $1, $1;", "=r,r", [tl.program_id(0)], tl.int32,
                                            is_pure=True, pack=1))


def test_an_instruction_that_is_not_simulated_is_inconclusive():
    assert "vadd" in gridlock.check(lambda: video_kernel[(1,)](one_integer())).inconclusive_reason
