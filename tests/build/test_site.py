"""`sphinx-npu build` and `assemble`."""

import io
import json
import os
import resource
import shutil
import signal
import subprocess
import zipfile
from functools import partial

import pytest
from helpers import PNG, SPHINX_NPU, Built, Project, contents, npu, wait_for

from sphinx_npu.index.published import published_in
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.sources import Project as Layout
from sphinx_npu.site.progress import Progress


def on(product, text):
    return f'<!-- npu="{product}" -->\n{text}\n<!-- end -->\n'


TREE = {
    "README.md": "# Guide\n\n- [Page [1]](p.md)\n" + on("950", "- [Only](only.md)"),
    "p.md": "# Page [1]\n\n[gone](gone.md)\n\n## 产品支持情况\n\n- Atlas A2：支持\n\n## More\n\n"
    + on("950", "unannounced ![](950.png) [lost](lost.md)")
    + on("910b", "public ![](910b.png)\n\n```{literalinclude} notes.txt\n:lines: 1\n```"),
    "only.md": "# Only unannounced",
    "950.png": PNG,
    "910b.png": PNG + b"1",
    "notes.txt": "shown\nprivate",
}


def without_conf(project, files):
    project.write(files)
    (project.src / "conf.py").unlink()
    return project


def tops(folder):
    return sorted(path.name for path in folder.iterdir() if path.name[0] != ".")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    project = without_conf(Project(tmp_path_factory.mktemp("whole")), TREE)
    done = npu("build", "--download", "zip,llms", project.src, project.root / "site")
    assert done.returncode == 0, done.stderr
    return project, project.root / "site", done


def test_the_site_has_the_products_that_the_pages_use(whole):
    _, site, done = whole
    assert tops(site) == ["910b", "950", "all", "index.html", "llms.txt", "npu-site.js"]
    caches = (".doctree", ".pickle", ".buildinfo", ".npu-output.json")
    assert [name for name in contents(site) if name.endswith(caches)] == []
    assert "unannounced" in Built(0, "", "", site).text("all/p")
    *log, header, first, second, third, last = done.stdout.splitlines()
    assert (header.split()[:4], last) == (["product", "pages", "findings", "claims"], "0 unread")
    rows = [line.split()[:3] for line in (first, second, third)]
    assert rows == [["all", "3", "2"], ["950", "3", "2"], ["910b", "2", "1"]]
    assert any(line.startswith("910b: reading sources") for line in log)
    assert not {"\r", "\x1b"} & set(done.stdout)


def test_a_finding_is_printed_once(whole):
    common, of_some = whole[2].stderr.splitlines()
    assert ("p.md:3: " in common, "(in" in common) == (True, False)
    assert of_some.endswith("(in all, 950) [npu.link-missing]")


def test_a_products_pages_are_those_of_sphinx_build(whole):
    project, site, _ = whole
    plain = project.build("-C", "-D", "extensions=sphinx_npu", "-t", "910b")
    ours = Built(0, "", "", site / "910b")
    assert [ours.soup(page) for page in ("README", "p")] == [plain.soup("README"), plain.soup("p")]
    assert ours.files()["searchindex.js"] == plain.files()["searchindex.js"]


def test_the_downloads(whole):
    site = whole[1]
    with zipfile.ZipFile(site / "910b/docs-910b.zip") as archive:
        assert archive.namelist() == ["910b.png", "README.md", "p.md"]
        assert b"unannounced" not in archive.read("p.md")
    lines = (site / "910b/llms.txt").read_text().splitlines()
    assert (lines[0], lines[-1]) == ("# Guide", r"- [Page \[1\]](_sources/p.md.txt)")
    assert b"public" in (site / "910b/_sources/p.md.txt").read_bytes()
    assert 'href="910b/docs-910b.zip"' in (site / "index.html").read_text()


@pytest.mark.once
def test_products_built_apart_make_the_same_site(whole, tmp_path):
    project, site, _ = whole
    for view in ("950", "all", "910b"):
        part = tmp_path / "parts" / f"artifact-{view}"
        assert npu("build", project.src, part, "-t", view, "--download=zip,llms").returncode == 0
    assert npu("assemble", tmp_path / "parts", tmp_path / "site").returncode == 0
    assert contents(tmp_path / "site") == contents(site)
    twice = npu("assemble", tmp_path / "parts", site / "950", tmp_path / "site")
    assert (twice.returncode, "are builds for 950" in twice.stderr) == (2, True)


def test_a_report_without_the_later_fields_is_assembled(whole, tmp_path):
    shutil.copytree(whole[1] / "910b", part := tmp_path / "part/910b")
    fields = json.loads((part / "npu-report.json").read_bytes())
    first = {
        k: v for k, v in fields.items() if k not in {"apis", "editions", "translations", "summary"}
    }
    (part / "npu-report.json").write_text(json.dumps(first))
    assert npu("assemble", part.parent, tmp_path / "out").returncode == 0
    assert 'href="910b/README.html"' in (tmp_path / "out/index.html").read_text()


def test_only_the_named_products_are_published(project):
    project.write(TREE | {"q.md": on("beta", "# Flagged")}, 'npu_flags = ["beta"]')
    # Inside the sources, as a folder for GitHub Pages would be.
    site = project.src / "site"
    assert npu("build", project.src, site, "-t", "950", "--download", "zip").returncode == 0
    mine = {"CNAME": b"docs.example", "950/mine.md": b"# Mine", "910b/extra/mine.txt": b"x"}
    Project(project.root).write({f"site/{name}": data for name, data in mine.items()})
    done = npu("build", "-D", "project=Renamed", project.src, site, "-t", "910b", "-t", "beta")
    assert done.returncode == 1
    assert done.stderr.endswith("yourself:\n  950/mine.md\n")
    files = contents(site)
    assert {name: files[name] for name in mine} == mine
    assert [name for name in files if name.startswith(("950/", "all/"))] == ["950/mine.md"]
    assert not [name for name in files if "mine.html" in name or name.endswith(".zip")]
    for word in ("unannounced", "950PR", "only.html"):
        assert Built(0, "", "", site).holding(word) == []
    assert b"Flagged" in files["910b/q.html"]
    assert b"<h1>Renamed</h1>" in files["index.html"]
    assert b'href="910b/p.html"' in files["npu-support.html"]


def test_a_failed_build_leaves_the_last_good_site(project):
    site, command = project.root / "site", ["build", project.src, project.root / "site", "-t", "A3"]
    project.write({"README.md": "# Good"})
    assert npu(*command).returncode == 0
    good = contents(site)
    project.write({"README.md": "# Bad\n\n[gone](gone.md)"})
    done = npu(*command, "-W", "-w", project.root / "log")
    assert (done.returncode, contents(site)) == (1, good)
    assert "build failed" in done.stdout
    assert "[npu.link-missing]" in (project.root / "log").read_text()


def test_a_strict_build_fails_until_its_warning_is_mended(project):
    conf = 'html_extra_path = ["extra"]\nextensions = ["sphinx.ext.todo"] * tags.has("A3")'
    project.write({"index.rst": "T\n=\n\n`bad`_", "extra/old.txt": "", "extra/kept.txt": ""}, conf)
    command = ["build", project.src, project.root / "site"]
    assert [
        npu(*command, *strict, NPU_TARGET="A3").returncode for strict in ([], ["-W"], ["-W"])
    ] == [0, 1, 1]
    project.write({"index.rst": "T\n=\n\n.. todo:: Only A3 knows this directive."})
    (project.src / "extra/old.txt").unlink()
    assert npu(*command, "-W", NPU_TARGET="A3").returncode == 0
    assert [name for name in contents(project.root / "site") if "old" in name] == []
    assert (tops(project.root / "site")[0], (project.root / "site/A3/kept.txt").exists()) == (
        "A3",
        True,
    )


def test_a_build_that_turns_into_anothers_is_not_published(project):
    project.write({"index.md": "# T", "json.py": "raise SystemExit(3)"}, 'tags.add("950")')
    done = npu("build", ".", "../site", cwd=project.src)
    assert (done.returncode, "for all was made for 950" in done.stderr) == (2, True)
    assert not (project.root / "site").exists()


SLOW = """
import os, pathlib, time

def wait(app, page, *rest):
    if page == "b" and "SLOW" in os.environ:
        pathlib.Path(app.outdir, "b.html").write_text("<half")
        pathlib.Path(os.environ["SLOW"]).write_text(f"{os.getpid()}.")
        time.sleep(600)

def setup(app):
    app.connect("html-page-context", wait)
"""


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in {"", "Z"}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.once
def test_a_killed_build_leaves_the_old_site_and_the_next_is_right(project, how):
    site, sign = project.root / "site", project.root / "sign"
    command = ["build", str(project.src), str(site), "-t", "A3"]
    project.write({"README.md": "# T", "a.md": "# A\n\nold", "b.md": "# B\n\nold"}, SLOW)
    assert npu(*command).returncode == 0
    old = contents(site)
    project.write({"a.md": "# A\n\nnew", "b.md": "# B\n\nnew"})
    # A test run in the background ignores SIGINT, and its children would too.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    environment = os.environ | {"SLOW": str(sign)}
    with subprocess.Popen(
        [SPHINX_NPU, *command], env=environment, preexec_fn=interruptible
    ) as process:
        wait_for(lambda: sign.exists() and sign.read_text().endswith("."))
        assert "is running" in npu(*command).stderr
        assert "is running" in npu(*command, "-d", project.root / "other cache").stderr
        process.send_signal(how)
    wait_for(lambda: not is_running(sign.read_text()[:-1]))
    assert contents(site) == old
    assert npu(*command).returncode == 0
    assert [Built(0, "", "", site).text(f"A3/{page}") for page in "ab"] == ["A new", "B new"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("src site -t 910d", "did you mean 910"),
        ("src site -t ALL", "did you mean all"),
        ("src site -t ,", "-t is empty"),
        ("src src", "does not hold the source"),
        ("absent site", "no such folder"),
        ("src mine", "did not write this file"),
        ("src site --download epub", "must be one of zip, llms, pdf"),
        ("src site -d site/cache", "would publish the caches"),
        ("src site -j 0", "positive number"),
        ("src site extra", "unrecognized arguments"),
    ],
)
def test_a_wrong_call(project, arguments, message):
    project.write({"README.md": "# T", "../mine/index.html": "mine"})
    done = npu("build", *arguments.split(), cwd=project.root)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert tops(project.root) == ["mine", "src"]


def test_which_products_the_pages_use(project):
    files = {
        "a.md": f"```\n{on('950', 'code')}```\n\n{{npu:only}}`x <kirin>`",
        "b.rst": ".. npu:only:: not A3\n\n   x\n",
        "c.md": "---\nnpu: 310p\n---\n# C",
        "d.md": "# D\n\n## 产品支持情况\n\n- Atlas A2：支持\n- Atlas 训练系列产品：不支持",
        "f.rst": ".. include:: g.inc",
        "g.inc": ".. only:: IPV350\n\n   x\n",
        "drafts/e.md": on("310b", "draft"),
    }
    project.write(files, 'npu_groups = {"kirin": ["x90", "9030"]}\nexclude_patterns = ["drafts"]')
    layout = Layout(ProjectOptions().load(project.src / "conf.py", []), project.src)
    assert list(published_in(project.src, layout)) == [
        "A3",
        "910b",
        "310p",
        "x90",
        "9030",
        "IPV350",
    ]


def test_progress_on_a_terminal_is_one_line():
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    progress = Progress(terminal, 2)
    progress.update("A3", "reading", 10)
    progress.update("950", "writing", 90)
    progress.finish("950", "done")
    assert terminal.getvalue().split("\r\x1b[2K")[2:] == [
        "A3: reading 10% | 950: writing 90%",
        "[1/2] 950: done\nA3: reading 10%",
    ]


@pytest.mark.once
def test_a_pdf_that_cannot_be_made_fails_the_build(project):
    tools = project.root / "bin"
    tools.mkdir()
    for name in ("xelatex", "latexmk"):
        (tools / name).write_text("#!/bin/sh\necho '! Missing font.'\nexit 12\n")
        (tools / name).chmod(0o755)
    project.write({"README.md": "# T"})
    command = "build", project.src, project.root / "site", "--download", "pdf"
    done = npu(*command, PATH=f"{tools}:{os.environ['PATH']}")
    assert (done.returncode, "xelatex failed: Missing font." in done.stderr) == (1, True)
    assert "needs xelatex" in npu(*command, PATH=str(project.src)).stderr


@pytest.mark.parametrize("limit", [2_000, 60_000], ids=["a doctree", "a page"])
@pytest.mark.once
def test_a_write_that_fails_is_one_line(project, limit):
    project.write({"README.md": "# T\n\n" + "<" * 16_000}, "html_theme = 'basic'")
    command = [SPHINX_NPU, "build", project.src, project.root / "site", "-t", "A3,950"]
    limited = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        command, preexec_fn=limited, env=environment, capture_output=True, text=True
    )
    [line] = done.stderr.splitlines()
    assert (done.returncode, "cannot write" in line, "File too large" in line) == (1, True, True)
    assert not (project.root / "site").exists()


def test_a_page_of_the_users_keeps_the_name_of_the_matrix(project):
    project.write(TREE | {"npu-support.md": "# Mine\n\nOwn words."})
    site = project.root / "site"
    done = npu("build", project.src, site, "-t", "all,910b")
    assert "npu-support.md:1: " in done.stderr and "[npu.source-reserved]" in done.stderr
    assert Built(0, "", "", site).text("all/npu-support") == "Mine Own words."
    assert 'href="npu-support.html"' in (site / "index.html").read_text()


HOSTILE = r"<b>\input{/x} & 100% $a_b#^~"


def test_names_stay_text_in_latex(project):
    page = "# P\n\n## 产品支持情况\n\n- Atlas A2：支持\n\n```{npu:operator} Matmul\n```"
    conf = f"npu_products = {{'950': {{'name': {HOSTILE!r}}}}}"
    built = project.write({"index.md": page}, conf).build("-W", "-b", "latex", "-t", "950")
    [tex] = (data.decode() for name, data in built.files().items() if name.endswith(".tex"))
    assert (tex.count(r"\textbackslash{}input\{/x\} \& 100\% \$a\_b\#"), r"\input{/x}" in tex) == (
        3,
        False,
    )


@pytest.fixture
def tex():
    if not all(map(shutil.which, ("xelatex", "latexmk", "pdftotext"))):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("TeX is not on the PATH")


def test_a_chinese_pdf(project, tex):
    table = '<table><tr><th>参数<th>说明<tr><td rowspan="2">输入<td>第一行<tr><td>第二行</table>'
    deep = "".join(f"{'  ' * depth}- 第{depth}层\n" for depth in range(9))
    formulas = "$$\na &= b \\\\ c &= d \\tag{1}\n$$\n\n$\\nosuch x$ $x \\lt 中文$"
    formulas += " $\\begin{cases} a & b & c \\end{cases}$"
    page = f"# 章节\n\n{table}\n\n{deep}\n{formulas}\n\n{on('950', '机密')}"
    project.write({"README.md": "# 手册\n\n- [章节](p.md)", "p.md": page}, "language = 'zh_CN'")
    done = npu("build", project.src, project.root / "site", "-t", "A3", "--download", "pdf")
    assert done.returncode == 0, done.stderr
    pdf = project.root / "site/A3/docs-A3.pdf"
    text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True).stdout
    text = "".join(text.split())
    assert [word for word in ("第二行", "第8层", "第1章", "目录", "中文") if word not in text] == []
    assert [word for word in ("机密", "chapter", "contents") if word in text.lower()] == []


def test_a_latex_error_names_its_page(project, tex):
    page = f"# P\n\n{on('950', 'a')}\n## Broken\n\n```{{raw}} latex\n\\nosuch\n```"
    project.write({"README.md": "# T\n\n- [P](p.md)\n- [Q](q.md)", "p.md": page, "q.md": "# Q"})
    done = npu("build", project.src, project.root / "site", "-t", "A3", "--download", "pdf")
    assert done.returncode == 1
    assert "p.md:7: ERROR: xelatex failed: Undefined control sequence" in done.stderr
