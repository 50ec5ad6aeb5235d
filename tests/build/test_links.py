import re

import pytest

FILES = {
    "gone.md": "---\nnpu: 950\n---\n(gone-label)=\n# secret\n",
    "kept.md": """
    # Kept

    <!-- npu="950" id1 -->
    (hidden-label)=
    ## Hidden part <a name="raw"></a>

    ```{py:function} hidden_function()
    ```
    ```{glossary}
    hidden term
      secret
    ```
    <!-- end id1 -->

    ## 空的

    <!-- npu="950" id2 -->secret<!-- end id2 -->
    """,
}
TOCTREE = "\n\n```{toctree}\n:hidden:\n\ngone\nkept\n```\n"


def links(built):
    return [(a.get_text(), a["href"]) for a in built.soup().select("a[href]")]


@pytest.mark.parametrize(
    ("source", "text", "href"),
    [
        ("[see *it*](gone.md)", "see it", None),
        ("[](gone.md#secret)", "gone#secret", None),
        ("[see](gone)", "see", None),
        ("{doc}`gone`", "gone", None),
        ("{doc}`see </gone>`", "see", None),
        ("{ref}`gone-label`", "gone-label", None),
        ("{download}`see <gone.md>`", "see", None),
        ("[see](kept.md#hidden-part)", "see", "kept.html"),
        ("[see](kept.md#raw)", "see", "kept.html"),
        ("[see](kept.md#%E7%A9%BA%E7%9A%84)", "see", "kept.html"),
        ("[see](#hidden-label)", "see", "kept.html"),
        ("{ref}`hidden-label`", "Kept", "kept.html"),
        ("{term}`see <hidden term>`", "see", "kept.html"),
        ("{py:func}`see <hidden_function>`", "see", "kept.html"),
        ("[see](#here) {npu:only}`x <950>`", "see", None),
    ],
)
def test_a_link_to_filtered_text(project, source, text, href):
    here = '\n<!-- npu="950" id1 -->\n## Here\n<!-- end id1 -->\n'
    page = f"# T\n\nFirst line,\nthen {source}\n{here}{TOCTREE}"
    project.write({**FILES, "index.md": page}, "myst_heading_anchors = 2\nnitpicky = True")
    for _ in range(2):
        built = project.build("-t", "A3")
        assert built.findings == ["index.md:4 link-filtered"]
        assert len(built.stderr.splitlines()) == 1
    assert built.text() == f"T First line, then {text}"
    assert links(built) == ([(text, href)] if href else [])
    assert project.build("-W", "-t", "A3", "-D", "suppress_warnings=npu.link-filtered").status == 0


def test_a_link_that_is_dead_for_everyone_is_left_to_sphinx(project):
    page = f"# T\n\n[a](kept.md#nowhere) {{ref}}`nowhere` [b](#hidden-part){TOCTREE}"
    built = project.write({**FILES, "index.md": page}).build("-t", "A3")
    assert built.findings == []
    assert len(built.stderr.splitlines()) == 3


def test_a_label_that_another_branch_defines_is_no_finding(project):
    other = ":::{npu:only} A3\n(hidden-label)=\n## Ours\n\ntext\n:::"
    page = f"# T\n\n{{ref}}`hidden-label`\n\n{other}{TOCTREE}"
    built = project.write({**FILES, "index.md": page}).build("-W", "-t", "A3")
    assert built.status == 0
    assert [text for text, _ in links(built)] == ["Ours"]


def test_an_rst_reference_within_the_page(project):
    page = "T\n=\n\nSee\n`Hidden part`_.\n\n.. npu:only:: 950\n\n   Hidden part\n   -----------\n"
    built = project.write({"index.rst": page}).build("-t", "A3")
    assert (built.text(), built.findings) == ("T See Hidden part.", ["index.rst:5 link-filtered"])
    assert len(built.stderr.splitlines()) == 1


def test_a_link_follows_its_target_when_only_that_changes(project):
    files = {"index.md": f"# T\n\n{{ref}}`see <hidden-label>`{TOCTREE}", **FILES}
    assert links(project.write(files).build("-t", "950")) == [("see", "kept.html#hidden-label")]
    project.write({"kept.md": FILES["kept.md"].replace("950", "A3")})
    assert links(project.build("-t", "950")) == [("see", "kept.html")]


@pytest.mark.parametrize("separator", [" ", "\n", "\n\n"])
def test_each_of_many_links_keeps_its_own_anchor_and_line(project, separator):
    names = [f"Part_{number}" if number % 50 else "gone" for number in range(1, 151)]
    body = separator.join(f"[link](#{name})" for name in names)
    anchors = "".join(f'<a id="part-{number}"></a>' for number in range(1, 151))
    built = project.write({"index.md": f"# T\n\n{body}\n\n{anchors}"}).build()
    lines = sorted({3 + index * separator.count("\n") for index in (49, 99, 149)})
    assert [href for _, href in links(built)] == [f"#part-{n}" for n in range(1, 151) if n % 50]
    assert built.findings == [f"index.md:{lines[0]} link-anchor"]
    assert re.findall(r"line (\d+)", built.stderr) == [str(line) for line in lines[1:]]
