"""Run a conf.py as Sphinx would, but without importing Sphinx, which takes most of a second."""

from __future__ import annotations

import contextlib
import re
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sphinx_npu.files import text_of
from sphinx_npu.products.catalog import SettingError

_OUR_NAME = re.compile(r"sphinx_npu|\bnpu_\w+ *=")


class _Tags(set[str]):
    """What conf.py may do with `tags`."""

    has = set.__contains__
    remove = set.discard


def is_ours(conf: Path) -> bool:
    """Whether a conf.py names the extension or one of its settings. It is not run for this."""
    return bool(_OUR_NAME.search(text_of(conf)))


def run_conf(conf: Path, tags: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """Its namespace, and the tags after it ran."""
    live = _Tags(tags)
    namespace: dict[str, Any] = {"__file__": str(conf), "tags": live}
    try:
        with contextlib.redirect_stdout(sys.stderr), contextlib.chdir(conf.parent):
            exec(compile(conf.read_bytes(), conf, "exec"), namespace)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(conf)]
        line = error.lineno if isinstance(error, SyntaxError) and not lines else [1, *lines][-1]
        cause = traceback.format_exception_only(error)[-1].strip()
        advice = "Pass -C to do without it."
        if isinstance(error, ModuleNotFoundError):
            advice = f"Install it; in pre-commit, list it in additional_dependencies. {advice}"
        raise SettingError(f"{conf}:{line or 1}: cannot be run: {cause}. {advice}") from None
    return namespace, sorted(map(str, live))
