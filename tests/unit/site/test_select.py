import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from sphinx_npu.cli import main

TREE = {
    "index.md": """
    # Home

    ![](shared%20图.png) [next](gone.md#top) [kept](kept.rst)
    <!-- npu="950" id1 -->
    <img src="secret.png">
    <!-- end id1 -->

    ```{toctree}
    gone
    kept
    ```
    """,
    "gone.md": "---\nnpu: 950\n---\n# secret\n\n![](secret2.png) ![](shared%20图.png)\n",
    "kept.rst": "Kept\n====\n\n.. include:: part.inc\n",
    "part.inc": "one :npu:only:`secret <950>` :npu:only:`two <edge>`\n",
    "shared 图.png": b"1",
    "secret.png": b"2",
    "secret2.png": b"3",
    "_build/old.html": "secret",
}
CONF = 'npu_groups = {"edge": ["A3"]}'
INDEX = "# Home\n\n![](shared%20图.png) next [kept](kept.rst)\n\n```{toctree}\nkept\n```\n"


def select(*arguments):
    return main(["select", *map(str, arguments)])


def test_a_file_goes_to_standard_output(project):
    project.write(TREE, CONF)
    command = [Path(sys.executable).with_name("sphinx-npu"), "select", "-t", "A3", "index.md"]
    done = subprocess.run(command, cwd=project.src, capture_output=True, check=True)
    assert (done.stdout.decode(), done.stderr) == (INDEX, b"")


def test_a_folder_holds_nothing_of_the_product_before(project):
    out = project.write(TREE, CONF).root / "out"
    assert select("-t", "950", project.src, "-o", out) == 0
    assert (out / "secret.png").exists()
    assert select("-t", "A3", project.src, "-o", out) == 0
    names = sorted(path.name for path in out.rglob("*"))
    assert names == [
        ".npu-output.json",
        "conf.py",
        "index.md",
        "kept.rst",
        "part.inc",
        "shared 图.png",
    ]
    assert (out / "index.md").read_text("utf-8") == INDEX
    assert (out / "part.inc").read_text() == "one two\n"


def test_a_zip_is_the_same_every_time(project):
    archive = project.write(TREE, CONF).src / "a3.zip"
    select("-t", "A3", project.src, "-o", archive)
    first = archive.read_bytes()
    select("-t", "A3", project.src, "-o", archive)
    assert archive.read_bytes() == first
    with zipfile.ZipFile(archive) as opened:
        assert opened.read("index.md").decode() == INDEX
        assert not any("secret" in name or "gone" in name for name in opened.namelist())


def test_the_selected_source_builds_to_the_same_pages(project, tmp_path):
    files = TREE | {"index.md": TREE["index.md"].replace("![](shared%20图.png)", "")}
    direct = project.write(files, CONF).build("-t", "A3")
    select("-t", "A3", project.src, "-o", tmp_path / "second" / "src")
    again = type(project)(tmp_path / "second").build("-W")
    assert again.status == 0, again.stderr
    assert [again.text(), again.text("kept")] == [direct.text(), direct.text("kept")]


@pytest.mark.parametrize("data", [b"\xef\xbb\xbf# T\r\n\r\n<!-- note -->\ttext", b"", b"npu: x\r"])
def test_a_page_without_conditions_keeps_every_byte(tmp_path, capsysbinary, data):
    (tmp_path / "a.md").write_bytes(data)
    assert select("-t", "A3", tmp_path / "a.md") == 0
    assert capsysbinary.readouterr().out == data


@pytest.mark.parametrize(
    ("data", "options", "status", "finding"),
    [
        (b'a\n<!-- npu="A3" id1 ->b<!-- end id1 -->', [], 0, "[npu.marker-malformed]"),
        (b'a\n<!-- npu="A3" id1 ->b<!-- end id1 -->', ["-W"], 1, "[npu.marker-malformed]"),
        (b'a\n<!-- npu="A3" id1 -->doubtful', [], 1, "[npu.marker-unclosed]"),
        (b"doubtful\n\xff", [], 1, "[npu.source-unreadable]"),
    ],
)
def test_findings_and_status(tmp_path, capsys, data, options, status, finding):
    (tmp_path / "a.md").write_bytes(data)
    assert select("-t", "A3", tmp_path / "a.md", *options) == status
    out, err = capsys.readouterr()
    assert "doubtful" not in out
    assert err.startswith(f"{tmp_path / 'a.md'}:2: ")
    assert err.endswith(f"{finding}\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-t 910d index.md", "did you mean"),
        ("-t draft index.md", "unknown product"),
        ("-t A3 missing.md", "no such file"),
        ("-t A3 secret.png", "is no page"),
        ("-t A3 .", "with -o"),
        ("-t A3 . -o .", "would overwrite"),
        ("-t A3 index.md -o index.md", "would overwrite"),
        ("-t A3 index.md -c _build", "holds no conf.py"),
    ],
)
def test_wrong_calls(project, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(project.write(TREE, CONF).src)
    assert select(*arguments.split()) == 2
    assert message in capsys.readouterr().err


def test_conf_reads_and_adds_tags(project, capsys):
    page = '<!-- npu="950" -->Ours.<!-- end --><!-- npu="A3" -->Theirs.<!-- end -->'
    project.write({"index.md": page}, "if 'beta' in tags: tags.add('950')\nnpu_flags = ['beta']")
    assert main(["select", "-t", "beta", str(project.src / "index.md")]) == 0
    assert capsys.readouterr().out == "Ours."


def test_a_broken_conf_is_named(project, capsys):
    project.write(TREE, "1 / 0")
    assert select("-t", "A3", project.src / "gone.md") == 2
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert select("-t", "A3", "-C", project.src / "gone.md") == 0


def test_a_link_out_of_the_folder_is_not_followed(project, capsys):
    (project.root / "private.txt").write_text("private")
    (project.write(TREE, CONF).src / "link.txt").symlink_to(project.root / "private.txt")
    assert select("-t", "A3", project.src, "-o", project.root / "out") == 1
    assert "link.txt:1:" in capsys.readouterr().err
    assert not (project.root / "out/link.txt").exists()


@pytest.mark.parametrize("is_in_prolog", [False, True])
def test_a_derived_role_is_not_handed_out(project, capsys, is_in_prolog):
    role = ".. role:: chip(npu:only)\n"
    page = f"{role * (not is_in_prolog)}\nT\n=\n\n:chip:`Secret <950>`"
    project.write({"index.rst": page}, f"rst_prolog = {role!r}" * is_in_prolog)
    assert select("-t", "A3", project.src / "index.rst") == 2
    assert select("-t", "A3", project.src, "-o", project.root / "out") == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("the role chip is derived")) == ("", 2)
    assert not (project.root / "out").exists()
