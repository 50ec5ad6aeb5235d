"""Make kernels from typed functions."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from sphinx_npu.ops.annotations import Axes, Broadcast, CType, DType, On, Rank, Value
from sphinx_npu.ops.cases import Case, Probes, c_name
from sphinx_npu.ops.definition import Kernel, ScalarSpec, TensorSpec
from sphinx_npu.products import conditions

_T = TypeVar("_T")
#: Every kernel since the loader last looked, also those that no variable holds.
defined: list[Kernel] = []


def kernel(
    name: str,
    *,
    examples: Sequence[Case],
    npu: str | None = None,
    rejects: Sequence[Case] = (),
    probes: Probes | None = None,
    result: str | Sequence[str] = "out",
    widen: bool = False,
    formula: str = "",
    prototype: str = "",
    code: int = 161002,
) -> Callable[[Callable[..., Any]], Kernel]:
    """Make a typed NumPy function the reference for the operator `name`."""
    if not examples or any(example.out is None for example in examples):
        raise ValueError(f"{name} needs examples, each with its result as out=")
    condition = conditions.parse(str(npu)) if npu else None
    result_names = [result] if isinstance(result, str) else list(result)

    def define(function: Callable[..., Any]) -> Kernel:
        hints = get_type_hints(function, include_extras=True)
        parameters: dict[str, TensorSpec | ScalarSpec] = {}
        values, flags, dtype_parameters = [], {}, {}
        for parameter in inspect.signature(function).parameters.values():
            key, hint = c_name(parameter.name), _Hint.read(hints.get(parameter.name))
            is_trailing = parameter.kind is parameter.KEYWORD_ONLY
            common = {"name": key, "default": parameter.default, "is_trailing": is_trailing}
            if hint.is_tensor:
                parameters[key] = hint.tensor(**common)
            elif hint.find(Value):
                values.append(key)
            elif on := hint.find(On):
                flags[key] = on.condition
            elif variable := hint.find(DType):
                dtype_parameters[key] = variable
            else:
                parameters[key] = hint.scalar(**common)
        for example in (*examples, *rejects):
            if unknown := example.arguments.keys() - parameters.keys() - flags.keys():
                raise ValueError(f"a case of {name} names no parameter: {', '.join(unknown)}")
        made = Kernel(
            name=name,
            function=function,
            condition=condition,
            parameters=parameters,
            results=_results(name, result_names, hints.get("return")),
            values=tuple(values),
            dtype_parameters=dtype_parameters,
            flags=flags,
            examples=examples,
            rejects=rejects,
            probes=probes,
            widen=widen,
            formula=formula,
            prototype=prototype,
            code=code,
        )
        defined.append(made)
        return made

    return define


def in_place(
    base: Kernel,
    name: str,
    *,
    ref: str = "selfRef",
    ctype: str | None = None,
    npu: str | None = None,
) -> Kernel:
    """Make the kernel that writes the result of `base` over its first input, there called `ref`."""
    if len(base.results) != 1 or not base.inputs:
        raise ValueError(f"in_place() needs a kernel with an input and one result, not {base.name}")
    first = base.inputs[0]

    @wraps(base.function)
    def function(**arguments: object) -> Any:
        overwritten = arguments.pop(ref)
        return base.function(**arguments, **{first.name: overwritten})

    def renamed(cases: Sequence[Case]) -> list[Case]:
        return [
            replace(c, arguments={ref if k == first.name else k: v for k, v in c.arguments.items()})
            for c in cases
        ]

    def keeps_shape(example: Case) -> bool:
        return first.is_list or np.shape(np.asarray(example.arguments[first.name])) == np.shape(
            np.asarray(example.out)
        )

    if not (examples := list(filter(keeps_shape, base.examples))):
        raise ValueError(f"{name} needs an example of {base.name} that keeps the input's shape")
    specs = (
        replace(first, name=ref, ctype=ctype) if spec is first else spec
        for spec in base.parameters.values()
    )
    made = replace(
        base,
        name=name,
        function=function,
        condition=conditions.parse(str(npu)) if npu else base.condition,
        parameters={spec.name: spec for spec in specs},
        results=(replace(base.results[0], name=ref),),
        examples=renamed(examples),
        rejects=renamed(base.rejects),
        probes=None,
    )
    defined.append(made)
    return made


def _results(operator: str, names: list[str], annotation: object) -> tuple[TensorSpec, ...]:
    hints = get_args(annotation) if get_origin(annotation) is tuple else (annotation,)
    if len(hints) != len(names):
        raise ValueError(f"{operator} returns {len(hints)} results; give result= a name for each")
    return tuple(_Hint.read(h).tensor(name=name) for name, h in zip(names, hints, strict=True))


@dataclass(frozen=True)
class _Hint:
    """An annotation: the classes that it allows, the class of their items, and its marks."""

    types: tuple[type, ...] = ()
    items: tuple[type, ...] = ()
    marks: tuple[object, ...] = ()

    @classmethod
    def read(cls, hint: object) -> _Hint:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            return replace(cls.read(arguments[0]), marks=arguments[1:])
        if origin in {Union, UnionType}:
            parts = [(part.types, part.items, part.marks) for part in map(cls.read, arguments)]
            return cls(*(sum(field, ()) for field in zip(*parts, strict=True)))
        kind = origin or hint
        if not isinstance(kind, type) or kind is Any:
            return cls()
        has_items = arguments and issubclass(kind, Sequence)
        return cls((kind,), cls.read(arguments[0]).types if has_items else ())

    @property
    def is_tensor(self) -> bool:
        return np.ndarray in (*self.types, *self.items)

    @property
    def ctype(self) -> str | None:
        mark = self.find(CType)
        return mark.spelling if mark else None

    def find(self, kind: type[_T]) -> _T | None:
        """Return the outermost mark of this kind, so that an alias can be refined."""
        return next((mark for mark in reversed(self.marks) if isinstance(mark, kind)), None)

    def scalar(self, **common: Any) -> ScalarSpec:
        item = self.items[0] if self.items else None
        return ScalarSpec(types=self.types, item=item, ctype=self.ctype, **common)

    def tensor(self, **common: Any) -> TensorSpec:
        dtype = self.find(DType)
        if dtype is None:
            usage = "as in Annotated[Tensor, DType(...)]"
            raise ValueError(f"the tensor {common['name']} needs a dtype, {usage}")
        return TensorSpec(
            dtype=dtype,
            rank=self.find(Rank),
            axes=self.find(Axes),
            ctype=self.ctype,
            broadcasts=self.find(Broadcast) is not None,
            is_list=np.ndarray in self.items,
            is_optional=NoneType in self.types or common.get("default", ...) is None,
            **common,
        )
