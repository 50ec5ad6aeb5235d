"""Text that no product's view holds, and labels that would label nothing."""

import pytest


def on(products, text):
    return f'<!-- npu="{products}" -->\n{text}\n<!-- end -->\n'


def tree(text):
    menu = on("A3,910b", "- [Page](p.md)") + on("950", "- [Other](q.md)")
    return {"README.md": f"# Kit\n\n{menu}", "p.md": f"# Page\n\n{text}", "q.md": "# Other"}


@pytest.mark.parametrize("conf", ["", "npu_publish = ['A3', '950']"])
def test_text_for_a_product_that_lacks_the_page(project, check, conf):
    built = project.write(tree(f"Shared.\n\n{on('950', 'Lost.')}"), conf).build()
    assert built.findings == ["p.md:5 marker-unreachable"]
    assert "this page is withheld from 950" in check().messages
    assert built.text("p").endswith("Shared.")
    assert all(label.get_text().strip("[] ") for label in built.soup("p").select(".npu-label"))


def test_a_page_that_no_product_has(project, check):
    project.write(tree("") | {"p.md": "---\nnpu: 950\n---\n# Lost"})
    assert project.build().findings == ["p.md:1 marker-unreachable"]
    assert "1 marker-unreachable" in check().findings


def test_a_page_for_no_product_that_is_named(project, check):
    files = {"README.md": "# Kit", "p.md": "---\nnpu: not 950\n---\n# Lost"}
    project.write(files)
    assert "1 marker-unpublished" in check().findings


@pytest.mark.parametrize(
    ("text", "conf"),
    [
        (on("950,A3", "Text."), ""),
        (on("950", "<!-- @ref: a#b -->"), ""),
        (on("950", "Text."), "npu_publish = ['A3']"),
        ("## 产品支持情况\n\n" + on("950", "- Ascend 950PR/Ascend 950DT：不支持"), ""),
    ],
)
def test_what_is_seen_or_left_out_on_purpose(project, text, conf):
    assert "marker-un" not in project.write(tree(text), conf).build().stderr


@pytest.mark.parametrize(
    "table",
    [
        "| h | i |\n|-|-|\n| a | b |\n" + on("950", "| | c |"),
        "<table>\n<tr><td>a</td><td>b</td></tr>\n"
        + on("950", "<tr><td></td><td>c</td></tr>")
        + "</table>",
    ],
)
def test_the_label_of_a_row_with_an_empty_first_cell_stays_in_it(project, table):
    built = project.write({"index.md": f"# T\n\n{table}\n\n{on('A3', 'Text.')}"}).build()
    assert [label.get_text() for label in built.soup().select("td .npu-label")] == ["[950] "]
