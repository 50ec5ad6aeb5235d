"""The further checks of an aclnn page, an operator's README, or a guide to a kernel."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path

from sphinx_npu.audit.aclnn import consistency, example_checks, prose, references
from sphinx_npu.audit.aclnn.allowed import (
    Allowed,
    leave_ranks_unchecked,
    leave_unchecked,
    read_allowed,
)
from sphinx_npu.audit.aclnn.aten_checks import run_example
from sphinx_npu.audit.aclnn.calls import Refusals
from sphinx_npu.audit.aclnn.combinations import read_combinations, run_combinations
from sphinx_npu.audit.aclnn.goldens.golden_checker import Goldens
from sphinx_npu.audit.aclnn.host import generated, return_codes
from sphinx_npu.audit.aclnn.host.function_checks import check_function
from sphinx_npu.audit.aclnn.host.readme import ReadmeChecks
from sphinx_npu.audit.aclnn.host.sizes import check_sizes
from sphinx_npu.audit.aclnn.host.support import SupportChecks
from sphinx_npu.audit.aclnn.inputs import Inputs, ProductClaims, from_example
from sphinx_npu.audit.aclnn.page import Page, PageFunction
from sphinx_npu.audit.aclnn.product_run import ProductRun
from sphinx_npu.audit.claims.c_interface import c_type, is_aclnn
from sphinx_npu.audit.page.rows import Listing, parameter_listings
from sphinx_npu.audit.page.sections import Section
from sphinx_npu.audit.page.wording import NAME
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Ledger, Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.markdown.support_section import read_support
from sphinx_npu.ops.aten.reference import Aten
from sphinx_npu.ops.definition import Kernel, ScalarSpec, TensorSpec
from sphinx_npu.ops.runtime.runner import Runner
from sphinx_npu.products.target import Target
from sphinx_npu.source.cpp.members import c_parameter
from sphinx_npu.source.declarations import Member
from sphinx_npu.source.host.conventions import is_operator_readme, operator_folder
from sphinx_npu.source.host.interface import Interface
from sphinx_npu.source.host.repository import HostCode

Specs = dict[str, TensorSpec | ScalarSpec]


@dataclass
class OperatorProfile:
    """Runs the checks that only operator pages get: against host code, kernels and goldens."""

    runner: Runner
    host: HostCode
    ledger: Ledger
    #: None unless the user asked for them.
    goldens: Goldens | None = None
    aten: Aten | None = None

    def wants(self, path: Path) -> bool:
        """Return whether a file is an aclnn page, or a guide to a kernel."""
        return path.match("aclnn*.md") or bool(self._guide_kernel(path))

    def check(
        self,
        path: Path,
        document: Document,
        targets: Sequence[Target],
        sections: list[Section],
        headers: Mapping[str, list[Path]],
    ) -> None:
        """Check one page. `targets` has one for each product that has the page."""
        by_label = {target.label: target for target in targets}
        if kernel := self._guide_kernel(path):
            self._check_guide(
                Recorder(self.ledger, str(path), kernel.name), document, kernel, by_label
            )
            return
        if is_operator_readme(path):
            self._check_readme(Recorder(self.ledger, str(path), path.parent.name), path, document)
            return
        page, recorder = Page(path, document, sections), Recorder(self.ledger, str(path), path.stem)
        consistency.check_headings(recorder.within(self.host.files.root), page, sections)
        consistency.check_notes(recorder, page)
        example_checks.check_other_calls(recorder, page)
        references.check_title(recorder, page)
        references.check_named_phases(recorder, page)
        references.check_comments(recorder, page)
        references.check_includes(recorder, self.host, headers, page)
        cases = list(return_codes.read_cases(document))
        return_codes.check_code_numbers(recorder, self.host, page, cases)
        listings = [listing for function in page.functions for listing in function.listings]
        names = {name for function in page.functions for name in function.prototype.names}
        self._check_any_page(recorder, path, document, listings, names)
        for function in page.first_phases:
            spans = (prose.with_its_block(document, case.span) for case in cases)
            errors = [span for span in spans if page.function_at(span[0]) is function]
            rows = function.rows
            own = {*function.prototype.names, *(row.name for row in rows)}
            prose.check_references(recorder, document, [*(row.span for row in rows), *errors], own)
        interfaces = []
        for function in page.functions:
            its_recorder = replace(recorder, operator=function.operator)
            declaring = headers[function.prototype.name]
            if not declaring:
                consistency.check_convention(its_recorder, function)
            if function.is_first_phase:
                folders = [operator_folder(path), *(header.parent for header in declaring)]
                interface = Interface(self.host, function.operator, function.arguments, folders)
                interfaces.append(interface)
                if not declaring:
                    generated.check_prototype(its_recorder, function, interface)
                    generated.check_include(its_recorder, page, function, interface)
                    generated.check_contiguity(its_recorder, page, function, interface)
                self._check_function(
                    its_recorder, page, function, by_label, cases, interface, bool(declaring)
                )
            else:
                for call, _audience in function.calls:
                    example_checks.check_call(its_recorder, function, call)
        SupportChecks(recorder, self.host, path, document).check(interfaces)

    def _check_readme(self, recorder: Recorder, path: Path, document: Document) -> None:
        listings, support = parameter_listings(document), read_support(document)
        ReadmeChecks(recorder, self.host, path.parent, document, support).check(listings)
        found = self.host.definitions(path.parent)
        names = {member.name for d in (*found.defined, *found.registered) for member in d.members}
        self._check_any_page(recorder, path, document, listings, names)
        rows = [row for listing in listings for row in listing.rows]
        prose.check_references(
            recorder, document, [row.span for row in rows], names | {row.name for row in rows}
        )
        references.check_operator_names(recorder, self.host, path, document)
        SupportChecks(recorder, self.host, path, document).check([])

    def _check_any_page(
        self,
        recorder: Recorder,
        path: Path,
        document: Document,
        listings: list[Listing],
        names: set[str],
    ) -> None:
        rows = [row for listing in listings for row in listing.rows]
        everywhere = recorder.within(self.host.files.root)
        if rows:
            known = names | {row.name for row in rows}
            prose.check_references(recorder, document, prose.constraints(document, rows), known)
            prose.check_typos(everywhere, document, known)
            prose.check_comparisons(recorder, document, rows)
            prose.check_directions(recorder, document, rows)
            prose.check_cells(recorder, document, rows)
            prose.check_symbols(recorder, document, rows)
        check_sizes(recorder, self.host, path, document)
        references.check_links(recorder, self.host, path, document)
        references.check_page_links(everywhere, self.host, path, document)
        references.check_html_entities(recorder, document)

    def _guide_kernel(self, path: Path) -> Kernel | None:
        """Return the Ascend C kernel that a file such as `Matmul使用说明.md` is about."""
        named = re.match(NAME, path.stem) if path.suffix.lower() == ".md" else None
        kernel = self.runner.kernels.get(named[0]) if named else None
        return kernel if kernel and not is_aclnn(kernel) else None

    def _check_guide(
        self, recorder: Recorder, document: Document, kernel: Kernel, targets: dict[str, Target]
    ) -> None:
        specs, refusals = {spec.name: spec for spec in kernel.tensors}, Refusals(recorder)
        support = read_support(document)
        for target in map(targets.__getitem__, document.products):
            if support.get(target.label, bool(kernel.bindings(target)) and not support):
                rows = list(read_combinations(document, specs, target))
                run_combinations(self.runner, kernel, target, refusals, specs, rows)
        refusals.report()

    def _check_function(
        self,
        recorder: Recorder,
        page: Page,
        function: PageFunction,
        targets: dict[str, Target],
        cases: list[return_codes.ErrorCase],
        interface: Interface,
        has_header: bool,
    ) -> None:
        consistency.check_dtype_words(recorder, page, function)
        allowed = {product: read_allowed(page, function, product) for product in function.audience}
        for note in function.notes:
            for product in allowed.keys() & note.products:
                consistency.check_note_dtypes(recorder, note, allowed[product])
        if len(page.first_phases) == 1:  # Else it is not told whose combinations they are.
            consistency.check_combinations(recorder, page, allowed)
        examples = list(_checked_examples(recorder, page, function, allowed))
        claims = [
            ProductClaims(
                targets[p], allowed[p], [inputs for inputs, audience in examples if p in audience]
            )
            for p in page.supported(function.audience)
        ]
        if interface.exists and not function.prototype.errors:
            check_function(recorder, page, function, interface, claims, cases)
        reason = self._execute(
            recorder, page, function, claims, has_header, interface.configs.keys()
        )
        has_kernel = reason is None and function.operator in self.runner.kernels
        for target, found, _ in claims:
            if reason:
                leave_unchecked(recorder, found, reason, target.label)
            if not has_kernel:
                for each in found.values():
                    leave_ranks_unchecked(recorder, each, "no kernel states the ranks")

    def _execute(
        self,
        recorder: Recorder,
        page: Page,
        function: PageFunction,
        claims: list[ProductClaims],
        has_header: bool,
        configured: Set[str],
    ) -> str | None:
        """Run the claims on a kernel, a golden or PyTorch. Return why none ran, or None."""
        if function.prototype.errors:
            return "the prototype cannot be read"
        kernel = self.runner.kernels.get(function.operator)
        if kernel is None:
            reason: str | None = "the operator has no kernel, and no other reference was asked for"
            if self.goldens:
                reason = self.goldens.check(recorder, page.path, function, claims)
            return (
                run_example(recorder, self.aten, function, claims)
                if reason and self.aten
                else reason
            )
        specs = pair_with_kernel(kernel, function.arguments)
        if not has_header:
            _check_interface(recorder, kernel, function, specs)
        if specs is None:
            return "the kernel of this name has other parameters"
        refusals = Refusals(recorder)
        is_builtin = kernel.name not in self.runner.library.own
        is_foreign = is_builtin and "experimental" in page.path.parts
        for target, found, examples in claims:
            is_newer = is_foreign or (is_builtin and target.label in configured)
            if is_newer and not kernel.bindings(target):
                leave_unchecked(recorder, found, "the kernel lacks the product", target.label)
            elif page.support or kernel.bindings(target):
                run = ProductRun(self.runner, kernel, target, refusals, specs, found, is_foreign)
                run.check(function.prototype.line, examples)
                tensors = {name: s for name, s in specs.items() if isinstance(s, TensorSpec)}
                rows = list(read_combinations(page.document, tensors, target))
                run_combinations(self.runner, kernel, target, refusals, tensors, rows)
        refusals.report()
        return None


def _checked_examples(
    recorder: Recorder, page: Page, function: PageFunction, allowed: dict[str, dict[str, Allowed]]
) -> Iterator[tuple[Inputs, list[str]]]:
    """Check each example call, and yield its arguments with the products that see it."""
    for call, audience in function.calls:
        if example_checks.check_call(recorder, function, call):
            views = [allowed[product] for product in page.supported(audience) or audience]
            example_checks.check_arguments(recorder, function, call, views)
            example_checks.check_relations(recorder, inputs := from_example(function, call), views)
            yield inputs, audience


def pair_with_kernel(kernel: Kernel, parameters: Sequence[Member]) -> Specs | None:
    """Pair a page's parameters with a kernel's, or return None if they do not fit.

    They go by name, or else by position, since implementations of one operator differ in their
    names.
    """
    specs = kernel.arguments
    by_name = {spec.name: spec for spec in specs}
    if sorted(by_name) == sorted(parameter.name for parameter in parameters):
        specs = [by_name[parameter.name] for parameter in parameters]
    kinds = [(p.base, _c_base(kernel, spec)) for p, spec in zip(parameters, specs, strict=False)]
    if len(parameters) != len(specs) or any(a != b and "Tensor" in a + b for a, b in kinds):
        return None
    return {parameter.name: spec for parameter, spec in zip(parameters, specs, strict=True)}


def _c_base(kernel: Kernel, spec: TensorSpec | ScalarSpec) -> str:
    return c_parameter(spec.name, c_type(kernel, spec)).base


def _check_interface(
    recorder: Recorder, kernel: Kernel, function: PageFunction, specs: Specs | None
) -> None:
    """Check the parameters and their order against the kernel, where there is no header."""
    line, faults = function.prototype.line, []
    if specs is None or list(specs.values()) != kernel.arguments:
        here = ", ".join(parameter.name for parameter in function.arguments)
        there = ", ".join(f"{_c_base(kernel, spec)} {spec.name}" for spec in kernel.arguments)
        faults.append((line, f"{function.prototype.name} takes {here}, but its kernel {there}"))
    recorder.settle(line, "order of the parameters", "kernel", Code.KERNEL_PAGE, faults)
