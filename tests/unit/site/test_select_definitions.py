"""`select` hands out no translation and no substitution of hidden text."""

import runpy
from io import BytesIO

import pytest
import yaml
from babel.messages import mofile, pofile
from helpers import contents

from sphinx_npu.cli import main

OPEN, END = '<!-- npu="950" id1 -->', "<!-- end id1 -->"
PAGE = f"# Home\n\n> Shared\n> words.\n\n{OPEN}\nSECRET words.\n{END}\n"
PO = """# SECRET header
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

# SECRET comment
#: ../secret.md:3
msgid "Shared words."
msgstr "共用<!-- npu=\\"950\\" id1 -->SECRET<!-- end id1 -->。"

msgid "SECRET words."
msgstr "机密。"

#~ msgid "Older SECRET."
#~ msgstr "机密。"
"""


@pytest.fixture
def export(project):
    def select(files, conf="", status=0):
        out = project.write(files, conf).root / "out"
        assert main(["select", "-W", "-t", "910b", str(project.src), "-o", str(out)]) == status
        found = contents(out)
        assert [name for name in found if b"secret" in (name.encode() + found[name]).lower()] == []
        return found

    return select


@pytest.mark.parametrize("suffix", ["po", "pot", "mo"])
def test_a_catalog_keeps_the_messages_of_visible_text(export, suffix):
    data, read = PO.encode(), pofile.read_po
    if suffix == "mo":
        mofile.write_mo(buffer := BytesIO(), pofile.read_po(BytesIO(data)))
        data, read = buffer.getvalue(), mofile.read_mo
    own, theirs = (f"locale/zh/LC_MESSAGES/{name}.{suffix}" for name in ("index", "secret"))
    files = {
        "index.md": PAGE,
        "secret.md": "---\nnpu: 950\n---\nShared words.",
        own: data,
        theirs: data,
    }
    messages = {each.id: each.string for each in read(BytesIO(export(files)[own])) if each.id}
    assert messages == {"Shared words.": "共用。"}


def test_a_message_of_no_page_is_left_out_with_a_warning(export, capsys):
    export({"index.md": PAGE, "index.po": f'{PO}\nmsgid "Former SECRET."\nmsgstr "x"\n'}, status=1)
    assert "index.po:16: 1 of this catalog's messages stand on no page" in capsys.readouterr().err


def test_the_words_of_the_theme_stay(export):
    found = export({"index.md": PAGE, "sphinx.po": f'{PO}\nmsgid "Search"\nmsgstr "搜索"\n'})
    assert "搜索" in found["sphinx.po"].decode()


@pytest.mark.parametrize("name", ["index.po", "index.mo"])
@pytest.mark.parametrize("data", [b"SECRET", b'msgid "\xff"\nmsgstr "SECRET"'])
def test_a_damaged_catalog_is_left_out(export, capsys, name, data):
    export({"index.md": PAGE, name: data}, status=1)
    assert f"{name}:1: cannot read this catalog" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("front", "left"),
    [
        (
            "myst:\n  substitutions:\n    a: SECRET\n    b: B",
            {"myst": {"substitutions": {"b": "B"}}},
        ),
        (
            "substitutions:\n  b: B\n  a: |\n    SECRET\n\n    # SECRET",
            {"substitutions": {"b": "B"}},
        ),
        ("substitutions: {a: SECRET, b: B}", {"substitutions": {"b": "B"}}),
        ("substitutions: {b: B, a: [SECRET]}", {"substitutions": {"b": "B"}}),
        ("myst:\n  substitutions:\n    a: '{{ c }}'\n    c: SECRET\nx: y", {"x": "y"}),
        ("substitutions:\n  a: &n N\n  b: *n", {"substitutions": {"a": "N", "b": "N"}}),
        ("substitutions:\n  a: A\n  b: '{{ a }}'", {"substitutions": {"a": "A", "b": "{{ a }}"}}),
        ("substitutions:\n  a: SECRET", None),
    ],
)
def test_substitutions_of_the_front_matter(export, front, left):
    page = f"---\n{front}\n---\n# T\n\n{{{{ b }}}}\n\n{OPEN}\n{{{{ a | upper }}}}\n{END}\n"
    head = export({"index.md": page})["index.md"].decode().partition("# T")[0]
    assert yaml.safe_load(head.replace("---", "")) == left


def test_substitutions_of_the_settings(export, project):
    conf = """
    release, word = "1.0", "unused"
    version = "1"
    INNER = "SECRET"
    OUTER = INNER
    myst_substitutions = {"a": "{{ c }}", "b": version, "c": OUTER}
    myst_substitutions["d"] = "SECRET"
    rst_prolog = ".. |a| replace:: SECRET\\n.. |b| replace:: B\\n"
    """
    files = {
        "index.md": f"# T\n\n{{{{ b }}}}\n\n{OPEN}\n{{{{ a }}}}\n{END}\n",
        "gone.md": "---\nnpu: 950\n---\n{{ d }}",
        "p.rst": "|b|\n\n.. only:: 950\n\n   |a|\n",
    }
    export(files, conf)
    settings = runpy.run_path(project.root / "out/conf.py")
    assert settings["myst_substitutions"] == {"b": "1"}
    assert settings["rst_prolog"].strip() == ".. |b| replace:: B"
    assert settings["version"] == "1"


def test_substitutions_that_included_files_use(export):
    include = "```{{include}} {}\n```\n".format
    files = {
        "index.md": "---\nsubstitutions:\n  a: SECRET\n  b: kept\n---\n" + include("outer.inc"),
        "outer.inc": f"Text.\n\n{OPEN}\n{{{{ b }}}}\n{END}\n\n{include('inner.inc')}",
        "inner.inc": f"{{{{ b }}}}\n\n{OPEN}\n{{{{ a }}}}\n{END}\n",
    }
    assert b"b: kept" in export(files)["index.md"]
