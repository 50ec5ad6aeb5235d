"""A kernel's interface in C: the two phases of an aclnn call."""

from __future__ import annotations

from sphinx_npu.ops.definition import Kernel, ScalarSpec, TensorSpec
from sphinx_npu.source.cpp.members import c_parameter
from sphinx_npu.source.declarations import Declaration, Kind
from sphinx_npu.source.host.conventions import LAUNCH, PLAN, PLANNED

_VALUES = {bool: "bool", int: "int64_t", float: "double", str: "const char *"}
_ARRAYS = {bool: "aclBoolArray", int: "aclIntArray", float: "aclFloatArray"}


def is_aclnn(kernel: Kernel) -> bool:
    """Return whether a kernel is named as an aclnn operator."""
    return kernel.name.startswith("aclnn")


def two_phases(kernel: Kernel, line: int = 0) -> list[Declaration]:
    """Return the two prototypes that aclnn's convention gives a kernel, as if on `line`."""
    own = {spec.name: c_type(kernel, spec) for spec in kernel.arguments}
    return [
        Declaration(Kind.FUNCTION, name, line, type="aclnnStatus")._replace(
            members=tuple(c_parameter(*each)._replace(line=line) for each in types.items())
        )
        for name, types in ((kernel.name + PLAN, own | PLANNED), (kernel.name, LAUNCH))
    ]


def c_type(kernel: Kernel, spec: TensorSpec | ScalarSpec) -> str:
    """Return the C type with which aclnn passes a kernel's argument."""
    if spec.ctype:
        return spec.ctype
    if isinstance(spec, TensorSpec):
        is_read = all(result.name != spec.name for result in kernel.results)
        return f"{'const ' * is_read}aclTensor{'List' * spec.is_list} *"
    if spec.item in _ARRAYS:
        return f"const {_ARRAYS[spec.item]} *"
    return next((_VALUES[t] for t in spec.types if t in _VALUES), "const aclScalar *")


def aligned(function: Declaration) -> str:
    """Write a prototype with a line for each parameter, and the names in one column."""
    bases = [f"{'const ' * each.is_const}{each.base}" for each in function.members]
    pairs = list(zip(bases, function.members, strict=True))
    width = max(len(base) + each.pointers for base, each in pairs)
    lines = [f"  {base} {'*' * p.pointers:>{width - len(base)}}{p.name}" for base, p in pairs]
    return f"{function.type} {function.name}(\n" + ",\n".join(lines) + ")"
