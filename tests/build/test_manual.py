"""The manual builds in every way that it promises."""

import os
import re
import subprocess
import sys
from importlib.resources import files

import pytest
import yaml
from bs4 import BeautifulSoup
from helpers import ROOT, Built, sphinx_build

from sphinx_npu.check.reports.explanations import explanation
from sphinx_npu.findings import Code
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.project.settings import DEFAULTS

LANGUAGES = {"en": "en", "zh": "zh_CN"}
REFERENCES = "reference", "reference_zh"


def run(module, *arguments, **environment):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """A new environment would run every kernel again, since the manual has some of its own."""
    doctrees = tmp_path_factory.mktemp("doctrees")

    def run(source, out, *options):
        shared = "-c", str(ROOT), "-d", str(doctrees / source.replace("/", "-"))
        built = sphinx_build(ROOT / source, out, "-W", *shared, *options)
        assert built.status == 0, built.stderr
        return built

    return run


@pytest.mark.once
@pytest.mark.parametrize("product", [*(product.id for product in Catalog().products), "xpu2"])
def test_the_manual_builds_for_every_product(build, tmp_path, product):
    built = build("docs", tmp_path, "-t", product)
    assert ("bfloat16" in built.text()) == (product in {"950", "A3", "910b"})
    assert ("example/en/reduce.html" in built.files()) == (product == "xpu2")
    reference = built.text("reference")
    for code in Code:
        example = explanation(code)
        lines = (code.slug, *example.bad.split("\n"), *example.good.split("\n"))
        assert all(" ".join(line.split()) in reference for line in lines), code


@pytest.mark.once
def test_the_reference_in_both_languages(build, tmp_path):
    built = build("docs", tmp_path, "-t", "910b")
    english, chinese = (BeautifulSoup(built.html(page), "html.parser") for page in REFERENCES)
    assert "documentation" in english.title.text
    assert "中文手册" in chinese.title.text
    assert chinese.select("script[src*=copybutton]")
    assert "单元格内的 | 即使在代码中也要写作 \\|。" in chinese.text
    assert "请写出规则名或其前缀，例如 <!-- npu-ignore: link-anchor -->。" in chinese.text


@pytest.mark.parametrize("page", REFERENCES)
def test_the_reference_names_every_setting(page):
    private = {"npu_site_folder", "npu_site_products", "npu_preview_folder"}
    named = re.findall(
        r"^\| \[?`(npu_\w+)`", (ROOT / "docs" / f"{page}.md").read_text("utf-8"), re.M
    )
    assert set(named) == DEFAULTS.keys() - private


@pytest.mark.once
@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_example_differs_between_its_products(build, tmp_path, language):
    texts = {}
    for product in ("910b", "310p", "950", "xpu2"):
        options = "-t", product, "-t", "commercial", "-D", f"language={LANGUAGES[language]}"
        built = build(f"docs/example/{language}", tmp_path / product, *options)
        texts[product] = built.text("deploy")
        assert ("tag=commercial" in built.html("deploy")) == (product != "xpu2")
        assert not built.holding("tag=community")
        assert bool(built.holding("MIXLIST")) == (product in {"910b", "950"})
        assert ("glu.html" in built.files()) != ("reduce.html" in built.files())
        assert product == "xpu2" or built.soup("glu").select("math")
        assert ("舍入误差：" in texts[product]) == (language == "zh")
    assert len(set(texts.values())) == 4


def test_read_the_docs_default_command(tmp_path):
    configuration = yaml.safe_load((ROOT / ".readthedocs.yaml").read_text())
    assert configuration["sphinx"]["configuration"] == "conf.py"
    options = "-T", "-W", "--keep-going", "-b", "html", "-d", tmp_path / "doctrees"
    log = run("sphinx", *options, "-D", "language=en", ".", tmp_path / "html", NPU_TARGET="310p")
    assert "building for 310p" in log
    assert "docs/index.html" in (tmp_path / "html/index.html").read_text()
    assert "float64" in Built(0, "", "", tmp_path / "html").text("docs/index")


def test_the_read_the_docs_file_passes_the_schema():
    schema = "--builtin-schema", "vendor.readthedocs"
    assert "ok" in run("check_jsonschema", *schema, ".readthedocs.yaml")


def test_ci_runs_the_test_command_of_the_readme():
    [command] = [
        line for line in (ROOT / "README.md").read_text().splitlines() if "bin/tox" in line
    ]
    assert command in (ROOT / ".ci/run").read_text().splitlines()


def test_the_installed_package_holds_all_that_is_no_python():
    """tox installs the wheel."""
    source, installed = ROOT / "sphinx_npu", files("sphinx_npu")
    kinds = {".cpp", ".css", ".h", ".jinja", ".js", ".mo", ".toml", ".typed"}
    data = [path for path in source.rglob("*") if path.suffix in kinds]
    assert {path.suffix for path in data} == kinds
    for path in data:
        assert installed.joinpath(*path.relative_to(source).parts).read_bytes() == path.read_bytes()
