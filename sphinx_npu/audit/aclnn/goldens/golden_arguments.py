"""Fit a page's call to a golden's parameters. No argument is ever left out."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sphinx_npu.ops.calling import each, items
from sphinx_npu.ops.claim_syntax import is_typed
from sphinx_npu.ops.runtime.execution import sampled

#: aclnn's word for a parameter, and the kernels', both as `_key` spells them.
_SYNONYMS = {
    **dict.fromkeys(["self", "selft", "input"], "x"),
    **dict.fromkeys(["dim", "axe"], "axi"),
    **dict.fromkeys(["gradoutput", "gradout", "dy", "ygrad"], "grad"),
    **dict.fromkeys(["kernelsize", "kernelshape"], "ksize"),
    "ep": "epsilon",
    "padding": "pad",
    "reduce": "reduction",
    "group": "numgroup",
}


class UnusableGolden(Exception):
    """The golden cannot be called. The message continues "the golden …"."""


@dataclass(frozen=True)
class GoldenCall:
    """A call of an operator, to be made with its golden script."""

    operator: str
    #: Every argument of the first phase, in its order.
    values: dict[str, Any]
    outputs: list[str]
    #: The arguments that are `aclScalar`s.
    scalars: list[str]
    soc: str
    #: Whether the results come with their numbers.
    with_data: bool = False


def call_aclnn(function: Callable[..., Any], call: GoldenCall) -> Any:
    """Call a golden that takes every argument in order, with tensors and scalars in PyTorch."""
    import torch  # type: ignore[import-not-found, unused-ignore]

    def converted(tensor: Any) -> Any:
        if dtype := getattr(torch, tensor.dtype.name, None):
            is_native = tensor.dtype.kind != "V" and "float8" not in tensor.dtype.name
            return torch.from_numpy(tensor if is_native else tensor.astype(np.float32)).to(dtype)
        return tensor

    arguments = sampled(call.values)
    for name, value in arguments.items():
        if is_typed(call.values[name]):
            arguments[name] = each(converted, value)
        elif name in call.scalars and value is not None:
            arguments[name] = torch.tensor(value)
    named = [
        p
        for p in inspect.signature(function).parameters.values()
        if p.kind <= p.POSITIONAL_OR_KEYWORD
    ]
    if len(named) < len(arguments):
        arguments = {name: value for name, value in arguments.items() if name not in call.outputs}
    if len(named) < len(arguments):
        raise UnusableGolden(f"has no place for {', '.join(list(arguments)[len(named) :])}")
    return function(*arguments.values())


def call_kernel(function: Callable[..., Any], call: GoldenCall, strings: Collection[str]) -> Any:
    """Call a golden that takes the device kernel's inputs in NumPy, under that kernel's names.

    `strings` are those of its source. A name among them can be passed through `**kwargs`.
    """
    given = {name: value for name, value in call.values.items() if name not in call.outputs}
    signature = list(inspect.signature(function).parameters.values())
    kinds = {parameter.kind for parameter in signature}
    parameters = [p for p in signature if p.kind not in {p.VAR_POSITIONAL, p.VAR_KEYWORD}]
    is_open = inspect.Parameter.VAR_KEYWORD in kinds
    values, rest = sampled(given), []
    if inspect.Parameter.VAR_POSITIONAL in kinds and signature[0] not in parameters:
        rest = [values[name] for name, value in given.items() if is_typed(value)]
        given = {name: value for name, value in given.items() if not is_typed(value)}

    places = _places(given, parameters, strings if is_open else ())
    arguments = _context(call) if is_open else {}
    for name, (place, is_input) in places.items():
        # The kernel takes as a tensor some of what aclnn takes as a number.
        is_number = is_input and isinstance(given[name], int | float | tuple)
        arguments[place] = np.atleast_1d(np.asarray(values[name])) if is_number else values[name]
    ordered = [arguments.pop(p.name) for p in parameters if p.kind is p.POSITIONAL_ONLY]
    return function(*ordered, *rest, **arguments)


def _places(
    given: Mapping[str, Any], parameters: list[inspect.Parameter], strings: Collection[str]
) -> dict[str, tuple[str, bool]]:
    """Return the golden's name for each argument, and whether it was found by its place."""
    by_key = {_key(name): name for name in (*sorted(strings), *(p.name for p in parameters))}
    declared = {parameter.name for parameter in parameters}
    places = {}
    for name, value in given.items():
        if (found := by_key.get(_key(name))) and (found in declared or not is_typed(value)):
            places[name] = by_key.pop(_key(name)), False
    taken = {place for place, _ in places.values()}
    free = [p.name for p in parameters if p.name not in taken and p.default is p.empty]
    left = [name for name, value in given.items() if name not in places and value is not None]
    # Inputs keep their order, whatever they are called.
    inputs = left if len(left) == len(free) else [name for name in left if is_typed(given[name])]
    places |= {name: (place, True) for name, place in zip(inputs, free, strict=False)}
    if homeless := [name for name in left if name not in places]:
        raise UnusableGolden(f"has no place for {', '.join(homeless)}")
    if lacking := free[len(inputs) :]:
        raise UnusableGolden(f"needs {', '.join(lacking)}, which the page's call does not have")
    return places


def _key(name: str) -> str:
    key = re.sub(r"^input_|_value$|(?<=.)(?:optional|ref)$|_", "", name.lower()).removesuffix("s")
    return _SYNONYMS.get(key, key)


def _context(call: GoldenCall) -> dict[str, Any]:
    """Return what the repository's test kit tells every golden."""
    soc = (
        call.soc.capitalize()
        .replace("910b", "910B")
        .replace("310p", "310P")
        .replace("310b", "310B")
    )
    context: dict[str, Any] = {"short_soc_version": soc, "full_soc_version": soc}
    for side in ("input", "output"):
        values = [
            v for name, v in call.values.items() if (name in call.outputs) == (side == "output")
        ]
        tensors = [items(value)[0] for value in values if is_typed(value)]
        context[f"{side}_dtypes"] = [tensor.dtype for tensor in tensors]
        context[f"{side}_ori_shapes"] = [tensor.shape for tensor in tensors]
        context[f"{side}_formats"] = context[f"{side}_ori_formats"] = ["ND"] * len(tensors)
    return context
