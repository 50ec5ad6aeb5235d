"""How an operator repository names its functions, its pages and its folders."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path, PurePath

#: Ends the name of a first phase.
PLAN = "GetWorkspaceSize"
#: The last parameters of a first phase, and those of a second.
PLANNED = {"workspaceSize": "uint64_t *", "executor": "aclOpExecutor **"}
LAUNCH = {
    "workspace": "void *",
    "workspaceSize": "uint64_t",
    "executor": "aclOpExecutor *",
    "stream": "aclrtStream",
}
FUNCTION = re.compile(r"aclnn[A-Za-z0-9_]+")
DOC_FOLDERS = "doc", "docs"


def is_operator_page(path: PurePath) -> bool:
    """Return whether a file is named as an aclnn page is, such as `aclnnAdd.md`."""
    return bool(re.fullmatch(r"aclnn[A-Za-z].*\.(?i:md)", path.name))


def is_operator_readme(path: Path) -> bool:
    """Return whether a file is the README of an operator's folder."""
    signs = (any(path.parent.glob(each)) for each in ("op_host", "op_graph", "docs/aclnn*.md"))
    return path.name.startswith("README") and path.suffix == ".md" and any(signs)


@lru_cache(maxsize=64)
def operator_folder(page: Path) -> Path:
    """Return the folder that holds the page's `docs`, which may have a level for the language."""
    return next((f.parent for f in page.parents[:2] if f.name in DOC_FOLDERS), page.parent)


def definition_file(operator: str) -> str:
    """Return the name of an operator's definition file: `add_norm_def.cpp` for `aclnnAddNorm`."""
    return (
        re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", operator.removeprefix("aclnn")).lower() + "_def.cpp"
    )


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Normalise a parameter's name, so that `var_scale` and aclnn's `varScaleRef` are equal."""
    return (
        re.sub(r"(?<=.)(?:Optional|Ref|Out|_optional|_ref|_out)+$", "", name)
        .replace("_", "")
        .lower()
    )
