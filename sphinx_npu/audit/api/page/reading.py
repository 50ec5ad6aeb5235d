"""All that a page of either syntax declares."""

from __future__ import annotations

from pathlib import PurePath

from sphinx_npu.audit.api.page.directives import directive_sections
from sphinx_npu.audit.api.page.sections import ApiPage, read_api_page
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.markdown.api_parts import UnreadPrototype, rst_prototype_lines
from sphinx_npu.markdown.document import Document


def read_page(text: str, page: ScannedPage, path: PurePath) -> ApiPage:
    """`path` is from the top of the repository."""
    if page.syntax is Syntax.MARKDOWN:
        found = read_api_page(Document(text, page.target.each_product(), page), path)
    else:
        reason = "in reStructuredText, a prototype is read only in a directive such as c:function"
        lines = rst_prototype_lines(text)
        found = ApiPage(
            [], [], [UnreadPrototype(n, reason, page.audience_of_line(n)) for n in lines]
        )
    for section in directive_sections(page):
        found.sections.append(section)
        causes = [(word.line, "this signature cannot be read") for word in section.unread]
        causes += (error for entry in section.entries for error in entry.declaration.errors[:1])
        found.unread.extend(UnreadPrototype(*cause, section.heading.products) for cause in causes)
    return found
