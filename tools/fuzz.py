"""Fuzz our parsers with atheris: `python tools/fuzz.py TARGET [-max_total_time=60]`.

A failure goes into tests/unit/test_bad_input.py.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sphinx_npu"]):
    from sphinx_npu.audit.run import Audit
    from sphinx_npu.cache import Cache
    from sphinx_npu.check.fixes import fixed
    from sphinx_npu.check.rules import names, structure
    from sphinx_npu.check.silences import silences
    from sphinx_npu.filter.audiences import Audiences
    from sphinx_npu.filter.scan.blocks import Syntax
    from sphinx_npu.filter.select import select
    from sphinx_npu.findings import Code
    from sphinx_npu.index import links
    from sphinx_npu.index.options.option import FIELDS, Option, OptionError
    from sphinx_npu.index.scanned_page import ScannedPage
    from sphinx_npu.ledger import Ledger
    from sphinx_npu.markdown.api_sections import apis_of
    from sphinx_npu.markdown.document import Document
    from sphinx_npu.ops import claim_syntax
    from sphinx_npu.ops.claims import dynamic
    from sphinx_npu.products import conditions
    from sphinx_npu.products.catalog import Catalog
    from sphinx_npu.products.target import Target, choose_target
    from sphinx_npu.products.versions import Version, VersionError
    from sphinx_npu.project.loading import ProjectOptions
    from sphinx_npu.project.menu_items import read_items
    from sphinx_npu.project.sources import Project

TESTS = Path(__file__).parent.parent / "tests"
CATALOG = Catalog(flags=["beta"])
ALL, PRODUCT = Target(CATALOG), choose_target(CATALOG, ["910b"])
#: Each byte from 128 on stands for one of these, since random bytes would never spell them.
PIECES = [
    *(f'<!-- npu="{c}" id{n} -->' for n, c in enumerate(["910b", "950", "A3,910b", "cann>=8"])),
    *(f"<!-- end id{n} -->" for n in range(4)),
    '<!--', '-->', ' --<br> >', 'npu=', ' id1', 'end', '<cann-filter npu-type="950">',
    '</cann-filter>', '<!-- npu-ignore-line: marker -->', '---\nnpu: 950\n---\n', ':npu: 950\n',
    '{npu:only}`', ' <950>`', ':::{npu:only} 950\n', ':::\n', '```', '```{npu:template}\n',
    '.. npu:only:: 950\n\n   ', '.. npu:template::\n\n   ', '{{ name }}', '{% if beta %}',
    '{% endif %}', '{npu:value}`id`', '```{npu:option} A\n', ':products: ', ':since: ',
    '```{toctree}\n', '```{eval-rst}\n', '::\n\n  ', '<table>', '</table>', '<tr>', '</tr>',
    '<td>', '</td>', '<td rowspan=2>', '| a | b |\n| - | - |\n', '\n', '\n\n', '\r\n', '    ',
    '- ', '1. ', '> ', '# ', '====\n', '+---+\n', '== ==\n', '**', '$$', '[a](', '[^1]', '[^1]: ',
    '<br>', '、', '，', '（', '“', '字', '≥', '\ufeff', '\u2028', '٣', 'Atlas A2', 'Atlas A3',
    '支持', 'FLOAT16', 'aclTensor*', '910b', ' and ', ' or ', 'not ', 'cann', '>=', '8.0', '.RC1',
    '.alpha005', 'beta', 'f(x: half[', ']) -> half[', '..', '-1', '2*N', 'N=', ' within ', 'None',
    '1e999',
]  # fmt: skip


def markers(text: str) -> None:
    for syntax in Syntax:
        select(text, syntax, PRODUCT, "", stands_alone=True, with_rules=True)
        select(text, syntax, ALL, "", audiences=Audiences(ALL.each_product()))
        list(silences(text, syntax))


def rules(text: str) -> None:
    page = ScannedPage(text, Syntax.MARKDOWN, ALL, "")
    structure.check_structure(page)
    names.check_unmarked(page)
    names.check_order(page, ["A3", "910b"])
    links.find_links(page.draft, page.blocks)
    read_items(page.draft, page.blocks, page.view_for(PRODUCT))
    apis_of(text, CATALOG)
    page.anchors()


def fixes(text: str) -> None:
    def wanted(code: Code, line: int) -> bool:
        return True

    for syntax in Syntax:
        mended, count = fixed(text, syntax, ALL, wanted)
        if count:
            assert fixed(mended, syntax, ALL, wanted)[0] == mended
            for target in (ALL, PRODUCT):
                before, after = (select(each, syntax, target, "") for each in (text, mended))
                assert before.text.lstrip() == after.text.lstrip()


def condition(text: str) -> None:
    with suppress(conditions.ConditionError):
        parsed = conditions.parse(text)
        PRODUCT.allows([parsed])
        PRODUCT.doubts(parsed)


def version(text: str) -> None:
    with suppress(VersionError):
        parsed = Version.parse(text)
        assert Version.parse(str(parsed)) == parsed


def claim(text: str) -> None:
    with suppress(claim_syntax.ClaimSyntaxError):
        dynamic.calls_of(claim_syntax.parse_claim(text))


def option(text: str) -> None:
    *values, example = text.split("\n")
    fields = {key: (value, 1) for key, value in zip(FIELDS, values, strict=False) if value}
    with suppress(OptionError):
        Option.read("A", fields, 1).check(example)


def operator_tables() -> Callable[[str], None]:
    """The input replaces a stretch of a good page, whose name has no kernel."""
    page = (TESTS / "fixtures/glu/docs/aclnnGlu.md").read_text("utf-8").replace("Glu", "Gate")
    folder = Path(tempfile.mkdtemp())
    project = Project(ProjectOptions().load(None, []), folder, Cache(None))
    audit = Audit(project, project.cache, Ledger())

    def check(text: str) -> None:
        start = sum(ord(char) * 97**n for n, char in enumerate(text[:2])) % len(page)
        end = start + sum(map(ord, text[2:3])) % 100
        audit.pages.ledger = Ledger()
        changed = page[:start] + text[3:] + page[end:]
        audit.pages.check(folder / "aclnnGate.md", Document(changed, [PRODUCT]), [PRODUCT])

    return check


def main() -> None:
    targets = {f.__name__: f for f in (markers, rules, fixes, condition, version, claim, option)}
    name = sys.argv.pop(1)
    target = operator_tables() if name == "operator_tables" else targets[name]

    def run(data: bytes) -> None:
        text = "".join(chr(b) if b < 128 else PIECES[(b - 128) % len(PIECES)] for b in data)
        try:
            target(text)
        except Exception:
            print(f"the input: {text!r}", file=sys.stderr)
            raise

    atheris.Setup(sys.argv, run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
