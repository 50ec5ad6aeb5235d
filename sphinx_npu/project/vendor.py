"""Tell a project that has nothing to do with the built-in products."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from sphinx_npu.files import files_in, text_of
from sphinx_npu.products.catalog import Catalog, items, words
from sphinx_npu.products.spellings import BRAND

_OUR_WORDS = re.compile(
    r"(?:ascend|atlas|kirin)[ _-]?(?:[ax]?\d|c\b|[训推]|training|inference)|昇腾|aclnn",
    re.IGNORECASE,
)
_STRING = re.compile(r"""(["'])([\w, ()]+)\1""")


def is_another_vendor(values: Mapping[str, Any], tags: Iterable[str], folder: Path | None) -> bool:
    """Return whether a project has its own products and kernels, and names no built-in one.

    A list of published products may stand for the kernels. `folder` holds conf.py.
    """
    entries = items("npu_products", values["npu_products"])
    if not entries or not (values["npu_kernels"] or values["npu_publish"]):
        return False
    builtin = Catalog()
    # With a name of its own, an id such as A3 is the vendor's.
    own = {id_.casefold() for id_, keys in entries if isinstance(keys, Mapping) and "name" in keys}

    def has_builtin(names: Iterable[str]) -> bool:
        return any(builtin.product_called(name) for name in names if name.casefold() not in own)

    if all(builtin.knows(id_) for id_, _ in entries) or BRAND.search(repr(entries)):
        return False
    if has_builtin([*tags, *_names_in_settings(values)]):
        return False
    for path in _pages_and_kernels(folder, values) if folder else ():
        text = text_of(path)
        strings = _STRING.findall(text) if path.suffix == ".py" else ()
        names = {name for _, string in strings for name in re.findall(r"\w+", string)}
        if _OUR_WORDS.search(text) or has_builtin(names):
            return False
    return True


def _names_in_settings(values: Mapping[str, Any]) -> Iterator[str]:
    groups = (members for _, members in items("npu_groups", values["npu_groups"]))
    for each in (*groups, values["npu_publish"], values["npu_product_order"]):
        yield from words("a list of products", each or [])
    for setting in ("npu_products", "npu_sites"):
        yield from (id_ for id_, _ in items(setting, values[setting]))
    yield from (str(values["npu_target"]), os.environ.get("NPU_TARGET", ""))


def _pages_and_kernels(folder: Path, values: Mapping[str, Any]) -> Iterator[Path]:
    modules = (name.removesuffix(".py") for name in words("npu_kernels", values["npu_kernels"]))
    kernels = {f"{re.split('[./]', name)[-1]}.py" for name in modules}
    paths = map(Path, files_in(folder, lambda name: name.startswith("_")))
    return (path for path in paths if path.suffix in {".md", ".rst"} or path.name in kernels)
