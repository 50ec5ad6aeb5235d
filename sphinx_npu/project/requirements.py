"""What a conf.py needs that is not installed."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import chdir
from importlib import invalidate_caches
from importlib.metadata import entry_points
from importlib.util import find_spec

from sphinx_npu.files import text_of
from sphinx_npu.project.conf_file import is_ours
from sphinx_npu.project.settings import Settings
from sphinx_npu.unread import EXTENSION, Unread

SPHINX_THEMES = "agogo basic bizstyle classic default haiku nature pyramid scrolls sphinxdoc"


def missing_extensions(settings: Settings) -> list[str]:
    if settings.folder is None:
        return []
    # conf.py may have put a folder of its own on the path, by a relative name.
    with chdir(settings.folder):
        invalidate_caches()
        return [name for name in settings.listed("extensions") if not _is_installed(name)]


def _is_installed(name: str) -> bool:
    """Only packages are imported for this, since an extension would load Sphinx."""
    top, _, rest = name.partition(".")
    if top == "sphinxcontrib":  # Sphinx itself installs some of this namespace.
        top += f".{rest.partition('.')[0]}"
    return top in sys.modules or find_spec(top) is not None


def lacks_theme(settings: Settings) -> bool:
    theme = settings.values.get("html_theme")
    known = {*entry_points(group="sphinx.html_themes").names, *SPHINX_THEMES.split()}
    return bool(theme) and theme not in known and not settings.values.get("html_theme_path")


def unread_extensions(settings: Settings) -> Iterator[Unread]:
    """Those that a build of the repository does without."""
    if settings.folder and not is_ours(conf := settings.folder / "conf.py"):
        lines = text_of(conf).split("\n")
        for name in missing_extensions(settings):
            line = next((number for number, text in enumerate(lines, 1) if name in text), 1)
            reason = f"{name} is not installed, so the pages lack what its directives would show"
            yield Unread(str(conf), line, EXTENSION, reason)
