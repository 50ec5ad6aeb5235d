"""Code fences: the languages that Ascend pages name, and Mermaid diagrams."""

from __future__ import annotations

from functools import cache
from typing import Any

from docutils import nodes
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name
from pygments.lexers.c_cpp import CppLexer
from pygments.lexers.special import TextLexer
from pygments.util import ClassNotFound
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

from sphinx_npu.ext import compat
from sphinx_npu.ext.reading.locating import Locator
from sphinx_npu.findings import Code
from sphinx_npu.markdown.diagrams import DiagramError, diagram_html

_LEXERS: dict[str, type[Lexer]] = {
    **dict.fromkeys(("plain", "plaintext", "txt", "mermaid"), TextLexer),
    **dict.fromkeys(("cce", "ascendc"), CppLexer),
}
_C_FAMILY = {"c", "cpp", "c++", "cce", "ascendc"}
_DIAGRAM = "npu_diagram"


def add_lexers() -> None:
    """Register the languages that Pygments lacks."""
    for name, lexer in _LEXERS.items():
        compat.add_default_lexer(name, lexer)


def prepare_blocks(app: Sphinx, doctree: nodes.document) -> None:
    """Choose each code block's lexer, and draw the Mermaid diagrams."""
    forge = app.config.npu_forge
    for block in doctree.findall(nodes.literal_block):
        language = block.get("language", "").lower()
        if language in _LEXERS:
            block["language"] = language
        elif forge and language and not compat.has_own_lexer(block["language"]):
            block["language"] = language if _has_lexer(language) else "none"
        # Samples are full of ellipses and Chinese punctuation, which no lexer expects.
        if forge or language in _C_FAMILY:
            block["force"] = True
        if language == "mermaid":
            try:
                block[_DIAGRAM] = diagram_html(block.astext())
            except DiagramError as error:
                locator = Locator(app.env)
                locator.report(locator.text(block), Code.DIAGRAM_UNREADABLE, str(error))


@cache
def _has_lexer(language: str) -> bool:
    try:
        return bool(find_lexer_class_by_name(language))
    except ClassNotFound:
        return False


class ShowDiagrams(SphinxPostTransform):
    """Replaces each Mermaid block by its picture in HTML. Other builders show its source."""

    default_priority = 100
    formats = ("html",)

    def run(self, **kwargs: Any) -> None:
        for block in list(self.document.findall(nodes.literal_block)):
            if _DIAGRAM in block.attributes:
                picture = nodes.raw("", block[_DIAGRAM], format="html")
                block.replace_self(nodes.container("", picture, is_div=True))
