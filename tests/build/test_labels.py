"""The all-products view."""

from random import Random

import pytest

from sphinx_npu.filter.audiences import MARK


def on(products, text, gap=""):
    return f'<!-- npu="{products}" -->{gap}{text}{gap}<!-- end -->'


def block(products, text):
    return on(products, text, "\n")


SUPPORT = "\n".join(
    block(product, f"- <term>{name}</term>：支持")
    for product, name in [("950", "Ascend 950PR"), ("910b", "Atlas A2 训练系列产品")]
)
CASES = {
    "phrase": (f"a {on('950', 'b *c*')} d", "a [950] b c d"),
    "phrase in emphasis": (f"**a{on('A3', '、b')}** c", "a[A3] 、b c"),
    "phrase before emphasis": (f"{on('A3', '**a**')} _b_", "[A3] a b"),
    "nested phrases": (f"a {on('950,A3', 'b ' + on('A3', 'c'))}", "a [950, A3] b [A3] c"),
    "role": ("a {npu:only}`*b* <910b>` c", "a [910b] *b* c"),
    "line of a paragraph": (f"a\n{on('A3', 'b')}\nc", "a [A3] b c"),
    "paragraphs": (block("950", "a\n\nb") + "\n\nc", "[950] a b c"),
    "code": (block("950", "```\nx\n```"), "[950] x"),
    "section": (block("A3", "## H\n\na\n\n" + block("A3,950", "b")), "H [A3] a b"),
    "items": (f"- a\n{block('950', '- b')}\n- {on('A3', 'c')}", "a [950] b [A3] c"),
    "long list": (block("950", "- a\n- b\n- c\n- d"), "[950] a b c d"),
    "row": (f"| h | i |\n|-|-|\n| a | b |\n{block('950', '| c | d |')}", "h i a b [950] c d"),
    "row on one line": (
        f"| h | i |\n|-|-|\n{on('950', '| c | d |')}\n| e | f |",
        "h i [950] c d e f",
    ),
    "cell": (f"| h | i |\n|-|-|\n| a | {on('950', 'b')} |", "h i a [950] b"),
    "table": (block("A3", "| h |\n|-|\n| a |"), "[A3] h a"),
    "HTML row": (
        "<table><tr><td>a</td></tr>" + on("950", "<tr><td>b</td><td>c</td></tr>") + "</table>",
        "a [950] b c",
    ),
    "HTML rows on lines": (
        "<table>\n<tr><td>a</td></tr>\n" + block("950", "<tr>\n<td>b</td>\n</tr>") + "\n</table>",
        "a [950] b",
    ),
    "raw HTML": (
        block("950", "<div>a</div>") + "\n\nb\n\n" + block("A3", "<video></video>"),
        "[950] ab [A3]",
    ),
    "directive": (":::{npu:only} 310p,910\na\n:::", "[910, 310p] a"),
    "negation": (block("not 950", "a"), "[not 950] a"),
    "flag": (
        block("950 and beta", "a") + "\n\n" + block("not beta", "b"),
        "[950; beta] a [not beta] b",
    ),
    "support list": (
        f"## 产品支持情况\n\n{SUPPORT}",
        "产品支持情况 Ascend 950PR：支持 Atlas A2 训练系列产品：支持",
    ),
    "product cell": (f"| a |\n|-|\n| {on('x90', 'Kirin X90')} |\n| b |", "a Kirin X90 b"),
    "address": (f"[a](https://a.example/{on('950', 'b')})", "a"),
}


@pytest.mark.parametrize(("source", "expected"), CASES.values(), ids=CASES)
def test_what_is_labelled(project, source, expected):
    conf = "npu_flags = ['beta']\nnpu_products = {'910': {}}"
    built = project.write({"index.md": f"# T\n\n{source}\n"}, conf).build("-W")
    assert built.status == 0, built.stderr
    assert built.text().removeprefix("T ").removesuffix(" 查找算子") == expected
    assert not [
        name for name, data in built.files().items() if MARK.search(data.decode("utf-8", "ignore"))
    ]
    assert "%E2%B8" not in built.html()
    assert not project.build("-t", "950").soup().select(".npu-label, .npu-when")


def test_a_row_and_an_item_carry_the_label_themselves(project):
    source = CASES["row"][0] + "\n\n" + CASES["items"][0]
    page = project.write({"index.md": f"# T\n\n{source}"}).build("-W").soup()
    assert [node.name for node in page.select(".npu-when")] == ["tr", "li", "li"]
    assert page.select_one("tr abbr")["title"] == "Ascend 950PR/Ascend 950DT"


def test_rst_a_whole_page_and_an_included_file(project):
    files = {
        "index.rst": "T\n=\n\na :npu:only:`b <950>`\n\n"
        ".. npu:only:: A3\n\n   .. include:: c.inc\n\n"
        ".. toctree::\n   :hidden:\n\n   p",
        "c.inc": "c\n",
        "p.md": f"---\nnpu: 950,A3\n---\n# P\n\n{block('950,A3', 'd')}\n\n{block('950,910b', 'e')}",
    }
    built = project.write(files).build("-W")
    assert (built.text(), built.text("p")) == ("T a [950] b [A3] c", "P [950, A3] d [950] e")
    assert "a [950] b" in project.build("-b", "text", out="text").files()["index.txt"].decode()


@pytest.mark.parametrize(("other", "is_duplicate"), [("A3", False), ("A3,950", True)])
@pytest.mark.parametrize(
    "definition", ["(setup)=\n## Set-up", "```{py:function} setup()\n```"], ids=["label", "object"]
)
@pytest.mark.parametrize("pages", [1, 2])
def test_exclusive_branches_may_define_one_name(project, other, is_duplicate, definition, pages):
    first, second = block("950", definition), block(other, definition)
    files = {
        "index.md": f"# T\n\n{{any}}`setup`\n\n```{{toctree}}\nb\n```\n\n"
        f"{first}\n\n{second * (pages == 1)}",
        "b.md": f"# B\n\n{second * (pages == 2)}",
    }
    built = project.write(files).build("-W")
    assert (built.status, "uplicate" in built.stderr) == (is_duplicate, is_duplicate)


PIECES = [*"a中 *`\n|$\\", "**", "\n\n", "- ", "[b](#t)", "<b>", "</b>", "<br>"]


def test_no_mark_is_published_and_no_word_is_lost(project):
    random = Random(0)

    def noise():
        return "".join(random.choices(PIECES, k=random.randrange(5)))

    pages = {
        f"p{n}.md": f"# P\n\nx{noise()}{on('950', f'{noise()} word {noise()}')}{noise()}".encode()
        for n in range(150)
    }
    built = project.write({"README.md": "# T", **pages}).build()
    for name, source in pages.items():
        html = built.html(name.removesuffix(".md"))
        assert not MARK.search(html), source
        assert "word" in html, source
