"""The directives `npu:operator` and `npu:operator-matrix`.

Their Markdown is made while the page is read, so that it is parsed and indexed like any other.
Each build makes it again, from cached runs, and reads the page again if it has changed.
"""

from __future__ import annotations

from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from myst_parser.parsers.sphinx_ import MystParser
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.directives import ObjectDescription
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective, new_document
from sphinx.util.nodes import make_id
from sphinx.util.typing import OptionSpec

from sphinx_npu.audit.claims import entry_fields
from sphinx_npu.digests import digest
from sphinx_npu.ext.directives.uses import USE, find_use, keep_use
from sphinx_npu.ext.domain import OPTIONAL_LINK, NpuDomain, _
from sphinx_npu.ext.page_language import use_language
from sphinx_npu.ext.reading.source_text import filter_fragment
from sphinx_npu.ext.state import Build, Generated
from sphinx_npu.filter.mentions import Topic
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.findings import Code, Finding
from sphinx_npu.ops.claim_syntax import operator_name
from sphinx_npu.ops.definition import Kernel
from sphinx_npu.ops.signatures import supported_dtypes
from sphinx_npu.products.target import Target
from sphinx_npu.site.templating import TemplateFault

_OPERATOR_TEMPLATE, _FUNCTION_TEMPLATE = "npu/operator.md.jinja", "npu/function.md.jinja"


class OperatorDirective(ObjectDescription[str]):
    """`npu:operator`: an operator's entry, generated from its kernel or its declaration."""

    option_spec: ClassVar[OptionSpec] = {
        **ObjectDescription.option_spec,
        "template": directives.unchanged_required,
    }

    def handle_signature(self, sig: str, signode: addnodes.desc_signature) -> str:
        signode += addnodes.desc_name(sig, operator_name(sig))
        return operator_name(sig)

    def add_target_and_index(self, name: str, sig: str, signode: addnodes.desc_signature) -> None:
        anchor = make_id(self.env, self.state.document, "operator", name)
        signode["ids"].append(anchor)
        self.state.document.note_explicit_target(signode)
        NpuDomain.of(self.env).pages[self.env.docname].entries.setdefault(name, anchor)
        if "no-index-entry" not in self.options:
            entry = _("%s (operator)") % name
            self.indexnode["entries"].append(("single", entry, anchor, "", None))

    def transform_content(self, content_node: addnodes.desc_content) -> None:
        template = self.options.get("template", _OPERATOR_TEMPLATE)
        generated: list[nodes.Node] = []
        for signature in self.get_signatures():
            use = find_use(self.env, Topic.ENTRY, signature, self.get_source_info())
            key = keep_use(self.env, use)
            wanted = Generated(template, (operator_name(signature),), use.audience, False)
            # The placeholder says so if the operator is unavailable or failed.
            generated += [nodes.container("", **{USE: key}), *_generate(self, wanted)]
        content_node[:0] = generated


class MatrixDirective(SphinxDirective):
    """`npu:operator-matrix`: a table of the dtypes of each operator on each product."""

    optional_arguments = 1
    final_argument_whitespace = True
    option_spec: ClassVar[OptionSpec] = {"template": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        domain = NpuDomain.of(self.env)
        build, audit = domain.build, domain.build.statements.audit
        patterns = tuple("".join(self.arguments).replace(",", " ").split()) or ("*",)
        trees = build.index.product_trees
        audience = tuple(p for p, tree in trees.items() if self.env.docname not in tree.withheld)
        targets = [trees[product].target for product in audience]
        for message in audit.unmatched(patterns, targets):
            _report(self, Code.KERNEL_UNKNOWN, message)
        for kernel in audit.kernels_matching(patterns, targets):
            if any(kernel.bindings(trees[product].target) for product in audience):
                place = self.get_source_info()
                keep_use(
                    self.env, find_use(self.env, Topic.CLAIM, kernel.name, place, is_written=False)
                )
        template = self.options.get("template", "npu/matrix.md.jinja")
        content = _generate(self, Generated(template, patterns, audience, True))
        return [nodes.container("", *content, classes=["npu-matrix"])]


def _generate(directive: SphinxDirective, wanted: Generated) -> list[nodes.Node]:
    domain = NpuDomain.of(directive.env)
    text, fault = _markdown(domain.build, wanted)
    domain.pages[directive.env.docname].generated[wanted] = _state(text, fault)
    if fault:
        _report(directive, Code.TEMPLATE_FAILED, str(fault), fault.place)
    source, line = directive.get_source_info()
    document = new_document(source or "", directive.state.document.settings)
    reading = domain.build.reading
    assert reading is not None
    reading.generating = reading.locate(source, line)
    try:
        MystParser().parse(
            filter_fragment(directive.env, text, Syntax.MARKDOWN, wanted.template), document
        )
    finally:
        reading.generating = None
    for node in document.findall(nodes.Element):
        node.source, node.line = source, line
        if isinstance(node, nodes.table):
            node["classes"] += ["npu-table", "npu-dtypes"]
        elif isinstance(node, addnodes.pending_xref) and node["refdomain"] == "npu":
            node[OPTIONAL_LINK] = True
    return list(document.children)


def _report(
    directive: SphinxDirective, code: Code, message: str, place: tuple[str, int] | None = None
) -> None:
    domain = NpuDomain.of(directive.env)
    assert domain.build.reading is not None
    place = place or domain.build.reading.locate(*directive.get_source_info())
    domain.pages[directive.env.docname].findings.append(Finding(*place, code, message))


def outdated_pages(
    app: Sphinx, env: BuildEnvironment, added: set[str], changed: set[str], removed: set[str]
) -> list[str]:
    """Return the pages whose generated entries or matrices would now read differently."""
    domain = NpuDomain.of(env)

    def is_current(page: str, wanted: Generated, state: str) -> bool:
        is_for_this_build = domain.build.index.product_trees.keys() >= {*wanted.audience}
        use_language(app, domain.build.language_of(page))
        return is_for_this_build and state == _state(*_markdown(domain.build, wanted))

    return [
        page
        for page, record in domain.pages.items()
        if record.generated and page in env.found_docs and page not in changed
        if not all(is_current(page, *item) for item in record.generated.items())
    ]


def _state(text: str, fault: TemplateFault | None) -> str:
    return digest(text, fault and (str(fault), fault.place))


def _markdown(build: Build, wanted: Generated) -> tuple[str, TemplateFault | None]:
    targets = [build.index.product_trees[product].target for product in wanted.audience]
    audit, template = build.statements.audit, wanted.template
    if wanted.is_matrix:
        kernels = audit.kernels_matching(wanted.patterns, targets)
        context = _matrix(build, kernels, targets, build.language)
    elif function := audit.declared(wanted.patterns[0], targets):
        context = {"op": function}
        template = _FUNCTION_TEMPLATE if template == _OPERATOR_TEMPLATE else template
    else:
        fields = audit.entry(wanted.patterns[0], targets, build.language)
        context = {"op": fields} if fields else {}
    try:
        return build.templates.render(template, context) if context else "", None
    except TemplateFault as fault:
        return "", fault


def _matrix(
    build: Build, kernels: list[Kernel], targets: list[Target], language: str
) -> dict[str, object]:
    rows, unchecked = [], set()
    for kernel in kernels:
        cells: list[list[str] | None] = []
        for target in targets:
            first, checker = kernel.tensors[0], build.statements.audit.checker
            own = supported_dtypes(kernel, [target])[first.dtype]
            names = list(checker.host_dtypes(kernel, [target]).get(first.name, own))
            run = build.statements.audit.runner.verify(kernel, target) if names else None
            unchecked |= run.unchecked if run else set()
            cells.append(None if run and run.fault else names)
        if any(cell != [] for cell in cells):
            rows.append((kernel.name, cells))
    used = [index for index in range(len(targets)) if any(row[index] != [] for _n, row in rows)]
    products = [
        entry_fields.ProductSupport(product.id, product.title(language), True)
        for index in used
        if (product := targets[index].product)
    ]
    rows = [(name, [cells[index] for index in used]) for name, cells in rows]
    return {"products": products, "rows": rows, "unchecked": sorted(unchecked)} if rows else {}
