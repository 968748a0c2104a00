"""A tensor "on the GPU" is a CPU tensor whose storage carries a mark. Views share the mark, as they do the storage."""
import enum

import torch

from gridlock import _native, torch_streams

Lines = list[tuple[str, int]]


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
    storage.gridlock_memory = _native.Storage(storage.data_ptr(), storage.nbytes(), stream.cuda_stream,
                                              place is Place.PINNED, maker, lines)


def memory_in(storage: torch.UntypedStorage) -> _native.Storage:
    """Of a marked storage. One that was resized is a new allocation."""
    if not storage.gridlock_memory.lies_at(storage.data_ptr(), storage.nbytes()):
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
