"""A repository's Python modules. A name is followed through imports, and nothing is run."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.cache import Cache
from sphinx_npu.digests import checksum
from sphinx_npu.files import text_of
from sphinx_npu.source.declarations import Context, Declaration, Definition, Kind, Match, folded
from sphinx_npu.source.files import MODULES, SourceFiles
from sphinx_npu.source.python.bindings import EXTENSION, read_bindings
from sphinx_npu.source.python.reader import Namespace, read_module
from sphinx_npu.source.python.types import allows

_BOUND = re.compile(
    r"^(?:[ \t]*(?:(?:async +)?def|class) +(\w+)|[ \t]*(\w+) *(?::[^=\n]+)?=)", re.MULTILINE
)
_DOTTED = re.compile(r"[A-Za-z_][A-Za-z\d_]*(?:\.[A-Za-z_][A-Za-z\d_]*)*")
_BINDINGS = re.compile("bind|python|wrapper")
_BINDS = re.compile(r"\.def\(|enum_<")
_CONSTRUCTORS = "__init__", "__new__"


class _Found(NamedTuple):
    """A module, a class or a function."""

    path: Path
    namespace: Namespace | None = None
    declarations: Sequence[Declaration] = ()


class Modules:
    def __init__(self, files: SourceFiles, cache: Cache) -> None:
        self._files, self._cache = files, cache
        self._parsed: dict[Path, Namespace] = {}

    @cached_property
    def _paths(self) -> dict[Path, Path]:
        """By the path of the module without a suffix. Source goes before a stub."""
        paths = sorted(self._files.with_suffix(MODULES), reverse=True)
        return {p.parent if p.stem == "__init__" else p.with_suffix(""): p for p in paths}

    @cached_property
    def _packages(self) -> dict[str, list[Path]]:
        """By name, the deepest first, since a project's folder may have its package's name."""
        found: dict[str, list[Path]] = defaultdict(list)
        for module, path in sorted(self._paths.items(), key=lambda item: -len(item[0].parts)):
            is_top = module.parent not in self._paths or module.parent.name == module.name
            found[module.name] += [module] if is_top and path.stem == "__init__" else []
        return {name: modules for name, modules in found.items() if modules}

    @cached_property
    def words(self) -> dict[str, list[Path]]:
        """Each name that is defined or assigned, with the files that do so."""
        found = defaultdict(list)
        for path in sorted(self._paths.values()):
            for word in {"".join(groups) for groups in _BOUND.findall(text_of(path))}:
                found[word].append(path)
        return dict(found)

    def _read(self, path: Path) -> Namespace:
        if path not in self._parsed:
            text = text_of(path)
            key = "module", checksum(text.encode())
            self._parsed[path] = self._cache.get(key, lambda: read_module(text))
        return self._parsed[path]

    def _module(self, name: str, importer: Path | None = None) -> _Found | None:
        level, (*parts,) = len(name) - len(name.lstrip(".")), filter(None, name.split("."))
        if level:
            starts = list(importer.parents)[level - 1 : level] if importer else []
        else:
            starts = [package.parent for package in self._packages.get(parts[0], ())]
        paths = (self._paths.get(start.joinpath(*parts)) for start in starts)
        return next((_Found(path, self._read(path)) for path in paths if path), None)

    def _follow(
        self, start: _Found | None, names: Sequence[str], seen: set[tuple[int, str]]
    ) -> _Found | None:
        for name in names:
            start = start and self._attribute(start, name, seen)
        return start

    def _attribute(self, holder: _Found, name: str, seen: set[tuple[int, str]]) -> _Found | None:
        """`seen` has the lookups under way, since imports may go round in a circle."""
        path, namespace = holder.path, holder.namespace
        if namespace is None or (id(namespace), name) in seen or len(seen) > 50:
            return None
        seen, module = {*seen, (id(namespace), name)}, _Found(path, self._read(path))
        if name in namespace.declared:
            return _Found(path, namespace.classes.get(name), namespace.declared[name])
        if _DOTTED.fullmatch(value := namespace.assigned.get(name, "")):
            names = value.split(".")
            return self._follow(holder, names, seen) or self._follow(module, names, seen)
        if name in namespace.imported:
            source, there = namespace.imported[name]
            if found := self._follow(self._module(source, path), [there] * bool(there), seen):
                return found
        is_package = path.stem == "__init__" and not holder.declarations
        submodule = self._module(f".{name}", path) if is_package else None
        others = [self._module(source, path) for source in reversed(namespace.starred)]
        bases = (base for declared in holder.declarations for base in declared.bases)
        others += [self._attribute(module, base, seen) for base in bases]
        inherited = next(filter(None, (self._follow(each, [name], seen) for each in others)), None)
        # A star brings in functions and classes, but hardly a module in place of the package's own.
        return inherited if inherited and inherited.declarations else submodule or inherited

    def _anywhere(self, name: str) -> list[_Found]:
        """What the packages export by this name, or else what any module defines."""
        exported = (self._follow(self._module(each), [name], set()) for each in self._packages)
        defined = (
            _Found(path, self._read(path).classes.get(name), self._read(path).declared[name])
            for path in self.words.get(name, ())
            if name in self._read(path).declared
        )
        found = [each for each in exported if each and each.declarations] or list(defined)
        return list({(each.path, each.declarations[0].line): each for each in found}.values())

    def _qualified(self, names: Sequence[str]) -> list[_Found]:
        """A first name that is no package is taken for a class, in any letter case."""
        starts = [self._module(names[0])] if names[0] in self._packages else []
        for spelling in self._spellings.get(folded(names[0]), ()) if not starts else ():
            starts += [each for each in self._anywhere(spelling) if each.namespace]
        return list(filter(None, (self._follow(start, names[1:], set()) for start in starts)))

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for word in self.words:
            found[folded(word)].append(word)
        return found

    def match(self, ours: Declaration, context: Context, page: Sequence[Declaration]) -> Match:
        """The definitions that a page's prototype, class or enum may stand for."""
        full_names = list(self._full_names(ours, context))
        named = (self._definitions(ours, self._qualified(names)) for names in full_names)
        if found := next(filter(None, named), []):
            is_stub = found[0].path.suffix == ".pyi" and ours.kind is Kind.FUNCTION
            bound = self._bound(ours, found[0].declaration.scope) if is_stub else []
            return Match(found + [b for b in bound if not b.declaration.is_partial], is_named=True)
        holders = self._anywhere(ours.name)
        found = self._definitions(ours, holders)
        titled = [name for names in full_names for name in names]
        is_extension = any(name in self._extensions for name in titled)
        # A binding goes before a stub, which may be out of date.
        if (is_extension or all(each.path.suffix == ".pyi" for each in found)) and (
            bound := self._bound(ours, [*titled, *context.titles])
        ):
            known = [b for b in bound if not b.declaration.is_partial or ours.kind is Kind.ENUM]
            doubt = "" if known == bound else "its binding does not show its parameters"
            return Match(known, doubt, is_named=is_extension)
        is_placed = any(names[0] in self._packages for names in full_names)
        is_sure = not found or (len(holders) == 1 and not is_placed)
        return Match(found, "" if is_sure else "the page does not tell its module")

    def _bound(self, ours: Declaration, classes: Sequence[str]) -> list[Definition]:
        """What C++ binds by this name: a method of one of the classes, or else no method."""
        found = [b for b in self.bindings.get(ours.name, []) if b.declaration.kind is ours.kind]
        if ours.kind is Kind.ENUM:
            return [each for each in found if {*each.declaration.names} & {*ours.names}]
        for owner in (*classes, ""):
            if own := [each for each in found if each.declaration.owner == owner]:
                return own
        made = self.bindings.get("__init__", []) if ours.kind is Kind.FUNCTION else []
        return [each for each in made if each.declaration.owner == ours.name]

    @cached_property
    def _binding_code(self) -> dict[Path, str]:
        paths = self._files.with_suffix((".cpp", ".cc"))
        root = len(str(self._files.root))
        texts = {path: text_of(path) for path in paths if _BINDINGS.search(str(path), root)}
        return {path: text for path, text in texts.items() if _BINDS.search(text)}

    @cached_property
    def _extensions(self) -> set[str]:
        return {name for text in self._binding_code.values() for name in EXTENSION.findall(text)}

    @cached_property
    def bindings(self) -> dict[str, list[Definition]]:
        """What C++ gives to Python, by name."""
        found = defaultdict(list)
        for path, text in self._binding_code.items():
            key = "bindings", checksum(text.encode())
            for each in self._cache.get(key, partial(read_bindings, text)):
                found[each.name].append(Definition(path, each))
        return dict(found)

    def _full_names(self, ours: Declaration, context: Context) -> Iterator[list[str]]:
        """What the prototype's own name, and then each title, may make of it."""
        if ours.scope:
            yield [*ours.scope, ours.name]
        for title in context.titles:
            for dotted in _DOTTED.findall(title)[:3]:
                names = dotted.split(".")
                if names[-1] == ours.name:
                    yield from [names] if names[1:] else []
                else:
                    yield [*names, *ours.scope[-1:], ours.name]
                    yield from [[*names[:-1], ours.name]] if names[1:] else []
                    # The class may be where the title does not say.
                    yield from [[names[-1], ours.name]] if names[1:] else []

    def _definitions(self, ours: Declaration, holders: list[_Found]) -> list[Definition]:
        """A class that is called stands for its constructor."""
        if ours.kind is Kind.FUNCTION:
            made = (self._attribute(h, name, set()) for h in holders for name in _CONSTRUCTORS)
            holders = [*holders, *filter(None, made)]
        found = (Definition(each.path, d) for each in holders for d in each.declarations)
        return [each for each in found if each.declaration.kind is ours.kind]

    def constant(self, name: str) -> str | None:
        values = {self._read(path).assigned.get(name) for path in self.words.get(name, ())}
        value = values.pop() if len(values) == 1 else None
        return value if value and not value.endswith(f".{name}") and value != "..." else None

    def is_class(self, name: str) -> bool:
        return any(name in self._read(path).classes for path in self.words.get(name, ()))

    def ancestors(self, name: str) -> list[str]:
        family = [name]
        for each in family:
            declared = (
                d for p in self.words.get(each, ()) for d in self._read(p).declared.get(each, ())
            )
            family += [base for d in declared for base in d.bases if base not in family]
        return family

    def alias(self, name: str) -> str | None:
        """None for a class, and `...` for a name that the repository does not settle."""
        if self.is_class(name):
            return None
        namespaces = [self._read(path) for path in self.words.get(name, ())]
        values = {
            namespace.assigned[name] for namespace in namespaces if name in namespace.assigned
        }
        return values.pop() if len(values) == 1 else "..."

    def types_differ(self, ours: str, theirs: str, *, is_parameter: bool) -> bool:
        """A page may offer less than a parameter takes, and say less of a result."""
        if ours == theirs or allows(theirs, ours, self):
            return False
        # A language built in Python returns nodes, and its pages give what those stand for.
        return is_parameter or not ("Expr" in self.ancestors(theirs) or allows(ours, theirs, self))
