"""However a condition or a tag is damaged, no hidden text is published."""

import re
from random import Random

import pytest
from random_pages import PRODUCTS, WORD, MarkdownPage, RstPage

from sphinx_npu.cli import main
from sphinx_npu.filter.select import select
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.target import choose_target

CATALOG = Catalog()
#: What stands around a condition. A change to the condition itself may give another true one.
SYNTAX = re.compile(
    r'<!-- npu="|" id\d+ -->|<!-- end id\d+ -->|\{npu:only\}[ `]|:npu:only:`|\.\. (?:npu:)?only:: '
)
WIDE = str.maketrans('<>!=:"{} -', "＜＞！＝：“｛｝\u3000—")
KEYS = "abnpux0 -!<>\"'=:`\\/{}"


def mistyped(random, text):
    at = random.randrange(len(text))
    head, char, tail = text[:at], text[at], text[at + 1 :]
    return random.choice(
        [
            head + tail,
            head + char * 2 + tail,
            head + random.choice(KEYS) + tail,
            head + random.choice(KEYS) + char + tail,
            head + tail[:1] + char + tail[1:],
            head + char.translate(WIDE).upper() + tail,
        ]
    )


def one_slip(random, source):
    found = random.choice(list(SYNTAX.finditer(source)))
    return source[: found.start()] + mistyped(random, found[0]) + source[found.end() :]


def in_both_ends(change):
    def damage(random, source):
        ids = re.findall(r"<!-- end (id\d+) -->", source)
        ends = rf"<!-- (?:end|npu=\"[^\"]*\") {random.choice(ids or ['none'])} -->"
        return re.sub(ends, lambda end: change(end[0]), source)

    return damage


def one_end_lost(random, source):
    ends = list(re.finditer(r"<!--.*?-->", source))
    end = random.choice(ends) if ends else None
    return source[: end.start()] + source[end.end() :] if end else source


def line_added(line):
    def damage(random, source):
        lines = source.split("\n")
        lines.insert(random.randrange(len(lines)), line)
        return "\n".join(lines)

    return damage


MARKDOWN_DAMAGE = {
    "a slip of one key": one_slip,
    "one end lost": one_end_lost,
    "indented": in_both_ends(lambda end: f"    {end}"),
    "indented apart": in_both_ends(lambda end: f"\n\n    {end}\n\n"),
    "escaped": in_both_ends(lambda end: f"\\{end}"),
    "as entities": in_both_ends(lambda end: end.replace("<", "&lt;").replace(">", "&gt;")),
    "in full width": in_both_ends(lambda end: end.translate(WIDE)),
    "with a colon": in_both_ends(lambda end: re.sub(r' id\d+|"', "", end.replace("=", ": "))),
    "without spaces": in_both_ends(lambda end: end.replace("-- ", "--").replace(" --", "--")),
    "a fence left open": line_added("```cpp"),
    "a stray backtick": line_added("a ` b"),
}
CASES = {name: (MarkdownPage, damage) for name, damage in MARKDOWN_DAMAGE.items()}
CASES["a slip in reStructuredText"] = RstPage, one_slip


@pytest.mark.parametrize(("kind", "damage"), CASES.values(), ids=CASES)
def test_damage_never_publishes_hidden_text(kind, damage):
    at_stake = 0
    for seed in range(600 if damage is one_slip else 150):
        page = kind(random := Random(seed))
        source = "\n".join(page.blocks(set(PRODUCTS), depth=2)) + "\n"
        if not SYNTAX.search(source):
            continue
        source, product = damage(random, source), random.choice(PRODUCTS)
        selection = select(source, page.syntax, choose_target(CATALOG, [product]), "page")
        hidden = {word for word, audience in page.seen_by.items() if product not in audience}
        assert not hidden & {*WORD.findall(selection.text)}, f"{product}:\n{source}"
        at_stake += bool(hidden)
    assert at_stake > 50


def test_a_mistyped_tag_gives_one_product_or_nothing(project, capfd, monkeypatch):
    ids = [product.id for product in CATALOG.products]
    page = project.write(
        {"p.md": " ".join(f"{{npu:only}}`w{i}w <{p}>`" for i, p in enumerate(ids))}
    )
    random, statuses = Random(0), set()
    for _ in range(300):
        tag = mistyped(random, random.choice([*ids, "Ascend910B1", "Atlas A2"]))
        is_variable = random.random() < 0.3
        with monkeypatch.context() as patch:
            if is_variable:
                patch.setenv("NPU_TARGET", tag)
            status = main(["select", str(page.src / "p.md"), *[f"--tag={tag}"] * (not is_variable)])
        assert len(WORD.findall(capfd.readouterr().out)) == (status == 0), tag
        statuses.add(status)
    assert statuses == {0, 2}
