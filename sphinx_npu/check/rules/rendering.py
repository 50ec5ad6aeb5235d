"""Formulas, diagrams and emphasis that a build cannot show as they were meant."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL, normalised
from sphinx_npu.filter.scan.blocks import CODE_DIRECTIVES, LINE_DIRECTIVES, Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.markdown.headings import headings_of

if TYPE_CHECKING:
    from markdown_it.token import Token

# Beside Chinese, or these would be powers, pointers and shell variables. `**表示` is a legend.
# The last is a link to a file whose bracket is full-width, or never closed.
UNPAIRED = re.compile(
    r"(?<=[\u4e00-\u9fff])\*\*|(?<![\w*])\*\*(?=[\u4e00-\u9fff])(?!表示|代表)|\$\$(?= ?\\)"
    r"|\][(（](?=\.\.?/|[^\s()]{1,200}\.md)"
)
#: Programs and plain bold text, which spare most pages a parse.
_HARMLESS = re.compile(
    r"^( *)```(?:c|cpp|c\+\+|python|bash|sh|shell)\n(?:(?!```).)*+^\1```$"
    r"|(?<![*\\])\*\*\w[^*\n|<>`$\[\]\\]*+(?<!\s)\*\*(?!\*)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_MAY_FAIL = re.compile(
    r"\$|[`~:{] *math|mermaid|\*\*[\u4e00-\u9fff]|[\u4e00-\u9fff]\*\*|\]（|\]\([^()\n]*+(?!\))",
    re.IGNORECASE,
)
#: A name such as `sum_exp`, outside a command's argument that is text.
_SNAKE_CASE = re.compile(
    r"\\text\w*\{[^{}]*\}|\\\w+|(?<![A-Za-z])(?!d[a-z]_[a-z]d)([A-Za-z][A-Za-z\d]{1,60}_[a-z]{3,})",
    re.ASCII,
)
_LOWERED = "a formula lowers only one letter after `_`; in a name, write `\\_`"
RENDERER = "npu-mathml"
_OTHER_RENDERERS = {"sphinx.ext.imgmath", "sphinx.ext.mathjax", "sphinxcontrib.katex"}
_FENCES = {"fence", "colon_fence"}


def uses_mathml(is_forge: bool, extensions: Iterable[str], given: Mapping[str, object]) -> bool:
    """Return whether math becomes MathML: in a forge tree, unless `given` chooses otherwise."""
    if chosen := given.get("html_math_renderer"):
        return chosen == RENDERER
    return is_forge and "mathjax_path" not in given and _OTHER_RENDERERS.isdisjoint(extensions)


def unpaired_message(markup: str) -> str:
    """Return the message for a `**`, `$$` or `](` that pairs with nothing."""
    return f"{markup} pairs with nothing, and is shown as text"


def formula_fault(tex: str, *, display: bool) -> str | None:
    """Return why a formula cannot be converted to MathML, or None if it can."""
    from sphinx_npu.markdown.formulas import FormulaError, mathml

    try:
        mathml(tex, display=display)
    except FormulaError as error:
        return f"cannot set this formula: {error}"
    return None


def check_rendering(index: PageIndex, page: str) -> Iterator[Finding]:
    """Report a page's broken formulas, diagrams and emphasis, as a build would."""
    project = index.sources.project
    extensions = project.settings.listed("extensions")
    wanted = {
        Code.DIAGRAM_UNREADABLE: True,
        Code.MATH_UNREADABLE: uses_mathml(project.is_forge, extensions, project.settings.values),
        Code.MARKUP_UNPAIRED: project.is_forge,
    }
    has_dollars = project.is_forge or "dollarmath" in project.settings.listed(
        "myst_enable_extensions"
    )
    for path, products in index.parts(page) if index.sources.is_markdown(page) else ():
        record = index.record(path)
        if products & index.products_with(page):
            find = partial(_findings, index, str(path), record.text, has_dollars)
            found = record.field(("rendering", index.target.fingerprint, has_dollars), find)
            yield from (finding for finding in found if wanted[finding.code])


def _may_fail(text: str) -> bool:
    return bool(_MAY_FAIL.search(text) and _MAY_FAIL.search(_HARMLESS.sub(" ", text)))


def _findings(index: PageIndex, path: str, source: str, has_dollars: bool) -> list[Finding]:
    # Most pages have no fault, which a few sections show without filtering and parsing the rest.
    edges = [0, *(heading.start for heading in headings_of(source)), len(source)]
    sections = "".join(filter(_may_fail, (source[start:end] for start, end in pairwise(edges))))
    if not sections or not (
        MAY_BE_CONDITIONAL.search(sections) or any(_faults(sections, has_dollars))
    ):
        return []
    selection = select(source, Syntax.MARKDOWN, index.target, path)
    cause = {_LOWERED: f"subscripts {path}"}
    return [
        Finding(path, selection.source_line(at), code, message, cause=cause.get(message, ""))
        for at, code, message in _faults(selection.text, has_dollars)
    ]


def _faults(text: str, has_dollars: bool) -> Iterator[tuple[int, Code, str]]:
    from sphinx_npu.markdown.dialect import forge_tokens  # Late, since most runs need none.

    text = normalised(text, Syntax.MARKDOWN)
    lines = text.split("\n")
    for line, token in forge_tokens(text, _may_fail):
        name = re.match(r"\s*\{?([\w:-]*)", token.info if token.type in _FENCES else "")
        language = name[1].lower() if name else ""
        is_directive = token.info.lstrip().startswith("{") and language not in CODE_DIRECTIVES
        if language and is_directive and language not in LINE_DIRECTIVES:
            inner = _faults(token.content, has_dollars)
            yield from ((line + at, code, message) for at, code, message in inner)
        elif fault := _fault(token, language, has_dollars):
            code, message, written = fault
            near = enumerate(lines[line - 1 : line + 200], line)
            # Where the author escaped the markup, the source reads differently.
            at = next((number for number, each in near if written in each), None)
            if at or code is not Code.MARKUP_UNPAIRED:
                yield at or line, code, message


def _fault(token: Token, language: str, has_dollars: bool) -> tuple[Code, str, str] | None:
    """Return the code and the message of a token's fault, and words to find its line by."""
    from sphinx_npu.markdown.diagrams import diagram_fault

    is_role = token.type == "myst_role" and token.meta["name"] == "math"
    if language == "math" or is_role or (has_dollars and token.type.startswith("math_")):
        tex = re.sub(r"\A(?::[\w-]+:.*\n)+", "", token.content).strip()
        if message := formula_fault(tex, display=not is_role and token.type != "math_inline"):
            return Code.MATH_UNREADABLE, message, tex.partition("\n")[0]
        if name := next(filter(None, _SNAKE_CASE.findall(tex)), ""):
            return Code.MARKUP_UNPAIRED, _LOWERED, name
    if language == "mermaid" and (message := diagram_fault(token.content)):
        return Code.DIAGRAM_UNREADABLE, message, ""
    if token.type == "text" and (found := UNPAIRED.search(token.content)):
        around = token.content[max(found.start() - 1, 0) : found.end() + 1]
        return Code.MARKUP_UNPAIRED, unpaired_message(found[0]), around
    return None
