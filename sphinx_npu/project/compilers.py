"""The C++ compiler with which examples are built."""

from __future__ import annotations

import os
import shutil
import sys

from sphinx_npu.products.catalog import SettingError

HOW_TO_INSTALL = (
    "npu_examples and --examples need g++ or clang++ with AddressSanitizer."
    " Install one, as with `apt install g++` or `dnf install gcc-c++ libasan`, or name it in CXX"
)


def find_compiler() -> str:
    """Return the path of CXX, or else of g++ or clang++. Raise `SettingError` without one."""
    if sys.platform != "linux":
        raise SettingError("npu_examples and --examples work only on Linux")
    chosen = os.environ.get("CXX")
    for name in [chosen] if chosen else ["g++", "clang++"]:
        if path := shutil.which(name):
            return os.path.abspath(path)  # noqa: PTH100 (a link's name chooses the language)
    cause = f"CXX names {chosen!r}, which is no program" if chosen else "there is no C++ compiler"
    raise SettingError(f"{cause}. {HOW_TO_INSTALL}")
