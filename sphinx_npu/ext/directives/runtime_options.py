"""Runtime options: the directive and the role `npu:option`, and `npu:option-table`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.directives import ObjectDescription
from sphinx.environment import BuildEnvironment
from sphinx.errors import NoUri
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.nodes import make_id, make_refnode
from sphinx.util.typing import OptionSpec

from sphinx_npu.ext.directives.placeholders import (
    is_in_link,
    placeholder,
    placeholders,
    product_names,
    remark,
    table,
)
from sphinx_npu.ext.directives.uses import USE, find_use, keep_use
from sphinx_npu.ext.domain import OPTIONAL_LINK, NpuDomain, _
from sphinx_npu.ext.state import OptionEntry, OptionTable, Use
from sphinx_npu.filter.audiences import MARK
from sphinx_npu.filter.mentions import Topic
from sphinx_npu.findings import Finding
from sphinx_npu.index.options.option import FIELDS, Option, OptionError, plain
from sphinx_npu.index.options.registry import ExampleCheck

_SETTING_NAME = re.compile(r"(?:^|(?<=;))(\s*)([^\s=;]+)")
_SENTENCE = re.compile(r".*?(?:\.(?=\s|$)|。|$)")


class OptionDirective(ObjectDescription[str]):
    """`npu:option`: an option's entry. The filter has dropped it where it does not apply."""

    option_spec: ClassVar[OptionSpec] = {
        **ObjectDescription.option_spec,
        **dict.fromkeys(FIELDS, directives.unchanged),
    }

    def handle_signature(self, sig: str, signode: addnodes.desc_signature) -> str:
        signode += addnodes.desc_name(sig, sig)
        self.use = find_use(self.env, Topic.OPTION, sig, self.get_source_info())
        keep_use(self.env, self.use)
        fields = {key: (self.options[key] or "", 0) for key in FIELDS if key in self.options}
        try:
            self.option = Option.read(sig, fields, 0)
        except OptionError:
            self.option = Option(sig)  # The registry reports it, at its line.
        self.anchor = ""
        return sig

    def add_target_and_index(self, name: str, sig: str, signode: addnodes.desc_signature) -> None:
        self.anchor = make_id(self.env, self.state.document, "option", name)
        signode["ids"].append(self.anchor)
        self.state.document.note_explicit_target(signode)
        if "no-index-entry" not in self.options:
            entry = _("%s (option)") % name
            self.indexnode["entries"].append(("single", entry, self.anchor, "", None))

    def transform_content(self, content_node: addnodes.desc_content) -> None:
        first = content_node.next_node(nodes.paragraph)
        text = " ".join(MARK.sub("", first.astext()).split()) if first else ""
        summary = _SENTENCE.match(text)
        if self.anchor and summary:
            entry = OptionEntry(self.option, self.anchor, summary[0], self.use.audience)
            NpuDomain.of(self.env).pages[self.env.docname].options.append(entry)
        fields = [
            nodes.field("", nodes.field_name("", str(name)), nodes.field_body("", body))
            for name, body in self._fields()
        ]
        content_node.append(nodes.field_list("", *fields))

    def _fields(self) -> Iterator[tuple[object, nodes.paragraph]]:
        option = self.option
        yield _("Type"), nodes.paragraph("", option.type_name)
        if option.choices or option.range:
            yield _("Values"), nodes.paragraph("", "", *_allowed(option))
        if option.default is not None:
            yield _("Default"), nodes.paragraph("", "", *_literals([option.default]))
        if option.since:
            yield _("Since"), nodes.paragraph("", _since(option))
        for name, values in option.requires:
            link = addnodes.pending_xref(
                "", nodes.literal(name, name), refdomain="npu", reftype="option", reftarget=name
            )
            link[OPTIONAL_LINK] = True
            rest = [nodes.Text(" = "), *_literals(values, " | ")] if values else []
            yield _("Requires"), nodes.paragraph("", "", link, *rest)


def _since(option: Option) -> str:
    return str(option.since).replace("≥ ", "") if option.since else ""


def _allowed(option: Option) -> list[nodes.Node]:
    return _literals(option.choices or [option.range] * bool(option.range))


def _literals(values: Sequence[str], separator: str = ", ") -> list[nodes.Node]:
    pairs = ((nodes.Text(separator), nodes.literal(value, value)) for value in values)
    return list(chain[nodes.Node](*pairs))[1:]


class OptionRole(SphinxRole):
    """`npu:option`: notes a name or an example, and leaves a placeholder for its result."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        use = find_use(self.env, Topic.OPTION_USE, self.text, self.get_source_info())
        node = nodes.literal(self.rawtext, plain(self.text), **{USE: keep_use(self.env, use)})
        self.set_source_info(node)
        return [node], []


class OptionTableDirective(SphinxDirective):
    """`npu:option-table`: leaves a placeholder for a table of the matching options."""

    optional_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        patterns = " ".join(self.arguments)
        use = find_use(self.env, Topic.OPTION_TABLE, patterns, self.get_source_info())
        return [placeholder(self, keep_use(self.env, use))]


def check_options(app: Sphinx, env: BuildEnvironment) -> None:
    """Check the definitions and examples of options, and collect the rows of their tables."""
    domain = NpuDomain.of(env)
    build, topics = domain.build, {Topic.OPTION, Topic.OPTION_USE, Topic.OPTION_TABLE}
    uses = [use for record in domain.pages.values() for use in record.uses if use.topic in topics]
    if not uses:
        return
    registry = build.statements.registry
    build.findings += registry.findings(build.target.each_product())
    for use in uses:
        if use.topic is Topic.OPTION_TABLE:
            build.outcomes[use] = _table_of(domain, use)
            build.findings += registry.unmatched(use.text, use.path, use.line)
        elif use.topic is Topic.OPTION_USE:
            verdict = registry.examine(use.text, build.targets_of(use), use.conditions)
            build.outcomes[use] = verdict
            build.findings += [Finding(use.path, use.line, *each) for each in verdict.problems]
        else:
            build.outcomes[use] = None


def _table_of(domain: NpuDomain, use: Use) -> OptionTable:
    patterns = use.text.replace(",", " ").split() or ["*"]
    rows = [
        (page, entry)
        for page, record in sorted(domain.pages.items())
        for entry in record.options
        if any(fnmatchcase(entry.option.name, pattern) for pattern in patterns)
        if {*entry.products} & {*use.audience}
    ]
    return OptionTable(rows, any(not {*e.products} >= {*use.audience} for _page, e in rows))


class ShowOptions(SphinxPostTransform):
    """Fills the placeholders of the role `npu:option` and of `npu:option-table`."""

    default_priority = 8

    def run(self, **kwargs: Any) -> None:
        self.domain = NpuDomain.of(self.env)
        for node, verdict in placeholders(self.domain, self.document, ExampleCheck):
            node.replace_self(self._example(node, verdict))
        for node, listed in placeholders(self.domain, self.document, OptionTable):
            node[:] = [self._table(node[USE][0], listed)] if listed.rows else []
            node["classes"].append("npu-options")

    def _link(self, origin: str, name: str, place: tuple[str, str] | None) -> nodes.Node:
        if place:
            with suppress(NoUri):
                return make_refnode(self.domain.build.builder, origin, *place, nodes.Text(name))
        return nodes.Text(name)

    def _example(self, node: nodes.Element, verdict: ExampleCheck) -> nodes.inline:
        entries = {} if is_in_link(node) else self.domain.entries("option")
        # After each name's white space come the name, and the text up to the next one.
        parts = _SETTING_NAME.split(node.astext())
        content = [
            self._link(node[USE][0], part, entries.get(part) if index % 3 == 2 else None)
            for index, part in enumerate(parts)
            if part
        ]
        result = nodes.inline("", "", nodes.literal("", "", *content), classes=["npu-option"])
        if verdict.problems:
            result["classes"].append("npu-failed")
            result += remark(nodes.Text(str(_("failed its check"))))
        elif not verdict.products:
            result += remark(nodes.Text(str(_("unavailable"))))
        elif verdict.needs_label:
            result += remark(*product_names(self.domain.build, verdict.products))
        return result

    def _table(self, origin: str, listed: OptionTable) -> nodes.table:
        def cells(page: str, entry: OptionEntry) -> dict[str, nodes.Element]:
            option = entry.option
            name = self._link(origin, option.name, (page, entry.anchor))
            products = product_names(self.domain.build, entry.products * listed.needs_products)
            return {
                _("Option"): nodes.literal("", "", name),
                _("Values"): nodes.inline(
                    "",
                    "",
                    *[nodes.Text(f"{option.type_name} ")] * (not option.choices),
                    *_allowed(option),
                ),
                _("Default"): nodes.inline("", "", *_literals([*filter(None, [option.default])])),
                _("Since"): nodes.inline("", _since(option)),
                _("Products"): nodes.inline("", "", *products),
                _("Meaning"): nodes.inline("", entry.summary),
            }

        rows = [list(cells(*row).items()) for row in listed.rows]
        shown = [i for i in range(len(rows[0])) if any(row[i][1].astext() for row in rows)]
        return table([rows[0][i][0] for i in shown], [[row[i][1] for i in shown] for row in rows])
