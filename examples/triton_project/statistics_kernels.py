"""The mean of a vector in one launch, written for a GPU. It knows nothing of gridlock."""
import os

import torch
import triton
import triton.language as tl

BLOCK = 128

# With ORDER=release, the last program reads the other programs' sums without acquiring them.
ORDER = os.environ.get("ORDER", "acq_rel")


@triton.jit
def mean_kernel(out: tl.tensor, sums: tl.tensor, finished: tl.tensor, values: tl.tensor, count: tl.tensor,
                BLOCK: tl.constexpr, ORDER: tl.constexpr) -> None:
    program, programs = tl.program_id(0), tl.num_programs(0)
    index = program * BLOCK + tl.arange(0, BLOCK)
    tl.store(sums + program, tl.sum(tl.load(values + index, mask=index < count, other=0.0)))
    if tl.atomic_add(finished, 1, sem=ORDER) == programs - 1:
        total = 0.0
        for other in range(programs):
            total += tl.load(sums + other)
        tl.store(out, total / count)


def mean(values: torch.Tensor) -> torch.Tensor:
    programs = triton.cdiv(len(values), BLOCK)
    out, sums = values.new_empty(()), values.new_empty(programs)
    finished = torch.zeros((), dtype=torch.int32, device=values.device)
    mean_kernel[(programs,)](out, sums, finished, values, len(values), BLOCK=BLOCK, ORDER=ORDER)
    return out
