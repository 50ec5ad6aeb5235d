"""Check a page's support section against the operator's definition and its first phase.

A sibling page only adds weight to what the code shows.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.markdown.support_section import read_support, support_lines, support_of
from sphinx_npu.source.host.conventions import FUNCTION, PLAN, is_operator_page, operator_folder
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.interface import Interface
from sphinx_npu.source.host.limits import Limits
from sphinx_npu.source.host.repository import HostCode

#: The cause that a page's findings on products which it lacks share.
_DENIED = "denied products"
_GRAPH_MODE = re.compile("图模式|test_geir|graph mode", re.IGNORECASE)


class SupportChecks:
    """Checks the support section of one aclnn page or README."""

    def __init__(self, recorder: Recorder, host: HostCode, path: Path, document: Document) -> None:
        self._recorder, self._host, self._document = recorder, host, document
        self._support, catalog = read_support(document), document.catalog
        self._supported = [product for product, says in self._support.items() if says]
        self._path, self._folder = path, operator_folder(path)
        self._is_readme = not is_operator_page(path)
        self._products = {each.id: each for each in catalog.products}
        self._found = host.definitions(self._folder)
        self._configs = {
            product: place
            for definition in self._found.defined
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

    def _layers(self) -> Iterator[Limits]:
        """Yield the first phases that a README describes, if its operator has no definition."""
        for page in self._pages if self._is_readme and not self._found.defined else ():
            for name in FUNCTION.findall(page.stem)[:1]:
                if limits := self._host.limits(name + PLAN, [self._folder]):
                    yield limits

    def _siblings(self, product: str) -> dict[str, bool | None]:
        """Return what a README's aclnn pages say of the product, or an aclnn page's README."""
        pages = self._pages if self._is_readme else [self._folder / "README.md"]
        return {relative_path(p, self._host.files.root): self._says(p, product) for p in pages}

    def _says(self, page: Path, product: str) -> bool | None:
        return (support_of(self._host.files.text(page), self._document.catalog) or {}).get(product)

    def check(self, interfaces: Sequence[Interface]) -> None:
        """Check each product. `interfaces` are those of the page's functions."""
        lines = support_lines(self._document)
        unconfigured, omitted = defaultdict(list), {}
        products = self._document.products if lines else []
        for product in sorted(products, key=lambda each: lines.get(each, 0)):
            if product not in lines:
                must_list = self._must_list(product, interfaces)
                if must_list and (shown := self._for_support(product, interfaces)):
                    omitted[product] = shown
            elif not self._support[product]:
                self._check_denied(product, lines[product], interfaces)
            elif interfaces and all(product in each.closed for each in interfaces):
                unconfigured[f"{interfaces[0].closed[product]} for every call"].append(product)
            elif product in self._configs:
                self._recorder.matched(lines[product], "support", "host", [product])
            elif self._configs and (shown := self._against_support(product, interfaces)):
                unconfigured[shown].append(product)
        for shown, lacking in unconfigured.items():
            message = f"the page lists {', '.join(lacking)} as supported, but {shown}"
            self._recorder.report(lines[lacking[0]], Code.HOST_SUPPORT, message, "unconfigured")
        for shown in list(omitted.values())[:1]:
            message = f"the page does not list {', '.join(omitted)}, but {shown}"
            self._recorder.report(max(lines.values()), Code.HOST_SUPPORT, message, _DENIED)

    def _must_list(self, product: str, interfaces: Sequence[Interface]) -> bool:
        """Whether a product that the code has belongs in this page's list.

        A README needs each that no aclnn page denies. An aclnn page needs a newer chip, and a
        generated function any whose architecture is known: others have no aclnn functions.
        """
        if self._is_readme:
            return False not in self._siblings(product).values()
        if self._products[product].npu_arch and any(each.is_generated for each in interfaces):
            return True
        return bool(self._supported) and self._is_newer(product, self._supported)

    def _check_denied(self, product: str, line: int, interfaces: Sequence[Interface]) -> None:
        if not (shown := self._for_support(product, interfaces)):
            return
        code, claim = Code.HOST_SUPPORT, f"the page lists {product} as unsupported"
        having = [name for name, says in self._siblings(product).items() if says]
        if having and product in self._configs:
            shown = f"{self._host.shown(self._configs[product])} and {having[0]} have it"
            if not self._other_functions:
                code, subject = Code.HOST_PRODUCT, f"support on {product}"
                self._recorder.failed(line, subject, "host", f"{claim}, but {shown}", [product])
        self._recorder.report(line, code, f"{claim}, but {shown}", _DENIED)

    def _for_support(self, product: str, interfaces: Sequence[Interface]) -> str:
        """Return what in the code shows that the page's subject runs on a product, if anything."""
        layers = [each.limits for each in interfaces if each.limits]
        if product not in self._configs:
            return self._branch(product, layers or self._layers())
        is_refused = layers and all(
            each.result_on(self._products[product]) is Result.REFUSED for each in layers
        )
        if is_refused or self._is_stray(product) or self._is_for_another_function(product, layers):
            return ""
        return f"{self._host.shown(self._configs[product])} has it"

    def _is_stray(self, product: str) -> bool:
        """Whether the build names its chips, and leaves out this one that is configured."""
        built = {self._document.catalog.product_called(soc) for soc in self._found.built_for}
        return bool(built) and self._products[product] not in built

    def _is_for_another_function(self, product: str, layers: list[Limits]) -> bool:
        """Return whether a product may be configured only for another function of the operator.

        A function that is written by hand must show that it is meant for the chip too.
        """
        is_newer = self._is_newer(product, self._supported)
        if not self._has_other_function(product):
            return bool(self._other_functions and layers) and not is_newer
        if is_newer and (not layers or self._branch(product, layers)):
            return False
        return not any(self._is_admitted(product, each) for each in layers)

    def _has_other_function(self, product: str) -> bool:
        return any(self._says(page, product) for page in self._other_functions)

    def _is_admitted(self, product: str, limits: Limits) -> bool:
        """Whether the first phase takes the product, and refuses another that a sibling has."""
        results = {
            id_: limits.result_on(each)
            for id_, each in self._products.items()
            if not self._support.get(id_) and self._has_other_function(id_)
        }
        return results[product] is Result.ACCEPTED and Result.REFUSED in results.values()

    def _is_newer(self, product: str, others: Collection[str]) -> bool:
        """Whether its architecture is later than theirs. The catalog begins with the latest."""
        among = [p for p in self._document.catalog.products if p.id == product or p.id in others]
        return among[0].id == product and all(p.npu_arch != among[0].npu_arch for p in among[1:])

    def _branch(self, product: str, layers: Iterable[Limits]) -> str:
        """Say where the code has a branch for a product newer than all the supported ones.

        Code keeps its branches for chips that were given up, and experiments copy them.
        """
        if not self._is_newer(product, self._supported) or "experimental" in self._path.parts:
            return ""
        supported = [self._products[id_] for id_ in self._supported]
        places = (each.branch_for(self._products[product], supported) for each in layers)
        return next((f"{self._host.shown(p)} has a branch for it" for p in places if p), "")

    def _is_all_configured(self) -> bool:
        """Whether the definition has each product that an aclnn page supports."""
        others = self._products.keys() - self._configs.keys()
        return not any(self._says(page, product) for page in self._pages for product in others)

    def _against_support(self, product: str, interfaces: Sequence[Interface]) -> str:
        """Return what speaks against a product that is not configured, if anything.

        CANN has kernels of its own for older chips, so a definition alone shows little.
        It counts if the layer is generated, if the aclnn pages deny what a README without graph
        mode says and offer only configured products, or if the product is newer than all configured
        ones, with no AI CPU kernel and no denial in the README.
        """
        siblings = self._siblings(product)
        is_denied = {*siblings.values()} == {False}
        shown = (
            f"{self._host.shown(min(self._configs.values()))} has only {', '.join(self._configs)}"
        )
        is_aclnn_only = self._is_readme and not _GRAPH_MODE.search(self._document.draft.full)
        if is_aclnn_only and is_denied and self._is_all_configured():
            shown += f" and {next(iter(siblings))} denies it"
        elif not any(interface.is_generated for interface in interfaces):
            # Where the README denies it, the function is known to turn to another operator there.
            is_served = (is_denied and not self._is_readme) or self._found.has_cpu_kernel
            if is_served or not self._is_newer(product, self._configs):
                return ""
        return shown
