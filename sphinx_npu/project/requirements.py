"""What a conf.py needs that is not installed."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import chdir
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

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
    from importlib.metadata import entry_points  # Slow, and `check` does without.

    theme = settings.values.get("html_theme")
    known = {*entry_points(group="sphinx.html_themes").names, *SPHINX_THEMES.split()}
    if not theme or theme in known or settings.values.get("html_theme_path"):
        return False
    # An extension may register a theme that lies in its package.
    with chdir(settings.folder or "."):
        tops = {name.partition(".")[0] for name in settings.listed("extensions")}
        specs = filter(None, map(find_spec, tops))
        folders = (Path(each) for spec in specs for each in spec.submodule_search_locations or ())
        return not any(f.parent.name == theme for each in folders for f in each.rglob("theme.*"))


def unread_extensions(settings: Settings) -> Iterator[Unread]:
    """Those that a build of the repository does without."""
    if settings.folder and not is_ours(conf := settings.folder / "conf.py"):
        lines = text_of(conf).split("\n")
        for name in missing_extensions(settings):
            line = next((number for number, text in enumerate(lines, 1) if name in text), 1)
            reason = f"{name} is not installed, so the pages lack what its directives would show"
            yield Unread(str(conf), line, EXTENSION, reason)
