"""Turns the arguments of a Triton launch into the bytes of its kernel's parameters."""
import enum
import struct
from collections.abc import Iterator
from typing import Any

from gridlock import _native

FORMATS = {"i1": "b", "i8": "b", "i16": "h", "i32": "i", "i64": "q", "u1": "B", "u8": "B", "u16": "H", "u32": "I",
           "u64": "Q", "fp16": "e", "fp32": "f", "f32": "f", "fp64": "d"}


class Kind(enum.IntEnum):
    """As `gridlock::detail::Element` numbers them."""

    UNSIGNED = 0
    SIGNED = 1
    FLOATING = 2
    OTHER = 3


def _element_of(type_name: str) -> tuple[int, Kind]:
    if type_name in ("fp16", "bf16"):
        return 2, Kind.OTHER
    if type_name not in FORMATS:
        return 1, Kind.OTHER
    kind = {"u": Kind.UNSIGNED, "i": Kind.SIGNED, "f": Kind.FLOATING}[type_name[0]]
    return struct.calcsize(FORMATS[type_name]), kind


def _number(type_name: str, value: Any) -> "_native.Parameter":
    if type_name == "bf16":
        return _number("fp32", value)[0][2:], "", 1, Kind.OTHER
    size, form = struct.calcsize(FORMATS[type_name]), FORMATS[type_name]
    if type_name[0] != "f":
        return (int(value) % 256**size).to_bytes(size, "little"), "", 1, Kind.OTHER
    try:
        return struct.pack(form, value), "", 1, Kind.OTHER
    except OverflowError:
        return struct.pack(form, value * float("inf")), "", 1, Kind.OTHER


def pointer(name: str, type_name: str, value: Any) -> "_native.Parameter":
    address = value or 0 if value is None or isinstance(value, int) else value.data_ptr()
    if address != 0 and not isinstance(value, int) and not _native.is_device_address(address):
        raise ValueError(f"Pointer argument (`{name}`) cannot be accessed from Triton (cpu tensor?)")
    return struct.pack("Q", address), name, *_element_of(type_name)


def _descriptor(name: str, type_name: str, value: Any, layout: dict | None) -> Iterator["_native.Parameter"]:
    base = pointer(name, type_name, value.base)
    fills_with_nan = value.padding == "nan"
    if layout is None:  # The kernel computes its own addresses.
        yield base
        yield from (_number("i64", number) for number in (*value.shape, *value.strides))
        yield _number("i1", fills_with_nan)
    else:
        tensor_map = _native.tensor_map(value.base.data_ptr(), layout["elem_type"], value.shape, value.strides,
                                        layout["block_size"], layout["swizzle"], fills_with_nan)
        yield tensor_map, *base[1:]
    yield from (_number("i32", length) for length in value.shape)
    yield from (_number("i64", stride) for stride in value.strides)


def parameters(name: str, signature: Any, value: Any, layouts: Iterator[dict]) -> Iterator["_native.Parameter"]:
    """Those of one argument. `layouts` has one entry for each descriptor that uses TMA."""
    if isinstance(signature, tuple):
        for index, (part, item) in enumerate(zip(signature, value)):
            yield from parameters(f"{name}[{index}]", part, item, layouts)
    elif signature.startswith("*"):
        yield pointer(name, signature.removeprefix("*").removeprefix("k"), value)
    elif signature.startswith("tensordesc<"):
        element_type = signature.removeprefix("tensordesc<").partition("[")[0]
        yield from _descriptor(name, element_type, value, next(layouts, None))
    elif signature != "constexpr":
        data, _, *element = _number(signature, value)
        yield data, name, *element  # type: ignore[misc]
