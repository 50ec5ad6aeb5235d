"""Judge an `npu:op` role by the repository's code, and run it in PyTorch on request."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sphinx_npu.audit.claims import repository_claims
from sphinx_npu.audit.claims.repository_operators import RepositoryOperator
from sphinx_npu.ops.aten.reference import Aten
from sphinx_npu.ops.claim_syntax import Claim
from sphinx_npu.ops.claims.dynamic import calls_of
from sphinx_npu.ops.claims.matching import UNSEEN, ClaimError, false_claim, naming
from sphinx_npu.ops.claims.outcome import Outcome, Status
from sphinx_npu.products.target import Target
from sphinx_npu.source.host.first_phase import Result


@dataclass
class RepositoryCheck:
    """Judges one role by an operator's header and host code, and fills in its outcome."""

    outcome: Outcome
    operator: RepositoryOperator
    aten: Aten | None = None

    def examine(self, claim: Claim, audience: Sequence[Target]) -> list[tuple[Target, ClaimError]]:
        targets = [t for t in audience if t.product and self.operator.exists_on(t.product)]
        self.outcome.refused_by = "header"
        if claim.arguments is None:
            dtypes = repository_claims.dtypes_on(
                self.operator, [t.product for t in targets if t.product]
            )
            self.show_header(dtypes, targets)
            return []
        calls = calls_of(claim)
        repository_claims.check_form(calls[0], self.operator)
        if not targets:
            raise false_claim(f"the product has no {self.operator.name}" if audience else UNSEEN)
        lacking, errors = [], []
        for target in targets:
            try:
                basis = self.judge(claim, calls, target) or "header"
            except ClaimError as error:
                lacking.append((target, error))
                continue
            self.outcome.products.append(target.label)
            self.outcome.bases.setdefault(basis, []).append(target.label)
            try:
                self._run_in_torch(claim, calls, target)
            except ClaimError as error:
                errors.append((target, error))
        if claim.tolerance is not None:
            self.outcome.unchecked = [f"within {claim.tolerance:g}"]
            self.outcome.doubts["only a kernel measures a rounding error"] = self.outcome.products
        if self.outcome.unchecked or self.outcome.bases.keys() == {"header"}:
            self.outcome.status = Status.UNCHECKED
        return errors if self.outcome.products else lacking

    def show_header(
        self,
        dtypes: repository_claims.Dtypes,
        targets: Sequence[Target],
    ) -> None:
        if not targets:
            self.outcome.status = Status.UNAVAILABLE
            return
        self.outcome.text = repository_claims.signature(self.operator, dtypes)
        self.outcome.products = [target.label for target in targets]
        self.outcome.bases = dict.fromkeys(
            ["header", "host"] if dtypes else ["header"], self.outcome.products
        )
        self.outcome.note_dtypes(dtypes.values())

    def judge(
        self,
        claim: Claim,
        calls: Sequence[Claim],
        target: Target,
    ) -> str:
        """Return "host" if the host checks accept every call, or "" if that is unknown.

        Raise `ClaimError` if they refuse one.
        """
        assert target.product is not None
        for call in calls:
            result, why = self.operator.judge(call, target.product)
            if result is Result.REFUSED:
                self.outcome.refused_by = "host"
                with naming(call, claim):
                    raise false_claim(f"the host code refuses it: {why}")
            if result is Result.UNKNOWN:
                self.outcome.doubts.setdefault(why, []).append(target.label)
                return ""
        return "host"

    def _run_in_torch(
        self,
        claim: Claim,
        calls: Sequence[Claim],
        target: Target,
    ) -> None:
        if not (self.aten and target.product):
            return
        self.outcome.refused_by = "torch"
        for call in calls:
            with naming(call, claim):
                if why := repository_claims.run_in_torch(
                    self.aten, self.operator, call, target.product
                ):
                    self.outcome.doubts.setdefault(why, []).append(target.label)
                    return
        self.outcome.bases.setdefault("torch", []).append(target.label)
