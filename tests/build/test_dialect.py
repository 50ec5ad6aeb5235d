"""Markdown as it is written for a forge. A root page without a toctree makes a forge tree."""

import json
import re
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import read_mo
from babel.messages.pofile import read_po
from crawl import crawl
from helpers import PNG
from selectolax.lexbor import LexborHTMLParser

import sphinx_npu

ORDINARY = "npu_forge = False\n"


def build(project, body, conf="", *options, files=None):
    built = project.write({"index.md": f"# T\n\n{body}\n", **(files or {})}, conf).build(*options)
    assert built.status == 0, built.stderr
    return built


def cells(built):
    """Each row, with the spans of its cells."""

    def shown(cell):
        spans = "".join(f"/{key[0]}{cell[key]}" for key in ("rowspan", "colspan") if cell.get(key))
        return ("#" if cell.name == "th" else "") + " ".join(cell.get_text().split()) + spans

    table = built.soup().select_one("table.docutils")
    return ["|".join(map(shown, row.find_all(["td", "th"]))) for row in table.select("tr")]


@pytest.mark.parametrize("conf", ["", ORDINARY], ids=["forge", "ordinary"])
@pytest.mark.parametrize(
    ("html", "rows"),
    [
        ("<table><tr><th>A<th>B<tr><td>a<td>b</table>", ["#A|#B", "a|b"]),
        (
            "<table><tr><td rowspan=9>a</td><td colspan='2'>b</td></tr><tr><td>c<td>d</table>",
            ["a/r2|b/c2", "c|d"],
        ),
        ("<table><tr><td>a<td>b<tr><tr><td>c</tr><td>d<td>e</table>", ["a|b", "c|", "d|e"]),
        ("<table><thread><tr><th>A</th></tr></thread><tr><td>a</td></tr></table>", ["#A", "a"]),
        ("<table><thead><tr><th>A</th></tr></thead></table>", ["A"]),
        ("Text: <table><tr><td>a</td></tr>\n\n<tr><td>b</td></tr></table>", ["a", "b"]),
        ("<!-- c --><table><tr><td>a</td></tr></table>", ["a"]),
        ("<table><tr><td>\n\n```\n<td>\n\n# c\n```\n\n<td>b</table>", ["<td> # c|b"]),
        ("<table><tr><td>\n\n### Head\n\n</td><td>b</td></tr></table>", ["Head|b"]),
        ("<table><tr><td>__gm__ T<td><code>a *b* \\_</code></table>", ["__gm__ T|a *b* \\_"]),
        ("<table><tr><td>[0, 1](闭区间)<td><b><ul><li>a</ul></b></table>", ["[0, 1](闭区间)|a"]),
        ("<table>\n<tr><td>a</td></tr>\n\n    <tr><td>b</td></tr>\n\n</table>", ["a", "b"]),
        ("- item\n\n  <table>\n<tr><td>a</td></tr>\n</table>", ["a"]),
        ('<div style="overflow-x: auto">\n<table><tr><td>a</td></tr></table>\n</div>', ["a"]),
        ("<table><tr><td>x(*_1,N,*_2)<td>T**, 2**3<td>p*</table>", ["x(*_1,N,*_2)|T**, 2**3|p*"]),
        ("<table><tr><td>Tensor<half>, a < b &amp; c<T></table>", ["Tensor<half>, a < b & c<T>"]),
    ],
)
def test_raw_tables_become_tables(project, conf, html, rows):
    built = build(project, f"{html}\n\nAfter *it*.", conf, "-W")
    assert cells(built) == rows
    assert built.soup().select_one("p > em").get_text() == "it"


def test_an_unclosed_table_ends_before_the_prose(project):
    body = "<table><tr><td>a</td></tr>\n\nAfter.\n\n<table><tr><td>b\n\n## Next"
    built = build(project, body, "", "-W")
    assert (cells(built), built.text()) == (["a"], "T a After. b Next")
    assert built.soup().h2


@pytest.mark.parametrize("builder", ["text", "man", "latex"])
def test_odd_tables_in_other_builders(project, builder):
    body = "<table><tr><td><table><tr><td>inner<td>cell</table></table>\n\n| A |\n| - |"
    assert build(project, body, "", "-W", "-b", builder).holding("inner")


@pytest.mark.parametrize(
    ("source", "text", "selector"),
    [
        ("<br>\n## Head\n\n[top](#top)", "Head top", "h2"),
        ('<h2 align="center" id="x">参数</h2>\n[a](#参数) [b](#x)', "参数 a b", "section#参数"),
        (
            "<details><summary>S</summary>\n```c\nint *a;\n```\n</details>",
            "Sint *a;",
            "details pre",
        ),
        ("<div>\n| A |\n| - |\n| a |\n\n</div>", "A a", "table"),
        ("<script>\nis a tag\n\n## Next", "<script> is a tag Next", "h2"),
        ("```{.cpp}\nint a;\n```\n\n(可选)=", "int a; (可选)=", "pre .kt"),
        ("<code>__aicore__</code>", "__aicore__", "code"),
        (
            "PID是$$，\n\n- 一\n\n又$$。$A_B和$C，$5和$10",
            "PID是$$， 一 又$$。$A_B和$C，$5和$10",
            "li",
        ),
        ("![](p.png =100x) ![](p.png 't')", "", "img + img"),
    ],
)
def test_nothing_of_a_forge_page_is_lost(project, source, text, selector):
    built = build(project, source, "", "-W", files={"p.png": PNG})
    assert built.text() == f"T {text}".strip()
    assert built.soup().select(selector)


def test_unknown_roles_and_directives_keep_their_text(project):
    built = build(project, "a{name}`_x`\n\n```{r}\nplot(x)\n```")
    assert built.text() == "T a{name}_x plot(x)"
    assert re.findall(r":(\d+): WARNING: Unknown", built.stderr) == ["3", "5"]


def test_odd_file_names(project):
    files = {"C#.md": "---\n\n# C\n\nText.\n\n---\n\nMore.", "search.md": "# S"}
    built = build(project, "[c](C%23.md)", files=files)
    assert (built.findings, crawl(built.out)) == (["search.md:1 source-reserved"], [])
    assert built.text("C#") == "C Text. More."


CELLS = """<table><caption>Cap</caption><tr id="row"><th>A</th><th>B</th></tr>
<tr><td rowspan="2"><ul><li>one<ul><li>two</li></ul></li></ul></td>
<td>**bold** `a<b>` [link](other.md) $x_1 &lt; 2$ {npu:op}`aclnnGlu` H<sub>2</sub><br>end</td></tr>
<tr><td><pre>if (a<b) {<br>  go<T>();<br>}</pre>

1. first
2. second

</td></tr></table>
"""


def test_cells_hold_lists_markdown_roles_and_math(project):
    built = build(project, CELLS, "", "-W", "-t", "310p", files={"other.md": "# Other"})
    table = built.soup().select_one("table")
    selectors = "caption", "li li", "strong", "code.literal", "a[href='other.html']", "sub", "ol li"
    found = [table.select_one(selector).get_text(strip=True) for selector in selectors]
    assert found == ["Cap", "two", "bold", "a<b>", "link", "2", "first"]
    assert table.select_one("math annotation").get_text() == "x_1 < 2"
    assert "float64" in table.select_one(".npu-op").get_text()
    assert table.select_one("pre").get_text() == "if (a<b) {\n  go<T>();\n}\n"
    assert table.select_one("#row")
    assert "searchindex.js" in built.holding("second")


def test_a_table_is_whole_in_latex(project):
    built = build(project, CELLS, "", "-W", "-b", "latex", files={"other.md": "# Other"})
    [tex] = [data.decode() for name, data in built.files().items() if name.endswith(".tex")]
    table = tex[tex.index("\\begin{tabular") : tex.index("\\end{tabular")]
    assert all(word in table for word in ("multirow", "two", "bold", "x_1 < 2", "second", "end"))
    # Sphinx 9.2 ends a row that a cell spans with \\* to keep it on the page.
    assert sum(line.endswith((r"\\", r"\\*")) for line in table.splitlines()) == 3


@pytest.mark.parametrize("conf", ["", ORDINARY], ids=["forge", "ordinary"])
def test_anchors_are_targets_and_leave_titles_clean(project, conf):
    other = """
    # Other<a name="Top_1"></a><a name="Top_1"></a>

    ## 小节 <a id="in-heading"></a>

    <a name="table1"></a>
    | A |
    | - |
    | a<a name="in-cell"></a> |

    <div id="raw">

    [back](#table1)

    </div>
    """
    anchors = ["Top_1", "in-heading", "table1", "in-cell", "raw"]
    body = " ".join(f'[a](other.md#{name}) <a href="other.md#{name}">b</a>' for name in anchors)
    body += "\n\n```{toctree}\nother\n```" * bool(conf)
    built = build(project, body, conf, "-W", files={"other.md": other})
    hrefs = [a["href"] for a in built.soup().select("p a")]
    assert hrefs == [f"other.html#{name}" for name in anchors for _ in "ab"]
    assert [h.get_text() for h in built.soup("other").select("h1, h2")] == ["Other", "小节"]
    assert built.html("other").count('id="Top_1"') == 1
    assert built.soup("other").select("table td")
    assert crawl(built.out) == []


@pytest.mark.parametrize(
    ("product", "slugs"),
    [
        ("950", ["t", "约束说明", "约束说明-1", "matmul-使用a2"]),
        ("A3", ["t", "约束说明-1", "matmul-使用a2"]),
    ],
)
def test_slugs_are_a_forges_and_the_same_for_every_product(project, product, slugs):
    body = (
        '<!-- npu="950" -->\n## 约束说明\n\nx\n<!-- end -->\n\n## 约束说明<a name="a"></a>\n\nx\n\n'
        '## `Matmul` 使用（A2）<!-- npu="950" -->与950<!-- end -->\n\n'
        "[x](#约束说明-1) [y](#约束说明)"
    )
    built = build(project, body, "", "-t", product)
    assert [section["id"] for section in built.soup().select("section")] == slugs
    assert built.findings == (["index.md:15 link-filtered"] if product == "A3" else [])
    assert crawl(built.out) == []


@pytest.mark.parametrize("conf", ["", ORDINARY], ids=["forge", "ordinary"])
@pytest.mark.parametrize(
    "source",
    [
        "![](图/示 意.png)",
        "![](<图/示 意.png>)",
        '![](./%E5%9B%BE/%E7%A4%BA%20%E6%84%8F.png "title")',
        '<img src="图/示 意.png" width="120px">',
        '<p align="center"><img src="图\\示%20意.png"/></p>',
        '<table><tr><td><img src="图/示 意.png"></td></tr></table>',
    ],
)
def test_pictures_are_found(project, conf, source):
    built = build(project, source, conf, "-W", files={"图/示 意.png": PNG})
    assert built.files()["_images/示 意.png"] == PNG
    assert len(built.soup().select("img")) == 1
    assert ("120" in str(built.soup().img)) == ("120" in source)
    assert crawl(built.out) == []


def test_an_ordinary_project_keeps_its_ids_and_links_to_the_right_heading(project):
    other = '# O\n\n<!-- npu="950" -->\n## Use\n\nx\n<!-- end -->\n\n## Use\n\ny\n\n## 小节\n\nz'
    body = '[a](other.md#use-1) <a href="other.md#小节">b</a>\n\n```{toctree}\nother\n```'
    built = build(
        project, body, "myst_heading_anchors = 2", "-W", "-t", "A3", files={"other.md": other}
    )
    assert built.soup().select_one("p a")["href"] == "other.html#use"
    assert built.soup("other").select("section")[-1]["id"] == "id1"
    assert crawl(built.out) == []


def test_lfs_pointers_get_one_warning(project):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
    files = {"a.png": pointer, "b.png": pointer, "c.md": "# C\n\n![](b.png) ![](a.png)"}
    built = build(project, "![Flow](a.png)", files=files)
    assert built.findings == ["c.md:3 link-lfs-pointer"]
    assert "2 picture files" in built.stderr
    assert (built.text(), crawl(built.out)) == ("T Picture: Flow", [])
    assert project.write({"a.png": PNG, "b.png": PNG}).build("-W").soup().img


@pytest.mark.parametrize(
    ("source", "kind", "title", "text"),
    [
        (">[!NOTE]说明\n>正文", "note", "说明", "正文"),
        ("> [!caution] *Hot*\n>\n> - item", "caution", "Hot", "item"),
        ("> [!Tip]\n> text", "tip", "Tip", "text"),
        ("- > [!WARNING] A whole sentence.", "warning", "Warning", "A whole sentence."),
    ],
)
def test_alerts(project, source, kind, title, text):
    alert = build(project, source, ORDINARY, "-W").soup().select_one(f".admonition.{kind}")
    assert [p.get_text() for p in alert.select("p")] == [title, text]


@pytest.mark.parametrize(
    ("source", "display", "inline", "text"),
    [
        ("公式：\n$$\na\n- b\n\n= c\n$$\n其中$x_1$。", 1, 1, "公式： 其中。"),
        ("- 公式：$$a \\\\\n  b \\tag{1}$$ 后文", 1, 0, "公式： 后文"),
        ("```math\na &= b\n```\n\n$ y $", 1, 1, ""),
        ("$5 and $10, ${INSTALL_DIR}/a ${HOME} $HOME/$USER `$a$`", 0, 0, None),
    ],
)
def test_math_needs_no_cdn(project, source, display, inline, text):
    built = build(project, source, "", "-W")
    main = built.soup()
    assert (len(main.select("div.math math")), len(main.select("span.math math"))) == (
        display,
        inline,
    )
    for formula in main.select("math"):
        formula.decompose()
    expected = source.replace("`", "") if text is None else text
    assert " ".join(main.get_text().split()) == f"T {expected}".strip()
    assert not re.search(r'<(script|link)[^>]*="https?:', built.html())


def test_what_is_broken_is_a_warning_at_its_line(project):
    body = (
        "a\n$\\nosuch{<b>}$\n\n```mermaid\nnot a diagram\n```\n\n文字** 加粗**文字 \\*\\*转义\n\n"
        "a\n[a](gone.md)\n[b](#nowhere)\n![c](gone.png)\n\n"
        '<table><tr><td>x</td></tr>\n<tr><td>y\n<a href="index.md#nowhere">d</a></td></tr></table>'
    )
    built = build(project, body)
    assert built.findings == [
        "index.md:4 math-unreadable",
        "index.md:6 diagram-unreadable",
        "index.md:10 markup-unpaired",
        "index.md:13 link-missing",
        "index.md:14 link-anchor",
        "index.md:15 link-picture",
    ]
    assert "at line 19: the link to 'index.md#nowhere'" in built.stderr
    assert len(built.stderr.splitlines()) == 6
    assert "\\nosuch{<b>}" in built.text()
    assert [fault for fault in crawl(built.out) if "dead" in fault] == []


@pytest.mark.parametrize("conf", ["", ORDINARY], ids=["forge", "ordinary"])
def test_fences_need_no_warnings(project, conf):
    code = "__aicore__ inline void Run（int a，…）{ “x” @ }"
    fences = "".join(f"```{name}\n{code}\n```\n" for name in ("plain", "txt", "cce", "Cpp", "CCE"))
    built = build(project, f"{fences}```mermaid\ngraph LR\n  A[甲] --> B\n```", conf, "-W")
    assert [bool(pre.select(".kt")) for pre in built.soup().select("pre")] == [0, 0, 1, 1, 1]
    assert built.soup().select_one(".mermaid img")["src"].startswith("data:image/svg+xml")


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("**说明：**文字", "<strong>说明：</strong>文字"),
        ("见**“表1”**和", "见<strong>“表1”</strong>和"),
        ("Tensor<half> A<U> vector<input>", "Tensor&lt;half&gt; A&lt;U&gt; vector&lt;input&gt;"),
        ("<term>Atlas *A2*</term>", '<span class="npu-term">Atlas <em>A2</em></span>'),
        ('<span style="color:red">a</span> <u>b</u>', '<span style="color:red">a</span> <u>b</u>'),
        (
            "见https://h.example/x?tag=a（社区版）",
            '见<a class="reference external" href="https://h.example/x?tag=a">'
            "https://h.example/x?tag=a</a>（社区版）",
        ),
        ('% --flag "q" [^0-9] ~~a~~', '% --flag "q" [^0-9] <s>a</s>'),
        ('a <a href="javascript:go()">b</a>', "a b"),
    ],
)
def test_inline_text(project, source, html):
    assert build(project, source, "", "-W").soup().p.decode_contents() == html


@pytest.mark.parametrize(
    "source",
    [
        "|| A | B |\n|| --- | --- |\n|| a | b |",
        "| A | B |\n| --- | --- | --- |\n| a | b |",
        "Text.\n\n     | A | B |\n     | --- | --- |\n     | a | b |",
    ],
)
def test_pipe_tables_with_slips(project, source):
    assert cells(build(project, source, "", "-W")) == ["#A|#B", "a|b"]


def test_a_stray_div_closes_nothing_of_the_theme(project):
    built = build(project, "<div>\n\na\n\n</div>\n</div>\n\nb\n\n---", "", "-W")
    assert built.html().count("<div") == built.html().count("</div>")


@pytest.mark.parametrize(
    ("source", "headings"),
    [
        ("Text.", ["h1 a_b"]),
        ("---\ntitle: Front\n---\nText.", ["h1 Front"]),
        ("## One\n\n#### Deep", ["h1 One", "h2 Deep"]),
        ("## One\n\n## Two", ["h1 a_b", "h2 One", "h2 Two"]),
        ("\ufeff# One\r\n\r\n### Deep\r\n\r\n## Two\r\n", ["h1 One", "h2 Deep", "h2 Two"]),
    ],
)
def test_every_page_has_a_title_and_a_hierarchy(project, source, headings):
    page = build(project, "", "", "-W", files={"a_b.md": source}).soup("a_b")
    assert [f"{h.name} {h.get_text()}" for h in page.select("h1, h2, h3, h4")] == headings


@pytest.mark.parametrize(
    ("encoding", "cause"), [("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("gbk", "GBK")]
)
def test_other_encodings_are_named(project, encoding, cause):
    built = project.write({"index.md": "# T", "a.md": "# Title 中文\n".encode(encoding)}).build()
    assert (built.status, built.findings) == (1, ["a.md:1 source-unreadable"])
    assert cause in built.stderr
    assert built.text() == "T"


def test_an_ordinary_project_looks_as_before(project):
    page = """
    # 标题

    ```{toctree}
    other
    ```

    % a comment

    It costs $5 or $x$ -- "so" https://h.example/x [code](a.py) [other](other.md#part)
    <b>raw</b> <a href="genindex.html" class="button">index</a> <img src="_static/logo.png">

    <div class="box"><p style="margin:0">*raw*</p><my-widget></my-widget></div>

    <pre><a href="genindex.html">a</a>
       b   c</pre>

    <a onclick="go()" class="button">go</a> <a href="https://h.example" class="icon"></a>

    <details><summary>More</summary>

    - [ ] text

    </details>

    ## 小节

    | a | b |
    | - | - |
    | 1<br>2 | ![](p.png) |

    ```
    print(1)
    ```
    """
    files = {"index.md": page, "other.md": "# Other\n\n## Part", "a.py": "", "p.png": PNG}
    project.write(files, "myst_heading_anchors = 2")
    ours = project.build("-W")
    stock = project.build("-W", "-D", "extensions=myst_parser", out="stock")
    assert (ours.status, stock.status) == (0, 0)
    assert str(ours.soup()).replace("<br/>\n", "<br/>") == str(stock.soup())
    assert "alabaster" in ours.html()


def test_every_label_has_its_chinese():
    package = Path(sphinx_npu.__file__).parent
    folder = package / "locales/zh_CN/LC_MESSAGES"
    labels = {message for _, _, message, *_ in extract_from_dir(package)}
    with (folder / "sphinx_npu.po").open("rb") as po, (folder / "sphinx_npu.mo").open("rb") as mo:
        source, compiled = ({m.id: m.string for m in c if m.id} for c in (read_po(po), read_mo(mo)))
    assert source == compiled
    templates = "".join(path.read_text() for path in (package / "site/templates/npu").iterdir())
    labels |= set(re.findall(r'_\("([^"]+)"\)', templates))
    assert labels <= source.keys()
    # The rest are the texts of kernels, which test_kernels.py looks up one by one.
    code = "".join(path.read_text() for path in (package / "ops").rglob("*.py"))
    code = re.sub(r"\s", "", code)
    assert [text for text in source.keys() - labels if text.replace(" ", "") not in code] == []


@pytest.mark.parametrize(
    ("opening", "closing", "selector"),
    [
        ("<del>", "</del>", "s"),
        ("<b>", "</b>", "strong"),
        ('<a href="other.md">', "</a>", "a[href='other.html']"),
        ('<div align="center"><a href="https://h.example"><i>', "</i></a></div>", "div a em"),
    ],
)
def test_a_tag_around_paragraphs(project, opening, closing, selector):
    body = f"{opening}\n\none\n\n- two\n\n{closing}\n\nthree\n\n{opening}four\n\nfive{closing} six"
    built = build(project, body, "", "-W", files={"other.md": "# O"})
    assert built.text().replace(" ", "") == "Tonetwothreefourfivesix"
    assert [each.get_text() for each in built.soup().select(selector)] == [
        "one",
        "two",
        "four",
        "five",
    ]


@pytest.mark.parametrize("conf", ["", ORDINARY + 'language = "zh_CN"'], ids=["forge", "ordinary"])
def test_a_line_break_in_chinese_is_no_space(project, conf):
    body = "支持量\n化算子，\nGLU\n算子**加\n粗**\n结束 two\nwords"
    body += "\n\n<table><tr><td>单元\n  格子</table>"
    files = {"other.rst": ":orphan:\n\nO\n=\n\n稀\n疏\n\n::\n\n   代\n   码"}
    built = build(project, body, conf, "-W", files=files)
    assert built.text() == "T 支持量化算子，GLU 算子加粗结束 two words 单元格子"
    assert built.text("other") == "O 稀疏 代 码"
    index = built.files()["searchindex.js"].decode()
    assert {"量化", "元格", "稀疏"} <= json.loads(index[index.index("(") + 1 : -1])["terms"].keys()


def test_what_a_forge_shows_of_shortcodes_addresses_and_toc(project):
    body = r"""[TOC]

## :warning: Care

:white_check_mark::x: `:x:` \:x: a::b::c 12:100:30 :nosuch: [up](#warning-care)

见www.example.org/a。写信给help@example.org，git@example.org:a/b x@w.T
"""
    main = build(project, body, "", "-W").soup()
    assert [a["href"] for a in main.select(".contents a")] == ["#t", "#warning-care"]
    assert main.h2.get_text() == "⚠️ Care"
    emoji, addresses = main.select("#warning-care p")
    assert emoji.get_text() == "✅❌ :x: :x: a::b::c 12:100:30 :nosuch: up"
    links = [a["href"] for a in addresses.select("a")]
    assert links == ["http://www.example.org/a", "mailto:help%40example.org"]


@pytest.mark.parametrize("conf", ["", f"{ORDINARY}myst_enable_extensions = ['strikethrough']"])
@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("这是*（注意）*事项，~~“旧”~~接口", "这是<em>（注意）</em>事项，<s>“旧”</s>接口"),
        ("*注意：*事项和*《手册》*", "<em>注意：</em>事项和<em>《手册》</em>"),
        ("见*“Add”*一节，~~旧的。~~New", "见<em>“Add”</em>一节，<s>旧的。</s>New"),
        ("这是***（注意）***事项", "这是<em><strong>（注意）</strong></em>事项"),
        ("长度*（N+1）*宽度", "长度*（N+1）*宽度"),
        ("N*（高度）*W", "N*（高度）*W"),
        ("类型为int*，返回char*类型", "类型为int*，返回char*类型"),
        ("a*b（字节）*个数", "a*b（字节）*个数"),
    ],
)
def test_italic_and_struck_text_beside_chinese_punctuation(project, conf, source, html):
    assert build(project, source, conf).soup().p.decode_contents() == html


@pytest.mark.parametrize("conf", ["", ORDINARY], ids=["forge", "ordinary"])
@pytest.mark.parametrize(
    "fold",
    [
        "<details><summary>S</summary>\n\n## Inner\n\nInside.\n\n</details>",
        "<details>\n<summary>\n\n# Inner\n\n</summary>\n\nInside.</details>",
        "<details open>\n\n<details>\n\n`</details>`\n\n</details>\n\n"
        "#### Inner\n\nInside.\n\n</details>",
        "<details>\n\n```{include} part.txt\n```\n\n</details>",
    ],
)
def test_a_heading_stays_inside_its_fold(project, conf, fold):
    body = f"[Go](#inner)\n\n## Before\n\n{fold}\n\nOutside.\n\n### After"
    files = {"part.txt": "## Inner\n\nInside."}
    built = build(project, body, f"{conf}myst_heading_anchors = 4", "-W", files=files)
    page = LexborHTMLParser(built.html())  # It nests the tags as a browser does.
    assert page.css_first("details #inner").text() == "Inner"
    assert "Inside." in page.css_first("details").text()
    assert "Outside." not in page.css_first("details").text()
    assert page.css_first("#before > #after > h3")
    assert built.soup().p.a["href"] == "#inner"


def test_a_folded_heading_has_its_label_in_latex(project):
    body = "[Go](#inner)\n\n<details>\n\n## Inner\n\n</details>"
    latex = build(project, body, "project = 'p'", "-blatex").files()["p.tex"]
    assert latex.count(rb"\label{\detokenize{index:inner}}") == 1


def test_a_fold_that_is_never_closed_takes_no_section(project):
    assert build(project, "<details>\n\n## Next").soup().select_one("section#next")


@pytest.mark.parametrize(
    ("numbers", "lists"),
    [("1223", [("1", 2), ("2", 2)]), ("1234", [("1", 4)]), ("1111", [("1", 4)])],
)
def test_two_wordings_of_a_step_share_its_number_in_the_all_products_view(project, numbers, lists):
    marked = '<!-- npu="{0}" id{1} -->\n{{}}. Step\n<!-- end id{1} -->\n'.format
    body = f"{{}}. One\n{marked('910b', 1)}{marked('950', 2)}{{}}. Last".format(*numbers)
    found = build(project, body).soup().select("ol")
    assert [(each.get("start", "1"), len(each.select("li"))) for each in found] == lists
