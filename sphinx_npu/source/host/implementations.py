"""Which header an aclnn page means, where several operators may declare one name."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from sphinx_npu.files import text_of
from sphinx_npu.source.cpp.headers import Headers
from sphinx_npu.source.declarations import Definition, Match
from sphinx_npu.source.files import SourceFiles
from sphinx_npu.source.host.conventions import (
    DOC_FOLDERS,
    FUNCTION,
    PLAN,
    definition_file,
    operator_folder,
)


def match_operator(headers: Headers, name: str, page: Path, siblings: Collection[str]) -> Match:
    """Find the declarations that an aclnn page means by a name. `siblings` are its functions."""
    folder, found = operator_folder(page), headers.functions(name)
    own = [each for each in found if each.path.is_relative_to(folder)]
    own = own or [each for each in found if not _is_foreign(each, folder, headers.root)]
    return Match(own, instead=[] if own else _undocumented(headers, folder, siblings))


def is_generated(files: SourceFiles, name: str) -> bool:
    """Whether an aclnn name may be that of a layer which the repository's build generates."""
    operator = name.removesuffix(PLAN)
    return bool(FUNCTION.match(name)) and any(
        map(files.named, (f"{operator}.md", definition_file(operator)))
    )


def _is_foreign(definition: Definition, folder: Path, root: Path) -> bool:
    """Whether it stands beside another page of its function, or across `experimental/`."""
    path, experimental = definition.path, root / "experimental"
    return path.is_relative_to(experimental) != folder.is_relative_to(experimental) or any(
        definition.declaration.name in _documentation(each)
        for each in path.parents[:3]
        if each != root
    )


def _undocumented(headers: Headers, folder: Path, siblings: Collection[str]) -> list[Definition]:
    """Return the functions that the page was probably meant for.

    A missing header alone says nothing, since the repository's build generates many.
    """
    own = headers.functions_below(folder, "aclnn")
    if beside := [d.path for d in own if d.declaration.name in siblings]:
        return [d for d in own if d.path == beside[0] and d.declaration.name not in siblings]
    if len({definition.path for definition in own}) != 1:
        return []
    text = _documentation(folder)
    return [] if any(d.declaration.name + "(" in text for d in own) else own


def _documentation(folder: Path) -> str:
    pages = [*folder.glob("aclnn*.md")]
    pages += [page for name in DOC_FOLDERS for page in (folder / name).rglob("aclnn*.md")]
    return "".join("".join(text_of(page).split()) for page in pages)
