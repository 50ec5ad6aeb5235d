"""Fit the arguments of an aclnn call to the schema of an ATen operator."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from sphinx_npu.ops.claim_syntax import TensorType, is_typed

#: Parameters that choose how the device computes, and not what.
_DEVICE_ONLY = {"cubemathtype", "innerprecise", "implmode", "mode", "seed", "offset", "dataformat"}
_SYNONYMS = {
    "self": "input",
    "x": "input",
    "gradout": "gradoutput",
    "epsilon": "eps",
    "dims": "dim",
}
_REDUCTIONS = {"none": 0, "mean": 1, "sum": 2}


def squeezed(name: str) -> str:
    """Normalise a name: lower case, without underscores or a last `Optional` or `Ref`."""
    return re.sub(r"(?:Optional|Ref)$", "", name).replace("_", "").lower()


def fit(schema: Sequence[Any], values: dict[str, Any]) -> dict[str, Any] | None:
    """Pair arguments with a schema's, by name and then by order. None if any is left over."""
    if any(argument.is_out for argument in schema):
        return None
    given = {_SYNONYMS.get(squeezed(name), squeezed(name)): v for name, v in values.items()}
    wanted = {_SYNONYMS.get(squeezed(a.name), squeezed(a.name)): a for a in schema}
    fitted = {
        wanted.pop(name).name: _adapted(given.pop(name), argument)
        for name, argument in list(wanted.items())
        if name in given and _suits(given[name], argument)
    }
    for name, value in given.items():
        if name in _DEVICE_ONLY or value is None:
            continue
        if not (place := next((n for n, a in wanted.items() if _suits(value, a)), None)):
            return None
        fitted[wanted[place].name] = _adapted(value, wanted[place])
        del wanted[place]
    for argument in wanted.values():
        if not argument.has_default_value():
            if not str(argument.type).startswith("Optional"):
                return None
            fitted[argument.name] = None
    return fitted


def _suits(value: Any, argument: Any) -> bool:
    kind = str(argument.type)
    if value is None:
        return kind.startswith("Optional")
    if is_typed(value):
        is_number = isinstance(value, TensorType) and value.size == 1 and kind == "number"
        return is_number or ("Tensor" in kind and ("List" in kind) == isinstance(value, list))
    if type(value) is tuple and kind == "Tensor":
        return bool(argument.name == "index")
    if isinstance(value, str):
        return "str" in kind or (value in _REDUCTIONS and argument.name == "reduction")
    return (
        "Tensor" not in kind and "str" not in kind and ("List" in kind or type(value) is not tuple)
    )


def _adapted(value: Any, argument: Any) -> Any:
    kind = str(argument.type)
    if isinstance(value, TensorType) and kind == "number":
        return value.data[0] if value.data else 1
    if type(value) is tuple and kind == "Tensor":
        return TensorType("int64", (len(value),), value)
    if argument.name == "divisor_override":  # aclnn has 0 for none.
        return value or None
    if isinstance(value, str) and "str" not in kind:
        return _REDUCTIONS[value]
    if type(value) is float and "int" in kind and value.is_integer():
        return int(value)
    return [value] if "List" in kind and isinstance(value, int | float) else value
