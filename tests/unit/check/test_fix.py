"""`sphinx-npu check --fix`."""

import subprocess

import pytest
from helpers import SPHINX_NPU, npu
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinx_npu.check.fixes import FIXABLE, fixed
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.target import Target
from sphinx_npu.project.includers import Includers
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.sources import Project

ALL = Target(Catalog())
OPEN, END = '<!-- npu="910b" id1 -->', "<!-- end id1 -->"


def mended(text, syntax=Syntax.MARKDOWN):
    return fixed(text, syntax, ALL, lambda code, line: True)[0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f'<!-- npu="910b" id1 --<br> >a{END}', f"{OPEN}a{END}"),
        ("<!-- npu=910b id1 -->a<!— end id1 —>", f"{OPEN}a{END}"),
        (f"{OPEN}a<!-- end -->", f"{OPEN}a{END}"),
        (f'<!-- npu="910b" -->a{END}', f"{OPEN}a{END}"),
        ('<cann-filter npu-type="A3"a</cann-filter', '<cann-filter npu-type="A3">a</cann-filter>'),
        (":::{ npu:only } A3\na\n:::\n", ":::{npu:only} A3\na\n:::\n"),
        ("\n---\nnpu: A3\n---\na\n", "---\nnpu: A3\n---\na\n"),
        (
            f"{OPEN}a<!--npu='A3'  ID1-->b<!--end id1-->{END} `<!-- end id7 -->`",
            f"{OPEN}a<!--npu='A3'  id8-->b<!--end id8-->{END} `<!-- end id7 -->`",
        ),
    ],
)
def test_what_has_one_right_answer(before, after):
    assert mended(before) == after


def test_a_fix_that_would_shift_an_include_is_not_made(project):
    text = f"\n---\nnpu: 910b\n---\n{OPEN}a<!-- end -->\nb\nc\n"
    project.write(
        {"index.md": "```{include} part.md\n:start-line: 5\n```", "part.md": text.encode()}
    )
    settings = ProjectOptions().load(project.src / "conf.py", [])
    includers = Includers(Project(settings, project.src).sources())

    def disturbs(new):
        return includers.disturbed(project.src / "part.md", text, new, ALL.each_product())

    new, _ = fixed(text, Syntax.MARKDOWN, ALL, lambda code, line: True, disturbs)
    assert new == text.replace("<!-- end -->", END)


def test_a_directive_in_restructuredtext_keeps_its_tabs():
    assert mended("-\t.. npu:only: A3\n\n\t\ta\n", Syntax.RST) == "-\t.. npu:only:: A3\n\n\t\ta\n"


@pytest.mark.parametrize(
    "text", [f"{OPEN}a", f"a{END}", f"<!-- npu=? id1 -->a{END}", f"`{OPEN[:-2]}>`"]
)
def test_what_is_in_doubt_stays(text):
    assert mended(text) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "gbk"])
def test_no_other_byte_changes(project, encoding):
    def page(stop, number):
        second = f'<!-- npu="A3" id{number} -->b<!-- end id{number} -->'
        text = f'# 标题 \r\n\r\n\t\n<!-- npu="910b" id1 {stop}\r\n文\r\n{END}\r{second}'
        return ("\ufeff" * (encoding != "gbk") + text).encode(encoding)

    project.write({"real.txt": page("->", 1)}, f'source_encoding = "{encoding}"')
    real, link = project.src / "real.txt", project.src / "index.md"
    real.chmod(0o640)
    link.symlink_to(real)
    done = npu("check", "--fix", project.src)
    assert done.returncode == 0
    assert done.stdout == f"1 page checked, 0 findings, 2 fixed\nmended {link}\n0 unread\n"
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (page("-->", 2), 0o640)
    assert link.is_symlink()
    assert {path.name for path in project.src.iterdir()} == {"conf.py", "index.md", "real.txt"}


def test_the_patch_can_be_seen_first(project):
    damaged = f'\ufeffa\r\n\r\n<!-- npu="910b" id1 ->b{END}'.encode()
    page = project.write({"a 页.md": damaged}).src / "a 页.md"
    done = subprocess.run(
        f"{SPHINX_NPU} check --fix --diff . > ../patch", shell=True, cwd=project.src
    )
    assert (done.returncode, page.read_bytes()) == (1, damaged)
    subprocess.run(["git", "apply", "../patch"], cwd=project.src, check=True, capture_output=True)
    assert page.read_bytes() == damaged.replace(b" ->", b" -->")


def test_what_is_ignored_is_not_mended(project):
    text = f'<!-- npu="910b" id1 ->a{END}{OPEN}b{END}'
    project.write({"index.md": text})
    npu("check", "--fix", "--ignore", "marker-duplicate-id", project.src)
    assert (project.src / "index.md").read_text() == text.replace(" ->", " -->")


def spans(children):
    return st.builds(
        '<!-- npu="{0}" id{1} {2}{4}<!-- end id{1} {3}'.format,
        st.sampled_from(["910b", "950,A3", "not 950"]),
        st.integers(1, 3),
        *[st.sampled_from(["-->", "->", "--<br> >", "—>"])] * 2,
        st.lists(children, min_size=1, max_size=3).map("".join),
    )


TEXT = st.sampled_from(["a", "字、", "\n", "\n\n", "\n- b", "\r\n# c\r\n", " | "])


@settings(max_examples=60)
@given(st.lists(st.recursive(TEXT, spans, max_leaves=8), max_size=4).map("".join))
def test_mending_is_complete_and_changes_no_product(text):
    after = mended(text)
    assert mended(after) == after
    for target in (ALL, *ALL.each_product()[:4]):
        old, new = (
            select(each, Syntax.MARKDOWN, target, "", with_rules=True) for each in (text, after)
        )
        assert old.text == new.text
        assert not FIXABLE & {finding.code for finding in new.findings}


def test_the_command_shifts_no_include(project):
    text = b"\n---\nnpu: 910b\n---\na\nb\n"
    project.write({"index.md": "```{include} part.md\n:start-line: 5\n```", "part.md": text})
    npu("check", "--fix", project.src / "part.md")
    assert (project.src / "part.md").read_bytes() == text
