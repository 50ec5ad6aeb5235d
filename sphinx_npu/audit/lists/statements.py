"""What an operator's page states that a list repeats: its names, products and determinism."""

from __future__ import annotations

import re
from typing import NamedTuple

from sphinx_npu.markdown.headings import headings_of
from sphinx_npu.markdown.support_section import support_of
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.source.host.conventions import FUNCTION, PLAN

_DETERMINISM = re.compile(
    r"默认(?:为|是|支持|采用)?(?P<not>非|不支持)?确定"
    r"|(?:[Dd]efaults? to(?: an?| the)? |\b(?=\S+ (?:\w+ )?by default))"
    r"(?P<non>[Nn]on-?)?[Dd]eterministic"
)
_DECLARED = re.compile(rf"({FUNCTION.pattern}){PLAN}")


class Determinism(NamedTuple):
    line: int
    is_deterministic: bool
    #: Empty if it is said of all.
    products: list[str]


class PageFacts(NamedTuple):
    """What an operator's page states, for comparison with its row in a list."""

    #: The aclnn functions of its title, and those of its prototypes and examples.
    titled: list[str]
    declared: set[str]
    support: dict[str, bool]
    determinism: list[Determinism]

    def determinism_on(self, product: str) -> Determinism | None:
        """Return what the page says of determinism on a product, if it says just one thing."""
        own = [each for each in self.determinism if product in each.products]
        found = own or [each for each in self.determinism if not each.products]
        return found[0] if len({each.is_deterministic for each in found}) == 1 else None


def is_deterministic(text: str) -> bool | None:
    """Return whether a text calls the default deterministic. None if it says neither, or both."""
    said = {not (each["not"] or each["non"]) for each in _DETERMINISM.finditer(text)}
    return said.pop() if len(said) == 1 else None


def read_facts(text: str, catalog: Catalog) -> PageFacts:
    """Read a page's function names, supported products and determinism."""
    title = next((heading.title for heading in headings_of(text)), "")
    lines, determinism = text.split("\n"), []
    for number, line in enumerate(lines):
        if ("确定" in line or "eterministic" in line) and (
            said := is_deterministic(line)
        ) is not None:
            above = next(filter(str.strip, reversed(lines[:number])), "")
            is_scoped = above.rstrip().endswith((":", "："))
            products = catalog.named_in(line) or catalog.named_in(above * is_scoped)
            determinism.append(Determinism(number + 1, said, products))
    support = support_of(text, catalog) or {}
    return PageFacts(FUNCTION.findall(title), {*_DECLARED.findall(text)}, support, determinism)
