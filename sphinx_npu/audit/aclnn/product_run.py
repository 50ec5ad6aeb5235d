"""Run a reference kernel on what a page claims, for each product and dtype."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from sphinx_npu.audit.aclnn.allowed import Allowed, leave_ranks_unchecked
from sphinx_npu.audit.aclnn.calls import (
    Arguments,
    Refusals,
    execute_all,
    own_arguments,
    record_run,
    typed_as,
)
from sphinx_npu.audit.aclnn.inputs import Inputs, from_table
from sphinx_npu.audit.page.wording import spell_ranks
from sphinx_npu.ops.annotations import DType
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import Claim, TensorType, spelled
from sphinx_npu.ops.claims.matching import fits
from sphinx_npu.ops.definition import REQUIRED, Binding, Kernel, ScalarSpec, TensorSpec
from sphinx_npu.ops.runtime.execution import Execution
from sphinx_npu.ops.runtime.runner import Runner, unimplemented
from sphinx_npu.products.target import Target

_DOUBTFUL = "the kernel lacks it, and a sentence that was not read may exclude it"
_FOREIGN = "the kernel lacks it, but is not this experimental implementation's"


@dataclass
class ProductRun:
    """Checks one function's claims on one product by running the reference kernel."""

    runner: Runner
    kernel: Kernel
    target: Target
    refusals: Refusals
    #: The kernel's parameter or output for each of the page's names.
    specs: Mapping[str, TensorSpec | ScalarSpec]
    allowed: dict[str, Allowed]
    #: Whether the page is of another implementation than the kernel, which may take more.
    is_foreign: bool

    def check(self, line: int, examples: list[Inputs]) -> None:
        """Check the support, examples, dtypes, ranks and directions. `line` is the prototype's."""
        kernel, subject = self.kernel, f"support of {self.kernel.name}"
        if not kernel.bindings(self.target):
            self._refuse(line, subject, f"the page claims {kernel.name}, which has no kernel there")
            return
        if fault := self.runner.verify(kernel, self.target).fault:
            self._refuse(line, subject, f"the kernel of {kernel.name} failed: {fault}")
            return
        working = [arguments for inputs in examples if (arguments := self._run_example(inputs))]
        arguments = working[0] if working else self._made_up()
        binding = self._likeliest(kernel.bindings(self.target))
        self._settle(line, subject, binding, self._execute([(binding, arguments)])[0])
        self._check_dtypes(arguments)
        self._check_ranks()
        self._check_directions()

    @property
    def _is_builtin(self) -> bool:
        return self.kernel.name not in self.runner.library.own

    @property
    def _tensors(self) -> Iterator[tuple[TensorSpec, Allowed]]:
        for name, spec in self.specs.items():
            if isinstance(spec, TensorSpec) and name in self.allowed:
                yield spec, self.allowed[name]

    def _likeliest(self, bindings: list[Binding]) -> Binding:
        """Choose a binding that can run, with as many of the page's dtypes as possible."""
        claimed = [(spec.dtype, allowed.dtypes) for spec, allowed in self._tensors]
        return min(
            bindings,
            key=lambda b: (len(unimplemented(b)), sum(b[v] not in names for v, names in claimed)),
        )

    def _arguments(self, inputs: Inputs) -> Arguments | None:
        """Return the inputs by the kernel's names, or None if one is unknown or unusable."""
        arguments, own = {}, self.kernel.examples[0].arguments
        for name, spec in self.specs.items():
            if spec.name not in self.kernel.parameters:
                continue
            if name in inputs.values:
                arguments[spec.name] = value = inputs.values[name]
                if isinstance(spec, TensorSpec):
                    is_usable = value is not None or spec.is_optional
                else:
                    is_usable = fits(spec, value)
                if not is_usable:
                    return None
            elif inputs.line is not None or isinstance(spec, TensorSpec):
                return None
            elif spec.default is REQUIRED and spec.name in own:
                arguments[spec.name] = own[spec.name]
        tensors = (t for spec in self.kernel.inputs for t in items(arguments.get(spec.name)))
        return None if any(t.size > self.runner.limits.max_elements for t in tensors) else arguments

    def _made_up(self) -> Arguments:
        """Make up arguments from the table, or take the kernel's own if those do not run."""
        if arguments := self._arguments(from_table(self.allowed)):
            binding = self._likeliest(self.kernel.bindings(self.target))
            if self._execute([(binding, arguments)])[0].results:
                return arguments
        return own_arguments(self.kernel)

    def _run_example(self, inputs: Inputs) -> Arguments | None:
        """Run an example and check its shapes. Return its arguments if it gave results."""
        assert inputs.line is not None
        if (arguments := self._arguments(inputs)) is None:
            reason = "an argument cannot be followed, or is too large"
            self.refusals.recorder.unchecked(inputs.line, "example", reason, [self.target.label])
            return None
        given = [
            (spec.dtype, tensor.dtype)
            for name, spec in self.specs.items()
            if isinstance(spec, TensorSpec)
            for tensor in items(inputs.values.get(name))
        ]
        bindings = [b for b in self.kernel.bindings(self.target) if not unimplemented(b)]
        binding = max(
            bindings or self.kernel.bindings(self.target),
            key=lambda b: sum(b[variable] == dtype for variable, dtype in given),
        )
        [run] = self._execute([(binding, arguments)])
        if run.rejected:
            call = Claim(self.kernel.name, typed_as(self.kernel, arguments, binding))
            self._refuse(inputs.line, "example", f"the kernel rejects {call}: {run.rejected}")
        elif faults := list(self._wrong_shapes(inputs, run)):
            for line, message in faults:
                self._refuse(line, "example", message)
        elif any(binding[variable] != dtype for variable, dtype in given):
            self._refuse_combination(inputs.line, given)
        else:
            self._settle(inputs.line, "example", binding, run)
        return arguments if run.results else None

    def _refuse_combination(self, line: int, given: list[tuple[DType, str]]) -> None:
        """Report an example's dtypes, unless the kernel takes them on some other product."""
        products = self.target.siblings()
        bindings = (binding for target in products for binding in self.kernel.bindings(target))
        if self.is_foreign or any(all(b[v] == dtype for v, dtype in given) for b in bindings):
            reason = "the kernel lacks its dtypes on this product; its shapes were run in others"
            self.refusals.recorder.unchecked(line, "example", reason, [self.target.label])
        else:
            names = ", ".join(dtype for _, dtype in given)
            self._refuse(
                line, "example", f"the kernel does not take the example's {names} together"
            )

    def _check_directions(self) -> None:
        written = {result.name for result in self.kernel.results}
        for spec, allowed in self._tensors:
            row = allowed.row
            is_input = spec.name in self.kernel.parameters
            if spec.name not in written and row.is_output:
                wrong = "an output, but the kernel only reads it"
            elif not is_input and row.is_input:
                wrong = "an input, but the kernel only writes it"
            else:
                continue
            subject = f"direction of {row.name}"
            self._refuse(row.line, subject, f"the table has {row.name} as {wrong}")

    def _wrong_shapes(self, inputs: Inputs, run: Execution) -> Iterator[tuple[int, str]]:
        results = dict(zip((spec.name for spec in self.kernel.results), run.results, strict=False))
        for name, spec in self.specs.items():
            ours, theirs = (items(results.get(spec.name)), items(inputs.values.get(name)))
            if ours and theirs and _shapes(ours) != _shapes(theirs):
                given, computed = (" and ".join(_shapes(t, exact=True)) for t in (theirs, ours))
                message = f"the example gives {name} the shape {given}, but the kernel returns"
                yield inputs.lines[name], f"{message} {computed}"

    def _check_dtypes(self, arguments: Arguments) -> None:
        bindings, recorder = self.kernel.bindings(self.target), self.refusals.recorder
        claims, refused = [], defaultdict(list)
        for spec, allowed in self._tensors:
            name = allowed.parameter.name
            for dtype, line in allowed.dtypes.items():
                if having := [binding for binding in bindings if binding[spec.dtype] == dtype]:
                    given = self._passing(spec, arguments)
                    claims.append((line, f"{name}: {dtype}", self._likeliest(having), given))
                elif dtype in allowed.settled and self._is_builtin:
                    continue  # The repository's own code takes it.
                elif dtype in allowed.doubtful or self.is_foreign:
                    reason = _FOREIGN if self.is_foreign else _DOUBTFUL
                    recorder.unchecked(line, f"{name}: {dtype}", reason, [self.target.label])
                else:
                    refused[dtype].append((line, name))
        self._refuse_dtypes(refused)
        runs = self._execute([(binding, given) for _, _, binding, given in claims])
        for (line, subject, binding, _), run in zip(claims, runs, strict=True):
            self._settle(line, subject, binding, run)

    def _refuse_dtypes(self, refused: dict[str, list[tuple[int, str]]]) -> None:
        """Report refused dtypes in groups, since one forgotten note makes many claims false."""
        alike = defaultdict(list)
        for dtype, places in refused.items():
            alike[tuple(places)].append(dtype)
        for rows, names in alike.items():
            claimed = f"{', '.join(names)} for {', '.join(name for _, name in rows)}"
            message = f"the page allows {claimed}, but the kernel of {self.kernel.name} does not"
            for (line, name), dtype in product(rows, names):
                self.refusals.add(line, f"{name}: {dtype}", message, self.target.label, rows[0][0])

    def _passing(self, spec: TensorSpec, arguments: Arguments) -> Arguments:
        """Return arguments that include a tensor, since leaving it out would not test its dtype."""
        if spec.name not in self.kernel.parameters or arguments.get(spec.name) is not None:
            return arguments
        cases = [c for c in self.kernel.examples if c.arguments.get(spec.name) is not None]
        return own_arguments(replace(self.kernel, examples=cases)) if cases else arguments

    def _check_ranks(self) -> None:
        """Compare the page's ranks with those that the kernel states. Nothing is run."""
        recorder = self.refusals.recorder
        for spec, allowed in self._tensors:
            line, subject = allowed.row.line, f"ranks of {allowed.parameter.name}"
            if "ranks" in allowed.settled and self._is_builtin:
                continue
            if not allowed.ranks:
                leave_ranks_unchecked(recorder, allowed, "")
            elif not (spec.rank or spec.axes):
                leave_ranks_unchecked(recorder, allowed, "the kernel states no ranks")
            elif wrong := frozenset(rank for rank in allowed.ranks if not spec.allows_rank(rank)):
                taken = f"rank {spec.rank}" if spec.rank else f"the shape {spec.axes}"
                claimed = f"{allowed.parameter.name} rank {spell_ranks(wrong)}"
                self._refuse(
                    line, subject, f"the page allows {claimed}, but the kernel has {taken}"
                )
            else:
                recorder.matched(line, subject, "kernel")

    def _execute(self, calls: list[tuple[Binding, Arguments]]) -> list[Execution]:
        return execute_all(self.runner, self.kernel, self.target, calls)

    def _settle(self, line: int, subject: str, binding: Binding, run: Execution) -> None:
        record_run(self.refusals, self.target, line, subject, binding, run)

    def _refuse(self, line: int, subject: str, message: str) -> None:
        self.refusals.add(line, subject, message, self.target.label)


def _shapes(tensors: list[TensorType], *, exact: bool = False) -> list[str]:
    """Spell the tensors' shapes. Unless `exact`, `[1]` counts as a scalar, as it does in aclnn."""
    return [spelled(t.shape if exact or t.shape != (1,) else ()).replace(" ", "") for t in tensors]
