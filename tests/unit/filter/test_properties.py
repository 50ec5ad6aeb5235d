"""Seeded properties of the filter, on pages generated with a known answer for every word."""

import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from random_pages import PRODUCTS, SUPPORT, WORD, MarkdownPage, RstPage

from sphinx_npu.cli import main
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.target import Target, choose_target

CATALOG = Catalog()
GFM = MarkdownIt("commonmark").enable("table")


@st.composite
def selections(draw, kinds=(MarkdownPage, RstPage)):
    page = draw(st.sampled_from(kinds))(draw(st.randoms(use_true_random=True)))
    source = "\n".join(page.blocks(set(PRODUCTS), depth=3)) + "\n"
    product = draw(st.sampled_from(PRODUCTS))
    selection = select(source, page.syntax, choose_target(CATALOG, [product]), "page")
    visible = {word for word, audience in page.seen_by.items() if product in audience}
    return page, selection, visible & set(WORD.findall(source))


@settings(max_examples=300)
@given(selections())
def test_no_hidden_word_or_markup_survives(drawn):
    _, selection, visible = drawn
    assert set(WORD.findall(selection.text)) <= visible
    assert not re.search(r"npu|only|<!--", selection.text)
    assert selection.findings == []


@settings(max_examples=300)
@given(selections())
def test_visible_text_survives_in_order(drawn):
    page, selection, visible = drawn
    expected = [word for word in WORD.findall(selection.source) if word in visible - page.frames]
    assert [word for word in WORD.findall(selection.text) if word not in page.frames] == expected


@settings(max_examples=300)
@given(selections())
def test_every_word_maps_back_to_its_line(drawn):
    _, selection, _ = drawn
    source = selection.source.split("\n")
    for number, line in enumerate(selection.text.split("\n"), 1):
        for word in WORD.findall(line):
            assert word in source[selection.source_line(number) - 1]


@settings(max_examples=300)
@given(selections([MarkdownPage]))
def test_nothing_empty_or_stray_is_left(drawn):
    html = GFM.render(drawn[1].text)
    assert not re.search(r"<(li|p|td|tr|blockquote|h\d|table|tbody|[uo]l)>\s*</\1>", html)
    assert not re.search(r"<(p|td|li)>\s*(<br>|、)|(<br>|、)\s*</(p|td|li)>|、、|<code>|\|", html)


UNMARKED = [
    *"\n\n\n\t\r\0-*>#|`:<!\\[]()_=+ ",
    *["    ", "```", ":::", "1. ", "<br>", "<table>", "<td>", "</table>", "<!--", "-->", "text"],
    *["{note}", ".. note::", "{only} html", "npu is", "<!-- end of it -->", "\r\n", "中文"],
]
MARKED = [
    *UNMARKED,
    *['<!-- npu="950" id1 -->', '<!-- npu="A3" id2 -->', "<!-- end id1 -->", "<!-- end id2 -->"],
    *["<!-- npu=", "{npu:only}", ":npu:only:", ".. npu:only:: 950\n", "`a <950>`", "---\nnpu: "],
    *["<cann-filter", "</cann-filter>", "<tr>", "| - | - |\n", "+--+--+\n", "== ==\n", "[^a]:"],
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(UNMARKED), max_size=60), st.sampled_from(Syntax))
def test_text_without_markers_is_unchanged(pieces, syntax):
    source = "".join(pieces)
    selection = select(source, syntax, choose_target(CATALOG, ["A3"]), "page")
    assert (selection.text, selection.findings, selection.changed) == (source, [], False)


@settings(max_examples=500)
@given(st.lists(st.sampled_from(MARKED), max_size=60), st.sampled_from(Syntax))
def test_any_text_gives_a_result_with_real_lines(pieces, syntax):
    source = "".join(pieces)
    selection = select(source, syntax, choose_target(CATALOG, ["A3"]), "page")
    lines = [*(selection.line_numbers or []), *(finding.line for finding in selection.findings)]
    assert all(1 <= line <= len(re.split(r"\r\n|\r|\n", source)) for line in lines)


def findings_of(source, syntax):
    return select(source, syntax, Target(CATALOG), "page", with_rules=True).findings


@pytest.mark.parametrize("command", ["add 960 --like 950", "remove 910b"])
def test_adding_or_removing_a_product_changes_no_other(tmp_path, capfd, command):
    chance, pages, changed = Random(18), {}, command.split()[1]
    while len(pages) < 60:
        page = chance.choice([MarkdownPage, MarkdownPage, RstPage])(chance)
        head, suffix = (SUPPORT, "md") if page.syntax is Syntax.MARKDOWN else ("T\n=\n\n", "rst")
        source = head + "\n".join(page.blocks(set(PRODUCTS), depth=2)) + "\n"
        if not findings_of(source, page.syntax):
            pages[tmp_path / f"{len(pages)}.{suffix}"] = page.syntax, source
    for path, (_, source) in pages.items():
        path.write_text(source, "utf-8")

    def view(text, syntax, product):
        return select(text, syntax, choose_target(CATALOG, [product]), "page").text

    assert main(["product", *command.split(), str(tmp_path)]) == 0, capfd.readouterr().out
    for path, (syntax, old) in pages.items():
        new = path.read_text("utf-8")
        for product in {*PRODUCTS, "310p"} - {changed}:
            assert view(new, syntax, product) == view(old, syntax, product)
        assert findings_of(new, syntax) == []
        if changed == "960":
            assert WORD.findall(view(new, syntax, "960")) == WORD.findall(view(old, syntax, "950"))
        else:
            assert "910b" not in new
    capfd.readouterr()
    main(["product", *command.split(), str(tmp_path)])
    assert "0 files changed" in capfd.readouterr().out
