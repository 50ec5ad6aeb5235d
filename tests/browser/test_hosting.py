"""`sphinx-npu init`, and the commands that Read the Docs runs from its files."""

import os
import shlex
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest
import yaml
from helpers import Project, contents, npu, served
from playwright.sync_api import expect

FOLDER = "docs $(exit 1) `x`"
TREE = {
    f"{FOLDER}/README.md": '# T\n\n- [P](p.md)\n<!-- npu="950" -->\n- [Q](q.md)\n<!-- end -->',
    f"{FOLDER}/p.md": '# P\n\n<!-- npu="910b" -->for A2<!-- end -->',
    f"{FOLDER}/q.md": "# Q",
}


@pytest.fixture
def repository(project):
    project.write(TREE)
    (project.src / "conf.py").unlink()
    subprocess.run(["git", "init", "-q", project.src], check=True)
    return project.src


def read_the_docs(repository, output, **variables):
    """Its steps for this file. pip is a stand-in, since the package is installed already."""
    path = repository / ".readthedocs.yaml"
    schema = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.readthedocs"]
    subprocess.run([*schema, path], check=True)
    settings = yaml.safe_load(path.read_text())
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "READTHEDOCS": "True",
        "READTHEDOCS_OUTPUT": str(output),
        "READTHEDOCS_LANGUAGE": "zh-cn",
        "READTHEDOCS_VERSION": "v2",
        "READTHEDOCS_CANONICAL_URL": "https://docs.example/zh-cn/v2/",
        # It stores them quoted for a shell.
        **{name: shlex.quote(value) for name, value in variables.items()},
    }

    def run(command, cwd=repository):
        options = {"cwd": cwd, "env": environment, "capture_output": True, "text": True}
        return subprocess.run(f"/bin/sh -c '{command}'", shell=True, **options)

    jobs = settings["build"]["jobs"]
    [install] = jobs["post_install"]
    installed = run(install.replace("python -m pip install", "echo")).stdout.strip()
    default = "python -m sphinx -T -b html -d _build/doctrees -D language=zh_CN"
    default += " . $READTHEDOCS_OUTPUT/html"
    folder = (repository / settings["sphinx"]["configuration"]).parent
    [command] = jobs["build"]["html"] if "build" in jobs else [default]
    return installed, run(command, repository if "build" in jobs else folder)


def test_one_project_holds_all_products(repository, tmp_path):
    requirement = "sphinx_npu[hifloat8] @ git+https://git.example/x@v1"
    assert npu("init", FOLDER, "--requirement", requirement, cwd=repository).returncode == 0
    installed, done = read_the_docs(repository, tmp_path)
    assert (installed, done.returncode) == (requirement, 0), done.stderr
    site = {
        name: data.decode("utf-8", "ignore") for name, data in contents(tmp_path / "html").items()
    }
    assert 'rel="canonical" href="https://docs.example/zh-cn/v2/"' in site["index.html"]
    assert 'rel="canonical" href="https://docs.example/zh-cn/v2/910b/p.html"' in site["910b/p.html"]
    assert all('lang="zh-CN"' in site[name] for name in ("index.html", "950/q.html", "all/q.html"))
    assert "请选择产品" in site["index.html"]


def test_subprojects_link_to_each_other(repository, tmp_path, page):
    options = "--subprojects", "-t", "950", "-t", "910b"
    assert "SPHINX_NPU_REQUIREMENT" in npu("init", FOLDER, *options, cwd=repository).stdout
    _, forgotten = read_the_docs(repository, tmp_path / "none")
    assert (forgotten.returncode, "is NPU_TARGET set" in forgotten.stderr) == (2, True)
    for product, place in (("950", "zh-cn/v2"), ("910b", "projects/910b/zh-cn/v2")):
        variables = {"NPU_TARGET": product, "SPHINX_NPU_REQUIREMENT": "a b"}
        installed, done = read_the_docs(repository, tmp_path / product, **variables)
        assert (installed, done.returncode) == ("a b", 0), done.stderr
        (tmp_path / "host" / place).parent.mkdir(parents=True)
        (tmp_path / product / "html").rename(tmp_path / "host" / place)
    with served(tmp_path / "host") as host:
        page.goto(f"{host}/zh-cn/v2/q.html")
        expect(page.locator("a[data-product='910b']")).to_contain_text("无此页面")
        page.goto(f"{host}/zh-cn/v2/p.html")
        page.click(".npu-switcher summary")
        page.click("a[data-product='910b']")
        expect(page).to_have_url(f"{host}/projects/910b/zh-cn/v2/p.html")
        expect(page.locator("[role=main]")).to_contain_text("for A2")


def test_a_subproject_needs_its_variable_though_all_is_listed(repository, tmp_path):
    Project(repository.parent).write({f"{FOLDER}/requirements.txt": "furo", "requirements.txt": ""})
    (repository / "conf.py").unlink()
    assert "mark it Public" in npu("init", FOLDER, "--subprojects", cwd=repository).stdout
    settings = yaml.safe_load((repository / ".readthedocs.yaml").read_text())
    assert settings["python"] == {"install": [{"requirements": f"{FOLDER}/requirements.txt"}]}
    _, forgotten = read_the_docs(repository, tmp_path / "none")
    assert (forgotten.returncode, "marked Public" in forgotten.stderr) == (2, True)
    assert read_the_docs(repository, tmp_path / "all", NPU_TARGET="all")[1].returncode == 0


def test_a_missing_theme_is_explained_to_the_hook(project):
    done = npu("check", project.write({"index.md": "# T"}, "import nosuch_theme").src)
    assert (done.returncode, "additional_dependencies" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("https://host/org/npu.git", "git+https://host/org/npu.git"),
        ("https://host/org/npu.git@v1", "git+https://host/org/npu.git@v1"),
        ("git@host:org/npu.git", "git+ssh://git@host/org/npu.git"),
        ("https://host/npu.tar.gz", "https://host/npu.tar.gz"),
    ],
)
def test_init_takes_the_address_of_a_clone(repository, given, written):
    assert npu("init", FOLDER, "--requirement", given, cwd=repository).returncode == 0
    assert f'pip install "{written}"' in (repository / ".readthedocs.yaml").read_text()


def test_init_overwrites_nothing(repository):
    Project(repository.parent).write({".readthedocs.yml": "mine"}, "extensions = []")
    before = contents(repository)
    done = npu("init", cwd=repository)
    assert (done.returncode, contents(repository)) == (0, before)
    assert (done.stdout.count("kept"), "to its extensions" in done.stdout) == (2, True)


@pytest.mark.parametrize("sites", ['{"950": "javascript:alert(1)"}', '{"951": "/a/"}', '["/a/"]'])
def test_wrong_addresses(project, sites):
    built = project.write({"index.md": "# T"}, f"npu_sites = {sites}").build()
    assert (built.status, "npu_sites" in built.stderr) == (2, True)


def test_the_all_products_subproject_holds_only_the_named_products(repository, tmp_path):
    npu("init", FOLDER, "--subprojects", "-t", "950", "-t", "all", cwd=repository)
    _, done = read_the_docs(repository, tmp_path, NPU_TARGET="all")
    assert done.returncode == 0, done.stderr
    assert "for A2" not in (tmp_path / "html/p.html").read_text("utf-8")


def test_a_products_name_arrives_quoted(repository, tmp_path):
    npu("init", FOLDER, "--subprojects", cwd=repository)
    _, done = read_the_docs(repository, tmp_path, NPU_TARGET="Atlas A2 训练系列产品")
    assert done.returncode == 0, done.stderr
    assert "building for 910b" in done.stdout


def test_its_own_search_indexes_no_products_pages(repository):
    npu("init", FOLDER, cwd=repository)
    ignored = yaml.safe_load((repository / ".readthedocs.yaml").read_text())["search"]["ignore"]
    for page in "p.html", "all/p.html", "950/a/q.html":
        assert any(fnmatch(page, pattern) for pattern in ignored)


def test_an_existing_project_gets_its_theme_installed(repository, tmp_path):
    conf = 'import sphinx_absent\nhtml_theme = "sphinx_rtd_theme"'
    (repository / FOLDER / "conf.py").write_text(conf)
    assert npu("init", FOLDER, "--requirement", "ours", cwd=repository).returncode == 0
    installed, _ = read_the_docs(repository, tmp_path)
    assert installed == "ours sphinx-absent sphinx-rtd-theme"


def test_a_theme_that_an_extension_registers_is_used(repository, tmp_path):
    files = {
        "docs/conf.py": "import os, sys\nsys.path.append(os.path.abspath('.'))\n"
        "extensions = ['house']\nhtml_theme = 'plain'",
        "docs/house/__init__.py": "def setup(app):\n"
        "    app.add_html_theme('plain', __path__[0] + '/plain')",
        "docs/house/plain/theme.conf": "[theme]\ninherit = basic\nstylesheet = plain.css",
        "docs/index.rst": "T\n=",
    }
    Project(repository.parent).write(files)
    (repository / "conf.py").unlink()
    assert npu("init", "-t", "950", cwd=repository).returncode == 0
    _, done = read_the_docs(repository, tmp_path)
    assert done.returncode == 0, done.stderr
    assert "plain.css" in (tmp_path / "html/950/index.html").read_text("utf-8")


@pytest.mark.parametrize("pattern", ["*.png", "*.bin"])
def test_git_lfs_is_fetched_if_a_file_is_in_it(repository, pattern):
    (repository / ".gitattributes").write_text(f"{pattern} filter=lfs")
    (repository / "a.png").write_text("version https://git-lfs.github.com/spec/v1")
    subprocess.run(["git", "add", "."], cwd=repository, check=True)
    npu("init", FOLDER, "--ci", "github", cwd=repository)
    jobs = yaml.safe_load((repository / ".readthedocs.yaml").read_text())["build"]["jobs"]
    workflow = (repository / ".github/workflows/sphinx-npu.yml").read_text()
    assert ("post_checkout" in jobs) == (pattern == "*.png")
    assert ("lfs: true" in workflow) == (pattern == "*.png")
