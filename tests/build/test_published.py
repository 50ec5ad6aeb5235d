"""One set of published products, for every command, and for any vendor."""

import json
import re
import subprocess

import pytest
from helpers import Built, commit, contents, edited, npu
from samples import DOUBLE

from sphinx_npu.cli import main


def on(product, text):
    return f'<!-- npu="{product}" -->\n{text}\n<!-- end -->\n'


TREE = {
    "README.md": "# T\n\n- [P](p.md)\n" + on("950", "- [Secret](only.md)"),
    "p.md": "# P\n\n## 产品支持情况\n\n- Atlas A2：支持\n"
    + on("950", "- Ascend 950PR：支持")
    + "\n## More\n\nShared.\n\n"
    + on("950", "Secret [lost](lost.md)")
    + on("950,910b", on("not 910b", "Secret") + "Both.")
    + on("A3", "Third."),
    "only.md": "# Secret",
}
CLAIM = "{npu:op}`aclnnGlu(self: bfloat16[4])`"


def folders(site):
    return sorted(path.name for path in site.iterdir() if path.is_dir())


@pytest.mark.parametrize(
    ("conf", "options"),
    [('npu_publish = ["A3", "910b"]', []), ("", ["-t", "910b", "-t", "A3", "-t", "all"])],
)
def test_the_site_holds_nothing_that_no_published_product_sees(project, conf, options):
    site = project.write(TREE, conf).root / "site"
    done = npu("build", "-W", project.src, site, *options, "--download", "zip,llms")
    assert (done.returncode, folders(site)) == (0, ["910b", "A3", "all"]), done.stderr
    built = Built(0, "", "", site)
    assert built.holding("Secret") + built.holding("950PR") == []
    assert all(word in built.text("all/p") for word in ("Shared.", "Both.", "Third."))
    assert "950" not in built.text("all/p") + built.text("all/npu-support")
    assert "950" not in (site / "npu-site.js").read_text("utf-8")


def test_every_command_asks_the_one_set(project, check, capfd):
    project.write(TREE, 'npu_publish = ["A3", "910b"]')
    assert (check().findings, project.build("-W").holding("Secret")) == ([], [])
    assert check("-D", "npu_publish=950").findings == ["15 link-missing"]
    refused = project.build("-t", "950", out="refused")
    assert (refused.status, "npu_publish does not list 950" in refused.stderr) == (2, True)
    assert main(["select", "-t", "950", str(project.src / "p.md")]) == 2
    commit(project.src)
    project.write({"p.md": edited(TREE["p.md"], ("Secret", "Changed"))})
    capfd.readouterr()
    assert main(["diff", "--since", "HEAD", str(project.src)]) == 0
    assert "No page differs" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("setting", "message"), [('["951"]', "did you mean 950"), ("[]", "is empty"), ("3", "list")]
)
def test_a_wrong_list(project, setting, message):
    built = project.write(TREE, f"npu_publish = {setting}").build()
    assert (built.status, message in built.stderr) == (2, True)


@pytest.mark.parametrize(("other", "status"), [("310p", 1), ("A3", 0)])
def test_check_fails_where_the_build_does(project, check, other, status):
    project.write({"README.md": f"# T\n\n{CLAIM}\n\n" + on(f"910b,{other}", "Text.")})
    assert check().status == status
    assert npu("build", project.src, project.root / "site").returncode == status


def test_one_baseline_serves_check_and_the_build(project):
    page = "# T\n\n这是**重点。\n\n![](a.png)\n\n$\\nope$\n\n" + on("910b,A3", "![](b.png)")
    pointer = b"version https://git-lfs.github.com/spec/v1\n"
    project.write({"README.md": page, "a.png": pointer, "b.png": pointer})
    codes = {finding.split()[1] for finding in project.build("-t", "A3").findings}
    assert codes == {"markup-unpaired", "link-lfs-pointer", "math-unreadable"}
    assert npu("check", project.src, "--write-baseline").returncode == 0
    done = npu("build", "-W", project.src, project.root / "site")
    assert (done.returncode, done.stderr) == (0, "")


VENDOR = """
npu_products = {"xpu1": {"name": "XPU1"}, "xpu2": {"name": "XPU2"}}
npu_kernels = ["own_kernels"]
npu_coverage = True
"""
OWN_TREE = {
    "README.md": "# T\n\n```{npu:operator} Double\n```\n\n```{npu:operator-matrix}\n```\n",
    "p.md": "# P\n\n## Supported products\n\n- XPU1: Supported\n",
    "own_kernels.py": DOUBLE.replace('"950"', '"xpu2"'),
}


def test_another_vendors_site_has_nothing_of_ours(project, check):
    site = project.write(OWN_TREE, VENDOR).root / "site"
    done = npu("build", "-W", project.src, site)
    assert (done.returncode, folders(site)) == (0, ["all", "xpu1", "xpu2"]), done.stderr
    ours = re.compile(rb"(?i)ascend\b|atlas|huawei|kirin|aclnn|aicore|\bcann\b|910b|310p|matmul")
    assert [name for name, data in contents(site).items() if ours.search(data)] == []
    assert "float16" in Built(0, "", "", site).text("xpu2/README")
    project.write({"q.md": "# Q\n\n" + on("a3", "Rows of the atlas ascend.")})
    assert check("--ignore", "nav").findings == ["3 unknown-product"]


@pytest.mark.parametrize(
    ("files", "conf"),
    [
        ({"r.md": "# Atlas A2"}, ""),
        ({"own_kernels.py": DOUBLE}, ""),
        ({}, 'npu_products["910b"] = {}'),
    ],
)
def test_a_project_that_mentions_ours_keeps_the_built_in_products(project, check, files, conf):
    project.write(OWN_TREE | {"q.md": "# Q\n\n" + on("a3", "Text.")} | files, VENDOR + conf)
    assert check("--ignore", "nav").findings == []


def test_diff_follows_a_kernel(project):
    project.write(OWN_TREE, VENDOR)
    commit(project.src)
    project.write({"own_kernels.py": DOUBLE.replace('float16="950"', 'int8="xpu2"')})
    out = npu("diff", "--since", "HEAD", project.src).stdout
    assert ("README.md" in out, "xpu2" in out, "xpu1" in out, "p.md" in out) == (
        True,
        True,
        False,
        False,
    )


def test_the_conf_py_of_a_repositorys_docs_is_used(project):
    docs = {
        "docs/conf.py": 'extensions = ["sphinx.ext.todo"]\ntodo_include_todos = True',
        "docs/index.rst": "T\n=\n\n.. todo:: Later.\n\n.. only:: A3\n\n   Text.",
    }
    (project.write(docs).src / "conf.py").unlink()
    subprocess.run(["git", "init", "-q", project.src], check=True)
    done = npu("build", "-W", ".", project.root / "site", cwd=project.src)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Later." in Built(0, "", "", project.root / "site").text("A3/index")
    assert npu("init", ".", cwd=project.src).returncode == 0
    assert not (project.src / "conf.py").exists()
    assert "docs/conf.py" in (project.src / ".readthedocs.yaml").read_text()
    info = json.loads(npu("info", "--format", "json", cwd=project.src).stdout)
    assert (info["conf"], info["root"], info["products"]) == ("docs/conf.py", "docs", ["A3"])


def test_a_repository_builds_without_what_another_tools_conf_py_needs(project):
    conf = 'extensions = ["absent", "sphinxcontrib.absent"]\nhtml_theme = "no"\nproject = "Named"\n'
    (project.write({"docs/conf.py": conf, "docs/index.md": "# T"}).src / "conf.py").unlink()
    site = project.root / "site"
    done = npu("build", project.src, site)
    assert (done.returncode, "conf.py:1: WARNING: absent is not" in done.stderr) == (0, True)
    assert "Named" in Built(0, "", "", site).html("all/index")
    for printed in (done.stdout, npu("check", project.src).stdout, npu("info", project.src).stdout):
        assert "2 unread: 2 extensions" in printed

    named = npu("build", project.src / "docs", site)
    project.write({"docs/conf.py": conf + 'npu_publish = ["A3"]'})
    (project.src / "conf.py").unlink()
    for done in (named, npu("build", project.src, site)):
        assert (done.returncode, "loads absent, sphinxcontrib.absent" in done.stderr) == (2, True)


def test_a_condition_in_an_external_toc_is_an_error(project):
    toc = 'root: index\nentries:\n# <!-- npu="950" id1 -->\n- file: secret\n# <!-- end id1 -->\n'
    files = {"index.md": "# T", "secret.md": "# Secret", "_toc.yml": toc}
    built = project.write(files, 'extensions += ["sphinx_external_toc"]').build("-t", "910b")
    assert (built.status, "_toc.yml:3" in built.stderr, built.holding("Secret")) == (2, True, [])


@pytest.mark.parametrize(
    ("name", "index"),
    [
        ("index.md", "# T\n\n```{toctree}\nkept\n:950: secret\n```"),
        ("index.rst", "T\n=\n\n.. toctree::\n\n   kept\n   :950 or A3: Secret <secret>"),
    ],
)
def test_a_toctree_entry_with_a_condition_withholds_its_page(project, name, index):
    project.write({name: index, "kept.md": "# Kept", "secret.md": "# Secret"})
    built = project.build("-W", "-t", "910b")
    assert (built.status, built.holding("secret")) == (0, [])
    assert "Secret" in project.build("-W", "-t", "950").text()


def test_a_site_is_built_under_a_locale_that_is_not_installed(project, tmp_path):
    project.write({"index.md": "# 首页\n", "指南.md": "# 指南\n"})
    done = npu("build", project.src, tmp_path / "site", "-t", "910b", LC_ALL="zh_XX.UTF-8")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "site/910b/指南.html").is_file()
