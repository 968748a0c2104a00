"""Tensors with fewer elements than threads, of which several threads load each element."""
import pytest
import torch
import triton
import triton.language as tl

import gridlock


@triton.jit
def double_in_place(values, count, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(values + index, 2 * tl.load(values + index, mask=index < count), mask=index < count)


@triton.jit
def normalize_in_place(values, BLOCK: tl.constexpr):
    row = tl.load(values + tl.arange(0, BLOCK))
    tl.store(values + tl.arange(0, BLOCK), row / tl.sum(row))


@triton.jit
def scan_in_place(values, BLOCK: tl.constexpr):
    tl.store(values + tl.arange(0, BLOCK), tl.cumsum(tl.load(values + tl.arange(0, BLOCK))))


@triton.jit
def count_up(counter):
    tl.store(counter, tl.load(counter) + 1)


@triton.jit
def spread_and_count_up(counter, out):
    count = tl.load(counter)
    tl.store(out + tl.arange(0, 128), count)
    tl.store(counter, count + 1)


@triton.jit
def load_more_than_is_stored(values):
    index = tl.arange(0, 128)
    tl.store(values + index, tl.load(values + index) + 1, mask=index < 64)


def ones(count):
    return torch.ones(count, device="cuda")


def codes_of(body):
    return [finding.code for finding in gridlock.check(body, no_fixes=True).findings]


@pytest.mark.parametrize("block", [1, 16, 64])
def test_a_change_in_place_is_no_race(block):
    values = ones(70)
    double_in_place[(triton.cdiv(70, block),)](values, 70, BLOCK=block)
    assert torch.equal(values, 2 * ones(70))


@pytest.mark.parametrize("block", [8, 32])
def test_nor_is_one_that_needs_a_sum_or_a_scan_within_a_warp(block):
    values = ones(block)
    normalize_in_place[(1,)](values, BLOCK=block)
    scan_in_place[(1,)](values, BLOCK=block)
    assert torch.equal(values, (ones(block) / block).cumsum(0))


def test_a_scalar_races_only_if_another_thread_uses_it():
    assert codes_of(lambda: count_up[(1,)](ones(1))) == []
    assert codes_of(lambda: count_up[(2,)](ones(1))) != []
    assert codes_of(lambda: spread_and_count_up[(1,)](ones(1), ones(128))) == ["missing-barrier"]


def test_a_dropped_value_must_still_come_from_within_bounds():
    assert codes_of(lambda: load_more_than_is_stored[(1,)](ones(64))) == ["out-of-bounds"]
