"""The two phases of the operators that an example calls."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from sphinx_npu.audit.aclnn.inputs import Inputs
from sphinx_npu.examples.channel import StandinArgument, StandinCall
from sphinx_npu.examples.objects import (
    Constant,
    DeviceTensor,
    Executor,
    List,
    Resource,
    c_type,
    tensors_in,
)
from sphinx_npu.examples.references import Operator, Results
from sphinx_npu.examples.runtime import Runtime
from sphinx_npu.findings import Code
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import TensorType
from sphinx_npu.source.host.conventions import PLAN

#: More than none, so that an example allocates and frees its workspace.
_WORKSPACE = 64
_MAX_ELEMENTS = 2**20
_UNKNOWN = object()


class FirstPhaseCall(NamedTuple):
    """A call of a first phase, without the numbers of its tensors."""

    operator: str
    inputs: Inputs


@dataclass
class OperatorCalls:
    """Answers an example's calls of operators, and passes other calls to the runtime."""

    runtime: Runtime
    #: Those that a header or the page declares, by name.
    declared: Mapping[str, Operator]
    compute: Callable[[Operator, dict[str, Any]], Results]
    plans: list[FirstPhaseCall] = field(default_factory=list)
    #: What each launch gave. Once one has failed, later ones would start from wrong numbers.
    results: list[Results] = field(default_factory=list)

    def serve(self) -> None:
        """Answer the example's calls until it ends."""
        for call in self.runtime.channel.calls():
            handle = self.runtime.handler(call.function) or self._handler(call)
            self.runtime.channel.answer(handle(call) or 0)

    def _handler(self, call: StandinCall) -> Callable[[StandinCall], int | None]:
        arguments, is_aclnn = call.arguments, call.function.startswith("aclnn")
        if is_aclnn and call.function.endswith(PLAN) and len(arguments) > 1:
            return self._plan
        if is_aclnn and len(arguments) == 4 and self.runtime.find(arguments[2].number, Executor):
            return self._launch
        if not call.function.startswith(
            ("aclrt", "aclInit", "aclFinal", "aclnnInit", "aclnnFinal")
        ):
            self._give_up(f"there is no reference for {call.function}")
            for tensor in (t for each in arguments for t in tensors_in(self._value(each))):
                tensor.is_changed = True
        return self.runtime.succeed

    def _give_up(self, reason: str) -> None:
        if not (self.results and self.results[-1].failure):
            self.results.append(Results(failure=reason))

    def _plan(self, call: StandinCall) -> None:
        runtime, name = self.runtime, call.function.removesuffix(PLAN)
        *given, size, executor = call.arguments
        values, place, operator = (
            list(map(self._value, given)),
            runtime.place(call),
            self.declared.get(name),
        )
        names = [parameter.name for parameter in operator.parameters] if operator else []
        for number, value in enumerate(values):
            is_read = bool(operator and names[number] not in operator.outputs)
            for each in [value, *value.items] if isinstance(value, List) else [value]:
                if isinstance(each, Resource):
                    runtime.check_alive(each, runtime.place(call, number))
            for tensor in tensors_in(value):
                self._check_tensor(tensor, is_read=is_read)
        if operator:
            inputs = Inputs(_arguments(operator, values, with_data=False), place.line)
            for name_, value in zip(names, values, strict=True):
                inputs.lines[name_] = next((t.place.line for t in tensors_in(value)), place.line)
            self.plans.append(FirstPhaseCall(name, inputs))
        runtime.store(size, _WORKSPACE)
        runtime.store(executor, runtime.add(Executor(place, False, name, values)))

    def _value(self, argument: StandinArgument) -> Any:
        if not argument.is_pointer:
            return argument.value
        if argument.element == "c" and argument.number:
            text = self.runtime.channel.read(argument.number, 256).partition(b"\0")[0]
            return text.decode("utf-8", "replace")
        return self.runtime.find(argument.number, Resource) or _UNKNOWN if argument.number else None

    def _check_tensor(self, tensor: DeviceTensor, *, is_read: bool) -> None:
        runtime, buffer = self.runtime, tensor.buffer
        if not buffer or buffer.is_guessed or tensor.is_guessed or tensor.is_changed:
            return
        buffer.dtype, upload = tensor.dtype, buffer.upload
        if buffer.freed:
            runtime.check_alive(buffer, tensor.place)
        # A helper sizes the buffer by the host's data, which is then what the writer must change.
        is_whole = upload and upload.copied == buffer.size and not tensor.start
        place, held = (
            (upload.place, upload.held)
            if upload and is_whole
            else (tensor.place, buffer.size - tensor.start)
        )
        if held < tensor.needs:
            runtime.faults.pop(place.line, None)  # That of the copy, which says less.
            name = place.named("its memory")
            runtime.report(place, f"{name} holds {held} bytes, but {tensor} needs {tensor.needs}")
        elif is_read and upload and not upload.is_zero and tensor.dtype.differs_from(upload.source):
            name, kind = upload.place.named("the host's data"), c_type(upload.source)
            message = f"{name} holds {kind}, but its tensor is made as {tensor.dtype}"
            runtime.report(upload.place, message, Code.EXAMPLE_TYPE)

    def _launch(self, call: StandinCall) -> None:
        runtime = self.runtime
        executor = runtime.find(call.arguments[2].number, Executor)
        assert executor is not None
        runtime.check_alive(executor, place := runtime.place(call, 2))
        executor.freed = None if executor.is_repeatable else (place.line, False)
        operator = self.declared.get(executor.operator)
        if call.function != executor.operator:
            self._give_up(f"{call.function} is launched after another operator's first phase")
        elif runtime.faults or not operator:
            self._give_up(f"{call.function} was not run")
        elif not (self.results and self.results[-1].failure):
            self.results.append(self._run(operator, executor))
        tensors = [tensor for value in executor.arguments for tensor in tensors_in(value)]
        if self.results[-1].failure and len(tensors) == 1:
            tensors[0].is_changed = True  # It works in place, and may give it another layout.

    def _run(self, operator: Operator, executor: Executor) -> Results:
        """Run the reference, and write its results into the example's buffers."""
        given = dict(zip((p.name for p in operator.parameters), executor.arguments, strict=True))
        values = _arguments(operator, executor.arguments, with_data=True)
        results = self.compute(operator, values)
        if results.refusal:
            self.runtime.report(executor.place, results.refusal, Code.EXAMPLE_REFUSED)
        for name, computed in results.tensors.items():
            tensors = tensors_in(given[name])
            for tensor, result in zip(tensors, items(computed), strict=False):
                view = tensor.view()
                assert view is not None
                if view.size != np.prod(result.shape) or not _is_alike(
                    view.shape, result.shape, results
                ):
                    if results.is_binding:
                        here = f"the example gives {name} the shape {list(tensor.shape)}"
                        message = f"{here}, but {operator.name} returns {list(result.shape)}"
                        self.runtime.report(tensor.place, message, Code.EXAMPLE_SHAPE)
                    return Results(failure=f"the reference gives {name} another shape")
                with np.errstate(all="ignore"):
                    view[...] = np.array(result.data).reshape(view.shape).astype(view.dtype)
        return replace(results, tensors={})


def _is_alike(ours: tuple[int, ...], theirs: tuple[int, ...], results: Results) -> bool:
    """Return whether an output has the shape of the reference's result.

    aclnn takes a tensor of one element for a scalar, and PyTorch drops more axes of 1.
    """
    return ours == theirs or not results.is_binding or {ours, theirs} == {(), (1,)}


def _arguments(operator: Operator, values: list[Any], *, with_data: bool) -> dict[str, Any]:
    """Return the known arguments by name, as the host checks and the references take them."""
    found = {}
    for parameter, value in zip(operator.parameters, values, strict=True):
        has_data = with_data and parameter.name not in operator.outputs
        plain = _plain(value, with_data=with_data, has_data=has_data)
        if plain is not _UNKNOWN:
            found[parameter.name] = plain
    return found


def _plain(value: Any, *, with_data: bool, has_data: bool) -> Any:
    if not isinstance(value, Resource):
        return value
    if isinstance(value, List):
        inner = [_plain(each, with_data=with_data, has_data=has_data) for each in value.items]
        is_known = inner and not any(each is _UNKNOWN or each is None for each in inner)
        return _UNKNOWN if not is_known else inner if tensors_in(value) else tuple(inner)
    if isinstance(value, Constant) and value.value is not None and not value.is_guessed:
        return value.value
    if not isinstance(value, DeviceTensor) or value.is_guessed or value.is_changed:
        return _UNKNOWN
    if not with_data:
        return TensorType(value.dtype.name, value.shape) if value.dtype.name else _UNKNOWN
    view = value.view()
    if view is None or view.size > _MAX_ELEMENTS:
        return _UNKNOWN
    return TensorType.of(view, with_data=has_data)
