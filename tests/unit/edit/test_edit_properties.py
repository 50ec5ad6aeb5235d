"""Seeded random edits of generated trees never change what another product sees."""

import re
from itertools import count
from random import Random

import pytest
from helpers import PNG, contents
from random_pages import PRODUCTS, SUPPORT, WORD, MarkdownPage

from sphinx_npu.cli import main

INCLUDE = re.compile(r"```\{(?:literal)?include\} (\S+)\n((?::.*\n)*)```")
DAMAGE = [(" -->", " ->"), ('npu="', 'npu= "'), ("<!-- end", "<!— end"), ("<!-- end", "<!-- edn")]
PAGES = ["a.md", "b.md", "part.md"]


def generated_tree(chance):
    """Also gives the words of the headings and table headers, which go with what they head."""
    writer = MarkdownPage(chance, count())

    def text():
        opener, closer, _ = writer.markers(set(PRODUCTS))
        picture = f"{opener}\n![]({chance.choice('xy')}.png)\n{closer}"
        bold = f"**{writer.word(set())}\n{writer.word(set())}**"
        body = "\n".join(writer.blocks(set(PRODUCTS), depth=1))
        if chance.random() < 0.3:
            body = body.replace(*chance.choice(DAMAGE), 1)
        return f"{SUPPORT}{picture}\n\n{bold}\n\n{body}\n"

    def include(name):
        first = chance.randint(1, 16)
        directive, options = chance.choice(
            [
                ("include", ""),
                ("include", f":start-line: {first}\n"),
                ("include", f":end-line: {first}\n"),
                ("literalinclude", f":lines: {first}-{first + 2}\n"),
            ]
        )
        return f"```{{{directive}}} {name}\n{options}```\n\n"

    files = {name: text() for name in PAGES}
    files["index.md"] = f"# T\n\n{include('a.md')}{include('nest.inc')}"
    files["nest.inc"] = f"Nested.\n\n{include('part.md')}"
    return files | {"x.png": PNG, "y.png": PNG}, writer.frames


def seen(project, product):
    """The words and pictures of each page that `select` gives, with its includes filled in."""
    out = project.root / product
    main(["select", "-t", product, str(project.src), "-o", str(out)])

    def included(directive):
        lines = (out / directive[1]).read_text("utf-8").splitlines()
        options = dict(re.findall(r":([\w-]+): (.*)", directive[2]))
        if "lines" in options:
            ranges = (re.findall(r"\d+", each) for each in options["lines"].split(","))
            return "\n".join(n for r in ranges for n in lines[int(r[0]) - 1 : int(r[-1])])
        bounds = (int(options[n]) if n in options else None for n in ("start-line", "end-line"))
        return INCLUDE.sub(included, "\n".join(lines[slice(*bounds)]))

    pages = {p.name: INCLUDE.sub(included, p.read_text("utf-8")) for p in out.glob("*.md")}
    # A marker on a line of its own ends a paragraph, which in a quote adds a `>`.
    return {
        name: [word for word in text.split() if word.strip(">")] for name, text in pages.items()
    }


@pytest.mark.parametrize("seed", range(24))
def test_a_product_edit_changes_nothing_for_the_others(project, capfd, seed):
    chance = Random(seed)
    project.write(generated_tree(chance)[0])
    command = ["add 960", "add 960 --like 950", "remove 910b"][seed % 3].split()
    others = [product for product in PRODUCTS if product != command[1]]
    files, before = contents(project.src), [seen(project, product) for product in others]
    status = main(["product", *command, str(project.src / chance.choice(["", "", *PAGES]))])
    assert [seen(project, product) for product in others] == before
    assert {"x.png", "y.png"} <= contents(project.src).keys()
    assert status != 2 or contents(project.src) == files


@pytest.mark.parametrize("seed", range(12))
def test_a_mark_takes_only_its_lines_from_the_others(project, capfd, seed):
    chance, statuses = Random(seed), []
    tree, frames = generated_tree(chance)
    before = {product: seen(project.write(tree), product) for product in ("A3", "950")}

    def words(page, but):
        return [word for word in WORD.findall(" ".join(page)) if word not in but]

    for _ in range(8):
        files, name = contents(project.write(tree).src), chance.choice(PAGES)
        lines = tree[name].splitlines()
        first = chance.randint(5, len(lines))
        last = min(len(lines), first + chance.randint(0, 3))
        statuses.append(main(["mark", "-t", "A3", f"{project.src / name}:{first}-{last}"]))
        if statuses[-1]:
            assert contents(project.src) == files
            continue
        assert seen(project, "A3") == before["A3"]
        marked = set(WORD.findall(" ".join(lines[first - 1 : last])))
        for page, after in seen(project, "950").items():
            assert words(after, frames) == words(before["950"][page], frames | marked)
    assert 0 in statuses
