"""Sees every operator that torch runs. It places the results, and tells the simulator what was read and written."""
import contextlib
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from gridlock import torch_streams
from gridlock.callers import user_lines
from gridlock.session import Session, refuse
from gridlock.torch_memory import Place, mark, operand, place_of, storage_of, tensors_in

ALLOCATORS = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
# They look only at their arguments' shapes, although their schemas do not say so.
SHAPE_READERS = ALLOCATORS | {
    "zeros_like", "ones_like", "full_like", "rand_like", "randn_like", "randint_like", "new_zeros", "new_ones",
    "new_full", "_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "is_same_size", "is_set_to",
    "_has_same_storage_numel", "sym_size", "sym_stride", "sym_numel", "sym_storage_offset",
}
COPIES = {"_to_copy", "copy_"}
# In place, but they do not use what was there.
OVERWRITERS = {
    "copy_", "fill_", "zero_", "fill_diagonal_", "index_put_", "_index_put_impl_", "index_copy_", "index_fill_", "put_",
    "scatter_", "masked_fill_", "masked_scatter_", "tril_", "triu_", "_foreach_copy_", "_foreach_zero_",
}
Key = torch._C.DispatchKey


@dataclasses.dataclass(frozen=True)
class Signature:
    name: str
    written: tuple[tuple[int, str], ...]  # The position and the name of each argument that it writes.
    touches_arguments: bool
    reads_what_it_writes: bool
    tells_the_host: bool  # Its result, or that result's shape, depends on data.
    is_composite: bool


def _has_kernel(operator: Any, key: Any) -> bool:
    name = operator.name()
    return torch._C._dispatch_has_kernel(name) and torch._C._dispatch_has_kernel_for_dispatch_key(name, key)


@functools.cache
def signature_of(operator: Any) -> Signature:
    name = operator.overloadpacket.__name__
    written = tuple((index, argument.name) for index, argument in enumerate(operator._schema.arguments)
                    if argument.alias_info is not None and argument.alias_info.is_write)
    is_view = operator.is_view or torch.Tag.inplace_view in operator.tags
    depends_on_data = bool({torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operator.tags))
    is_composite = _has_kernel(operator, Key.CompositeImplicitAutograd) and not _has_kernel(operator, Key.CPU)
    updates = name.endswith("_") and name not in OVERWRITERS and torch.Tag.nondeterministic_seeded not in operator.tags
    return Signature(name, written, not is_view and name not in SHAPE_READERS, updates, depends_on_data, is_composite)


class Operators(TorchDispatchMode):
    def __init__(self, in_python_code: Callable[[], contextlib.AbstractContextManager]) -> None:
        """`in_python_code` makes torch's functions see the device again, within an operator."""
        super().__init__()
        self._in_python_code = in_python_code
        self._asked_place: Place | None = None
        self._usual_place = Place.HOST

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Skipping it would import it, which takes a second.

    def call(self, function: Callable[[], Any], asked: Place | None, usual: Place) -> Any:
        """New tensors go where they were `asked` for, or else with their inputs, or else to the `usual` place."""
        __tracebackhide__ = True  # noqa: F841
        outer = self._asked_place, self._usual_place
        self._asked_place, self._usual_place = asked, usual
        try:
            return function()
        finally:
            self._asked_place, self._usual_place = outer

    def __torch_dispatch__(self, operator: Any, types: object, args: tuple = (), kwargs: dict | None = None) -> Any:
        __tracebackhide__ = True  # noqa: F841
        kwargs = kwargs or {}
        with torch._C.DisableTorchFunction():
            inputs = tensors_in([args, list(kwargs.values())])
            places = [place_of(tensor) for tensor in inputs]
            if operator.namespace != "aten" and Place.DEVICE in places:
                return self._run_custom(operator, args, kwargs)
            if signature_of(operator).is_composite:  # Only under inference_mode are they not taken apart already.
                with self:
                    return operator._op_dk(Key.CompositeImplicitAutograd, *args, **kwargs)
            result = operator(*args, **kwargs)
            place = self._place_of_results(places)
            if place is not Place.HOST or any(each is not Place.HOST for each in places):
                _account_for(signature_of(operator), args, kwargs, inputs, tensors_in(result), place)
            return result

    def _place_of_results(self, of_inputs: list[Place]) -> Place:
        if self._asked_place is not None:
            return self._asked_place
        if not of_inputs:
            return self._usual_place
        return Place.DEVICE if Place.DEVICE in of_inputs else Place.HOST

    def _run_custom(self, operator: Any, args: tuple, kwargs: dict) -> Any:
        """An operator from torch.library is Python code, which may launch kernels."""
        key = Key.CUDA if _has_kernel(operator, Key.CUDA) else Key.CPU
        with self._in_python_code(), self:
            return operator.redispatch(torch._C.DispatchKeySet(key), *args, **kwargs)


def _account_for(signature: Signature, args: tuple, kwargs: dict, inputs: list[torch.Tensor],
                 outputs: list[torch.Tensor], place: Place) -> None:
    __tracebackhide__ = True  # noqa: F841
    old = [storage_of(tensor) for tensor in inputs]
    new = [tensor for tensor in outputs if not any(storage_of(tensor) is storage for storage in old)]
    if not new and not signature.touches_arguments:
        return
    lines = user_lines()
    for tensor in new if place is not Place.HOST else []:
        if (storage := storage_of(tensor)) is None:
            refuse(f"CUDA tensors with the layout {tensor.layout}")
        mark(storage, place, signature.name, lines)
    if signature.name in ALLOCATORS:
        return
    read, written = _arguments_used(signature, args, kwargs, inputs)
    written += new
    is_on_device = any(place_of(tensor) is Place.DEVICE for tensor in read + written)
    stream = torch_streams.current()
    operands = [operand(tensor, is_write) for tensors, is_write in ((read, False), (written, True))
                for tensor in tensors if place_of(tensor) is not Place.HOST]
    session = Session.current
    number = stream.cuda_stream if is_on_device else None
    session.settle(session.native.operate(signature.name, lines, number, operands))
    if is_on_device and _blocks_the_host(signature, args, kwargs, read, written):
        stream.synchronize()


def read_on_host(name: str, tensor: torch.Tensor) -> None:
    """For a read that no operator shows."""
    __tracebackhide__ = True  # noqa: F841
    if place_of(tensor) is Place.HOST:
        return
    stream = torch_streams.current() if place_of(tensor) is Place.DEVICE else None
    number = stream.cuda_stream if stream is not None else None
    session = Session.current
    session.settle(session.native.operate(name, user_lines(), number, [operand(tensor, False)]))
    if stream is not None:
        stream.synchronize()


def _arguments_used(signature: Signature, args: tuple, kwargs: dict,
                    inputs: list[torch.Tensor]) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
    """Those that it reads, and those that it writes."""
    if not signature.touches_arguments:
        return [], []
    written = tensors_in([args[index] if index < len(args) else kwargs.get(name) for index, name in signature.written])
    if signature.name == "native_batch_norm" and args[5]:  # Its schema does not say that training changes these.
        return inputs, tensors_in(args[3:5])
    if signature.reads_what_it_writes:
        return inputs, written
    return [tensor for tensor in inputs if not any(tensor is each for each in written)], written


def _blocks_the_host(signature: Signature, args: tuple, kwargs: dict, read: list[torch.Tensor],
                     written: list[torch.Tensor]) -> bool:
    if kwargs.get("output_size") is not None:
        return False
    if signature.name == "index":
        return any(index.dtype == torch.bool for index in tensors_in(args[1]))
    if signature.name not in COPIES or all(place_of(tensor) is Place.DEVICE for tensor in read + written):
        return signature.tells_the_host
    is_non_blocking = kwargs.get("non_blocking", args[2] if len(args) > 2 else False)
    return not is_non_blocking or place_of(written[0]) is Place.HOST
