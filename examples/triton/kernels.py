"""Two Triton kernels. Run this on a machine with an sm_90 card to export a launch of each."""

import torch
import triton
import triton.language as tl
from export_launch import export_launch
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def total(result: tl.tensor, values: tl.tensor, parts: tl.tensor, finished: tl.tensor, ORDER: tl.constexpr) -> None:
    """Each of four programs sums 256 values, and the last to finish sums their parts."""
    program = tl.program_id(0)
    tl.store(parts + program, tl.sum(tl.load(values + program * 256 + tl.arange(0, 256))))
    if tl.atomic_add(finished, 1, sem=ORDER) == 3:
        tl.store(result, tl.sum(tl.load(parts + tl.arange(0, 4))))


@triton.jit
def product(c: tl.tensor_descriptor, a: tl.tensor_descriptor, b: tl.tensor_descriptor, depth: tl.tensor) -> None:
    """One 64 x 16 tile of A times B, which Triton pipelines with tensor copies and wgmma."""
    sums = tl.zeros((64, 16), tl.float32)
    for start in range(0, depth, 32):
        sums = tl.dot(a.load([0, start]), b.load([start, 0]), sums)
    c.store([0, 0], sums)


def main() -> None:
    for order in ("release", "acq_rel"):
        result, parts, finished = (torch.zeros(count, dtype=torch.int32, device="cuda") for count in (1, 4, 1))
        values = torch.ones(1024, dtype=torch.int32, device="cuda")
        print(export_launch(total, (4,), result, values, parts, finished, ORDER=order, folder=order))

    c = TensorDescriptor.from_tensor(torch.zeros(64, 16, device="cuda"), [64, 16])
    a = TensorDescriptor.from_tensor(torch.ones(64, 160, dtype=torch.half, device="cuda"), [64, 32])
    b = TensorDescriptor.from_tensor(torch.ones(160, 16, dtype=torch.half, device="cuda"), [32, 16])
    print(export_launch(product, (1,), c, a, b, 160, folder="product"))


if __name__ == "__main__":
    main()
