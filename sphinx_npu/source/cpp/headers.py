"""Find the header that declares a page's function, and hold a prototype to it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.cache import Cache
from sphinx_npu.digests import digest
from sphinx_npu.files import relative_path, text_of
from sphinx_npu.findings import Code, Edit, Fault
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.alignment import differences
from sphinx_npu.source.cpp.prototypes import Prototype, read_prototypes
from sphinx_npu.source.files import files_below

_DOC_FOLDERS = {"doc", "docs"}


@dataclass(frozen=True)
class Declaration:
    path: Path
    prototype: Prototype


class Query(NamedTuple):
    function: str
    folder: Path
    #: The other functions of the page.
    siblings: tuple[str, ...]
    is_generated: bool


@lru_cache(maxsize=64)
def operator_folder(page: Path) -> Path:
    """The folder that holds the page's `docs`, which may have a level for the language."""
    return next((f.parent for f in page.parents[:2] if f.name in _DOC_FOLDERS), page.parent)


class Headers:
    def __init__(self, root: Path, cache: Cache) -> None:
        """`root` is the top of the repository."""
        self.root, self._cache = root, cache
        #: A digest of what each query found, by which a kept verdict is known to hold.
        self.answers: dict[Query, str] = {}
        self._declared: dict[Path, list[Declaration]] = {}
        self._below: dict[Path, list[Declaration]] = {}

    def check(
        self,
        recorder: Recorder,
        prototype: Prototype,
        page: Path,
        siblings: Collection[str] = (),
        *,
        is_generated: bool = False,
        described: Collection[str] = (),
    ) -> bool:
        """Whether a header declares the function.

        `siblings` are the page's other functions, and `described` the parameters in its table.
        """
        subject = f"prototype of {prototype.name}"
        query = Query(prototype.name, operator_folder(page), tuple(sorted(siblings)), is_generated)
        found, others = answer = self.find(query)
        self.answers[query] = digest(answer)
        if found:
            # Conditional compilation may declare it more than once.
            choices = [list(self._differences(prototype, d, described)) for d in found]
            faults = min(choices, key=len)
            if len({str(declaration.prototype) for declaration in found}) > 1:
                faults = [fault._replace(edit=None) for fault in faults]
            recorder.settle(prototype.line, subject, "header", Code.SIGNATURE_HEADER, faults)
        elif others:
            names = " and ".join(dict.fromkeys(d.prototype.name for d in others[:2]))
            message = f"no header declares {prototype.name}; {self._place(others[0])} has {names}"
            fault = [(prototype.line, message)]
            recorder.settle(prototype.line, subject, "header", Code.SIGNATURE_HEADER, fault)
        else:
            recorder.unchecked(prototype.line, subject, "no header declares the function")
        return bool(found)

    def declarations(
        self, function: str, page: Path, *, anywhere: bool = False
    ) -> list[Declaration]:
        query = Query(function, operator_folder(page), (), anywhere)
        self.answers[query] = digest(answer := self.find(query))
        return answer[0]

    def functions(self) -> list[str]:
        return [declaration.prototype.name for declaration in self._headers_below(self.root)]

    def find(self, query: Query) -> tuple[list[Declaration], list[Declaration]]:
        """The function's declarations, or else those that the page was probably meant for."""
        name, own = query.function, self._headers_below(query.folder)
        found = [d for d in own if d.prototype.name == name] or list(self._elsewhere(query))
        if query.is_generated:
            # An entry may stand anywhere, so any implementation's header may be meant.
            return found or [
                d for d in self._headers_below(self.root) if d.prototype.name == name
            ], []
        return found, [] if found else self._undocumented(own, query.folder, query.siblings)

    def _elsewhere(self, query: Query) -> Iterator[Declaration]:
        """A header beside another page of this function belongs to another implementation.

        So does one on the other side of `experimental/`.
        """
        name, experimental = query.function, self.root / "experimental"
        side = query.folder.is_relative_to(experimental)
        for declaration in self._headers_below(self.root):
            is_named = declaration.prototype.name == name
            if is_named and declaration.path.is_relative_to(experimental) == side:
                folders = [f for f in declaration.path.parents[:3] if f != self.root]
                if not any(name in _documentation(folder) for folder in folders):
                    yield declaration

    def _undocumented(
        self, own: list[Declaration], folder: Path, siblings: Collection[str]
    ) -> list[Declaration]:
        """The functions that the page was probably meant for.

        A missing header alone says nothing, since the repository's build generates many.
        """
        if beside := [d for d in own if d.prototype.name in siblings]:
            own = [d for d in own if d.path == beside[0].path]
            return [d for d in own if d.prototype.name not in siblings]
        if len({declaration.path for declaration in own}) != 1:
            return []
        text = _documentation(folder)
        return [] if any(d.prototype.name + "(" in text for d in own) else own

    def _headers_below(self, folder: Path) -> list[Declaration]:
        if folder not in self._below:
            headers = (Path(path) for path in files_below(folder) if path.endswith((".h", ".hpp")))
            ours = (path for path in headers if path.name.startswith("aclnn"))
            self._below[folder] = [each for path in ours for each in self._read(path)]
        return self._below[folder]

    def _read(self, path: Path) -> list[Declaration]:
        if path not in self._declared:
            text = text_of(path)
            prototypes = self._cache.get(("header", text), lambda: list(read_prototypes(text)))
            self._declared[path] = [
                Declaration(path, each) for each in prototypes if not each.errors
            ]
        return self._declared[path]

    def _place(self, declaration: Declaration, line: int = 0) -> str:
        path = relative_path(Path(declaration.path), self.root)
        return f"{path}:{line or declaration.prototype.line}"

    def _differences(
        self, ours: Prototype, header: Declaration, described: Collection[str]
    ) -> Iterator[Fault]:
        theirs = header.prototype

        def message(here: str, there: str, line: int) -> str:
            return f"{ours.name} has {here} here, but {there} in {self._place(header, line)}"

        if ours.result != theirs.result:
            text = message(f"the result {ours.result}", theirs.result, theirs.line)
            edit = Edit(f"{ours.result} {ours.name}", f"{theirs.result} {ours.name}")
            yield Fault(ours.line, text, edit)
        found = list(differences(ours.parameters, theirs.parameters, lambda a, b: a.type != b.type))
        is_paired = all(each.ours and each.theirs and not each.is_order for each in found)
        for a, b, here, there, _ in found:
            is_settled = is_paired and a and b and b.name and b.name in {a.name, *described}
            text = message(here, there, (b or theirs).line)
            yield Fault((a or ours).line, text, Edit(str(a), str(b)) if is_settled else None)


def _documentation(folder: Path) -> str:
    pages = [*folder.glob("aclnn*.md")]
    pages += [page for name in _DOC_FOLDERS for page in (folder / name).rglob("aclnn*.md")]
    return "".join("".join(text_of(page).split()) for page in pages)
