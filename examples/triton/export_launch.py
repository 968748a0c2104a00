"""Saves one launch of a Triton kernel, and gives the gridlock command that checks it. Written for Triton 3.6."""

import inspect
import math
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from triton.backends.nvidia.driver import TMA_DTYPE_DEVICE_TO_HOST

NUMBERS = {"i1": "u8", "u1": "u8", "i8": "s8", "i16": "s16", "i32": "s32", "i64": "s64", "fp32": "f32", "fp64": "f64"}

# In the order of CUtensorMapDataType.
MAP_TYPES = ("u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16", "f32.ftz", "tf32", "tf32.ftz")


class Buffers:
    """Saves each tensor to a file, from its first element to the end of its storage."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.owners: dict[int, str] = {}

    def save(self, name: str, tensor: torch.Tensor, length: int | None = None) -> Path:
        storage = tensor.untyped_storage()
        owner = self.owners.setdefault(storage.data_ptr(), name)
        if owner != name:
            raise ValueError(f"`{owner}` and `{name}` share memory; as two buffers, their races would be missed")
        whole = torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(storage)
        start = tensor.storage_offset() * tensor.element_size()
        content = whole[start:].cpu().numpy().tobytes()
        path = self.folder / f"{name}.bin"
        path.write_bytes(content if length is None else content[:length].ljust(length, b"\0"))
        return path


def shape(lengths: Sequence[int]) -> str:
    return "x".join(map(str, lengths))


def descriptor_words(name: str, descriptor: Any, layout: dict[str, Any], buffers: Buffers) -> Iterator[str]:
    """Triton passes the map, then each length, then each stride."""
    lengths = list(descriptor.shape)
    strides = [stride * layout["elem_size"] for stride in descriptor.strides]
    parts = ["map", MAP_TYPES[TMA_DTYPE_DEVICE_TO_HOST[layout["elem_type"]]], shape(lengths)]
    parts += [f"box={shape(layout['block_size'])}", f"swizzle={(0, 32, 64, 128)[layout['swizzle']]}"]
    if len(lengths) > 1:
        parts.append(f"strides={shape(strides[:-1])}")
    if descriptor.padding == "nan":
        parts.append("oob=nan")
    extent = max(length * stride for length, stride in zip(lengths, strides, strict=True))
    yield ":".join([*parts, f"file={buffers.save(name, descriptor.base, extent)}"])
    yield from (f"s32:{length}" for length in lengths)
    yield from (f"s64:{stride}" for stride in descriptor.strides)


def argument_words(compiled: Any, values: dict[str, Any], buffers: Buffers) -> Iterator[str]:
    layouts = iter(compiled.metadata.tensordesc_meta or [])
    for name, kind in compiled.src.signature.items():
        if not isinstance(kind, str):
            raise TypeError(f"`{name}` is a tuple: pass its members one by one")
        if kind.startswith("*"):
            path = buffers.save(name, values[name])
            yield f"buf:{path.stat().st_size}:file={path}"
        elif kind.startswith("tensordesc"):
            yield from descriptor_words(name, values[name], next(layouts), buffers)
        elif kind != "constexpr":
            value = values[name]
            yield f"{NUMBERS.get(kind, kind)}:{int(value) if isinstance(value, bool) else value}"


def export_launch(kernel: Any, grid: Sequence[int], *arguments: Any, folder: str | Path, **options: Any) -> str:
    """Call it in place of `kernel[grid](*arguments, **options)`. It compiles the kernel, and does not run it."""
    compiled = kernel.warmup(*arguments, grid=grid, **options)
    metadata = compiled.metadata
    buffers = Buffers(Path(folder))
    buffers.folder.mkdir(parents=True, exist_ok=True)
    ptx = buffers.folder / f"{metadata.name}.ptx"
    ptx.write_text(compiled.asm["ptx"])
    source = Path(inspect.getfile(kernel.fn))
    if source.parent.resolve() != buffers.folder.resolve():
        shutil.copy(source, buffers.folder)

    blocks = (grid[0] * metadata.num_ctas, *grid[1:])
    command = ["gridlock", "run", str(ptx), "--grid", ",".join(map(str, blocks)), "--shared", str(metadata.shared)]
    if metadata.num_ctas > 1:
        command += ["--cluster", str(metadata.num_ctas)]
    defaults = {parameter.name: parameter.default for parameter in kernel.params}
    values = defaults | dict(zip(kernel.arg_names, arguments, strict=False)) | options
    words = list(argument_words(compiled, values, buffers))
    for scratch_bytes in (metadata.global_scratch_size, metadata.profile_scratch_size):
        words.append(f"buf:{scratch_bytes * math.prod(blocks)}" if scratch_bytes else "u64:0")
    return shlex.join(command + [part for word in words for part in ("--arg", word)])
