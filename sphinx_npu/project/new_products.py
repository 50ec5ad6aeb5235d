"""Say how to declare the product that a command names and the catalog lacks."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from sphinx_npu.files import text_of
from sphinx_npu.products.catalog import SettingError, UnknownProduct
from sphinx_npu.products.declaration import declaration, names_in
from sphinx_npu.project.layout import source_files


def explained(error: SettingError, paths: Iterable[Path]) -> str:
    """Return an error's message, with the setting that declares a new chip found in `paths`."""
    if not isinstance(error, UnknownProduct):
        return str(error)
    files = (file for path in paths for file in (path, *source_files(path, suffixes=(".md",))))
    names = names_in(map(text_of, files), error.name)
    message = re.sub(r"; did you mean \S+\?", ".", str(error)) if names else str(error)
    line = declaration(error.name, names)
    return (
        f"{message}\nIf it is a new chip, put this in conf.py:\n\n    {line}" if line else message
    )
