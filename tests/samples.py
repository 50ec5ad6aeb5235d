"""Kernels, operator pages and goldens that several test files use."""

from pathlib import Path
from textwrap import dedent

from helpers import edited

XPU2 = 'npu_products = {"xpu2": {"name": "XPU2", "values": {"block_size": 64}}}\n'
PUBLISH = 'npu_publish = "950,A3,910b,910,310p,310b,xpu2"\n'
OWN = XPU2 + PUBLISH + 'npu_kernels = ["own_kernels"]\n'
HEADER = "from typing import Annotated\nimport numpy as np\nfrom sphinx_npu.ops import *\n"
DOUBLE = HEADER + dedent("""
    T = DType("float32", float16="950")

    @kernel("Double", examples=[case(x=[1.0], out=[2.0])])
    def double(x: Annotated[Tensor, T]) -> Annotated[Tensor, T]:
        return x * 2
    """)
FIXTURE = Path(__file__).parent / "fixtures/glu"
PAGE_PATH, HEADER_PATH = "glu/docs/aclnnGlu.md", "glu/op_api/aclnn_glu.h"
PAGE = (FIXTURE / "docs/aclnnGlu.md").read_text("utf-8")
GLU_HEADER = (FIXTURE / "op_api/aclnn_glu.h").read_text("utf-8")
HALVE = PAGE.replace("Glu", "Halve").replace("、BFLOAT16", "")
REGISTRY = '__golden__ = {"kernel": {"halve": "golden"}}\nimport numpy as np\n'


def repository(*changes, header=GLU_HEADER):
    return {PAGE_PATH: edited(PAGE, *changes)} | ({HEADER_PATH: header} if header else {})


def with_program(page):
    """An operator's page, with a whole program in place of its example."""
    program = FIXTURE.with_name("glu_example.md").read_text("utf-8")
    return f"{page.partition('## 调用示例')[0]}{program}"


def runnable(*changes, header=GLU_HEADER):
    files = {PAGE_PATH: edited(with_program(PAGE), *changes)}
    return files | ({HEADER_PATH: header} if header else {})


def sharpen(*changes):
    """An operator with host code and no kernel. Each change is made in the first file that fits."""
    folder = FIXTURE.with_name("sharpen")
    paths = sorted((p for p in folder.rglob("*") if p.is_file()), key=lambda p: str(p).lower())
    files = {f"image/sharpen/{p.relative_to(folder)}": p.read_text("utf-8") for p in paths}
    for old, new in changes:
        name = next(name for name, text in files.items() if old in text)
        files[name] = edited(files[name], (old, new))
    return files


def with_contiguity(of_input, of_output, policy="", *, is_generated=True):
    """`sharpen` with marks under 非连续Tensor, and a call on its definition's input."""
    files = sharpen(
        ('("image").ParamType(REQUIRED)', f'("self").ParamType(REQUIRED){policy}'),
        ('"ascend910b");', '"ascend910b");this->AICore().AddConfig("ascend310p");'),
        ("| 数据格式 | 维度", "| 非连续Tensor | 维度"),
        ("| ND | 2-4 |", f"| {of_input} | 2-4 |"),
        ("| ND | 与self一致 |", f"| {of_output} | 与self一致 |"),
    )
    left_out = ("op_api", "README") if is_generated else ("README",)
    return {name: text for name, text in files.items() if not any(w in name for w in left_out)}


def page(*texts):
    return {"index.md": "# T\n\n" + "\n".join(f"{{npu:op}}`{text}`" for text in texts)}


def golden_tree(body="return np.split(x, 2, axis)[0]", signature="x, *, axis=0, **kwargs"):
    golden = f"{REGISTRY}def golden({signature}):\n    {body}\n"
    return {"halve/docs/aclnnHalve.md": HALVE, "halve/tests/assets/golden.py": golden}


def operator_list(last_row):
    """Five operators with a kernel, and a list whose row for `warp` is given."""
    names = "blur", "crop", "flip", "pad", "warp"
    rows = [f"| image | [{name}](image/{name}/README.md) | ✓ | AI Core |" for name in names[:-1]]
    head = "# Operators", "", "| Kind | Folder | op_kernel | Unit |", "| --- | --- | --- | --- |"
    return {
        "README.md": "# T\n\n- [List](list.md)\n" + "".join(f"- [{n}](image/{n})\n" for n in names),
        "list.md": "\n".join([*head, *rows, last_row, ""]),
        **{f"image/{name}/README.md": f"# {name}" for name in names},
        **{f"image/{name}/op_kernel/{name}.cpp": "" for name in names},
    }
