"""Decide what an `npu:op` role may show, and what is wrong with it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from sphinx_npu.audit.claims import repository_claims
from sphinx_npu.audit.claims.declared_functions import declared_function
from sphinx_npu.audit.claims.repository_check import RepositoryCheck
from sphinx_npu.audit.claims.repository_operators import RepositoryOperator, RepositoryOperators
from sphinx_npu.findings import Code, did_you_mean
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.aten.reference import Aten
from sphinx_npu.ops.claim_syntax import (
    Claim,
    ClaimSyntaxError,
    normalised,
    operator_name,
    parse_claim,
    spelled_results,
)
from sphinx_npu.ops.claims import matching
from sphinx_npu.ops.claims.dynamic import admits, calls_of
from sphinx_npu.ops.claims.matching import ClaimError, false_claim
from sphinx_npu.ops.claims.outcome import Outcome, Status
from sphinx_npu.ops.claims.precision import excess, measured
from sphinx_npu.ops.definition import Binding, Kernel
from sphinx_npu.ops.runtime.runner import Runner, unimplemented
from sphinx_npu.ops.signatures import signature, supported_dtypes
from sphinx_npu.products.target import Target
from sphinx_npu.source.host.repository import HostCode
from sphinx_npu.source.index import SourceIndex


class ClaimChecker:
    """Judges the text of `npu:op` roles by the kernels and the repository's code."""

    def __init__(
        self, runner: Runner, source: SourceIndex, host: HostCode, aten: Aten | None
    ) -> None:
        self.runner, self._source, self._aten = runner, source, aten
        self._operators = RepositoryOperators(host, source.headers)

    def host_dtypes(self, kernel: Kernel, audience: Sequence[Target]) -> repository_claims.Dtypes:
        """Return the dtypes in the repository's code, if they differ from a built-in kernel's."""
        operator, targets = self._counterpart(kernel), [t for t in audience if kernel.bindings(t)]
        if not operator or kernel.name in self.runner.library.own:
            return {}
        found = repository_claims.dtypes_on(operator, [t.product for t in targets if t.product])
        own = supported_dtypes(kernel, targets)
        differs = any(found[s.name] != own[s.dtype] for s in kernel.inputs if s.name in found)
        return found if differs else {}

    def _counterpart(self, kernel: Kernel) -> RepositoryOperator | None:
        """Return the repository's operator of the same name and parameters."""
        operator = self._operators.get(kernel.name)
        is_same = operator and {p.name for p in operator.inputs} == kernel.parameters.keys()
        return operator if is_same else None

    def examine(self, text: str, audience: Sequence[Target], *, is_entry: bool = False) -> Outcome:
        """Judge a role's text. `audience` has one target for each product that sees it."""
        text = normalised(text)
        outcome = Outcome(operator_name(text), text)
        errors: list[tuple[Target, ClaimError]] = []
        try:
            claim = parse_claim(text)
            if not (kernel := self.runner.kernels.get(claim.operator)):
                errors = self._without_kernel(outcome, claim, audience, is_entry=is_entry)
            elif claim.arguments is None:
                errors = self._signature(outcome, kernel, audience)
            else:
                errors = self._claim(outcome, claim, kernel, audience)
        except ClaimSyntaxError as error:
            outcome.problems.append((Code.KERNEL_CLAIM_SYNTAX, f"cannot read {text}: {error}"))
        except ClaimError as error:
            errors = [(target, error) for target in audience]
            if not audience:
                outcome.problems.append((error.code, f"{text}: {error}"))

        by_reason: dict[tuple[Code, str], list[str]] = defaultdict(list)
        for target, failure in errors:
            by_reason[failure.code, str(failure)].append(target.label)
        for (code, reason), products in by_reason.items():
            verdict = _VERDICTS.get(code, "cannot be checked")
            outcome.problems.append((code, f"{text} {verdict} on {', '.join(products)}: {reason}"))
        if any(code is not Code.KERNEL_UNCHECKED for code, _ in outcome.problems):
            outcome.status = Status.FAILED
        outcome.needs_label = 0 < len(outcome.products) < len(audience)
        return outcome

    def _without_kernel(
        self, outcome: Outcome, claim: Claim, audience: Sequence[Target], *, is_entry: bool
    ) -> list[tuple[Target, ClaimError]]:
        name = claim.operator
        operator = self._operators.get(name)
        if operator and not is_entry:
            return RepositoryCheck(outcome, operator, self._aten).examine(claim, audience)
        if not (function := declared_function(self._source, name)):
            names = [*self.runner.kernels, *self._operators.names()]
            kin = (word for word in self._source.headers.words if word[:3] == name[:3])
            hint = did_you_mean(name, [*names, *kin]) or "; list its module in npu_kernels"
            raise ClaimError(Code.KERNEL_UNKNOWN, f"unknown operator {name}{hint}")
        if claim.arguments is not None:
            message = f"{name} has no kernel to run a call; give its name alone"
            raise ClaimError(Code.KERNEL_UNKNOWN, message)
        outcome.products = [
            t.label
            for t in audience
            if not operator or (t.product and operator.exists_on(t.product))
        ]
        if operator and not outcome.products:
            outcome.status = Status.UNAVAILABLE
            return []
        outcome.text = re.sub(r"(?<=\() |,? (?=\))", "", " ".join(function.prototypes[0].split()))
        outcome.language, outcome.overloads = function.language, len(function.prototypes) - 1
        outcome.bases, outcome.is_declaration = {"header": outcome.products}, True
        return []

    def _signature(
        self, outcome: Outcome, kernel: Kernel, audience: Sequence[Target]
    ) -> list[tuple[Target, ClaimError]]:
        targets = [target for target in audience if kernel.bindings(target)]
        if not targets:
            outcome.status = Status.UNAVAILABLE
            return []
        runs = [(target, self.runner.verify(kernel, target)) for target in targets]
        if errors := [
            (t, ClaimError(Code.KERNEL_FAILED, run.fault)) for t, run in runs if run.fault
        ]:
            return errors
        if (operator := self._counterpart(kernel)) and (found := self.host_dtypes(kernel, targets)):
            RepositoryCheck(outcome, operator).show_header(found, targets)
            return []
        outcome.text = signature(kernel, targets)
        outcome.products = [target.label for target in targets]
        outcome.bases = {"kernel": outcome.products}
        outcome.unchecked = sorted({what for _, run in runs for what in run.unchecked})
        outcome.status = Status.UNCHECKED if outcome.unchecked else Status.CHECKED
        outcome.note_dtypes(supported_dtypes(kernel, targets).values())
        return []

    def _claim(
        self, outcome: Outcome, claim: Claim, kernel: Kernel, audience: Sequence[Target]
    ) -> list[tuple[Target, ClaimError]]:
        calls = calls_of(claim)
        matching.check_form(calls[0], kernel)
        for call in calls:
            with matching.naming(call, claim):
                matching.check_sizes(call, kernel, self.runner.limits.max_elements)
        if not audience:
            raise false_claim(matching.UNSEEN)
        lacking, errors = [], []
        operator, is_own = self._counterpart(kernel), kernel.name in self.runner.library.own
        # If a product has the operator, that others lack it is beside the point.
        for target in [target for target in audience if kernel.bindings(target)] or audience:
            basis = ""
            try:
                if operator and kernel.bindings(target):
                    basis = RepositoryCheck(outcome, operator).judge(claim, calls, target)
                binding = matching.matching_binding(calls[0], kernel, target)
            except ClaimError as error:
                if is_own or not basis:
                    lacking.append((target, error))
                    continue
                binding = None  # The repository wins over a built-in kernel's dtypes.
            outcome.products.append(target.label)
            if basis:
                outcome.bases.setdefault(basis, []).append(target.label)
            if binding is None:
                continue
            outcome.refused_by = "kernel"
            try:
                self._run(outcome, claim, calls, kernel, target, binding)
            except ClaimError as failure:
                errors.append((target, failure))
        return errors if outcome.products else lacking

    def _run(
        self,
        outcome: Outcome,
        claim: Claim,
        calls: Sequence[Claim],
        kernel: Kernel,
        target: Target,
        binding: Binding,
    ) -> None:
        if fault := self.runner.verify(kernel, target).fault:
            raise ClaimError(Code.KERNEL_FAILED, fault)
        if missing := sorted(unimplemented(binding)):
            outcome.status, outcome.unchecked = Status.UNCHECKED, missing
            reason = f"{dtypes.why_missing(missing)}, so the kernel did not run"
            raise ClaimError(Code.KERNEL_UNCHECKED, reason)
        for call in calls:
            with matching.naming(call, claim):
                self._execute(call, kernel, target, binding)
        outcome.bases.setdefault("kernel", []).append(target.label)

    def _execute(self, claim: Claim, kernel: Kernel, target: Target, binding: Binding) -> None:
        arguments = claim.arguments or {}
        [run] = self.runner.execute(kernel, target, [(binding, arguments)])
        if run.is_too_large:
            raise ClaimError(Code.KERNEL_CLAIM_SIZE, "its tensors do not fit in memory")
        if run.fault:
            raise ClaimError(Code.KERNEL_FAILED, run.fault)
        if run.rejected:
            raise false_claim(f"the operator rejects it: {run.rejected}")
        if not all(map(admits, claim.results, run.results)):
            actual, claimed = spelled_results(run.results), spelled_results(claim.results)
            raise false_claim(f"the kernel returned {actual}, not {claimed}")
        if claim.tolerance is not None:
            if all(dtypes.is_exact(binding[result.dtype]) for result in kernel.results):
                raise false_claim("its results are whole numbers, which have no rounding error")
            rounding = measured(self.runner, kernel, target, binding, arguments)
            if reason := excess(rounding, claim.tolerance):
                raise ClaimError(Code.KERNEL_TOLERANCE, reason)


_VERDICTS = {
    Code.KERNEL_CLAIM_FALSE: "is false",
    Code.KERNEL_TOLERANCE: "is false",
    Code.KERNEL_CLAIM_SIZE: "is refused",
    Code.KERNEL_FAILED: "failed",
    Code.KERNEL_UNCHECKED: "is unchecked",
}
