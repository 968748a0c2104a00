import pathlib

import pytest

import gridlock

gridlock.enable()


@pytest.fixture
def project(pytester: pytest.Pytester, monkeypatch: pytest.MonkeyPatch) -> pytest.Pytester:
    """A folder outside the checkout, whose tests can import small_kernels."""
    pytester.makepyfile(small_kernels=pathlib.Path(__file__).with_name("small_kernels.py").read_text())
    monkeypatch.setenv("HOME", str(HOME))
    return pytester


HOME = pathlib.Path.home()  # pytester moves it, and with it Triton's cache.
