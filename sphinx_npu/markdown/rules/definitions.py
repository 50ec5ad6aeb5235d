"""`[text][name]` in a translation, which is parsed apart from its page's link definitions."""

from __future__ import annotations

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore


def plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("inline", "npu_definitions", _share_definitions)


def _share_definitions(state: StateCore) -> None:
    page = state.md.options["page"]
    if page.source.endswith(":<translated>"):
        state.env.setdefault("references", dict(page.definitions))
    else:
        page.definitions.update(state.env.get("references", {}))
