"""A tensor "on the GPU" is a CPU tensor whose storage carries a mark. Views share the mark, as they do the storage."""
import enum

import torch

from gridlock import _native, torch_streams
from gridlock.callers import user_lines
from gridlock.session import Session

Lines = list[tuple[str, int]]
_host_address = torch._C.StorageBase.data_ptr


class Place(enum.Enum):
    HOST = enum.auto()
    PINNED = enum.auto()
    DEVICE = enum.auto()


def storage_of(tensor: torch.Tensor) -> torch.UntypedStorage | None:
    try:
        return tensor.untyped_storage()
    except RuntimeError:  # Sparse tensors have none.
        return None


def place_of(tensor: torch.Tensor) -> Place:
    return getattr(storage_of(tensor), "gridlock_place", Place.HOST)


def mark(storage: torch.UntypedStorage, place: Place, maker: str, lines: Lines) -> None:
    stream = torch_streams.current()
    storage.gridlock_place, storage.gridlock_stream = place, stream
    storage.gridlock_memory = _native.Storage(_host_address(storage), storage.nbytes(), stream.cuda_stream,
                                              place is Place.PINNED, maker, lines)


def memory_in(storage: torch.UntypedStorage) -> _native.Storage:
    """Of a marked storage. One that was resized is a new allocation."""
    if not storage.gridlock_memory.lies_at(_host_address(storage), storage.nbytes()):
        mark(storage, storage.gridlock_place, "resize_", [])
    return storage.gridlock_memory


def memory_of(tensor: torch.Tensor) -> _native.Storage:
    return memory_in(tensor.untyped_storage())


def operand(tensor: torch.Tensor, is_write: bool) -> "_native.Operand":
    return memory_of(tensor), tensor.storage_offset(), tensor.element_size(), tensor.shape, tensor.stride(), is_write


def tensors_in(values: object) -> list[torch.Tensor]:
    if isinstance(values, torch.Tensor):
        return [values]
    if isinstance(values, (list, tuple)):
        return [tensor for value in values for tensor in tensors_in(value)]
    return []


def _address(storage: torch.UntypedStorage) -> int:
    return memory_in(storage).address() if hasattr(storage, "gridlock_memory") else _host_address(storage)


def _location_to_save(storage: torch.UntypedStorage) -> str | None:
    if getattr(storage, "gridlock_place", None) is not Place.DEVICE:
        return None
    stream, session = torch_streams.current(), Session.current
    whole = memory_in(storage), 0, 1, (storage.nbytes(),), (1,), False
    session.settle(session.native.operate("save", user_lines(), stream.cuda_stream, [whole]))
    stream.synchronize()
    return str(torch_streams.DEVICE)


def _loaded(storage: torch.UntypedStorage, location: str) -> torch.UntypedStorage | None:
    if not location.startswith("cuda"):
        return None
    mark(storage, Place.DEVICE, "load", user_lines())
    return storage


def install() -> None:
    resize = torch.UntypedStorage.resize_

    def resize_storage(storage: torch.UntypedStorage, size: int) -> torch.UntypedStorage:
        resize(storage, size)
        if hasattr(storage, "gridlock_memory"):
            memory_in(storage)  # No kernel may reach the old bytes.
        return storage

    torch.UntypedStorage.resize_ = resize_storage
    torch.UntypedStorage.data_ptr = _address
    torch.serialization.register_package(0, _location_to_save, _loaded)
