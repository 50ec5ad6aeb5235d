"""A kernel's signature as text and as tables, for one product or several."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from sphinx_npu.ops.annotations import DType
from sphinx_npu.ops.definition import REQUIRED, Kernel, ScalarSpec, TensorSpec
from sphinx_npu.products.target import Target


def supported_dtypes(
    kernel: Kernel, targets: Sequence[Target]
) -> dict[DType, dict[str, list[str]]]:
    """Return each variable's dtypes, each with the products that have it."""
    found: dict[DType, dict[str, list[str]]] = {
        tensor.dtype: {} for tensor in (*kernel.inputs, *kernel.results)
    }
    for target in targets:
        for binding in kernel.bindings(target):
            for variable, choices in found.items():
                products = choices.setdefault(binding[variable], [])
                products += [] if target.label in products else [target.label]
    return found


def signature(kernel: Kernel, targets: Sequence[Target]) -> str:
    """Write a signature, as in `aclnnGlu(self: T, dim: int = -1) -> T where T: float16 | int8`."""
    unions = {v: " | ".join(names) for v, names in supported_dtypes(kernel, targets).items()}
    uses = Counter(tensor.dtype for tensor in (*kernel.inputs, *kernel.results))
    shared = [variable for variable in unions if uses[variable] > 1 and "|" in unions[variable]]
    names = {v: "T" if len(shared) == 1 else f"T{number}" for number, v in enumerate(shared, 1)}

    def annotation(spec: TensorSpec | ScalarSpec) -> str:
        if isinstance(spec, ScalarSpec):
            return spec.type_name
        dtype = names.get(spec.dtype, unions[spec.dtype])
        text = f"{f'({dtype})' if '|' in dtype else dtype}{spec.axes or '[...]'}"
        text = f"list[{text}]" if spec.is_list else text
        return f"{text} | None" if spec.is_optional and spec.default is REQUIRED else text

    def parameter(spec: TensorSpec | ScalarSpec) -> str:
        text = ": ".join(filter(None, (spec.name, annotation(spec))))
        return text if spec.default is REQUIRED else f"{text} = {spec.default!r}"

    parameters = ", ".join(map(parameter, kernel.parameters.values()))
    where = ", ".join(f"{name}: {unions[variable]}" for variable, name in names.items())
    results = ", ".join(map(annotation, kernel.results))
    call = f"{kernel.name}({parameters}) -> {f'({results})' if kernel.results[1:] else results}"
    return f"{call} where {where}" if where else call
