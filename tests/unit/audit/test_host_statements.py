"""What a page says beyond dtypes and ranks, and what only shape inference and tiling show."""

import pytest
from helpers import edited
from samples import sharpen

from sphinx_npu.audit.aclnn import statements

FOLDER = "image/sharpen"
PAGE, CODE = f"{FOLDER}/docs/aclnnSharpen.md", f"{FOLDER}/op_api/aclnn_sharpen.cpp"
NOTE = "- Atlas 推理系列产品：不支持BFLOAT16。"
SELF, RADIUS = "| self | 输入 | 待锐化的图像。", "| radius | 输入 | 邻域半径。"
CHECK = "    OP_CHECK_MIN_DIM(self, 2, return false);\n"
SAME_SHAPE = "OP_CHECK_SHAPE_NOT_EQUAL(self, out, return false);"
EMPTY = SELF, SELF + "支持空Tensor。"
TABLE = "\n\n| self | out |\n| - | - |\n| FLOAT16 | FLOAT16 |\n| FLOAT16 | FLOAT |\n"
ON_310P = '("ascend910b");', '("ascend910b").AddConfig("ascend310p");'
INFERENCE = """
static ge::graphStatus Infer(gert::InferShapeContext *context) {
    const gert::Shape *image = context->GetInputShape(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, image);
    gert::Shape *result = context->GetOutputShape(0);
    *result = *image;
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_INFERSHAPE(Sharpen).InferShape(Infer);
"""
TILING = """
static ge::graphStatus Tile(gert::TilingContext *context) {
    auto shape = context->GetInputShape(0)->GetStorageShape();
    OP_CHECK_IF(shape.GetDimNum() < 2, OP_LOGE(context, "rank"), return ge::GRAPH_FAILED);
    const int64_t *radius = context->GetAttrs()->GetAttrPointer<int64_t>(0);
    OP_CHECK_IF(*radius > 7, OP_LOGE(context, "radius"), return ge::GRAPH_FAILED);
    OP_CHECK_IF(shape.GetShapeSize() == 0, OP_LOGE(context, "empty"), return ge::GRAPH_FAILED);
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Sharpen).Tiling(Tile).TilingParse<Info>(Parse);
"""


def generated(*changes, inference=INFERENCE, tiling=TILING):
    files = {
        name: text for name, text in sharpen(ON_310P, *changes).items() if "op_api" not in name
    }
    return files | {
        f"{FOLDER}/op_host/sharpen_infershape.cpp": inference,
        f"{FOLDER}/op_host/sharpen_tiling.cpp": tiling,
    }


def refusing(condition):
    return CHECK, f"{CHECK}    CHECK_RET(!({condition}), false);\n"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("取值范围为[0, 1]。", [0, 1]),
        ("取值范围(0, 1.5]，默认1。", [1.5]),
        ("支持0(none)|1(mean)|2(sum)。", [0, 1, 2]),
        ('支持{"rint", "round"}模式。', ["rint", "round"]),
        ("取值为0或1。当前仅支持取值为0。", [0]),
        ("仅支持1/256（0.00390625）。", []),
        ("当mode为1时，支持0、1。", []),
        ("取值范围为[-self.dim(), 3]。", []),
        ("支持2维。", []),
    ],
)
def test_the_values_that_a_row_offers(text, values):
    assert statements.offered_values(statements.plain_sentences(text)) == values


@pytest.mark.parametrize(
    ("changes", "finding", "words"),
    [
        (
            [(RADIUS, RADIUS + "取值范围为[1, 8]。")],
            "22 host-value",
            f"8 for radius, but {CODE}:33",
        ),
        ([(RADIUS, RADIUS + "支持0、1、2。")], "22 host-value", "allows 0 for radius"),
        ([EMPTY, refusing("self->IsEmpty()")], "21 host-empty", f"empty self, but {CODE}:28"),
        (
            [(SELF, SELF + "shape需要与out满足broadcast关系。")],
            "21 host-relation",
            f"shapes of out and self that only broadcast, but {CODE}:29",
        ),
        (
            [(SELF, SELF + "数据类型需要与out满足数据类型推导规则。")],
            "21 host-relation",
            f"dtypes of out and self that differ, but {CODE}:26",
        ),
        (
            [(NOTE, NOTE + "\n\n组合如下。\n\n各行任选。" + TABLE)],
            "36 host-dtype",
            "self float16, out float32",
        ),
    ],
)
def test_a_statement_that_the_first_phase_refuses(project, check, changes, finding, words):
    project.write(sharpen(*changes))
    checked = check()
    assert checked.findings == [finding]
    assert words in checked.messages


@pytest.mark.parametrize(
    ("changes", "subject"),
    [
        ([(RADIUS, RADIUS + "取值范围为[1, 8)。")], "1 for radius"),
        ([EMPTY], "an empty self"),
        ([EMPTY, refusing("self->GetViewShape().GetDim(1) == 0")], "an empty self"),
        # The other tensor may be empty too.
        ([EMPTY, refusing("self->Size() < out->Size()")], "an empty self"),
        (
            [
                (SELF, SELF + "shape需要与out满足broadcast关系。"),
                (SAME_SHAPE, "OP_CHECK_BROADCAST(self, out, return false);"),
            ],
            "shapes of out and self that only broadcast",
        ),
    ],
)
def test_a_statement_that_some_call_bears_out(project, check, changes, subject):
    project.write(sharpen(*changes))
    checked = check()
    assert checked.findings == []
    assert [claim["verdict"] for claim in checked.claims(subject)] == ["matched"]


def test_a_table_of_combinations_under_a_note_is_for_its_products(project, check):
    table = "\n\n  | self | out |\n  | - | - |\n  | FLOAT16 | FLOAT |\n"
    project.write(sharpen((NOTE, f"{NOTE}\n- Atlas A2 训练系列产品：{table}")))
    checked = check()
    assert checked.findings == ["32 host-dtype"]
    assert "on 910b, the page" in checked.messages


def test_a_note_may_take_back_a_dtype_that_the_first_phase_takes(project, check):
    project.write(sharpen((NOTE, NOTE.replace("BFLOAT16", "BFLOAT16、FLOAT16"))))
    assert check().findings == []


def test_a_true_page_is_matched_against_inference_and_tiling(project, check):
    project.write(generated())
    checked = check()
    assert checked.findings == []
    for subject in "ranks of self", "example", "example's shape of out":
        assert {(c["verdict"], c["against"]) for c in checked.claims(subject)} == {
            ("matched", "host")
        }


@pytest.mark.parametrize(
    ("change", "finding", "words"),
    [
        (("ND | 2-4", "ND | 1-4"), "21 host-rank", "sharpen_tiling.cpp:3 refuses it"),
        (("radius = 2", "radius = 8"), "48 host-example", "sharpen_tiling.cpp:5 refuses it"),
        ((RADIUS, RADIUS + "支持1、9。"), "22 host-value", "9 for radius"),
    ],
)
def test_a_generated_layer_is_held_to_the_tiling(project, check, change, finding, words):
    project.write(generated(change))
    checked = check()
    assert checked.findings == [finding]
    assert words in checked.messages


def test_a_generated_layer_skips_the_tiling_for_empty_tensors(project, check):
    project.write(generated(EMPTY))
    assert check().findings == []


def test_the_examples_output_is_held_to_the_inferred_shape(project, check):
    doubled = "*result = *image; result->SetDim(1, 2 * image->GetDim(1));"
    project.write(generated(inference=edited(INFERENCE, ("*result = *image;", doubled))))
    checked = check()
    assert checked.findings == ["47 host-example"]
    assert "out the shape [2, 3], but " in checked.messages
    assert "sharpen_infershape.cpp:1 infers [2, 6]" in checked.messages


def test_an_architectures_own_tiling_counts_only_for_its_chips(project, check):
    own = {f"{FOLDER}/op_host/arch20/sharpen_tiling.cpp": edited(TILING, ("< 2", "< 3"))}
    project.write(generated() | own)
    assert check().messages.startswith("on 310p, the page allows rank 2 for self")


def test_tiling_that_is_not_followed_leaves_the_claim_unchecked(project, check):
    tiling = TILING.replace("    auto shape", "    return Registry::Tile(context);\n    auto shape")
    project.write(generated(("radius = 2", "radius = 8"), tiling=tiling))
    checked = check()
    assert checked.findings == []
    [claim] = checked.claims("example's arguments")
    assert "Registry::Tile" in claim["reason"]
