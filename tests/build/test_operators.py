"""The role npu:op and the directive npu:operator, in real builds."""

import itertools
from textwrap import dedent

import pytest
from samples import DOUBLE, HEADER, OWN, page

CLAIM = "aclnnGlu(self: bfloat16[2,4,6], dim=1) -> bfloat16[2,2,6]"
BLOCKWISE = HEADER + dedent("""
    B = DType("bool")

    @kernel("ReduceAny", examples=[case(x=[False, True], out=True)], probes=lone_true("x"))
    def any_(x: Annotated[Tensor, B], block_size: Annotated[int, Value()]) -> Annotated[Tensor, B]:
        level = 0
        while x.size > block_size:
            level += 1
            x = np.array([x[i : i + block_size].any() for i in range(0, STOP, block_size)])
        return x.any()
    """)


@pytest.mark.parametrize(
    ("product", "dtypes"),
    [("910b", "float16 | float32 | float64 | bfloat16"), ("310p", "float16 | float32 | float64")],
)
def test_a_name_shows_the_signature_of_the_product(project, product, dtypes):
    entry = "# Ops\n\n```{npu:operator} aclnnGlu\nOur own words.\n```\n"
    files = {"ops.md": f"---\norphan: true\n---\n{entry}", **page("aclnnGlu")}
    built = project.write(files).build("-W", "-t", product)
    assert built.status == 0, built.stderr
    code = built.soup().select_one("a[href='ops.html#operator-aclnnGlu'] code.highlight")
    assert code.get_text() == f"aclnnGlu(self: T[...], dim: int = -1) -> T[...] where T: {dtypes}"
    assert code.select("span.nb")
    rows = [row.get_text(" ", strip=True) for row in built.soup("ops").table.select("tbody tr")]
    assert rows[::2] == [
        f"{name} {dtypes.replace(' |', ',')} 1–8" for name in ("self input", "out output")
    ]
    assert built.text("ops").endswith("Our own words.")
    assert {"objects.inv", "genindex.html", "searchindex.js"} <= set(built.holding("aclnnGlu"))


def test_a_product_that_lacks_the_operator(project):
    built = project.write(page("aclnnGlu", "ReduceAny")).build("-W", "-t", "310b")
    assert (built.status, built.text()) == (0, "T aclnnGlu (unavailable) ReduceAny (unavailable)")


@pytest.mark.parametrize(
    ("product", "rows", "calls"), [("910b", 7, 24), ("950", 9, 92), ("310p", 3, 7)]
)
def test_matmul_lists_the_combinations_of_the_product(project, product, rows, calls, no_hifloat8):
    project.write({"index.md": "# T\n\n```{npu:operator} Matmul\n```"})
    built = project.build("-W", "-t", product)
    cells = [row.select("td") for row in built.soup().select("table")[1].select("tbody tr")]
    choices = [[cell.get_text().split(" / ") for cell in row] for row in cells]
    shown = {call for row in choices for call in itertools.product(*row)}
    assert (len(cells), len(shown)) == (rows, calls)
    firsts = [key for key, _ in itertools.groupby(row[:2] for row in choices)]
    assert all(firsts.count(first) == 1 for first in firsts)
    assert ("(unchecked: hifloat8)" in built.text()) == (product == "950")


def test_a_claim_is_checked_for_the_chosen_product(project):
    project.write(page("aclnnGlu", CLAIM))
    built = project.build("-W", "-t", "910b")
    assert built.status == 0
    assert built.text().endswith(CLAIM)
    for _ in range(2):
        built = project.build("-t", "310p")
        assert (built.status, built.findings) == (1, ["index.md:4 kernel-claim-false"])
    assert f"{CLAIM} is false on 310p: self can be float16, float32, float64" in built.stderr
    assert built.text().endswith("(failed its check)")


def test_a_hidden_claim_is_not_checked(project):
    text = f'# T\n\n<!-- npu="910b" id1 -->{{npu:op}}`{CLAIM}`<!-- end id1 -->'
    assert project.write({"index.md": text}).build("-W", "-t", "310p").status == 0


@pytest.mark.parametrize(
    ("around", "label"),
    [
        ("{}", " (950, A3, 910b)"),
        ('<!-- npu="910b,310p" id1 -->{}<!-- end id1 -->', " (910b)"),
        ('<!-- npu="910b,A3" id1 -->{}<!-- end id1 -->', ""),
        (":::{{npu:only}} 950\n{}\n:::", ""),
        ('| a | b | 支持平台 |\n|-|-|-|\n| a | {} | <!-- npu="A3" -->A3<!-- end --> |', " A3"),
    ],
)
def test_without_a_product_a_claim_is_labelled(project, around, label):
    project.write({"index.md": "# T\n\n" + around.format(f"{{npu:op}}`{CLAIM}`")})
    built = project.build("-W")
    assert built.status == 0, built.stderr
    assert built.text().endswith(CLAIM + label)


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ({"index.md": f"---\nnpu: 310p\n---\n# T\n\n{{npu:op}}`{CLAIM}`"}, "index.md:6"),
        ({"index.rst": f"T\n=\n\n.. npu:only:: 310p\n\n   a\n   :npu:op:`{CLAIM}`"}, "index.rst:7"),
        (
            {
                "index.md": "# T\n\n:::{npu:only} 310p,910\n```{include} a.inc\n```\n:::",
                "a.inc": f"a\n{{npu:op}}`{CLAIM}`",
            },
            "a.inc:2",
        ),
        (
            {
                "index.md": "# T\n\n"
                + "".join(
                    f":::{{npu:only}} {p}\n```{{include}} a.inc\n```\n:::\n" for p in ("950", "910")
                ),
                "a.inc": f"{{npu:op}}`{CLAIM}`",
            },
            "a.inc:1",
        ),
        ({"index.md": "# T\n<table><tr>\n<td>\n{npu:op}`Matmul(A=1)`</table>"}, "index.md:4"),
        (
            {
                "index.md": f'# T\n\n<!-- npu="A3" -->{{npu:op}}`{CLAIM}`<!-- end -->\n'
                f'<!-- npu="310p" -->{{npu:op}}`{CLAIM}`<!-- end -->'
            },
            "index.md:4",
        ),
    ],
)
def test_without_a_product_a_claim_that_no_reader_has_fails(project, files, finding):
    built = project.write(files).build()
    assert (built.status, built.findings) == (1, [f"{finding} kernel-claim-false"])


def test_the_signature_of_all_products_says_who_has_what(project):
    built = project.write(page("aclnnGlu")).build("-W")
    assert built.text().endswith("(950, A3, 910b, 910, 310p) (bfloat16: 950, A3, 910b)")


def test_an_unimplemented_dtype_is_unchecked(project, no_hifloat8):
    built = project.write(page("Matmul(A: hifloat8[2,2], B: hifloat8[2,2])")).build("-t", "950")
    assert (built.status, built.findings) == (0, ["index.md:3 kernel-unchecked"])
    assert built.text().endswith("(unchecked: hifloat8)")


def test_the_size_limit_is_a_setting(project):
    built = project.write(page(CLAIM)).build("-t", "910b", "-D", "npu_max_elements=47")
    assert (built.status, built.findings) == (1, ["index.md:3 kernel-claim-size"])
    assert project.build("-W", "-t", "910b", "-D", "npu_max_elements=48").status == 0


@pytest.mark.parametrize("builder", ["latex", "text", "man", "singlehtml"])
def test_other_builders_show_the_signature(project, builder):
    text = "# T\n\n## {npu:op}`Matmul`\n\n{npu:op}`aclnnGlu`\n\n```{npu:operator} aclnnGlu\n```"
    built = project.write({"index.md": text}).build("-W", "-b", builder)
    assert built.status == 0, built.stderr
    assert any(b"bfloat16" in content for content in built.files().values())


def test_editing_a_kernel_rechecks_and_rewrites_its_pages(project):
    project.write({**page("Double"), "own_kernels.py": DOUBLE}, OWN)
    assert project.build("-W", "-t", "A3").text() == "T Double(x: float32[...]) -> float32[...]"
    project.write({"own_kernels.py": DOUBLE.replace("x * 2", "x * 3")})
    built = project.build("-t", "A3")
    assert (built.status, built.findings) == (1, ["index.md:3 kernel-failed"])
    assert "example 1 in float32: the kernel returned [3.0], expected [2.0]" in built.stderr
    project.write({"own_kernels.py": DOUBLE.replace("float32", "float64")})
    assert project.build("-W", "-t", "A3").text() == "T Double(x: float64[...]) -> float64[...]"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", "raised ZeroDivisionError: division by zero"),
        ("exit(3)", "raised SystemExit"),
        ("x * 2 if x.size == 1 else x[9]", "raised IndexError"),
        ("(x * 2).astype('float64')", "returned float64[1], but declares float32"),
        ("(x * 2).reshape(1, -1)", "returned float32[1,1], expected the shape [1]"),
        ("[2.0]", "returned a list"),
    ],
)
def test_a_faulty_kernel_fails_the_build(project, body, message):
    files = {**page("Double(x: float32[2])"), "own_kernels.py": DOUBLE.replace("x * 2", body)}
    built = project.write(files, OWN).build("-t", "A3")
    assert (built.status, built.findings) == (1, ["index.md:3 kernel-failed"])
    assert message in built.stderr


@pytest.mark.parametrize(
    ("module", "finding"),
    [
        (None, "conf.py:4 kernel-import"),
        ("x = 1\n", "conf.py:4 kernel-import"),
        ("\n".join(["x = 1", "def broken(:"]), "own_kernels.py:2 kernel-import"),
        (DOUBLE.replace('"float32"', '"flaot32"'), "own_kernels.py:5 kernel-import"),
        (DOUBLE.replace("case(x=[1.0], out=[2.0])", ""), "own_kernels.py:7 kernel-import"),
        (DOUBLE.replace('"950"', '"951"'), "own_kernels.py:7 unknown-product"),
    ],
)
def test_a_wrong_module_of_kernels(project, module, finding):
    project.write({"index.md": "# T"} | ({"own_kernels.py": module} if module else {}), OWN)
    built = project.build("-W")
    assert (built.status, built.findings) == (1, [finding])


@pytest.mark.parametrize(
    ("stop", "message"),
    [
        ("x.size", None),
        ("x.size - block_size + 1", "65 values, true only at 64"),
        ("x.size - (block_size - 1) * (level == 2)", "4097 values, true only at 4096"),
    ],
    ids=["sound", "drops the tail block", "drops the tail of the second pass"],
)
def test_a_kernel_that_drops_a_block_fails_the_build(project, stop, message):
    files = {**page("ReduceAny"), "own_kernels.py": BLOCKWISE.replace("STOP", stop)}
    built = project.write(files, OWN).build("-t", "xpu2")
    assert built.status == bool(message)
    assert message in built.stderr if message else built.stderr == ""
