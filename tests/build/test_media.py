"""The files that raw HTML shows, other than by a plain `<img src>`."""

import posixpath
import re
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup
from helpers import PNG, npu

BOTH_KINDS = pytest.mark.parametrize("conf", ["", "npu_forge = False"], ids=["forge", "ordinary"])
FILES = {"d/a.png": PNG + b"a", "d/暗.png": PNG + b"dark", "d/c.png": PNG + b"c", "d/v.mp4": b"v"}
PICTURE = '<picture>\n<source srcset="暗.png">\n<img src="a.png" width=9>\n</picture>'


def write(project, html, conf=""):
    page = f"---\norphan: true\n---\n# P\n\n{html}\n"
    return project.write({"index.md": "# T", "d/p.md": page, **FILES}, conf)


def shown(out, page):
    """The content of each file that the page's tags name."""
    main = BeautifulSoup((out / page).read_text("utf-8"), "html.parser").select_one("[role=main]")
    values = (tag.get(name, "") for tag in main.find_all() for name in ("srcset", "src", "poster"))
    addresses = (each.split()[0] for value in values if value for each in value.split(","))
    paths = (posixpath.join(posixpath.dirname(page), re.sub("#.*", "", a)) for a in addresses)
    return [(out / unquote(path)).read_bytes().removeprefix(PNG).decode() for path in paths]


@BOTH_KINDS
@pytest.mark.parametrize(
    ("html", "contents"),
    [
        (PICTURE, ["dark", "a"]),
        ('Text <img src="a.png" srcset="%E6%9A%97.png 2x,c.png 3x">', ["dark", "c", "a"]),
        ('<video src="v.mp4#t=1" poster="c.png" controls></video>', ["v", "c"]),
        ("<div><audio controls>\n<source src=v.mp4>\n</audio></div>", ["v"]),
        ("<table><tr><td><video src='../d/v.mp4'></video></table>", ["v"]),
        ('<iframe src="c.png"></iframe>', ["c"]),
    ],
)
def test_the_files_are_copied(project, check, conf, html, contents):
    built = write(project, html, conf).build()
    assert built.stderr == ""
    assert shown(built.out, "d/p.html") == contents
    assert check().findings == []


@pytest.mark.parametrize(
    ("builder", "page"), [("dirhtml", "d/p/index.html"), ("singlehtml", "index.html")]
)
def test_the_addresses_suit_the_builder(project, builder, page):
    assert shown(write(project, PICTURE).build("-b", builder).out, page) == ["dark", "a"]


def test_latex_takes_the_plain_picture(project):
    built = write(project, '<img src="a.png" srcset="c.png 2x"> <video src="v.mp4"></video>')
    assert FILES.keys() & {f"d/{name}" for name in built.build("-blatex").files()} == {"d/a.png"}


@BOTH_KINDS
def test_the_picture_stays_beside_its_source(project, conf):
    assert write(project, PICTURE, conf).build().soup("d/p").select_one("picture > img")


def test_a_missing_file_is_reported_until_it_is_there(project, check):
    built = write(project, PICTURE.replace("暗", "new")).build()
    assert built.findings == ["p.md:7 link-picture"]
    assert check().findings == ["7 link-picture"]
    assert shown(built.out, "d/p.html") == ["a"]
    for content in ("one", "two"):
        built = project.write({"d/new.png": PNG + content.encode()}).build()
        assert built.findings == []
        assert shown(built.out, "d/p.html") == [content, "a"]


def test_an_ordinary_project_may_name_a_file_of_the_output(project, check):
    built = write(project, '<video src="made/later.mp4"></video>', "npu_forge = False").build()
    assert built.stderr == ""
    assert built.soup("d/p").video["src"] == "made/later.mp4"
    assert check().findings == []


def test_no_file_of_hidden_text_is_copied(project):
    hidden = '<!-- npu="950" id1 -->\n<video src="secret.mp4"></video>\n<!-- end id1 -->'
    write(project, f'{hidden}\n\n<iframe src="p.md"></iframe>').write({"d/secret.mp4": b""})
    assert "_images/secret.mp4" in project.build("-t950").files()
    assert project.build("-t910b").holding("secret") == []


def test_each_product_of_a_site_gets_the_files(project):
    site = project.root / "site"
    project.write({"index.md": "# T", "d/p.md": f"# P\n\n{PICTURE}\n", **FILES})
    assert npu("build", project.src, site, "-t950", "-t910b", "-j1").returncode == 0
    for product in ("950", "910b"):
        assert shown(site / product, "d/p.html") == ["dark", "a"]
