"""Small kernels that the tests share, so that each is compiled once."""
import triton
import triton.language as tl

N = 256


@triton.jit
def double_kernel(out: tl.tensor, source: tl.tensor, BLOCK: tl.constexpr) -> None:
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + index, 2 * tl.load(source + index))


def double(out: tl.tensor, source: tl.tensor) -> None:
    double_kernel[(len(source) // N,)](out, source, BLOCK=N)


@triton.jit
def own_number_kernel(out: tl.tensor) -> None:
    tl.store(out, tl.program_id(0))


@triton.jit
def count_kernel(counter: tl.tensor) -> None:
    tl.atomic_add(counter, 1, sem="relaxed")
