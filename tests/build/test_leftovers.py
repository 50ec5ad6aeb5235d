"""What stays in an output folder, and what a download holds."""

import os
import zipfile

import pytest
from helpers import contents, npu

from sphinx_npu.cache import user_folder
from sphinx_npu.cli import main

OPEN, END = '<!-- npu="950" id1 -->', "<!-- end id1 -->"
TREE = {"index.md": f"# T\n\nText.\n\n{OPEN}\nSECRET\n{END}\n", "p.md": "---\norphan: 1\n---\n# P"}
ONLY_950 = "---\nnpu: 950\n---\n# P"


@pytest.fixture(params=["html", "md"])
def output(request, project, capsys):
    """Writes a product with sphinx-build or with `select`. Gives the status and the errors."""

    def write(product):
        if request.param == "html":
            built = project.build("-t", product)
            return built.status, built.stderr
        status = main(["select", "-t", product, str(project.src), "-o", str(project.root / "out")])
        return status, capsys.readouterr().err

    project.write(TREE)
    write.suffix = request.param
    return write


@pytest.mark.parametrize(("page", "product"), [("p", "910b"), ("index", "950")])
def test_a_copy_of_withheld_text_fails_each_run_until_it_is_gone(project, output, page, product):
    output(product)
    copy = project.root / f"out/{page}.{output.suffix}.gz"
    copy.write_bytes(b"deployed")
    (project.root / "out/CNAME").write_text("mine")
    assert output(product)[0] == 0
    project.write({"p.md": ONLY_950})
    for _ in range(2):
        status, said = output("910b")
        assert status == 1
        assert said.split()[-2:] == ["yourself:", copy.name]
    copy.unlink()
    assert output("910b")[0] == 0


def test_what_a_killed_run_left_is_removed(project, output):
    output("910b")
    folders = [project.root / "out", project.root / "out/deep"]
    if output.suffix == "html":
        folders += [project.root / "out/.doctrees/deep", user_folder() / "entries"]
    for folder in folders:
        folder.mkdir(exist_ok=True)
        (folder / ".npu-partial-1").write_text("half")
    output("910b")
    assert [folder for folder in folders if (folder / ".npu-partial-1").exists()] == []


def test_a_withdrawn_product_fails_build_and_assemble(project):
    site, whole = project.write(TREE).root / "site", project.root / "whole"
    assert npu("build", project.src, site, "-t", "950,910b").returncode == 0
    (site / "910b/.npu-partial-1").write_text("half")
    assert npu("assemble", site, whole).returncode == 0
    assert [name for name in contents(whole) if "partial" in name] == []
    for folder, command in (
        (site, ("build", "-t", "910b", project.src)),
        (whole, ("assemble", site)),
    ):
        (folder / "950/index.html.gz").write_bytes(b"deployed")
        done = npu(*command, folder)
        assert done.returncode == 1
        assert "950/index.html.gz" in done.stderr
        assert contents(folder / "950") == {"index.html.gz": b"deployed"}


def test_the_zip_and_the_sources(project):
    front = "---\nsubstitutions:\n  a: SECRET\n---\n"
    same = {"plain.md": "# 页\r\n".encode(), "bom.md": "\ufeff# B\n".encode()}
    files = {"index.md": f"{front}# T\n\nText.\n\n{OPEN}\n{{{{ a }}}}\n{END}\n", **same}
    built = project.write(files, 'npu_downloads = ["zip"]').build("-t", "910b")
    assert built.holding("SECRET") == []
    with zipfile.ZipFile(next(built.out.glob("*.zip"))) as archive:
        assert {name: archive.read(name) for name in same} == same
        assert archive.read("index.md").strip() == b"# T\n\nText."


def test_names_that_are_not_utf8_give_no_traceback(project):
    name = os.fsdecode("中文".encode("gbk"))
    project.write(TREE | {f"{name}.md": "# G", f"{name}/p.md": "# G", f"{name}.txt": "x"})
    for command in (
        ("check", project.src),
        ("select", "-t", "A3", project.src, "-o", project.root / "out"),
        ("build", "-t", "A3", "--download", "zip", project.src, project.root / "site"),
    ):
        assert "not valid UTF-8" in npu(*command).stderr
