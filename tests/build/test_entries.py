"""Generated entries and the matrix, in real builds."""

from textwrap import dedent

import pytest
from samples import DOUBLE, GLU_HEADER, HEADER, OWN, PUBLISH, XPU2
from sphinx.util.inventory import InventoryFile

from sphinx_npu.source.cpp.reader import read_prototypes


def entry(name, options=""):
    return {"index.md": f"# T\n\n```{{npu:operator}} {name}\n{options}```\n"}


def rows(table):
    return [
        [" ".join(cell.text.split()) for cell in row.select("td")]
        for row in table.select("tbody tr")
    ]


def test_an_entry_is_written_for_its_product(project):
    built = project.write(entry("aclnnGlu")).build("-W", "-t", "310p")
    page = built.soup()
    rubrics = "Product support|Formula|Prototype|Parameters|Constraints|Errors|Example"
    assert [rubric.text for rubric in page.select(".rubric")] == rubrics.split("|")
    assert "Supported on Atlas inference products." in built.text()
    assert page.select_one(".npu-badge strong").text == "Checked against the CPU reference."
    assert r"\sigma(b)" in page.select_one(".math").text
    code = ";".join(block.text for block in page.select(".highlight-cpp pre"))
    ours, theirs = (
        [
            (p.name, [(a.name, a.base, a.pointers, a.is_const) for a in p.members])
            for p in read_prototypes(text, 1)
            if p.type
        ]
        for text in (code, GLU_HEADER)
    )
    assert (ours, len(ours)) == (theirs, 2)
    parameters, errors = map(rows, page.select("table"))
    assert parameters == [
        ["self", "input", "float16, float32, float64", "1–8"],
        ["dim", "input", "int64_t", ""],
        ["out", "output", "float16, float32, float64", "1–8"],
    ]
    assert ["the size along dim must be even", "aclnnGlu(self: float32[3], dim=0)"] in errors
    assert "out: float32[2] = [0., 1.]" in page.select_one(".highlight-python").text
    assert [word for word in ("bfloat16", "910b", "Atlas A2") if word in built.html()] == []
    with (built.out / "objects.inv").open("rb") as file:
        assert "aclnnGlu" in InventoryFile.load(file, "", lambda a, b: b)["npu:operator"]
    assert "searchindex.js" in built.holding("sigmoid")


def test_the_all_products_entry_says_who_has_what(project):
    support, parameters, _ = map(
        rows, project.write(entry("aclnnGlu")).build("-W").soup().select("table")
    )
    assert ["Atlas inference products (310p)", "√"] in support
    assert ["Kirin X90 (x90)", "×"] in support
    assert parameters[0][2] == "float16, float32, float64, bfloat16 (950, A3, 910b)"


def test_an_entry_in_chinese_and_in_rst(project):
    project.write({"index.rst": "T\n=\n\n.. npu:operator:: aclnnGlu\n\n   **自己的话**\n"})
    built = project.build("-W", "-t", "910b", "-D", "language=zh_CN")
    text = built.text()
    assert all(
        word in text for word in ("函数原型", "CPU 参考实现", "Atlas A2 训练系列产品", "偶数")
    )
    assert (text.endswith("自己的话"), "must" in text) == (True, False)


@pytest.mark.parametrize(
    ("name", "notice"), [("aclnnGlu", "unavailable"), ("Nope", "failed its check")]
)
def test_an_entry_without_a_run_has_no_badge(project, name, notice):
    assert project.write(entry(name)).build("-t", "310b").text() == f"T {name} ({notice})"


def test_the_example_shows_what_the_kernel_computed(project):
    kernel = DOUBLE.replace("out=[2.0]", "out=[2.0005]").replace('"float32"', '"float16"')
    built = project.write(entry("Double") | {"own_kernels.py": kernel}, OWN).build("-W", "-t", "A3")
    assert "out: float16[1] = [2.]" in built.text()


def test_an_operator_that_is_not_aclnn_has_its_headers_prototype_or_none(project):
    project.write(entry("Double") | {"own_kernels.py": DOUBLE}, OWN)
    built = project.build("-W", "-t", "A3")
    assert (built.status, "Prototype" in built.text(), built.holding("aicore")) == (0, False, [])
    project.write({"include/double.h": "int Double(const float *x, float *out, int count);"})
    shown = project.build("-W", "-t", "A3").soup().select_one(".highlight-cpp").text
    assert "".join(shown.split()).startswith("intDouble(constfloat*x,float*out,intcount)")


RICH = HEADER + dedent('''
    T, I = DType("float32"), DType("int32 int64")

    @kernel(
        "aclnnRich",
        result=("sumRef", "counts", "extra"),
        examples=[case(sumRef=[1], parts=[[1], [2]], lambda_=2, out=([7], [1, 1], None))],
        rejects=[case(sumRef=[1], parts=[[1]], lambda_=-1)],
        widen=True,
    )
    def rich(
        sumRef: Annotated[Tensor, T, Axes("*S")],
        parts: Annotated[list[Tensor], T],
        mask: Annotated[Tensor | None, I],
        lambda_: Scalar,
        *,
        axes: tuple[int, ...] = (),
    ) -> tuple[Annotated[Tensor, T], Annotated[Tensor, I, Axes("N")], Annotated[Tensor | None, T]]:
        """Add <script>*x*</script> | `a|b` and $5 {{ y }}.

        :param lambda: The [weight](x).
        """
        require(lambda_ >= 0, "lambda | <b>weight</b> must not be negative")
        return sumRef + lambda_ * sum(parts), np.array([part.size for part in parts]), None
    ''')


def test_every_kind_of_parameter_and_text_that_stays_text(project):
    claim = "aclnnRich(sumRef: float32[2], parts: [float32[2], float32[1]], lambda=1)"
    claim += " -> (float32[2], counts: int64[2], None)"
    files = {"index.md": entry("aclnnRich")["index.md"] + f"\n{{npu:op}}`{claim}`"}
    conf = OWN + 'npu_products["xpu2"]["name"] = "<i>X</i> *2*"\nsmartquotes = False'
    built = project.write(files | {"own_kernels.py": RICH}, conf).build("-W", "-t", "xpu2")
    assert built.status == 0, built.stderr
    text = built.text()
    assert (
        "( aclTensor *sumRef, const aclTensorList *parts, const aclTensor *mask, const aclScalar"
        " *lambda, aclTensor *counts, aclTensor *extra, const aclIntArray *axes, uint64_t"
    ) in text
    parameters, errors = map(rows, built.soup().select("table"))
    assert [row[1] for row in parameters[:3]] == ["input and output", "input", "input, optional"]
    assert errors[0][0] == "lambda | <b>weight</b> must not be negative"
    assert "Add <script>*x*</script> | a|b and $5 {{ y }}." in text
    assert "Supported on <i>X</i> *2*." in text
    assert "lambda: The [weight](x)." in text


def test_a_generated_prototype_is_held_to_the_header(project):
    project.write(entry("aclnnGlu") | {"op_api/aclnn_glu.h": GLU_HEADER})
    assert "1 executed, 2 matched, 0 unchecked" in project.build("-W").account
    project.write({"op_api/aclnn_glu.h": GLU_HEADER.replace("dim", "axis")})
    assert project.build().findings == ["index.md:3 signature-header"]


def test_a_template_can_be_overridden_and_edited(project):
    name = "_templates/npu/operator.md.jinja"
    override = (
        '{% extends "!npu/operator.md.jinja" %}{% block formula %}OURS {{ super() }}{% endblock %}'
    )
    files = entry("Double") | {"own_kernels.py": DOUBLE, name: override}
    project.write(files, OWN + 'templates_path = ["_templates"]')
    text = project.build("-W", "-t", "A3").text()
    assert "OURS Parameters" in text
    project.write({name: "Only **{{ op.name }}**, {npu:op}`Double`"})
    assert project.build("-W", "-t", "A3").text().startswith("T Double Only Double, Double(x: ")
    assert "0 changed" in project.build("-W", "-t", "A3").stdout
    for broken in ("\n".join(["a", "{{ op.nmae }}"]), "a\n{% if %}"):
        built = project.write({name: broken}).build("-t", "A3")
        assert (built.status, built.findings) == (1, ["operator.md.jinja:2 template-failed"])
    built = project.write(entry("Double", ":template: absent\n")).build("-t", "A3")
    assert built.findings == ["index.md:3 template-failed"]


def test_a_templates_text_is_filtered_and_its_claims_have_the_entrys_line(project):
    text = '\n\n\n\n<!-- npu="950" -->secret<!-- end -->\n\n{npu:op}`Double(x: int8[1])`'
    files = entry("Double", ":template: own\n") | {"own_kernels.py": DOUBLE, "t/own": text.encode()}
    built = project.write(files, OWN + 'templates_path = ["t"]').build("-t", "A3")
    assert (built.findings, built.holding("secret")) == (["index.md:3 kernel-claim-false"], [])


def test_a_kernel_needs_no_variable_and_its_cases_need_not_fit_every_dtype(project):
    kernel = DOUBLE.replace("out=[2.0])", "out=[2.0]), case(x=[1e6], out=[2e6])")
    kernel += 'in_place(double, "InplaceDouble", ref="xRef")'
    built = project.write(entry("InplaceDouble") | {"own_kernels.py": kernel}, OWN).build("-W")
    assert (built.status, "xRef: float32[1] = [2.]" in built.text()) == (0, True)


def test_editing_a_kernel_rewrites_its_entry(project):
    project.write(entry("Double") | {"own_kernels.py": DOUBLE}, OWN)
    assert "= [2.]" in project.build("-W", "-t", "A3").text()
    project.write({"own_kernels.py": DOUBLE.replace("[1.0], out=[2.0]", "[4.0], out=[8.0]")})
    assert "= [8.]" in project.build("-W", "-t", "A3").text()


def test_a_parallel_build_gives_the_same_entries(project):
    pages = {f"p{n}.md": "# P\n\n```{npu:operator} Double\n:no-index:\n```" for n in range(7)}
    index = "# T\n\n```{toctree}\n:glob:\np*\n```"
    project.write(pages | {"index.md": index, "own_kernels.py": DOUBLE}, OWN)
    built = project.build("-W", "-j", "2")
    assert (built.status, "CPU reference" in built.text("p6")) == (0, True)
    assert built.files() == project.build("-W", out="serial").files()


def test_the_matrix(project):
    matrix = "\n```{npu:operator-matrix} aclnnGlu, Reduce*\n```\n"
    project.write({"index.md": entry("aclnnGlu")["index.md"] + matrix}, XPU2 + PUBLISH)
    table = project.build("-W", "-n").soup().select_one(".npu-matrix table")
    header = [cell.text for cell in table.select("th")]
    assert header == ["Operator", "950", "A3", "910b", "910", "310p", "xpu2"]
    wide, narrow = "float16, float32, float64, bfloat16", "float16, float32, float64"
    assert rows(table) == [
        ["aclnnGlu", *[wide] * 3, narrow, narrow, "×"],
        ["ReduceAny", *"×××××", "bool"],
    ]
    assert [link["href"] for link in table.select("a")] == ["#operator-aclnnGlu"]
    assert rows(project.build("-W", "-t", "310p").soup().select_one(".npu-matrix")) == [
        ["aclnnGlu", narrow]
    ]
    project.write({"index.md": "# T\n\n```{npu:operator-matrix} aclnnGLU\n```"})
    assert project.build().findings == ["index.md:3 kernel-unknown"]


def test_an_entry_has_no_empty_column_and_no_idle_note(project):
    entries = "".join(f"```{{npu:operator}} {name}\n```\n" for name in ("aclnnGlu", "Matmul"))
    glu, matmul = (
        project.write({"index.md": f"# T\n{entries}"}).build("-t", "A3").soup().select("dl.npu")
    )
    assert "Shape" not in [cell.get_text() for cell in glu.select("th")]
    assert ("Axes with one name" in glu.text, "Axes with one name" in matmul.text) == (False, True)
    assert "with a star" not in matmul.text
