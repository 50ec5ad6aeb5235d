"""The landing page's summary, and the bytes of published sources."""

import json

import pytest

LONG = "It moves tensors between devices, e.g. Atlas cards of release 8.0 and later. "
CHINESE = "这是算子库中提供图像处理能力的高阶算子库，包括缩放类和裁剪类算子"


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        (LONG * 9, (LONG * 5).strip()),
        ("这个库提供图像处理算子。" * 40, "这个库提供图像处理算子。" * 33),
        ("这个库提供图像处理算子。它包括：", "这个库提供图像处理算子。"),
        (
            "This library has these parts:\n\nEach of them moves tensors.",
            "Each of them moves tensors.",
        ),
        (f"{CHINESE}，架构图如下：", f"{CHINESE}。"),
        (f"{CHINESE}，位置如下。", f"{CHINESE}。"),
        ("Fast tensors for every device", "Fast tensors for every device"),
        ("Word " * 90 + "end. Next.", "Word " * 90 + "end."),
    ],
    ids=[
        "English",
        "Chinese",
        "lead-in",
        "only a lead-in",
        "clause",
        "clause with a stop",
        "motto",
        "one long sentence",
    ],
)
def test_the_summary_ends_at_a_sentence(project, text, summary):
    built = project.write({"README.md": f"# Kit\n\n{text}"}, "npu_site_folder = '.'").build()
    assert json.loads(built.files()["npu-report.json"])["summary"] == summary


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
def test_a_source_is_published_as_utf8_with_one_mark(project, encoding):
    conf = "source_encoding = 'gbk'" * (encoding == "gbk")
    built = project.write({"README.md": "# 文档\r\n".encode(encoding)}, conf).build()
    assert built.files()["_sources/README.md.txt"] == "# 文档\r\n".encode("utf-8-sig")
