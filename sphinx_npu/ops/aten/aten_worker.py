"""Find the ATen operator that fits an aclnn call, and run it. Only a worker imports PyTorch."""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from math import prod
from typing import Any

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.aten.fitting import fit, squeezed
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import TensorType, is_typed

#: What aclnn adds to PyTorch's name, for a version, an overload or an implementation.
_ADDITIONS = (
    "",
    r"V\d+$",
    r"^Fast(?=\w+Norm)|(?:Scalar|List|Tensor|Value|Int|And|With|Dim|Forward|Out|Impl|Mode|V\d)+$",
    r"s$",
)
_GRADIENT = re.compile(r"(?:Backward|Grad)(?:V\d+)?$")


@dataclass(frozen=True)
class AtenCall:
    """A call of an aclnn operator, to be made in PyTorch."""

    operator: str
    #: The inputs, in the order of the prototype.
    values: dict[str, Any]
    #: The ATen operator that the user has named, if any.
    chosen: str = ""
    #: Whether the results come with their numbers.
    with_data: bool = False


@dataclass(frozen=True)
class AtenRun:
    """The results of one call in PyTorch, or why there are none."""

    #: Such as `aten.add.Tensor`.
    name: str = ""
    results: tuple[TensorType, ...] = ()
    #: Why there are none.
    failure: str = ""
    #: Whether the shapes depend on the numbers, so that aclnn takes a buffer instead.
    is_dynamic: bool = False


def run_aten(calls: Sequence[AtenCall]) -> list[AtenRun]:
    """Run each call with the ATen operator that fits it."""
    warnings.simplefilter("ignore")
    runs = []
    for call in calls:
        run = _run(call, differentiate=False)
        if run.failure and _GRADIENT.search(call.operator) and not (call.chosen or call.with_data):
            # ATen has no operator for a gradient that autograd derives. Only its shape is right.
            forward = _GRADIENT.sub("", call.operator), dict(list(call.values.items())[1:])
            derived = _run(AtenCall(*forward), differentiate=True)
            run = run if derived.failure else replace(derived, name=f"autograd of {derived.name}")
        runs.append(run)
    return runs


def _run(call: AtenCall, *, differentiate: bool) -> AtenRun:
    failure = ""
    for overload in _candidates(call):
        failure = failure or "no ATen operator of that name takes just these arguments"
        if (fitted := fit(overload._schema.arguments, call.values)) is None:  # noqa: SLF001
            continue
        # aclnn takes indices in int32 too.
        for index_dtype in ("int32", "int64"):
            try:
                arguments = {name: _converted(value, index_dtype) for name, value in fitted.items()}
                results = _results(overload, arguments, differentiate, call.with_data)
                is_dynamic = any(tag.name == "dynamic_output_shape" for tag in overload.tags)
                return AtenRun(str(overload), results, is_dynamic=is_dynamic)
            except Exception as error:
                failure = f"{overload} does not take it: {str(error).partition(chr(10))[0][:120]}"
    return AtenRun(failure=failure or f"PyTorch has no operator {call.chosen or 'of that name'}")


def _results(
    overload: Any, arguments: dict[str, Any], differentiate: bool, with_data: bool
) -> tuple[TensorType, ...]:
    torch = import_module("torch")
    first = next((value for value in arguments.values() if isinstance(value, torch.Tensor)), None)
    if differentiate and first is not None:
        first.requires_grad_()
    returned = overload(**arguments)
    tensors = returned if isinstance(returned, list | tuple) else [returned]
    if differentiate:
        tensors = torch.autograd.grad(tensors[0].sum(), first)
    return tuple(
        TensorType.of(tensor, with_data=with_data)
        for tensor in tensors
        if isinstance(tensor, torch.Tensor)
    )


@cache
def _packets() -> dict[str, list[str]]:
    """Return the names of ATen's operators, by their letters. PyTorch has no public list."""
    found = defaultdict(list)
    qualified = import_module("torch")._C._dispatch_get_all_op_names()  # noqa: SLF001
    for name in sorted({n[6:].partition(".")[0] for n in qualified if n.startswith("aten::")}):
        if not name.endswith("_"):
            found[squeezed(re.sub("^native_|_forward$|_kernel", "", name))].append(name)
    return found


def _candidates(call: AtenCall) -> Iterator[Any]:
    aten = import_module("torch").ops.aten
    name, _, overload = re.sub(r"^(?:torch\.ops\.)?aten(?:\.|::)", "", call.chosen).partition(".")
    own = (
        call.operator.removeprefix("aclnn")
        .replace("Inplace", "")
        .replace("WithArgmax", "WithIndices")
    )
    stems = (squeezed(re.sub(addition, "", own)) for addition in _ADDITIONS)
    spellings = (s for stem in stems for s in (stem, re.sub("grad$", "backward", stem)))
    names = [name] if name else [n for each in spellings for n in _packets().get(each, ())]
    for packet in filter(None, (getattr(aten, each, None) for each in dict.fromkeys(names))):
        overloads = (each for each in packet.overloads() if overload in {"", each})
        yield from (getattr(packet, each) for each in overloads)


def _converted(value: Any, index_dtype: str) -> Any:
    if not is_typed(value):
        return list(value) if isinstance(value, tuple) else value
    tensors = [_tensor(typed, index_dtype) for typed in items(value)]
    return tensors if isinstance(value, list) else tensors[0]


def _tensor(typed: TensorType, index_dtype: str) -> Any:
    torch = import_module("torch")
    if typed.data and len(typed.data) >= (size := prod(typed.shape)):
        tensor = torch.from_numpy(np.array(typed.data[:size])).reshape(typed.shape)
    elif dtypes.is_exact(typed.dtype):
        tensor = torch.zeros(typed.shape)  # Valid as indices.
    else:
        tensor = torch.rand(typed.shape, generator=torch.Generator().manual_seed(0))
    return tensor.to(getattr(torch, index_dtype if typed.dtype == "int32" else typed.dtype))
