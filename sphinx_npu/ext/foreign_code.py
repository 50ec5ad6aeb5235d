"""Find other extensions' code that may change a page, and so rules out our shortcuts."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import partial

from sphinx.application import Sphinx

from sphinx_npu.ext import compat

#: Their code makes the same of the same page, whatever the product.
_KNOWN = (
    *("docutils", "sphinx", "sphinxcontrib.jquery", "sphinx_npu", "myst_parser"),
    *("sphinx_copybutton", "sphinx_design"),
    *("furo", "alabaster", "sphinx_rtd_theme", "pydata_sphinx_theme"),
)
#: These keep what they learn from one page for the others.
_STATEFUL = "sphinx.ext.autosectionlabel", "sphinx.ext.duration", "sphinx.ext.imgmath"
_BODY_EVENTS = "source-read", "doctree-read", "doctree-resolved", "missing-reference"


def in_bodies(app: Sphinx) -> str | None:
    """Describe the first unknown code that reads or writes the body of a page, if any."""
    return _first(app, _BODY_EVENTS, with_classes=True)


def in_frames(app: Sphinx) -> str | None:
    """Describe the first unknown handler of `html-page-context`, which may need the doctree."""
    return _first(app, ["html-page-context"], with_classes=False)


def _first(app: Sphinx, events: Collection[str], *, with_classes: bool) -> str | None:
    for hook, code in compat.registered_code(app, events):
        module = next((each for each in _modules(code) if not _is_known(each)), None)
        if module and (hook in events or with_classes):
            return f"{module} handles {hook}" if hook in events else f"{module} adds a {hook}"
    return None


def _modules(code: object) -> Iterator[str]:
    if isinstance(code, type):
        parts: list[object] = [each for each in code.__mro__ if each is not object]
    else:
        parts = [code.func if isinstance(code, partial) else code]
    for module in (getattr(part, "__module__", None) for part in parts):
        # What conf.py defines is in no module.
        yield "conf.py" if module in {None, "builtins"} else str(module)


def _is_known(module: str) -> bool:
    is_ours = f"{module}.".startswith(tuple(f"{name}." for name in _KNOWN))
    return (is_ours and module not in _STATEFUL) or module in {"abc", "types", "typing"}
