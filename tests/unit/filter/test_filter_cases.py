"""The filter's rules by example. The files in cases/ hold, for each rule:

=== name | product | expected findings as line:code
source, with {950}…{/} for a numbered pair of markers
---->
the exact result
"""

import re
from itertools import count
from pathlib import Path

import pytest

from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.target import choose_target

CATALOG = Catalog(groups={"cloud": "950,A3"}, flags=["beta"])


def with_markers(text):
    numbers, stack = count(1), []

    def marker(match):
        if match[1] == "/":
            return f"<!-- end id{stack.pop()} -->"
        stack.append(next(numbers))
        return f'<!-- npu="{match[1]}" id{stack[-1]} -->'

    return re.sub(r"\{(/|(?:not )?(?:9\d+|A3|31|x90)[\w, ]*)\}", marker, text)


def cases():
    for path in sorted((Path(__file__).parents[2] / "cases").glob("*.txt")):
        syntax = Syntax.RST if path.stem == "rst" else Syntax.MARKDOWN
        for case in re.split(r"^=== (?=[a-z])", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            header, _, body = case.partition("\n")
            name, tags, *findings = header.split(" | ")
            source, expected = body.split("---->\n")
            arguments = syntax, tags.split(), " ".join(findings).split(), with_markers(source)
            yield pytest.param(*arguments, with_markers(expected), id=f"{path.stem}: {name}")


@pytest.mark.parametrize(("syntax", "tags", "findings", "source", "expected"), list(cases()))
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_case(syntax, tags, findings, source, expected, line_end):
    selection = select(source.replace("\n", line_end), syntax, choose_target(CATALOG, tags), "page")
    assert selection.text.strip(line_end) == expected.strip("\n").replace("\n", line_end)
    assert [f"{f.line}:{f.code.slug}" for f in selection.findings] == findings
