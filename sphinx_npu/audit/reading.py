"""All that a page of either syntax declares."""

from __future__ import annotations

from pathlib import PurePath

from sphinx_npu.audit.aclnn.reading import read_operator_page
from sphinx_npu.audit.page.directives import directive_sections
from sphinx_npu.audit.page.labels import UnreadPrototype, rst_prototype_lines
from sphinx_npu.audit.page.python_uses import read_uses
from sphinx_npu.audit.page.sections import ApiPage, read_api_page
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.host.conventions import is_operator_page


def read_page(text: str, page: ScannedPage, path: PurePath, packages: list[str]) -> ApiPage:
    """Read all that a page declares.

    `path` is from the top of the repository. `packages` are its own that the page names.
    """
    if page.syntax is Syntax.MARKDOWN:
        document = Document(text, page.target.each_product(), page)
        found = (
            read_operator_page(document)
            if is_operator_page(path)
            else read_api_page(document, path)
        )
    else:
        reason = "in reStructuredText, a prototype is read only in a directive such as c:function"
        lines = rst_prototype_lines(text)
        found = ApiPage([], [UnreadPrototype(n, reason, page.audience_of_line(n)) for n in lines])
    found.sections.extend(directive_sections(page))
    for section in found.sections:
        reason = "no declaration can be read here"
        found.unread.extend(UnreadPrototype(w.line, reason, w.products) for w in section.unread)
        found.unread.extend(
            UnreadPrototype(line, f"in {each.name}, {cause}", products)
            for each, products, _ in section.entries
            for line, cause in each.errors[:1]
        )
    return found._replace(python_uses=read_uses(page, packages)) if packages else found
