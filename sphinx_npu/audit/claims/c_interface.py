"""A kernel's interface in C: the two phases of an aclnn call."""

from __future__ import annotations

from sphinx_npu.ops.definition import Kernel, ScalarSpec, TensorSpec
from sphinx_npu.source.cpp.prototypes import PLAN, Parameter, Prototype, Type, parse_parameter

_VALUES = {bool: "bool", int: "int64_t", float: "double", str: "const char *"}
_ARRAYS = {bool: "aclBoolArray", int: "aclIntArray", float: "aclFloatArray"}
_PLANNED = (
    Parameter("workspaceSize", Type("uint64_t", 1)),
    Parameter("executor", Type("aclOpExecutor", 2)),
)
_LAUNCH = (
    Parameter("workspace", Type("void", 1)),
    Parameter("workspaceSize", Type("uint64_t")),
    Parameter("executor", Type("aclOpExecutor", 1)),
    Parameter("stream", Type("aclrtStream")),
)


def is_aclnn(kernel: Kernel) -> bool:
    return kernel.name.startswith("aclnn")


def two_phases(kernel: Kernel) -> tuple[Prototype, Prototype]:
    own = (Parameter(spec.name, c_type(kernel, spec)) for spec in kernel.arguments)
    return Prototype(kernel.name + PLAN, (*own, *_PLANNED)), Prototype(kernel.name, _LAUNCH)


def c_type(kernel: Kernel, spec: TensorSpec | ScalarSpec) -> Type:
    if spec.ctype:
        spelling = spec.ctype
    elif isinstance(spec, TensorSpec):
        is_written = any(result.name == spec.name for result in kernel.results)
        return Type("aclTensorList" if spec.is_list else "aclTensor", 1, not is_written)
    elif spec.item in _ARRAYS:
        return Type(_ARRAYS[spec.item], 1, is_const=True)
    else:
        spelling = next((_VALUES[t] for t in spec.types if t in _VALUES), "const aclScalar *")
    parsed = parse_parameter(spelling)
    return parsed.type if parsed else Type(spelling)
