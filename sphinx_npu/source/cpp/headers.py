"""The declarations of a repository's public headers, and those that a page means."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from textwrap import dedent

from sphinx_npu.cache import Cache
from sphinx_npu.digests import checksum
from sphinx_npu.files import text_of
from sphinx_npu.source.cpp.reader import read_header
from sphinx_npu.source.cpp.types import types_differ
from sphinx_npu.source.declarations import (
    Context,
    Declaration,
    Definition,
    Kind,
    Match,
    folded,
)
from sphinx_npu.source.files import DEVICE_CODE, HEADERS, SourceFiles
from sphinx_npu.source.values import enumerator_numbers, value_of

_PUBLIC = {"include", "inc", "pkg_inc", "api", "interface", "external", "public"}
_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
#: A name where it may be declared, and not where it is only a type or a word of a comment.
_DECLARED = re.compile(
    r"\b(?:(?:define|class|struct|enum) +(\w++)"
    r"|(\w++)(?=\s*+[(=;{\[]|\s*+:(?!:)| final\b|\)\s*\()|(k?[A-Z]\w*+)(?=\s*+[,}/])"
    r"|(operator)\b)",
    re.ASCII,
)
#: The stretches of a header that may hold the name of an alias or a constant, and of a class.
_AS_ALIAS = re.compile(r"(?:using|define)\s+\w+|typedef[^;]*|\}[^;{}]*+;|const[^;{}=]*+[={]")
_AS_CLASS = re.compile(r"(?:class|struct|union)\b[^;{]*+\{|\}\s*\w+")
_TITLE_WORD = re.compile(r"[A-Za-z][A-Za-z\d]*")
_NO_DECLARATION = re.compile(
    r"//[^\n]*|/\*.*?\*/|^[ \t]*#(?:\\\n|[^\n])*|\b(?:public|protected|private) *:",
    re.DOTALL | re.MULTILINE,
)
_PUNCTUATION = re.compile("[();{]")
_CALLED = {Kind.FUNCTION, Kind.MACRO}
#: A long name, or one with an underscore, is seldom that of two unrelated functions.
_DISTINCT = re.compile(r"\w{10}|[a-z]_[a-z]")
_TYPES = {Kind.ALIAS, Kind.CALLBACK}


class Headers:
    """An index of a repository's headers. Each is parsed when a name in it is first asked for."""

    def __init__(self, files: SourceFiles, cache: Cache, *, is_public: bool = True) -> None:
        self._is_public = is_public
        self.root, self._files, self._cache = files.root, files, cache
        self._parsed: dict[Path, dict[str, list[Definition]]] = {}
        self._named: dict[tuple[str, re.Pattern[str] | None], list[Definition]] = {}
        self._ending_in = lru_cache(maxsize=None)(
            lambda names: [path for path in self._all if path.as_posix().endswith(names)]
        )
        self._words_in = lru_cache(maxsize=None)(_words_in)

    @cached_property
    def _all(self) -> list[Path]:
        return list(self._files.with_suffix(HEADERS))

    def _rank(self, path: Path) -> int:
        """Return how public a header is: 0 in the top `include`, up to 3 for a private one."""
        folders = path.parts[len(self.root.parts) : -1]
        if _PUBLIC.isdisjoint(folders):
            return 2 if path.name.startswith("aclnn") else 3
        return 0 if folders[0] == "include" else 1 if folders[0] in _PUBLIC else 2

    @cached_property
    def _paths(self) -> list[Path]:
        public = [path for path in self._all if self._rank(path) < 3] or self._all
        others = (p for p in self._all if self._rank(p) == 3 and DEVICE_CODE not in p.parts)
        return public if self._is_public else [] if public is self._all else list(others)

    @cached_property
    def _others(self) -> Headers:
        return Headers(self._files, self._cache, is_public=False)

    @cached_property
    def words(self) -> dict[str, list[Path]]:
        """Each name that the public headers may declare, with those headers."""
        found = defaultdict(list)
        for each in self._files.by_top_folder("names", list(map(str, self._paths)), _declared_in):
            for path, words in each.items():
                for word in words:
                    found[word].append(path)
        return dict(found)

    def _declared(self, path: Path) -> dict[str, list[Definition]]:
        if path not in self._parsed:
            text, self._parsed[path] = text_of(path), defaultdict(list)
            key = "declarations", checksum(text.encode())
            for each in self._cache.get(key, lambda: read_header(text)):
                self._parsed[path][each.name].append(Definition(path, each))
        return self._parsed[path]

    def named(self, name: str, form: re.Pattern[str] | None = None) -> list[Definition]:
        """Return the declarations of a name.

        `form` spares parsing the headers that nowhere have the name in that pattern.
        """
        if (name, form) not in self._named:
            paths = self.words.get("".join(_WORD.findall(name)[:1]), [])
            paths = [path for path in paths if not form or name in self._words_in(path, form)]
            found = (self._declared(path).get(name, ()) for path in paths)
            self._named[name, form] = [definition for each in found for definition in each]
        return self._named[name, form]

    def functions(self, name: str) -> list[Definition]:
        """Return the free functions of a name."""
        return list(filter(_is_free_function, self.named(name)))

    def is_public(self, path: Path) -> bool:
        """Whether a header is one that users include."""
        return self._rank(path) < 3

    def functions_in(self, path: Path) -> list[Declaration]:
        found = (d for each in self._declared(path).values() for d in each)
        return [each.declaration for each in filter(_is_free_function, found)]

    def functions_below(self, folder: Path, start: str) -> list[Definition]:
        """Return the free functions below a folder whose names have this start."""
        below = f"{folder}{os.sep}"
        paths = (p for p in self._paths if str(p).startswith(below) and start in text_of(p))
        found = (Definition(path, each) for path in paths for each in self.functions_in(path))
        return [each for each in found if each.declaration.name.startswith(start)]

    def numbers_beside(self, name: str) -> tuple[Path, dict[str, tuple[object, int]]] | None:
        """Return the value and line of each name in a constant's enum, or else in its header.

        None unless exactly one of the most public headers defines it.
        """
        found: list[tuple[Path, dict[str, tuple[object, int]]]] = []
        paths = self.words.get(name, [])
        rank = min(map(self._rank, paths), default=0)
        for path in (path for path in paths if self._rank(path) == rank):
            declared = [d for each in self._declared(path).values() for _, d in each]
            for enum in (d for d in declared if d.kind is Kind.ENUM and name in d.names):
                numbers = enumerator_numbers(enum, self.constant)
                found.append((path, {m.name: (numbers[m.name], m.line) for m in enum.members}))
            constants = [d for d in declared if d.kind is Kind.CONSTANT]
            values = {d.name: (value_of(d.value, lambda _: None), d.line) for d in constants}
            found += [(path, values) for d in constants if d.name == name]
        return found[0] if len(found) == 1 else None

    def constant(self, name: str) -> str | None:
        values = {
            d.declaration.value for d in self.named(name) if d.declaration.kind is Kind.CONSTANT
        }
        return values.pop() if len(values) == 1 else None

    def types_differ(self, ours: str, theirs: str, *, is_parameter: bool) -> bool:
        return types_differ(ours, theirs, self._aliases, is_parameter=is_parameter)

    def _aliases(self, name: str) -> Iterator[str]:
        for _, each in self.named(name, _AS_ALIAS):
            if each.kind in {*_TYPES, Kind.CONSTANT}:
                yield each.value or each.type

    def match(self, ours: Declaration, context: Context, page: Sequence[Declaration]) -> Match:
        """Find the definitions that a page's declaration may mean. `page` has all of the page's."""
        if not ours.name:
            return Match(self._unnamed_enums(ours))
        own = self._ending_in(context.headers) if context.headers else []
        found = [d for path in own for d in self._declared(path).get(ours.name, ())]
        # A header that includes it adds overloads.
        included = re.compile("|".join(rf'["</]{re.escape(d.path.name)}[">]' for d in found))
        found += [d for d in self.named(ours.name) if found and included.search(text_of(d.path))]
        found = [d for d in found or self.named(ours.name) if _may_be(ours, d.declaration)]
        if ours.kind in {Kind.STRUCT, Kind.ENUM}:  # By its tag, or by the name of its typedef.
            found += [
                Definition(path, d.declaration)
                for path, alias in self.named(ours.name)
                for d in self._declared(path).get(alias.type, ())
                if alias.kind is Kind.ALIAS and d.declaration.kind is ours.kind
            ]
        if not found:
            # An API's header may stand anywhere, but a plain word may name any function.
            is_distinct = ours.kind is Kind.FUNCTION and ours.type and _DISTINCT.search(ours.name)
            is_elsewhere = self._is_public and is_distinct and ours.name not in self.words
            if is_elsewhere and self._files.has_word(ours.name):
                return self._others.match(ours, context, page)
            return Match([])
        titles = _title_words(context.titles)
        owner = ours.owner or next(filter(self.is_class, ours.scope[-1:]), "")
        has_members = any(d.declaration.owner for d in found)
        classes = [owner] if owner else self._classes_among(titles) if has_members else []
        # A function with a result is no constructor of the class of its name.
        classes = [name for name in classes if owner or not (name == ours.name and ours.type)]
        found = [d for d in found if not ours.type or d.declaration.owner != ours.name]
        for name in classes:
            family = self._with_bases(name)
            if members := [d for d in found if d.declaration.owner in family]:
                own_members = [d for d in members if d.declaration.owner == name]
                return Match(self._nearest(own_members or members, ours, titles, page))
        free = [d for d in found if not d.declaration.owner]
        if free and not owner and (len(free) == len(found) or classes or ours.scope):
            return Match(self._nearest(free, ours, titles, page))
        if owner or not found:
            return Match([])
        is_alone = len({_home(d) for d in found}) == 1
        found = self._nearest(found, ours, titles, page)
        votes = self._votes({_home(d) for d in found}, page)
        # Failing other signs, the class is the one with most of the page's methods, at least three.
        is_voted = len(votes) == 1 and max(votes.values()) >= 3 and not classes
        # Or it is the only one that has a method of this long name, with these parameters.
        is_alike = ours.names and any(d.declaration.names == ours.names for d in found)
        is_only = is_alone and is_alike and _DISTINCT.search(ours.name) and not classes
        is_sure = is_voted or is_only or not any(d.declaration.owner for d in found)
        return Match(found, "" if is_sure else "the page does not tell its class")

    def _nearest(
        self,
        found: list[Definition],
        ours: Declaration,
        titles: list[str],
        page: Sequence[Declaration],
    ) -> list[Definition]:
        """Keep the most public definitions, in the namespace that the page names or uses most."""
        # Two libraries may share a name, and then a page's folder is named like its header's.
        beside = [d for d in found if self._is_in_named_folder(d.path, titles)]
        found = beside or found
        rank = min(self._rank(d.path) for d in found)
        found = [d for d in found if self._rank(d.path) == rank]
        if len({_home(d) for d in found}) > 1:
            for word in (*map(folded, ours.scope), *titles):
                found = [d for d in found if word in map(folded, _home(d))] or found
        if len(homes := {_home(d) for d in found}) > 1:
            votes = self._votes(homes, page)
            found = [d for d in found if votes[_home(d)] == max(votes.values(), default=0)]
        return found

    def _is_in_named_folder(self, path: Path, titles: list[str]) -> bool:
        folders = set(path.parts[len(self.root.parts) : -1]) - _PUBLIC
        return self.is_public(path) and any("_" in f and folded(f) in titles for f in folders)

    def _votes(
        self, homes: set[tuple[str, ...]], page: Sequence[Declaration]
    ) -> Counter[tuple[str, ...]]:
        """Count how many of the page's names each class or namespace has."""
        names = {each.name for each in page}
        return Counter(h for name in names for h in homes & {_home(d) for d in self.named(name)})

    def is_class(self, name: str) -> bool:
        return any(d.declaration.kind is Kind.STRUCT for d in self.named(name, _AS_CLASS))

    def _classes_among(self, titles: list[str]) -> list[str]:
        spellings = (name for title in titles for name in self._spellings.get(title, ()))
        return list(dict.fromkeys(filter(self.is_class, spellings)))

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for word in sorted(self.words):
            found[folded(word)].append(word)
        return found

    def _with_bases(self, name: str) -> list[str]:
        family = [name]
        for each in family:
            for _, declared in self.named(each):
                alias = _WORD.findall(declared.type)[:1] if declared.kind is Kind.ALIAS else ()
                family += [base for base in (*declared.bases, *alias) if base not in family]
        return family

    def _unnamed_enums(self, ours: Declaration) -> list[Definition]:
        paths = self.words.get(ours.names[0], ()) if ours.members else ()
        found = (d for path in paths for d in self._declared(path).get("", ()))
        return [d for d in found if d.declaration.names[:1] == ours.names[:1]]


def _declared_in(headers: list[str]) -> dict[Path, set[str]]:
    return {p: {*map("".join, _DECLARED.findall(text_of(p)))} for p in map(Path, headers)}


def _words_in(path: Path, form: re.Pattern[str]) -> set[str]:
    return {*_WORD.findall(" ".join(form.findall(text_of(path))))}


def _is_free_function(definition: Definition) -> bool:
    return definition.declaration.kind is Kind.FUNCTION and not definition.declaration.owner


def _home(definition: Definition) -> tuple[str, ...]:
    return definition.declaration.scope


def _may_be(ours: Declaration, theirs: Declaration) -> bool:
    kinds = {ours.kind, theirs.kind}
    return len(kinds) == 1 or kinds in (_CALLED, _TYPES)


def _title_words(titles: Iterable[str]) -> list[str]:
    """Return the folded words of titles: `LLM-DataDist接口` gives `llmdatadist`, then each part."""
    found: list[str] = []
    for title in titles:
        words = _TITLE_WORD.findall(title)[:8]
        for length in range(len(words), 0, -1):
            found += ("".join(words[i : i + length]) for i in range(len(words) - length + 1))
    return list(dict.fromkeys(map(folded, found)))


def as_written(definition: Definition) -> str:
    """Return a function's declaration as its header has it, without comments or a body."""
    text, line = text_of(definition.path), definition.declaration.line
    code = _NO_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    name = len("\n".join(code.split("\n")[: line - 1]))
    if definition.declaration.kind is Kind.MACRO:
        return f"#define {definition.declaration.name}({', '.join(definition.declaration.names)})"
    opening = code.index("(", name)
    start = max(code.rfind(sign, 0, opening) for sign in ";{}") + 1
    depth = 0
    for sign in _PUNCTUATION.finditer(code, opening):
        depth += (sign[0] == "(") - (sign[0] == ")")
        if sign[0] in ";{" and not depth:
            code = code[: sign.start()]
            break
    return dedent(re.sub(r"\A\s*\n|[ \t]+$", "", code[start:], flags=re.MULTILINE)).strip()
