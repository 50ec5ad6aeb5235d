"""Check a page's support section against the operator's definition and its first phase.

A sibling page only adds weight to what the code shows.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.markdown.support_section import read_support, support_lines, support_of
from sphinx_npu.source.host.conventions import is_operator_page, operator_folder
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.interface import Interface
from sphinx_npu.source.host.limits import Limits
from sphinx_npu.source.host.repository import HostCode


class SupportChecks:
    """Checks the support section of one aclnn page or README."""

    def __init__(self, recorder: Recorder, host: HostCode, path: Path, document: Document) -> None:
        self._recorder, self._host, self._document = recorder, host, document
        self._support, catalog = read_support(document), document.catalog
        self._supported = [product for product, says in self._support.items() if says]
        self._path, self._folder = path, operator_folder(path)
        self._is_readme = not is_operator_page(path)
        self._configs = {
            product: place
            for definition in host.definitions(self._folder).defined
            for product, (place, _) in definition.on_products(catalog).items()
        }

    @cached_property
    def _pages(self) -> list[Path]:
        files = self._host.files.below(self._folder)
        return [p for p in files if is_operator_page(p) and operator_folder(p) == self._folder]

    @cached_property
    def _other_functions(self) -> list[Path]:
        """The pages of the operator's further aclnn functions."""
        own = self._path.stem.removesuffix("_en")
        return (
            [] if self._is_readme else [p for p in self._pages if p.stem.removesuffix("_en") != own]
        )

    def _siblings(self, product: str) -> dict[str, bool | None]:
        """Return what a README's aclnn pages say of the product, or an aclnn page's README."""
        pages = self._pages if self._is_readme else [self._folder / "README.md"]
        return {relative_path(p, self._host.files.root): self._says(p, product) for p in pages}

    def _says(self, page: Path, product: str) -> bool | None:
        return (support_of(self._host.files.text(page), self._document.catalog) or {}).get(product)

    def check(self, interfaces: Sequence[Interface]) -> None:
        """Check each listed product. `interfaces` are those of the page's functions."""
        lines, unconfigured = support_lines(self._document), defaultdict(list)
        for product, is_supported in self._support.items():
            if product not in self._document.products:
                continue
            if not is_supported:
                self._check_denied(product, lines[product], interfaces)
            elif product in self._configs:
                self._recorder.matched(lines[product], "support", "host", [product])
            elif self._configs and (shown := self._against_support(product, interfaces)):
                unconfigured[shown].append(product)
        for shown, products in unconfigured.items():
            message = f"the page lists {', '.join(products)} as supported, but {shown}"
            self._recorder.report(lines[products[0]], Code.HOST_SUPPORT, message, "unconfigured")
        unlisted = (p for p in self._configs if p in self._document.products and p not in lines)
        omitted = list(filter(self._must_list, unlisted))
        if lines and omitted:
            where = self._host.shown(self._configs[omitted[0]])
            message = f"the page does not list {', '.join(omitted)}, but {where} has it"
            self._recorder.report(
                max(lines.values()), Code.HOST_SUPPORT, message, "denied products"
            )

    def _must_list(self, product: str) -> bool:
        """Whether a configured product belongs in this page's list.

        A README needs each that no aclnn page denies. An aclnn page needs only a newer chip, since
        some chips have the operator and no aclnn functions.
        """
        if self._is_readme:
            return False not in self._siblings(product).values()
        return bool(self._supported) and self._is_newer(product, self._supported)

    def _check_denied(self, product: str, line: int, interfaces: Sequence[Interface]) -> None:
        code, claim = Code.HOST_SUPPORT, f"the page lists {product} as unsupported"
        if product in self._configs and not self._is_for_another_function(product, interfaces):
            having = [name for name, says in self._siblings(product).items() if says]
            witnesses = [self._host.shown(self._configs[product]), *having[:1]]
            shown = f"{' and '.join(witnesses)} {'have' if having else 'has'} it"
            if having and not self._other_functions:
                code = Code.HOST_PRODUCT
                subject = f"support on {product}"
                self._recorder.failed(line, subject, "host", f"{claim}, but {shown}", [product])
        elif product not in self._configs and (branch := self._branch(product, interfaces)):
            shown = f"{branch} has a branch for it"
        else:
            return
        self._recorder.report(line, code, f"{claim}, but {shown}", "denied products")

    def _is_for_another_function(self, product: str, interfaces: Sequence[Interface]) -> bool:
        """Return whether a product may be configured only for another function of the operator.

        A function is often added for the newer chips alone, but seldom kept from them.
        """
        if not self._has_other_function(product) or self._is_newer(product, self._supported):
            return False
        return not any(
            self._is_admitted(product, each.limits) for each in interfaces if each.limits
        )

    def _has_other_function(self, product: str) -> bool:
        return any(self._says(page, product) for page in self._other_functions)

    def _is_admitted(self, product: str, limits: Limits) -> bool:
        """Whether the first phase takes the product, and refuses another that a sibling has."""
        results = {
            each.id: limits.survey(each, {}).answer.result
            for each in self._document.catalog.products
            if self._support.get(each.id) is False and self._has_other_function(each.id)
        }
        return results[product] is Result.ACCEPTED and Result.REFUSED in results.values()

    def _is_newer(self, product: str, others: Collection[str]) -> bool:
        """Whether its architecture is later than theirs. The catalog begins with the latest."""
        among = [p for p in self._document.catalog.products if p.id == product or p.id in others]
        return among[0].id == product and all(p.npu_arch != among[0].npu_arch for p in among[1:])

    def _branch(self, product: str, interfaces: Sequence[Interface]) -> str:
        """Return where the code has a branch for a product newer than all the supported ones.

        Code keeps its branches for chips that were given up, and experiments copy them.
        """
        if not self._is_newer(product, self._supported) or "experimental" in self._path.parts:
            return ""
        products = {each.id: each for each in self._document.catalog.products}
        supported = [products[id_] for id_ in self._supported]
        places = (i.limits.branch_for(products[product], supported) for i in interfaces if i.limits)
        return next((self._host.shown(place) for place in places if place), "")

    def _against_support(self, product: str, interfaces: Sequence[Interface]) -> str:
        """Return what speaks against a product that is not configured, if anything.

        CANN has kernels of its own for older chips, so a definition alone shows little.
        It counts if the layer is generated, if all aclnn pages deny what the README says, or if the
        product is newer than all configured ones, with no AI CPU kernel and no denial in the
        README.
        """
        siblings = self._siblings(product)
        is_denied = {*siblings.values()} == {False}
        shown = (
            f"{self._host.shown(min(self._configs.values()))} has only {', '.join(self._configs)}"
        )
        if self._is_readme and is_denied:
            shown += f" and {next(iter(siblings))} denies it"
        elif not any(interface.is_generated for interface in interfaces):
            # Where the README denies it, the function is known to turn to another operator there.
            is_served = is_denied or self._host.definitions(self._folder).has_cpu_kernel
            if is_served or not self._is_newer(product, self._configs):
                return ""
        return shown
