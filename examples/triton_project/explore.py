"""The same check from a script or a notebook."""
import torch
from statistics_kernels import mean

import gridlock


def three_programs() -> None:
    assert mean(torch.ones(300, device="cuda")) == 1


report = gridlock.check(three_programs, schedules=200)
print(report)
