"""With `npu_examples`, a page shows what its example printed."""

import json

import pytest
import yaml
from helpers import edited, npu
from samples import PAGE_PATH, runnable

pytestmark = pytest.mark.usefixtures("compiler")

CONF = "npu_examples = True\nnpu_coverage = True\nlanguage = 'en'"
PAGE = PAGE_PATH.removesuffix(".md")
FRONT = {"README.md": f"# Operators\n\n- [Glu]({PAGE_PATH})\n"}


def output(built):
    return [each.get_text() for each in built.soup(PAGE).select(".npu-output pre")]


def test_the_output_stands_under_the_example(project):
    built = project.write(FRONT | runnable(), CONF).build("-W", "-t", "910b")
    assert built.status == 0
    assert '"Step"' not in built.stdout
    assert output(built) == ["out[0] is 0.500000\nout[1] is 1.000000\n"]
    shown = built.soup(PAGE).select_one(".npu-output")
    assert "int main" in shown.find_previous_sibling().get_text()
    assert "CPU" in shown.p.get_text()
    claims = json.loads((built.out / "npu-coverage.json").read_text())["claims"]
    assert [c["verdict"] for c in claims if c["against"] == "example"] == ["executed"]
    assert "a run of its example" in built.soup(PAGE).select_one(".npu-checked summary").get_text()


def test_a_product_without_the_operator_shows_none(project):
    assert output(project.write(FRONT | runnable(), CONF).build("-t", "310b")) == []


def test_a_faulty_example_shows_none_and_warns(project):
    files = FRONT | runnable(("aclrtFree(selfMemory);", "aclDestroyTensor(self);"))
    built = project.write(files, CONF).build("-t", "910b")
    assert [finding.split()[1] for finding in built.findings] == ["example-memory"]
    assert output(built) == []


@pytest.mark.parametrize("builder", ["html", "singlehtml", "latex"])
def test_output_stays_text_and_is_cut_short(project, builder):
    noisy = r'for (int i = 0; i < 99; i++) printf("<%s>\\in%s\x1b\n", "b", "put"); aclrtFree('
    files = FRONT | runnable(("aclrtFree(", noisy))
    built = project.write(files, CONF).build("-t", "910b", "-b", builder)
    pages = [path for suffix in ("html", "tex") for path in built.out.rglob(f"*.{suffix}")]
    text = "".join(path.read_text("utf-8") for path in pages)
    assert text.count(r"\PYGZbs{}input" if builder == "latex" else r"&lt;b&gt;\input") == 28
    assert "\x1b" not in text


def test_a_changed_kernel_writes_the_page_again(project):
    kernel = """
        from typing import Annotated
        import numpy as np
        from sphinx_npu.ops import *
        T = DType("float32 float16 bfloat16")
        @kernel("aclnnGlu", examples=[case(self=[[0.0, 2.0]], dim=1, out=[[0.0]])])
        def glu(self: Annotated[Tensor, T], dim: int) -> Annotated[Tensor, T]:
            return np.split(self, 2, dim)[0] * 1
    """
    files = FRONT | runnable(("out[0] is 0.50\n", ""))
    project.write(files | {"own.py": kernel}, f"{CONF}\nnpu_kernels = ['own']")
    assert "is 2.000000" in output(project.build("-t", "910b"))[0]
    project.write({"own.py": edited(kernel, ("* 1", "* 10"))})
    assert "is 20.000000" in output(project.build("-t", "910b"))[0]


@pytest.mark.once
def test_in_a_site_each_product_has_its_own_output(project):
    marked = '  <!-- npu="310p" id9 -->\n  input[1] = 80;\n  <!-- end id9 -->\n  void *self'
    project.write(FRONT | runnable(("  void *self", marked)), CONF)
    site = project.root / "site"
    assert npu("build", "-j1", project.src, site).returncode == 0
    pages = {view: (site / view / f"{PAGE}.html").read_text("utf-8") for view in ("910b", "310p")}
    assert "is 1.000000" in pages["910b"]
    assert "is 40.000000" not in pages["910b"]
    assert "is 40.000000" in pages["310p"]


def test_init_turns_it_on_for_read_the_docs(tmp_path):
    (tmp_path / "README.md").write_text("# T\n")
    assert npu("init", "--examples", cwd=tmp_path).returncode == 0
    assert "\nnpu_examples = True\n" in (tmp_path / "conf.py").read_text()
    settings = yaml.safe_load((tmp_path / ".readthedocs.yaml").read_text())
    assert settings["build"]["apt_packages"] == ["g++"]
