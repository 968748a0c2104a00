"""Races between streams, torch's operators and the host."""
import io

import pytest
import torch
import triton
import triton.language as tl
from small_kernels import N, count_kernel, double
from triton.tools.tensor_descriptor import TensorDescriptor

import gridlock


@pytest.fixture(params=[False, True], ids=["ordinary", "inference"])
def either_mode(request):
    """torch hands over other operators under inference_mode."""
    with torch.inference_mode(request.param):
        yield


def codes(body):
    report = gridlock.check(body, allow_no_kernels=True)
    assert report.verdict != "inconclusive", report
    return [finding.code for finding in report.findings]


def ones(count=N):
    return torch.ones(count, device="cuda")


def side_stream():
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    return stream


@pytest.mark.parametrize("order, expected", [
    (lambda side, source: None, ["unordered-streams"]),
    (lambda side, source: source.sum(), ["unordered-streams"]),
    (lambda side, source: torch.nn.functional.one_hot(source.long(), 4), ["unordered-streams"]),
    (lambda side, source: source.repeat_interleave(source.long(), output_size=N), ["unordered-streams"]),
    (lambda side, source: source.to("cpu", non_blocking=True), ["unordered-streams"]),
    (lambda side, source: side.wait_event(torch.cuda.Event()), ["unordered-streams"]),
    (lambda side, source: side.wait_stream(torch.cuda.current_stream()), []),
    (lambda side, source: source.sum().item(), []),
    (lambda side, source: source.cpu(), []),
    (lambda side, source: source.tolist(), []),
    (lambda side, source: source[source > 0], []),
    (lambda side, source: torch.ones(1).cuda(), []),
    (lambda side, source: torch.cuda.current_stream().query(), []),
])
def test_a_side_stream_must_wait_for_the_operator_that_made_its_input(order, expected, either_mode):
    def body():
        out, source, side = ones(), ones(), torch.cuda.Stream()
        order(side, source)
        with torch.cuda.stream(side):
            double(out, source)
        torch.cuda.synchronize()

    assert codes(body) == expected


@pytest.mark.parametrize("use, expected", [
    (lambda out, source: out.cpu(), ["unordered-streams"]),
    (lambda out, source: out[N - 1].item(), ["unordered-streams"]),
    (lambda out, source: out + 1, ["unordered-streams"]),
    (lambda out, source: repr(out), ["unordered-streams"]),
    (lambda out, source: torch.tensor([out[0], out[1]]), ["unordered-streams"]),
    (lambda out, source: torch.save(out, io.BytesIO()), ["unordered-streams"]),
    (lambda out, source: torch.batch_norm(ones(2 * N).view(2, N), None, None, source, ones(), True, 0.1, 1e-5, False),
     ["unordered-streams"]),
    (lambda out, source: out.view(2, N).t().reshape(-1), ["unordered-streams"]),
    (lambda out, source: source.zero_(), ["unordered-streams"]),
    (lambda out, source: torch.neg(ones(), out=source), ["unordered-streams"]),
    (lambda out, source: source + 1, []),
    (lambda out, source: out[N:].zero_(), []),
    (lambda out, source: (torch.zeros_like(out), out.view(2, N).t(), out.detach()), []),
])
def test_an_operator_races_only_on_the_bytes_that_it_shares_with_a_kernel(use, expected, either_mode):
    def body():
        out, source = ones(2 * N), ones()
        with side_stream():
            double(out, source)
        use(out, source)
        torch.cuda.synchronize()

    assert codes(body) == expected


@pytest.mark.parametrize("second, expected", [(slice(1, None, 2), []), (slice(3, None, 5), ["unordered-streams"])])
def test_strided_views_race_only_where_they_overlap(second, expected):
    def body():
        matrix = ones().view(16, 16)
        with side_stream():
            matrix[:, ::2].zero_()
        matrix[:, second].zero_()

    assert codes(body) == expected


@pytest.mark.parametrize("is_recorded_in_time", [True, False])
def test_an_event_orders_only_the_work_before_its_record(is_recorded_in_time):
    def body():
        out, source, side = ones(), ones(), torch.cuda.Stream()
        event = torch.cuda.current_stream().record_event()
        double(out, source)
        if is_recorded_in_time:
            event.record()
        side.wait_event(event)
        with side:
            out.zero_()

    assert codes(body) == ([] if is_recorded_in_time else ["unordered-streams"])


def test_order_passes_through_a_third_stream():
    def body():
        out, source = ones(), ones()
        first, second = side_stream(), torch.cuda.Stream()
        with first:
            double(out, source)
        second.wait_stream(first)
        torch.cuda.current_stream().wait_stream(second)
        assert out.sum() == 2 * N

    assert codes(body) == []


@pytest.mark.parametrize("then, expected", [
    (lambda counter: count_kernel[(2,)](counter), []),
    (lambda counter: counter.zero_(), ["unordered-streams"]),
])
def test_atomics_of_two_streams_race_only_with_plain_accesses(then, expected):
    def body():
        counter = torch.zeros(1, dtype=torch.int32, device="cuda")
        with side_stream():
            count_kernel[(2,)](counter)
        then(counter)

    assert codes(body) == expected


@triton.jit
def count_and_store_kernel(counter, out):
    tl.store(out, tl.atomic_add(counter, 1))


def test_streams_that_may_synchronize_through_memory_are_inconclusive():
    def body():
        counter, out = (torch.zeros(1, dtype=torch.int32, device="cuda") for _ in range(2))
        with side_stream():
            count_and_store_kernel[(1,)](counter, out)
        count_and_store_kernel[(1,)](counter, out)

    assert "through memory" in gridlock.check(body).inconclusive_reason


@pytest.mark.parametrize("read", [torch.Tensor.sum, torch.Tensor.tolist, torch.Tensor.numpy])
@pytest.mark.parametrize("waits", [True, False])
def test_the_host_must_wait_for_a_non_blocking_copy(read, waits):
    def body():
        result = ones().to("cpu", non_blocking=True)
        if waits:
            torch.cuda.current_stream().synchronize()
        read(result)

    assert codes(body) == ([] if waits else ["unsynchronized-host"])


@pytest.mark.parametrize("non_blocking, expected", [(False, []), (True, ["unsynchronized-host"])])
def test_the_host_must_not_refill_pinned_memory_that_is_being_copied(non_blocking, expected):
    def body():
        staging = torch.ones(N, pin_memory=True)
        ones().copy_(staging, non_blocking=non_blocking)
        staging.zero_()

    assert codes(body) == expected


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_tensor_that_a_side_stream_uses_needs_record_stream_before_it_is_freed(is_recorded):
    def body():
        out, source = ones(), ones()
        with side_stream() as side:
            double(out, source)
        if is_recorded:
            source.record_stream(side)
        del source
        ones()

    report = gridlock.check(body)
    assert ["record_stream" in finding.fix for finding in report.findings] == ([] if is_recorded else [True])


def test_backward_follows_the_stream_of_the_forward_pass():
    def body():
        weights = ones().requires_grad_()
        with side_stream():
            loss = (weights * weights).sum()
        loss.backward()
        double(ones(), weights.grad)

    assert codes(body) == []


@triton.jit
def dependent_double_kernel(out, source, WAITS: tl.constexpr, BLOCK: tl.constexpr):
    if WAITS:
        tl.extra.cuda.gdc_wait()
    tl.extra.cuda.gdc_launch_dependents()
    index = tl.arange(0, BLOCK)
    tl.store(out + index, 2 * tl.load(source + index))


@pytest.mark.parametrize("waits", [True, False])
def test_a_dependent_launch_must_wait_for_the_kernel_before_it(waits):
    def body():
        source, middle, out = ones(), ones(), ones()
        torch.cuda.synchronize()
        dependent_double_kernel[(1,)](middle, source, WAITS=waits, BLOCK=N, launch_pdl=True)
        dependent_double_kernel[(1,)](out, middle, WAITS=waits, BLOCK=N, launch_pdl=True)
        assert torch.equal(out, 4 * source)

    assert [finding.kind for finding in gridlock.check(body).findings] == ([] if waits else ["race"])


@pytest.mark.parametrize("waits, is_newest", [(True, True), (False, True), (False, False)])
def test_a_dependent_launch_must_wait_for_the_operator_before_it(waits, is_newest):
    def body():
        out, source = ones(), ones()
        if not is_newest:
            ones()
        dependent_double_kernel[(1,)](out, source, WAITS=waits, BLOCK=N, launch_pdl=True)

    assert codes(body) == (["missing-dependency-wait"] if is_newest and not waits else [])


@triton.jit
def copy_tile_kernel(out, source):
    out.store([0, 0], source.load([0, 0]))


@pytest.mark.parametrize("tensor, rows, expected", [
    (0, slice(15, 17), ["unordered-streams"]), (1, slice(0, 1), ["unordered-streams"]), (0, slice(16, None), [])])
def test_a_tensor_copy_is_part_of_what_a_launch_touches(tensor, rows, expected):
    def body():
        matrices = [ones(2 * N).view(32, 16) for _ in range(2)]
        with side_stream():
            copy_tile_kernel[(1,)](*(TensorDescriptor.from_tensor(matrix, [16, 16]) for matrix in matrices))
        matrices[tensor][rows].zero_()

    assert codes(body) == expected
