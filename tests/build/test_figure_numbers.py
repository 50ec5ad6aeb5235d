"""With `numfig`, what an `only` leaves out takes no number."""

import pytest
from helpers import PNG

PAGE = """
T
=

.. only:: latex

   .. figure:: p.png
      :name: printed

      Printed

   See :numref:`printed`.

.. only:: {}

   .. figure:: p.png

      Shown

.. figure:: p.png
   :name: last

   Last

See :numref:`last`.
"""


@pytest.mark.parametrize("condition", ["html", "html and 910b"])
def test_no_number_is_skipped(project, condition):
    project.write({"index.rst": PAGE.format(condition), "p.png": PNG}, "numfig = True")
    doctrees = "-d", str(project.root / "doctrees")
    for _ in range(2):
        built = project.build("-t910b", *doctrees)
        assert built.stderr == ""
        assert built.text() == "T Fig. 1 Shown Fig. 2 Last See Fig. 2."
        assert project.build("-t910b", "-blatex", *doctrees, out="latex").stderr == ""


def test_tables_in_markdown_and_later_pages_count_alike(project):
    table = ":::{{table}} {}\n| a |\n|---|\n| b |\n:::\n".format
    page = f"# T\n\n````{{only}} latex\n{table('Printed')}\n```{{toctree}}\nnext\n```\n````\n"
    conf = "numfig = True\nmyst_enable_extensions = ['colon_fence']"
    built = project.write({"index.md": page, "next.md": f"# N\n\n{table('Shown')}"}, conf).build()
    assert built.stderr == ""
    assert built.text("next") == "N Table 1 Shown a b"
