"""Call a golden. This runs in a worker process, which it confines first.

The limits stop accidents. They are no defence against code that means harm.
"""

from __future__ import annotations

import inspect
import os
import random
import re
import runpy
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sphinx_npu.ops.calling import each, items
from sphinx_npu.ops.claims import TensorType, is_typed
from sphinx_npu.ops.execution import sampled

MEMORY_LIMIT = 4 * 2**30
_SOCKETS = (
    "socket.__new__",
    "socket.connect",
    "socket.bind",
    "socket.getaddrinfo",
    "socket.gethostby",
)
# Another program would be free of the hook.
_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_SYNONYMS = {
    "self": "x",
    "input": "x",
    "dim": "axis",
    "dims": "axis",
    "axes": "axis",
    "eps": "epsilon",
}
_SYNONYMS |= {"selft": "x", "gradoutput": "grad", "gradout": "grad", "grads": "grad", "dy": "grad"}
_refused: list[str] = []


@dataclass(frozen=True)
class GoldenCall:
    operator: str
    #: Every argument of the first phase, in its order.
    values: dict[str, Any]
    outputs: list[str]
    #: The arguments that are `aclScalar`s.
    scalars: list[str]
    soc: str


@dataclass(frozen=True)
class GoldenRun:
    results: list[TensorType] = field(default_factory=list)
    #: Continues "the golden …".
    failure: str | None = None
    #: Whether it met one of the limits, which is worth telling the user.
    is_misconduct: bool = False


class _Unusable(Exception):
    pass


def run_golden(path: Path, call: GoldenCall) -> GoldenRun:
    _confine()
    _refused.clear()
    random.seed(0)
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)
    try:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch), np.errstate(all="ignore"):
            function, is_aclnn = _entry(_namespace(path), call.operator)
            returned = _call_aclnn(function, call) if is_aclnn else _call_kernel(function, call)
            results = list(_types(returned))
    except _Unusable as error:
        return GoldenRun(failure=str(error))
    except ModuleNotFoundError as error:
        return GoldenRun(failure=f"needs {error.name}, which is not installed")
    except MemoryError:
        return GoldenRun(failure=f"needs more than {MEMORY_LIMIT >> 30} GiB", is_misconduct=True)
    except (Exception, SystemExit) as error:
        if _refused:
            return GoldenRun(failure=f"tried to {_refused[0]}", is_misconduct=True)
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        return GoldenRun(failure=f"raised {cause}")
    return GoldenRun(results, None if results else "returned no tensor")


@cache
def _confine() -> None:
    sys.dont_write_bytecode = True
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit.
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))

    def refuse(event: str, arguments: object) -> None:
        if event.startswith((*_SOCKETS, *_PROGRAMS)):
            _refused.append("open a socket" if event.startswith("socket") else "start a program")
            raise PermissionError(f"a golden may not {_refused[-1]}")

    sys.addaudithook(refuse)


@cache
def _namespace(path: Path) -> dict[str, Any]:
    return runpy.run_path(str(path), run_name="golden")


def _entry(namespace: Mapping[str, Any], operator: str) -> tuple[Callable[..., Any], bool]:
    """The function to call, and whether it follows the aclnn signature."""
    registry, specs = namespace.get("__golden__", {}), namespace.get("__spec__") or {}
    for_aclnn = {**specs, **registry.get("aclnn", {})}.get(operator)
    for_kernels = registry.get("kernel") or {
        name: entry for name, entry in specs.items() if not re.match(r"aclnn|\w+\.", name)
    }
    own = for_kernels.get(re.sub(r"(?<!^)(?=[A-Z])", "_", operator.removeprefix("aclnn")).lower())
    entries = [entry for entry in (for_aclnn, own) if entry] or list(set(for_kernels.values()))
    if not for_aclnn and not own and len(entries) != 1:
        raise _Unusable(f"registers {len(entries) or 'no'} functions, and none for {operator}")
    found = namespace[entries[0]] if isinstance(entries[0], str) else entries[0]
    return getattr(found, "golden", found), bool(for_aclnn)


def _call_aclnn(function: Callable[..., Any], call: GoldenCall) -> Any:
    """Such a golden takes every argument in order, with tensors and scalars in PyTorch."""
    import torch  # type: ignore[import-not-found, unused-ignore]

    def converted(tensor: Any) -> Any:
        if dtype := getattr(torch, tensor.dtype.name, None):
            is_native = tensor.dtype.kind != "V" and "float8" not in tensor.dtype.name
            return torch.from_numpy(tensor if is_native else tensor.astype(np.float32)).to(dtype)
        return tensor

    arguments = sampled(call.values)
    for name, value in arguments.items():
        if is_typed(call.values[name]):
            arguments[name] = each(converted, value)
        elif name in call.scalars and value is not None:
            arguments[name] = torch.tensor(value)
    named = [
        p
        for p in inspect.signature(function).parameters.values()
        if p.kind <= p.POSITIONAL_OR_KEYWORD
    ]
    if len(named) < len(arguments):
        arguments = {name: value for name, value in arguments.items() if name not in call.outputs}
    if len(named) < len(arguments):
        raise _Unusable(f"has no place for {', '.join(list(arguments)[len(named) :])}")
    return function(*arguments.values())


def _call_kernel(function: Callable[..., Any], call: GoldenCall) -> Any:
    """Such a golden takes the device kernel's inputs in NumPy, under that kernel's names."""
    given = {name: value for name, value in call.values.items() if name not in call.outputs}
    signature = inspect.signature(function).parameters.values()
    parameters = [p for p in signature if p.kind not in {p.VAR_POSITIONAL, p.VAR_KEYWORD}]
    places = _places(given, parameters)
    arguments = {places[name]: value for name, value in sampled(given).items() if name in places}
    if any(p.kind is p.VAR_KEYWORD for p in signature):
        arguments = _context(call) | arguments
    ordered = [arguments.pop(p.name) for p in parameters if p.kind is p.POSITIONAL_ONLY]
    return function(*ordered, **arguments)


def _places(given: Mapping[str, Any], parameters: list[inspect.Parameter]) -> dict[str, str]:
    """The golden's parameter for each argument. `**kwargs` is no place: it would swallow one."""
    by_key = {_key(parameter.name): parameter.name for parameter in parameters}
    places = {name: by_key.pop(_key(name)) for name in given if _key(name) in by_key}
    free = [p for p in parameters if p.name not in places.values() and p.default is p.empty]
    tensors = [name for name, value in given.items() if name not in places and is_typed(value)]
    # Tensors keep their order, whatever they are called.
    places |= {name: p.name for name, p in zip(tensors, free, strict=False)}
    if homeless := [
        name for name, value in given.items() if name not in places and value is not None
    ]:
        raise _Unusable(f"has no place for {', '.join(homeless)}")
    if lacking := [parameter.name for parameter in free[len(tensors) :]]:
        raise _Unusable(f"needs {', '.join(lacking)}, which the page's call does not have")
    return places


def _key(name: str) -> str:
    key = re.sub(r"(?<=.)(?:optional|ref)$", "", name.lower().replace("_", ""))
    return _SYNONYMS.get(key, key)


def _context(call: GoldenCall) -> dict[str, Any]:
    """What the repository's test kit tells every golden."""
    soc = (
        call.soc.capitalize()
        .replace("910b", "910B")
        .replace("310p", "310P")
        .replace("310b", "310B")
    )
    context: dict[str, Any] = {"short_soc_version": soc, "full_soc_version": soc}
    for side in ("input", "output"):
        values = [
            v for name, v in call.values.items() if (name in call.outputs) == (side == "output")
        ]
        tensors = [items(value)[0] for value in values if is_typed(value)]
        context[f"{side}_dtypes"] = [tensor.dtype for tensor in tensors]
        context[f"{side}_ori_shapes"] = [tensor.shape for tensor in tensors]
        context[f"{side}_formats"] = context[f"{side}_ori_formats"] = ["ND"] * len(tensors)
    return context


def _types(returned: Any) -> Iterator[TensorType]:
    if isinstance(returned, list | tuple):
        for item in returned:
            yield from _types(item)
    elif hasattr(returned, "shape") and hasattr(returned, "dtype"):
        yield TensorType(str(returned.dtype).removeprefix("torch."), tuple(returned.shape))
