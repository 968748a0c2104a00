"""Stand-ins for torch.cuda's streams and events."""
import contextlib
import itertools
from collections.abc import Iterator
from typing import Optional

import torch

from gridlock import _native

DEVICE = torch.device("cuda", 0)
_numbers = itertools.count()


class Event:
    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False,
                 external: bool = False) -> None:
        self.device = DEVICE
        self._is_timed = enable_timing
        self._moment: dict[int, int] = {}
        self._time: float | None = None

    def record(self, stream: Optional["Stream"] = None) -> None:
        self._moment = _native.record((stream or current()).cuda_stream)
        self._time = clock.now()

    def wait(self, stream: Optional["Stream"] = None) -> None:
        _native.wait((stream or current()).cuda_stream, self._moment)

    def synchronize(self) -> None:
        _native.wait_on_host(self._moment)

    def query(self) -> bool:
        """Work runs as soon as it is queued, so it is always done, and the host now knows that."""
        self.synchronize()
        return True

    def elapsed_time(self, end_event: "Event") -> float:
        if not self._is_timed or not end_event._is_timed:
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        if self._time is None or end_event._time is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return end_event._time - self._time


class Stream:
    def __init__(self, device: object = None, priority: int = 0) -> None:
        self.device = DEVICE
        self.device_index = DEVICE.index
        self.priority = priority
        self.cuda_stream = self.stream_id = self.native_handle = next(_numbers)
        self._outer: list[Stream] = []

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        event.wait(self)

    def wait_stream(self, stream: "Stream") -> None:
        self.wait_event(stream.record_event())

    def synchronize(self) -> None:
        _native.wait_on_host(_native.record(self.cuda_stream))

    def query(self) -> bool:
        return self.record_event().query()

    def is_capturing(self) -> bool:
        return False

    @staticmethod
    def priority_range() -> tuple[int, int]:
        return 0, -3

    def __enter__(self) -> "Stream":
        self._outer.append(current())
        set_stream(self)
        return self

    def __exit__(self, *exception: object) -> None:
        set_stream(self._outer.pop())

    def __repr__(self) -> str:
        return f"<torch.cuda.Stream device={self.device} cuda_stream={self.cuda_stream:#x}>"


class Clock:
    """The simulated work so far. No two readings are equal, so that code which divides by a duration can run."""

    TICK = 0.001

    def __init__(self) -> None:
        self._readings = 0

    def now(self) -> float:
        self._readings += 1
        return _native.milliseconds() + self._readings * self.TICK


clock = Clock()
DEFAULT = Stream()
_current = DEFAULT


def current(device: object = None) -> Stream:
    return _current


def set_stream(stream: Stream | None) -> None:
    global _current
    _current = stream or _current


@contextlib.contextmanager
def using(stream: Stream | None) -> Iterator[None]:
    with stream or contextlib.nullcontext():
        yield
