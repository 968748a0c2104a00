"""An ordinary test for a GPU. `pytest --gridlock` runs it with none."""
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from statistics_kernels import mean


@settings(max_examples=25, deadline=None, derandomize=True)
@given(count=st.integers(1, 1000))
def test_mean(count):
    values = torch.linspace(-1, 3, count, device="cuda")
    torch.testing.assert_close(mean(values), values.mean())
