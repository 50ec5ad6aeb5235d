"""A repository's Python modules. A name is followed through imports, and nothing is run."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from sphinx_npu.cache import Cache
from sphinx_npu.digests import checksum
from sphinx_npu.files import text_of
from sphinx_npu.source.declarations import Context, Declaration, Definition, Kind, Match, folded
from sphinx_npu.source.files import MODULES, SourceFiles
from sphinx_npu.source.python.bindings import EXTENSION, read_bindings
from sphinx_npu.source.python.namespaces import Namespace, read_module
from sphinx_npu.source.python.types import allows

_BOUND = re.compile(
    r"^(?:[ \t]*(?:(?:async +)?def|class) +(\w+)|[ \t]*(\w+) *(?::[^=\n]+)?=)", re.MULTILINE
)
_DOTTED = re.compile(r"[A-Za-z_][A-Za-z\d_]*(?:\.[A-Za-z_][A-Za-z\d_]*)*")
_BINDINGS = re.compile("bind|python|wrapper")
_BINDS = re.compile(r"\.def\(|enum_<")
_CONSTRUCTORS = "__init__", "__new__"
_PLAIN_BASES = {"object", "ABC", "Generic"}
_PACKAGING = "setup.py", "setup.cfg", "pyproject.toml"
#: The lookups under way, since imports may go round in a circle.
_Lookups: TypeAlias = frozenset[tuple[int, str]]


class Found(NamedTuple):
    """A module, a class or a function."""

    path: Path
    namespace: Namespace | None = None
    declarations: Sequence[Declaration] = ()
    #: Whether each name on the way to it is bound only once.
    is_certain: bool = True


class Modules:
    """A repository's Python modules. Each is parsed on first use, and cached by its content."""

    def __init__(self, files: SourceFiles, cache_: Cache) -> None:
        self._files, self._cache = files, cache_
        self._read, self.module = cache(self._parse), cache(self._find_module)
        self._has_class = cache(self._find_class)

    @cached_property
    def _paths(self) -> dict[Path, Path]:
        """Each module's file, by its path without a suffix. Source goes before a stub."""
        paths = sorted(self._files.with_suffix(MODULES), reverse=True)
        return {p.parent if p.stem == "__init__" else p.with_suffix(""): p for p in paths}

    @cached_property
    def _packages(self) -> dict[str, list[Path]]:
        """The packages of each name, deepest first, since a project's folder may share it."""
        found: dict[str, list[Path]] = defaultdict(list)
        for module, path in sorted(self._paths.items(), key=lambda item: -len(item[0].parts)):
            is_top = module.parent not in self._paths or module.parent.name == module.name
            found[module.name] += [module] if is_top and path.stem == "__init__" else []
        return {name: modules for name, modules in found.items() if modules}

    @cached_property
    def distributed(self) -> tuple[str, ...]:
        """The packages that a `setup.py` or the like names, and so users import."""
        root = self._files.root
        return tuple(
            name
            for name, (package, *_) in sorted(self._packages.items())
            if any(
                re.search(rf"\b{re.escape(name)}\b", text_of(folder / file))
                for folder in package.parents
                if folder.is_relative_to(root)
                for file in _PACKAGING
            )
        )

    def texts(self, package: str) -> Iterator[str]:
        """Yield the code of each module of a package."""
        folder = self._packages[package][0]
        return (text_of(path) for path in self._paths.values() if path.is_relative_to(folder))

    @cached_property
    def words(self) -> dict[str, list[Path]]:
        """Each name that is defined or assigned, with the files that do so."""
        found = defaultdict(list)
        for path in sorted(self._paths.values()):
            for word in {"".join(groups) for groups in _BOUND.findall(text_of(path))}:
                found[word].append(path)
        return dict(found)

    def _parse(self, path: Path) -> Namespace:
        text = text_of(path)
        return self._cache.get(("module", checksum(text.encode())), lambda: read_module(text))

    def _find_module(self, name: str, importer: Path | None = None) -> Found | None:
        """Find the module that an `import` statement in the file `importer` names."""
        level, (*parts,) = len(name) - len(name.lstrip(".")), filter(None, name.split("."))
        if level:
            starts = list(importer.parents)[level - 1 : level] if importer else []
        else:
            starts = [package.parent for package in self._packages.get(parts[0], ())]
        paths = (self._paths.get(start.joinpath(*parts)) for start in starts)
        return next((self.module_at(path) for path in paths if path), None)

    def module_at(self, path: Path) -> Found:
        """Return the module in a file."""
        return Found(path, self._read(path))

    def follow(
        self, start: Found | None, names: Sequence[str], seen: _Lookups = frozenset()
    ) -> Found | None:
        """Look up each name as an attribute of the one before, beginning at `start`."""
        for name in names:
            start = start and _doubted(self._attribute(start, name, seen), not start.is_certain)
        return start

    def _attribute(self, holder: Found, name: str, seen: _Lookups) -> Found | None:
        path, namespace = holder.path, holder.namespace
        if namespace is None or (id(namespace), name) in seen or len(seen) > 50:
            return None
        seen, found, bindings = seen | {(id(namespace), name)}, None, namespace.bound[name]
        if name in namespace.declared:
            found = Found(path, namespace.classes.get(name), namespace.declared[name])
        elif _DOTTED.fullmatch(value := namespace.assigned.get(name, "")):
            names = value.split(".")
            found = self.follow(holder, names, seen) or self.follow(
                self.module_at(path), names, seen
            )
        elif name in namespace.imported:
            source, there = namespace.imported[name]
            origin = self.module(source, path)
            found = self.follow(origin, [there] * bool(there), seen)
            # `from . import name` only fetches a submodule.
            bindings -= bool(origin and origin.path == path)
        if found:
            return _doubted(found, bindings > 1)
        is_package = path.stem == "__init__" and not holder.declarations
        submodule = self.module(f".{name}", path) if is_package else None
        parents = self.parents(holder, name, seen)
        offers = [each for parent in parents if (each := self.follow(parent, [name], seen))]
        # A star brings in functions and classes, but hardly a module in place of the package's own.
        offers = [*(o for o in offers if o.declarations), submodule] if submodule else offers
        is_shared = len({each.path for each in offers}) > 1 or None in parents
        return _doubted(offers[0], bindings > 0 or is_shared) if offers else None

    def parents(self, holder: Found, name: str, seen: _Lookups = frozenset()) -> list[Found | None]:
        """Return the bases and `import *` modules that may supply a name. None is an unread one."""
        stars = reversed(holder.namespace.starred) if holder.namespace else ()
        found = [self.module(source, holder.path) for source in stars]
        found = [
            each
            for each in found
            if not (each and each.namespace and name not in (each.namespace.exported or [name]))
        ]
        bases = (b for d in holder.declarations for b in d.bases if b not in _PLAIN_BASES)
        return found + [self._attribute(self.module_at(holder.path), b, seen) for b in bases]

    def _anywhere(self, name: str) -> list[Found]:
        """Return what the packages export by this name, or else what any module defines."""
        exported = (self.follow(self.module(each), [name]) for each in self._packages)
        defined = (self.follow(self.module_at(path), [name]) for path, _ in self.defined(name))
        found = [e for e in exported if e and e.declarations] or list(filter(None, defined))
        return list({(each.path, each.declarations[0].line): each for each in found}.values())

    def _qualified(self, names: Sequence[str]) -> list[Found]:
        """Resolve a dotted name.

        A first name that is no package is taken for a class, in any letter case.
        """
        starts = [self.module(names[0])] if names[0] in self._packages else []
        for spelling in self._spellings.get(folded(names[0]), ()) if not starts else ():
            starts += [each for each in self._anywhere(spelling) if each.namespace]
        return list(filter(None, (self.follow(start, names[1:]) for start in starts)))

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for word in self.words:
            found[folded(word)].append(word)
        return found

    def match(self, ours: Declaration, context: Context, page: Sequence[Declaration]) -> Match:
        """Find the definitions that a page's prototype, class or enum may stand for."""
        full_names = list(self._full_names(ours, context))
        named = (self._definitions(ours, self._qualified(names)) for names in full_names)
        if found := next(filter(None, named), []):
            is_stub = found[0].path.suffix == ".pyi" and ours.kind is Kind.FUNCTION
            bound = self._bound(ours, found[0].declaration.scope) if is_stub else []
            return Match(found + [b for b in bound if not b.declaration.is_partial], is_named=True)
        holders = self._anywhere(ours.name)
        found = self._definitions(ours, holders)
        titled = [name for names in full_names for name in names]
        is_extension = any(name in self.extensions for name in titled)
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
        """Return what C++ binds by a name: a method of one of the classes, or else no method."""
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
    def extensions(self) -> set[str]:
        """The names of the modules that are compiled from C++."""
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
        """Yield the dotted names that a prototype may have, by its own name and then by titles."""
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

    def _definitions(self, ours: Declaration, holders: list[Found]) -> list[Definition]:
        """Return the definitions of the prototype's kind. A called class means its constructor."""
        if ours.kind is Kind.FUNCTION:
            made = (self.follow(h, [name]) for h in holders for name in _CONSTRUCTORS)
            holders = [*holders, *filter(None, made)]
        found = (Definition(each.path, d) for each in holders for d in each.declarations)
        return [each for each in found if each.declaration.kind is ours.kind]

    def constant(self, name: str) -> str | None:
        """Return the text of a constant's value, if all modules that assign it agree."""
        values = {self._read(path).assigned.get(name) for path in self.words.get(name, ())}
        value = values.pop() if len(values) == 1 else None
        return value if value and not value.endswith(f".{name}") and value != "..." else None

    def is_class(self, name: str) -> bool:
        return self._has_class(name)

    def _find_class(self, name: str) -> bool:
        paths = (path for path in self.words.get(name, ()) if f"class {name}" in text_of(path))
        return any(name in self._read(path).classes for path in paths)

    def defined(self, name: str) -> list[Definition]:
        """Return the functions and classes of this name that stand at the top of any module."""
        paths = self.words.get(name, ())
        return [Definition(p, d) for p in paths for d in self._read(p).declared.get(name, ())[:1]]

    def ancestors(self, name: str) -> list[str]:
        """Return a class's name, and then those of all its bases."""
        family = [name]
        for each in family:
            declared = (
                d for p in self.words.get(each, ()) for d in self._read(p).declared.get(each, ())
            )
            family += [base for d in declared for base in d.bases if base not in family]
        return family

    def alias(self, name: str) -> str | None:
        """Return what a type alias stands for: None for a class, and `...` if it is not known."""
        if self.is_class(name):
            return None
        namespaces = [self._read(path) for path in self.words.get(name, ())]
        values = {
            namespace.assigned[name] for namespace in namespaces if name in namespace.assigned
        }
        return values.pop() if len(values) == 1 else "..."

    def types_differ(self, ours: str, theirs: str, *, is_parameter: bool) -> bool:
        """Return whether a page's annotation contradicts the source's.

        A page may offer less than a parameter takes, and say less of a result.
        """
        if ours == theirs or allows(theirs, ours, self):
            return False
        # A language built in Python returns nodes, and its pages give what those stand for.
        return is_parameter or not ("Expr" in self.ancestors(theirs) or allows(ours, theirs, self))


def _doubted(found: Found | None, is_doubted: bool) -> Found | None:
    return found._replace(is_certain=False) if found and is_doubted else found
