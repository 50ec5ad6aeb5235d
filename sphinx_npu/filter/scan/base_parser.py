"""The markdown-it parser that all our readers start from. Only the build takes MyST's instead."""

from __future__ import annotations

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

#: The default of 20 silently drops the items of a list nested ten deep.
MAX_NESTING = 100


def new_parser() -> MarkdownIt:
    """CommonMark with tables, strikethrough, front matter, footnotes and roles."""
    md = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable(["table", "strikethrough"])
    md.use(front_matter_plugin).use(myst_role_plugin)
    return md.use(footnote_plugin, inline=False, move_to_end=False)
