"""Random pages, with a known answer for every word."""

import re
from dataclasses import dataclass, field
from itertools import count

from sphinx_npu.filter.scan.blocks import Syntax

SUPPORT = (
    "# T\n\n## 产品支持情况\n\n- Ascend 950PR：支持\n- Atlas A3 训练系列产品：不支持\n\n## S\n\n"
)
PRODUCTS = ["950", "A3", "910b"]
WORD = re.compile(r"w\d+w")


@dataclass
class Page:
    """Writes a random page, and notes who sees each word."""

    random: object
    numbers: count = field(default_factory=count)
    seen_by: dict = field(default_factory=dict)
    #: Headings and table headers, which rightly go when nothing is left under them.
    frames: set = field(default_factory=set)

    def word(self, audience, frame=False):
        word = f"w{next(self.numbers)}w"
        self.seen_by[word] = audience
        if frame:
            self.frames.add(word)
        return word

    def condition(self, audience):
        named = self.random.sample(PRODUCTS, self.random.randint(1, 2))
        if self.random.random() < 0.2:
            return f"not ({' or '.join(named)})", audience - set(named)
        return ",".join(named), audience & set(named)

    def blocks(self, audience, depth):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            makers = self.leaves() + (self.containers() if depth else [])
            lines += [*self.random.choice(makers)(audience, depth - 1), ""]
        return lines[:-1]

    def indented(self, bullet, lines):
        return [bullet + lines[0], *((" " * len(bullet) + line).rstrip() for line in lines[1:])]


class MarkdownPage(Page):
    syntax = Syntax.MARKDOWN

    def leaves(self):
        return [self.paragraph, self.paragraph, self.heading, self.pipe_table, self.html_table]

    def containers(self):
        return [self.span, self.span, self.items, self.quote, self.fence]

    def markers(self, audience):
        text, inner = self.condition(audience)
        number = next(self.numbers)
        return f'<!-- npu="{text}" id{number} -->', f"<!-- end id{number} -->", inner

    def inline(self, audience, depth=2):
        parts = []
        for _ in range(self.random.randint(1, 3)):
            kind = self.random.randrange(5) if depth else 0
            if kind == 3:
                opener, closer, inner = self.markers(audience)
                parts.append(opener + self.inline(inner, depth - 1) + closer)
            elif kind == 4:
                text, inner = self.condition(audience)
                parts.append(f"{{npu:only}}`{self.word(inner)} <{text}>`")
            else:
                parts.append(self.word(audience))
        return self.random.choice([" ", "<br>", "、"]).join(parts)

    def paragraph(self, audience, depth):
        return [self.inline(audience) for _ in range(self.random.randint(1, 2))]

    def heading(self, audience, depth):
        return [f"{'#' * self.random.randint(2, 3)} {self.word(audience, frame=True)}"]

    def maybe_marked(self, audience, make):
        if self.random.random() < 0.6:
            return make(audience)
        opener, closer, inner = self.markers(audience)
        return [opener, *make(inner), closer]

    def pipe_table(self, audience, depth):
        def row(seen):
            return [f"| {self.word(seen, frame=True)} | {self.inline(seen)} |"]

        header = f"| {self.word(audience, frame=True)} | {self.word(audience, frame=True)} |"
        rows = [line for _ in range(2) for line in self.maybe_marked(audience, row)]
        return [header, "| - | - |", *rows]

    def html_table(self, audience, depth):
        def row(seen):
            return [f"<tr><td>{self.word(seen, frame=True)}</td><td>{self.inline(seen)}</td></tr>"]

        rows = [line for _ in range(2) for line in self.maybe_marked(audience, row)]
        return ["<table>", *rows, "</table>"]

    def span(self, audience, depth):
        opener, closer, inner = self.markers(audience)
        return [opener, *self.blocks(inner, depth), closer]

    def fence(self, audience, depth):
        text, inner = self.condition(audience)
        fence = self.random.choice("`:") * (depth + 4)
        return [f"{fence}{{npu:only}} {text}", *self.blocks(inner, depth), fence]

    def items(self, audience, depth):
        bullet = self.random.choice(["- ", "-   ", "1. "])

        def item(seen):
            rest = ["", *self.blocks(seen, depth)] if self.random.random() < 0.4 else []
            return self.indented(bullet, [self.inline(seen), *rest])

        items = [line for _ in range(2) for line in self.maybe_marked(audience, item)]
        # Words around the list keep it from taking in its neighbours.
        return [self.word(audience), "", *items, "", self.word(audience)]

    def quote(self, audience, depth):
        return [f"> {line}".rstrip() for line in self.blocks(audience, depth)]


class RstPage(Page):
    syntax = Syntax.RST

    def leaves(self):
        return [self.paragraph]

    def containers(self):
        return [self.only, self.only, self.items, self.note]

    def paragraph(self, audience, depth):
        text, inner = self.condition(audience)
        parts = [self.word(audience), f":npu:only:`{self.word(inner)} <{text}>`"]
        return [" ".join(self.random.sample(parts, self.random.randint(1, 2)))]

    def only(self, audience, depth):
        text, inner = self.condition(audience)
        name = self.random.choice(["npu:only", "only"])
        return [f".. {name}:: {text}", "", *self.indented("   ", self.blocks(inner, depth))]

    def note(self, audience, depth):
        return [".. note::", "", *self.indented("   ", self.blocks(audience, depth))]

    def items(self, audience, depth):
        return [*self.indented("- ", self.blocks(audience, depth))]
