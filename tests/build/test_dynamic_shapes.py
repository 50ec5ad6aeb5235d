"""Claims with gears, ranges and names, and tables of rounding errors."""

from textwrap import dedent

import pytest

from sphinx_npu.ops.claim_syntax import parse_claim
from sphinx_npu.ops.claims.dynamic import calls_of

TRUE = [
    "aclnnGlu(self: float16[1,64/128/192,16], dim=1) -> float16[1,32/64/96,16]",
    "aclnnGlu(self: float16[1,4,100..150], dim=1) -> float16[1,2,100..150]",
    "aclnnGlu(self: float16[-1,4]) -> float16[-1,2]",
    "aclnnGlu(self: float16[B,2*N]) -> float16[B,N]",
    "aclnnGlu(self: float16[B=1/4,2*N-2]) -> float16[B,N - 1]",
    "aclnnGlu(self: float16[N=2/4/8]) -> float16[N/2]",
    "Matmul(A: float16[M,K=1..9], B: float16[K,N]) -> float32[M,N]",
    "aclnnGlu(self: float16[8,2*N]) -> float16[8,N] within 2e-3",
]
FALSE = [
    ("aclnnGlu(self: float16[1,64/127/191], dim=1)", "false", "for self: float16[1,127], the"),
    ("aclnnGlu(self: float16[64/128]) -> float16[32/32]", "false", "for self: float16[128], "),
    ("aclnnGlu(self: float16[2,100..150])", "false", "for self: float16[2,101], "),
    ("aclnnGlu(self: float16[4..9,2]) -> float16[4..8,1]", "false", "for self: float16[9,2], "),
    ("aclnnGlu(self: float16[2,-1])", "false", "for self: float16[2,1], "),
    ("aclnnGlu(self: float16[B,2*N]) -> float16[N,B]", "false", "returned float16[1,2], not"),
    ("Matmul(A: float16[4,-1], B: float16[-1,4])", "false", "A: float16[4,1], B: float16[2,4]"),
    ("aclnnGlu(self: float16[2,2..999999999])", "size", "is too large to run"),
    ("aclnnGlu(self: float16[B,2]) -> float16[C,1]", "syntax", "no input has a size named C"),
    ("aclnnGlu(self: float16[2/4]) -> float16[1/2/3]", "syntax", "as many gears"),
    ("aclnnGlu(self: float16[2|4])", "syntax", "gears are parted by /"),
    ("aclnnGlu(self: float16[9..2])", "syntax", "runs backwards"),
    ("aclnnGlu(self: float16[N/0])", "syntax", "a number above 0"),
    ("aclnnGlu(self: float16[N-99])", "syntax", "below 1"),
]
OWN = dedent("""
    from typing import Annotated
    import numpy as np
    from sphinx_npu.ops import *

    T = DType("float16 float32 int32")

    @kernel("Same", examples=[case(x=[1, 2], out=[1, 2])])
    def same(x: Annotated[Tensor, T]) -> Annotated[Tensor, T]:
        return x
    """)


def page(claims):
    return {"index.md": "# T\n\n" + "\n".join(f"{{npu:op}}`{claim}`" for claim in claims)}


def shapes(text):
    return [[t.shape for t in call.tensors.values()] for call in calls_of(parse_claim(text))]


def test_the_shapes_that_run():
    assert shapes("f(a: half[1,2/4], b: half[3/5])") == [[(1, 2), (3,)], [(1, 4), (5,)]]
    sizes = [shape for [(shape,)] in shapes("f(a: half[100..150])")]
    assert sizes == [100, 101, 125, 126, 128, 129, 149, 150]
    many = [shape for [shape] in shapes("f(a: half[1..99,1..99,1..99,1..99])")]
    assert {(1, 1, 1, 1), (99, 99, 99, 99), (1, 1, 50, 1), (99, 2, 99, 99)} <= set(many)
    assert len(many) < 125


def test_true_claims_in_a_table(project):
    cells = "".join(f"| {{npu:op}}`{claim}` |\n" for claim in TRUE)
    built = project.write({"index.md": f"# T\n\n| Claim |\n| - |\n{cells}"}).build("-W", "-t", "A3")
    assert built.status == 0, built.stderr
    assert [cell.text for cell in built.soup().select("td")] == TRUE


def test_each_false_claim_names_its_first_failing_shape(project):
    built = project.write(page(claim for claim, *_ in FALSE)).build("-t", "910b")
    assert built.status == 1
    assert built.findings == [
        f"index.md:{n} kernel-claim-{row[1]}" for n, row in enumerate(FALSE, 3)
    ]
    for line, (_, _, words) in zip(built.stderr.splitlines(), FALSE, strict=True):
        assert words in line


def precision(project, call, tolerance="", conf=""):
    option = f":tolerance: {tolerance}\n" * bool(tolerance)
    files = {"index.md": f"# T\n\n```{{npu:precision}} {call}\n{option}```\n", "own.py": OWN}
    return project.write(files, conf)


def table(built):
    cells = ([cell.text for cell in row.select("td")] for row in built.soup().select("tbody tr"))
    return {first: rest for first, *rest in cells}


def test_the_error_of_rounding_alone_is_half_a_unit_in_the_last_place(project):
    built = precision(project, "Same(x: T[100000])", conf='npu_kernels = ["own"]').build("-t", "A3")
    assert table(built) == {"float16": ["2.4e-04"] * 2, "float32": ["3.0e-08"] * 2}
    assert "Rounding error of the CPU reference against float64" in built.text()


@pytest.mark.parametrize(("product", "extra"), [("310p", []), ("910b", ["bfloat16"])])
def test_a_row_for_each_dtype_of_the_product(project, product, extra):
    built = precision(project, "aclnnGlu", "bf16=2e-2, 2e-3").build("-W", "-t", product)
    assert built.status == 0, built.stderr
    assert list(table(built)) == ["float16", "float32", "float64", *extra]
    assert table(built)["float64"] == ["0", "0", "0.002"]


def test_the_all_products_view_names_the_products_of_each_row(project):
    built = precision(project, "Matmul(A: float32[8,64], B: T[64,8])").build("-W")
    assert table(built)["float32"][-1] == "950, A3, 910b, 310b"
    assert 0 < float(table(built)["float32"][1]) < 1e-6


@pytest.mark.parametrize(
    ("call", "tolerance", "finding"),
    [
        ("aclnnGlu(self: T[8,64])", "float16=1e-5", "4 kernel-tolerance"),
        ("aclnnGlu(self: T[8,64])", "int8=1", "4 kernel-claim-syntax"),
        ("aclnnGlu(self: T[8,64])", "small", "4 kernel-claim-syntax"),
        ("aclnnGlu(self: T[8,63])", "", "3 kernel-claim-false"),
        ("aclnnGlu(self: int8[8,64])", "", "3 kernel-claim-false"),
        ("ReduceAny", "", "3 kernel-claim-false"),
        ("aclnnGlue", "", "3 kernel-unknown"),
    ],
)
def test_a_wrong_table_fails_the_build_at_its_line(project, call, tolerance, finding):
    built = precision(project, call, tolerance).build("-t", "910b")
    assert (built.status, built.findings) == (1, [f"index.md:{finding}"])
    assert ("failed its check" in built.text()) != (finding == "4 kernel-claim-syntax")


def test_a_tolerance_in_running_text(project):
    built = project.write(page(["aclnnGlu(self: bfloat16[8,64]) within 1e-3"])).build("-t", "910b")
    assert (built.status, built.findings) == (1, ["index.md:3 kernel-tolerance"])
