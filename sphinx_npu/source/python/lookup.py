"""What Python would certainly make of a dotted name: a missing attribute, or a signature."""

from __future__ import annotations

import enum
import re
from functools import cache
from typing import NamedTuple

from sphinx_npu.source.declarations import Definition, Kind
from sphinx_npu.source.python.modules import Found, Modules

#: Stands in a dotted name for a call's result, as in `demo.Tensor.().add`.
CALLED = "()"
#: They change neither the arguments of a function nor the attributes of a class.
_HARMLESS = {"staticmethod", "classmethod", "overload", "abstractmethod", "contextmanager"}
_HARMLESS |= {"cache", "lru_cache", "final", "unique", "dataclass"}
_GENERATED = re.compile(r"version|\w+_pb2\w*")
_ENUM_BASES = {name for name in dir(enum) if name.endswith(("Enum", "Flag"))}


class Missing(NamedTuple):
    """A part of a dotted name that what stands before it lacks."""

    position: int
    #: The names that it has instead.
    known: set[str]


class Lookup:
    """Resolves dotted names, and answers only where running the code could give no other answer."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._holder = cache(self._resolve)
        self._lines = cache(lambda package: "\n".join(modules.texts(package)).splitlines())

    def _resolve(self, names: tuple[str, ...], imported: int) -> Found | None:
        """Resolve a name whose first `imported` parts are a module, and the rest attributes."""
        if len(names) <= imported:
            return self._modules.module(".".join(names))
        holder = self._holder(names[:-1], imported)
        if names[-1] == CALLED:
            is_class = holder and holder.namespace and holder.declarations
            return holder if is_class and not self._modules.follow(holder, ["__new__"]) else None
        found = self._modules.follow(holder, names[-1:])
        return found if found and found.is_certain else None

    def missing(self, names: tuple[str, ...], imported: int) -> Missing | None:
        """Return the first name that is no attribute of the one before."""
        for position, name in enumerate(names[1:], 1):
            holder = self._holder(names[:position], imported)
            if name == CALLED or name.startswith("_") or self._modules.follow(holder, [name]):
                continue
            known = holder and self._names(holder, name)
            known = known or self._bound_enum(holder, names[position - 1], name)
            if known and name not in known:
                is_module = holder is not None and not holder.declarations
                is_added = self._may_be_added(names[0], name, is_module)
                return None if is_added else Missing(position, known)
        return None

    def _may_be_added(self, package: str, name: str, is_module: bool) -> bool:
        """Whether the build makes it, or the code sets it or has it in a table, as a DSL does."""
        if is_module and (_GENERATED.fullmatch(name) or name in self._modules.extensions):
            return True
        dot = r"(?<!self)\." if is_module else r"\."
        assigned = rf"{dot}{name}(?:, [\w.]+)* *(?::[^=\n]+)?=(?!=)"
        quoted = rf"""["']{name}["'] *:|setattr\(.*["']{name}["']"""
        quoted += rf"""|[=:] *["']{name}["']""" if is_module else ""
        lines = (line for line in self._lines(package) if name in line)
        return any(re.search(f"{assigned}|{quoted}", line) for line in lines)

    def _names(self, holder: Found, wanted: str, depth: int = 0) -> set[str] | None:
        """Return all the attributes of a module or class, or None if it may have others.

        A stub may be out of date, and a base or an `import *` from elsewhere may add any name.
        """
        namespace, path = holder.namespace, holder.path
        if not namespace or namespace.is_open or path.suffix == ".pyi" or depth > 10:
            return None
        names = {*namespace.bound} - {"*"}
        if holder.declarations:
            declared = holder.declarations[0]
            if not self._is_plain(Definition(path, declared)):
                return None
            if declared.kind is Kind.ENUM and {*declared.bases} <= _ENUM_BASES:
                return names if wanted[0].isupper() else None
        elif path.stem == "__init__":
            names |= {each.name.partition(".")[0] for each in path.parent.iterdir()}
        for parent in self._modules.parents(holder, wanted):
            if parent is None or (more := self._names(parent, wanted, depth + 1)) is None:
                return None
            names |= more
        return names

    def _bound_enum(self, holder: Found | None, name: str, wanted: str) -> set[str] | None:
        """Return the members of an enum that C++ defines."""
        if (holder and holder.path.suffix != ".pyi") or not wanted[0].isupper():
            return None
        enums = [each.declaration for each in self._modules.bindings.get(name, ())]
        is_known = all(each.kind is Kind.ENUM and not each.is_partial for each in enums)
        is_in_python = not holder and any(
            d.path.suffix == ".py" for d in self._modules.defined(name)
        )
        return {n for each in enums for n in each.names} if is_known and not is_in_python else None

    def signatures(self, names: tuple[str, ...], imported: int) -> list[Definition]:
        """Return the signatures with which a name may be called, or none if they are unknown."""
        found = self._holder(names, imported)
        if not (found and found.declarations) or names[-1] == CALLED:
            return []
        first = Definition(found.path, found.declarations[0])
        if found.namespace:
            is_plain = self._is_plain(first) and first.declaration.kind is not Kind.ENUM
            return self.signatures((*names, CALLED, "__init__"), imported) if is_plain else []
        is_static = {"staticmethod", "classmethod"} & self._decorators(first)
        if first.declaration.owner and names[-2] != CALLED and not is_static:
            return []  # Its first argument is the instance.
        is_known = found.path.suffix == ".py" and self._is_plain(first)
        forms = [Definition(found.path, each) for each in found.declarations]
        return forms if is_known and not first.declaration.is_partial else []

    def _decorators(self, definition: Definition) -> set[str]:
        path, declared = definition
        holder = self._modules.follow(self._modules.module_at(path), declared.scope)
        namespace = holder and holder.namespace
        return namespace.decorators.get(declared.name, set()) if namespace else {"unknown"}

    def _is_plain(self, definition: Definition) -> bool:
        """Whether its decorators leave it as it is written."""
        module = self._modules.module_at(definition.path)
        for decorator in self._decorators(definition):
            if found := self._modules.follow(module, decorator.split(".")):
                home = self._modules.module_at(found.path).namespace
                if not (home and any(d.name in home.forwarders for d in found.declarations)):
                    return False
            elif decorator.rpartition(".")[2] not in _HARMLESS:
                return False
        return True
