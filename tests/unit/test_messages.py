"""Findings in Chinese: each has a form, and its arguments stay as they are."""

import ast
import json
import re
import tomllib

import pytest
from helpers import ROOT, english_in

from sphinx_npu.check.reports.explanations import explanation
from sphinx_npu.cli import main
from sphinx_npu.findings import Code
from sphinx_npu.messages import LOCALES, locale_language, translated

FORMS = tomllib.loads((LOCALES / "zh_CN/messages.toml").read_text("utf-8"))
GAP = re.compile(r"\{[#*=]?\}")
#: The modules that word findings and the reasons of verdicts.
SOURCES = [
    *("audit/**/*.py", "check/rules/*.py", "check/causes.py", "examples/*.py", "filter/**/*.py"),
    *("index/options/*.py", "index/link_faults.py", "index/translations.py", "source/**/*.py"),
    *("markdown/support_*.py", "markdown/diagrams.py", "project/reading.py"),
    *("ops/aten/*.py", "ops/claims/*.py", "ops/runtime/*.py", "ops/calling.py", "ops/shapes.py"),
    *("ops/claim_syntax.py", "products/conditions.py", "products/values.py"),
]
#: Subjects of claims, causes and such, which no finding shows.
NOT_SHOWN = {
    *("dtype words of", "dtypes of a product note", "dtypes of products", "spelling of rows"),
    *("example's shape of", "example's call of", "order of the parameters", "row of a list"),
    *("link to a page", "empty spans of", "a golden may not"),
    *("tags of rows", "order of rows"),
    "copy fill generate iota partition remove replace reverse rotate transform unique",
}
PAGES = {
    "README.md": "# T\n\n[a](gone.md)\n\n[b](gone.md)\n\n{npu:only}`Text <910c>`\n",
    "other.md": '# O\n\n<!-- npu="A3" id1 --><!-- end id1 -->\n\n{npu:only}`Text <950>`\n',
}


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        (
            "on 950, A3, the page allows rank 1 to 8 for x, out, but a.cpp:3 returns 161002",
            "在 950, A3 上，页面允许 x, out 为 1～8 维，但 a.cpp:3 返回 161002",
        ),
        (
            "this span is empty; also at line 5, b.md:3 and 2 more; at line 9: this span is empty",
            "该条件区间没有内容；另见第 5 行、b.md:3 及另外 2 处；第 9 行：该条件区间没有内容",
        ),
        (
            "f(x: int8[3], y: [int8[1]]) -> z: int8[3] is false on 910b: the operator rejects it: "
            "the axis must be one of the input's (dim must be from -1 to 0)",
            "f(x: int8[3], y: [int8[1]]) -> z: int8[3] 在 910b 上不成立：算子拒绝该调用："
            "指定的轴必须是输入的某个轴（dim 的取值范围是 -1～0）",
        ),
        (
            "cannot read f(x: half): expected a shape after half, as in half[2,4], found ')'",
            "无法解析 f(x: half)：此处应为 half 之后的 shape（如 half[2,4]），实际是 ')'",
        ),
        (
            "cannot read the condition 'A3 B': expected ',', 'or' or 'and' before 'B'. "
            "Its text is withheld",
            "无法解析条件 'A3 B'：'B' 之前应有 ','、'or' 或 'and'。其内容已隐藏",
        ),
        (
            "markers nest deeper than 32 here; is an end missing above? "
            "The rest of the page is withheld",
            "此处标记嵌套超过 32 层；上文是否缺少结束标记？页面其余内容已隐藏",
        ),
        (
            "1 page checked, 2 findings at 3 places, 0 fixed",
            "已检查 1 个页面，发现 2 个问题（共 3 处），已修复 0 个",
        ),
        (
            "for A: int8[4,1], B: int8[2,4], with x int8, y int8, out can be int8, not bool",
            "对于 A: int8[4,1]，B: int8[2,4]，已有 x int8, y int8 时，out 可以是 int8，不能是 bool",
        ),
        ("what nobody has worded; nor this", "what nobody has worded; nor this"),
    ],
)
def test_messages(english, chinese):
    assert translated(english, "zh_CN") == chinese
    assert translated(english, "en") == english


@pytest.mark.parametrize(
    ("form", "argument"),
    [
        ("the table has no row for {}, which a.cpp:3 has", "warning"),
        ("the page allows bfloat16 for {}, but a.cpp:3 refuses it", "shapes, parameters"),
        ("the table has {} as the default of Product, but a.h:3 has 1", "`long and wide`"),
        ("{} is repeated", "<!-- end id1 -->"),
        ("the repository has no {}", "docs/算子 列表 and more.md"),
        ("the link to {} leads to no page", "'it is empty; also at line 3'"),
        ("the link to {} leads to no page", '"{0} isn\'t {}"'),
        ("the operator rejects it: {}", "x has at most two axes"),
        ("cannot render this template: {}", "TypeError: no loader (none), at all"),
        ("no product sees {} inside 950", "A3 and not 910b"),
        ("the example does not compile: {}", "x has no member, and it is empty"),
    ],
)
def test_arguments_stay_as_they_are(form, argument):
    before, found, after = translated(form.replace("{}", argument), "zh").partition(argument)
    assert found
    assert not english_in(before + after)


def test_a_list_may_have_any_length():
    names = ", ".join(f"x{n}" for n in range(2000))
    message = f"the table has no row for {names}, which a.cpp:3 has"
    assert translated(message, "zh") == f"表格缺少 {names}，而 a.cpp:3 中有"


@pytest.mark.parametrize("text", ["a and b, but c: (d) ", "a-b, "])
def test_a_clause_longer_than_any_of_ours_stays_english(text):
    message = "the link says " + text * 300
    assert translated(message, "zh") == message


def test_no_form_hides_another():
    expected = {}
    for form, chinese in FORMS.items():
        if (gaps := GAP.findall(form)) and re.search("[a-z]", form):
            values = [str(n) if gap == "{#}" else f"X{n}" for n, gap in enumerate(gaps, 1)]
            message = GAP.sub("%s", form).replace("(s)", "s") % tuple(values)
            expected[message] = chinese.format(*values)
            assert all(value in expected[message] for value in values), form
    assert {message: translated(message, "zh") for message in expected} == expected


def literals(node):
    """Without docstrings, patterns, lists of words, and the errors of a wrong call."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    if re.match(r"re\.|SettingError|.*\.split$", called):
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from literals(child)


@pytest.mark.parametrize("pattern", SOURCES)
def test_each_phrase_of_the_source_is_in_a_form(pattern):
    labels = (LOCALES / "zh_CN/LC_MESSAGES/sphinx_npu.po").read_text("utf-8")
    known = "\n".join([*FORMS, labels]).replace("(s)", "s") + "\n".join(FORMS).replace("(s)", "")
    files = list((ROOT / "sphinx_npu").glob(pattern))
    texts = (text for file in files for text in literals(ast.parse(file.read_text("utf-8"))))
    phrases = {
        phrase.removeprefix("but ").removeprefix("expected ")
        for text in texts
        for phrase in re.findall(r"\b[a-z']+(?: [a-z']+\b){2,}", text)
    }
    assert files
    assert {phrase for phrase in phrases if phrase not in known} <= NOT_SHOWN


def test_each_code_has_a_chinese_meaning_and_hint():
    texts = {text for code in Code for text in (code.meaning, explanation(code).hint)}
    assert texts <= FORMS.keys()


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({}, "en"),
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN.GB18030"}, "zh"),
        ({"LC_ALL": "en_US.UTF-8", "LANGUAGE": "zh:en"}, "zh"),
        ({"LANG": "de_DE.UTF-8"}, "en"),
    ],
)
def test_the_locale_gives_the_default(monkeypatch, variables, language):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert locale_language() == language


@pytest.fixture
def run(project, capfd):
    """What a command prints of `PAGES`."""
    project.write(PAGES)

    def run(command, *options):
        main([command, str(project.src), *map(str, options)])
        return capfd.readouterr()

    return run


def test_check_speaks_the_locales_language_unless_told(run, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    out, err = run("check")
    assert "链接 'gone.md' 指向的页面不存在；另见第 5 行 [npu.link-missing]" in err
    assert "= 提示: 请改正路径。" in err
    assert "已检查 2 个页面，发现 3 个问题（共 4 处）" in out
    assert "1 处未能解析：条件 1 处；" in out
    assert "leads to no page" in run("check", "--language", "en").err


@pytest.mark.parametrize("style", ["json", "sarif"])
def test_only_the_texts_of_a_format_change(run, style):
    def read(language):
        texts = []

        def without_texts(fields):
            names = [name for name in ("text", "message") if isinstance(fields.get(name), str)]
            texts.extend(map(fields.pop, names))
            return fields

        printed = run("check", "--format", style, "--language", language).out
        return json.loads(printed, object_hook=without_texts), texts

    (english, _), (chinese, texts) = read("en"), read("zh")
    assert chinese == english
    assert texts
    assert all(re.search("[\u4e00-\u9fff]", text) for text in texts)


def test_annotations(run):
    assert (
        "npu.marker-empty::该条件区间没有内容"
        in run("check", "--format=github", "--language=zh").out
    )


def test_a_baseline_does_not_depend_on_the_language(run, project):
    files = {language: project.root / f"{language}.json" for language in ("en", "zh")}
    for language, file in files.items():
        run("check", "--write-baseline", "--baseline", file, "--language", language)
    assert files["zh"].read_bytes() == files["en"].read_bytes()
    assert "发现 0 个问题" in run("check", "--baseline", files["en"], "--language", "zh").out


def test_info_and_select(run, project):
    assert "未知产品 '910c'" in run("info", "--language", "zh").out
    options = "-t", "A3", "-o", project.root / "out", "--language", "zh"
    assert "未知产品 '910c'" in run("select", *options).err


def test_a_build_follows_the_locale(project, monkeypatch):
    assert "unknown product '910c'" in project.write(PAGES).build().stderr
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert "未知产品 '910c'" in project.build().stderr


def test_a_site_merges_its_products_findings_in_chinese(run, project):
    project.write({"README.md": "# T\n\n[O](other.md) {npu:op}`aclnnGlu(self: half[3])`\n"})
    err = run("build", project.root / "site", "--language=zh", "-t", "A3", "-t", "950").err
    assert re.findall(r"在 (.*) 上不成立：算子拒绝该调用", err) == ["950, A3"]
