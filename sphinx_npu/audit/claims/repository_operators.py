"""An operator as the repository declares it, for `npu:op`. It needs no kernel."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sphinx_npu.markdown.support_section import support_of
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import Claim, DynamicType, is_typed
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.cpp.evaluator.values import Variable
from sphinx_npu.source.cpp.headers import Headers
from sphinx_npu.source.cpp.reader import read_prototypes
from sphinx_npu.source.declarations import Definition, Member
from sphinx_npu.source.host.conventions import PLAN, definition_file, operator_folder
from sphinx_npu.source.host.enums import DTYPES
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.generated import generated_parameters
from sphinx_npu.source.host.interface import Interface, Judgement
from sphinx_npu.source.host.limits import TENSORS
from sphinx_npu.source.host.repository import HostCode


@dataclass
class RepositoryOperator:
    """An aclnn operator, known by its prototype, its host code and its page."""

    name: str
    parameters: list[Member]
    interface: Interface
    #: What its page says of each product. Host checks take many that the operator lacks.
    support: dict[str, bool]

    @cached_property
    def outputs(self) -> list[Member]:
        """The tensors that it writes.

        Many a header has `const aclTensor *out`, and some a first input that is not const.
        """
        return [
            p
            for p in self.parameters[1:]
            if p.base in TENSORS and not p.name.endswith("Ref")
            if not p.is_const or re.fullmatch(r"out|output|\w+Out(?<!gradOut)", p.name)
        ]

    @cached_property
    def inputs(self) -> list[Member]:
        return [parameter for parameter in self.parameters if parameter not in self.outputs]

    @cached_property
    def results(self) -> list[Member]:
        """The outputs, or else what is updated in place."""
        in_place = [parameter for parameter in self.inputs if parameter.name.endswith("Ref")]
        return self.outputs or in_place or self.inputs[:1]

    def exists_on(self, product: Product) -> bool:
        if self.support:
            return self.support.get(product.id, False)
        if self.interface.limits:
            is_described = product.soc_version and product.npu_arch
            answer = self.interface.limits.survey(product, {}).answer
            return bool(is_described) and answer.result is not Result.REFUSED
        return product.id in self.interface.configs or not self.interface.is_generated

    def dtypes(self, product: Product) -> dict[str, list[str]]:
        """Return the dtypes of each tensor for which the code lists them."""
        tensors = [p.name for p in self.parameters if p.base in TENSORS]
        wanted = {Variable(name, "dtype"): list(DTYPES) for name in tensors}
        listed = {}
        for (name, _), verdicts in self.interface.judge(product, wanted).verdicts.items():
            accepted = [
                dtype for dtype, (result, _) in verdicts.items() if result is Result.ACCEPTED
            ]
            if accepted and verdicts["string"].result is Result.REFUSED:
                listed[name] = accepted
        return listed

    def judge(self, claim: Claim, product: Product) -> Judgement:
        values = dict(claim.arguments or {})
        for parameter, typed in zip(self.outputs, claim.results, strict=False):
            if not any(isinstance(tensor, DynamicType) for tensor in items(typed)):
                values[parameter.name] = typed
        if limits := self.interface.limits:
            given = {self.interface.name_in_code(name) or "": v for name, v in values.items()}
            answer = limits.call(product, given)
            is_refused = answer.result is Result.REFUSED
            return Judgement(
                answer.result, self.interface.refusal(answer) if is_refused else answer.reason
            )
        wanted = {
            Variable(name, "dtype"): [
                tensor.dtype for tensor in items(value) if tensor.dtype in DTYPES
            ]
            for name, value in values.items()
            if is_typed(value)
        }
        verdicts = self.interface.judge(product, wanted).verdicts.values()
        each = [verdict for of_tensor in verdicts for verdict in of_tensor.values()]
        worst = Result.REFUSED, Result.UNKNOWN, Result.ACCEPTED
        return min(
            each,
            key=lambda v: worst.index(v.result),
            default=Judgement(Result.UNKNOWN, "it has no tensor"),
        )


class RepositoryOperators:
    """Finds a repository's aclnn operators by name."""

    def __init__(self, host: HostCode, headers: Headers) -> None:
        self._host, self._headers = host, headers
        self._found: dict[str, RepositoryOperator | None] = {}

    def get(self, name: str) -> RepositoryOperator | None:
        if name not in self._found:
            self._found[name] = self._find(name) if re.fullmatch(r"aclnn\w+", name) else None
        return self._found[name]

    def names(self) -> list[str]:
        return [name.removesuffix(PLAN) for name in self._headers.words if name.endswith(PLAN)]

    def _find(self, name: str) -> RepositoryOperator | None:
        # An experimental operator may have the name of a regular one.
        found = sorted(self._declarations(name), key=lambda pair: "experimental" in pair[0].parts)
        if not found:
            return None
        (place, parameters), files = found[0], self._host.files
        parts = (f for f in place.parents[:3] if f.name in {"op_api", "op_host", "docs"})
        folder = min(parts, key=lambda part: len(part.parts), default=place).parent
        pages = (files.text(p) for p in files.below(folder) if p.match("aclnn*.md"))
        text = next((text for text in pages if re.search(rf"\b{name}{PLAN}\s*\(", text)), "")
        interface = Interface(self._host, name, parameters, [folder, place.parent])
        return RepositoryOperator(
            name, parameters, interface, support_of(text, self._host.catalog) or {}
        )

    def _declarations(self, name: str) -> Iterator[tuple[Path, list[Member]]]:
        """Yield an operator's parameters from its header, else its page, else its definition."""
        files = self._host.files
        prototypes = [*self._headers.functions(name + PLAN)] or [
            Definition(page, prototype)
            for page in files.named(f"{name}.md")
            for written in re.findall(rf"\w+\s+{name}{PLAN}\s*\([^()]*\)", files.text(page))[:1]
            for prototype in read_prototypes(written, 1)
            if not prototype.errors and self._host.definitions(operator_folder(page)).defined
        ]
        yield from ((path, list(prototype.members[:-2])) for path, prototype in prototypes)
        for path in () if prototypes else files.named(definition_file(name)):
            definitions = self._host.definitions(path.parent.parent)
            for definition in () if definitions.has_own_layer else definitions.defined:
                yield path, generated_parameters(definition, name)
