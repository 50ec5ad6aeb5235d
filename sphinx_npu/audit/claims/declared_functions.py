"""A function without a kernel, as the repository declares it, for `npu:op` and `npu:operator`."""

from __future__ import annotations

from typing import NamedTuple

from sphinx_npu.findings import Code
from sphinx_npu.ops.claims.matching import ClaimError
from sphinx_npu.source.cpp.headers import as_written
from sphinx_npu.source.declarations import Declaration, Definition
from sphinx_npu.source.host.conventions import PLAN
from sphinx_npu.source.index import SourceIndex

_MAX_LINE = 88


class DeclaredFunction(NamedTuple):
    """A function's prototypes, as a page shows them."""

    name: str
    #: That of its prototypes, as Pygments names it.
    language: str
    #: One for each overload, or for each phase of an aclnn operator.
    prototypes: list[str]


def declared_function(source: SourceIndex, name: str) -> DeclaredFunction | None:
    """Find a function in the source, or return None.

    Raise `ClaimError` if several classes or modules have a function of the name.
    """
    match = source.function(name)
    found = [*source.headers.functions(name + PLAN), *match.overloads]
    # An experimental operator may have the name of a regular one.
    found = [d for d in found if "experimental" not in d.path.parts] or found
    if not found:
        return None
    is_python = found[0].declaration.is_python
    homes = {(d.path if is_python else None, d.declaration.scope): d for d in found}
    if len(homes) > 1:
        places = " and ".join(source.shown(p, d.line) for p, d in list(homes.values())[:2])
        message = f"{places} both declare {name}; put its class or its module before it"
        raise ClaimError(Code.KERNEL_UNKNOWN, message)
    prototypes = list(dict.fromkeys(_prototype(name, each) for each in found))
    return DeclaredFunction(name, "python" if is_python else "cpp", prototypes)


def _prototype(name: str, definition: Definition) -> str:
    function = definition.declaration
    return _of_python(name, function) if function.is_python else as_written(definition)


def _of_python(name: str, function: Declaration) -> str:
    parts = [member.text for member in function.members]
    keywords = [index for index, member in enumerate(function.members) if member.is_keyword_only]
    if keywords and not any(part.startswith("*") for part in parts[: keywords[0]]):
        parts.insert(keywords[0], "*")
    end = f") -> {function.type}" if function.type else ")"
    line = f"{name}({', '.join(parts)}{end}"
    lines = [f"{name}(", *(f"    {part}," for part in parts), end]
    return line if len(line) <= _MAX_LINE else "\n".join(lines)
