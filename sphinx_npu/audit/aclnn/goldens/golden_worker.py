"""Call a golden. This runs in a worker process, which it confines first.

The limits stop accidents. They are no defence against code that means harm.
"""

from __future__ import annotations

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

from sphinx_npu.audit.aclnn.goldens.golden_arguments import (
    GoldenCall,
    UnusableGolden,
    call_aclnn,
    call_kernel,
)
from sphinx_npu.ops.claim_syntax import TensorType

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
_refused: list[str] = []


@dataclass(frozen=True)
class GoldenRun:
    """The results of one call of a golden, or why there are none."""

    results: list[TensorType] = field(default_factory=list)
    #: Continues "the golden …".
    failure: str | None = None
    #: Whether it met one of the limits, which is worth telling the user.
    is_misconduct: bool = False


def run_golden(path: Path, call: GoldenCall) -> GoldenRun:
    """Call the golden in a file, with fixed seeds and in a temporary folder."""
    _confine()
    _refused.clear()
    random.seed(0)
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)
    try:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch), np.errstate(all="ignore"):
            function, is_aclnn = _entry(_namespace(path), call.operator)
            returned = (
                call_aclnn(function, call)
                if is_aclnn
                else call_kernel(function, call, _strings(path))
            )
            results = list(_types(returned, call.with_data))
    except UnusableGolden as error:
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
    before = set(sys.modules)
    sys.path.insert(0, str(path.parent))
    try:
        return runpy.run_path(str(path), run_name="golden")
    finally:
        sys.path.remove(str(path.parent))
        # The next golden may have a neighbour of the same name.
        for name in {file.stem for file in path.parent.glob("*.py")} - before:
            sys.modules.pop(name, None)


def _strings(path: Path) -> set[str]:
    """Return the names that a golden may look up in its keyword arguments."""
    found = re.findall(r"""[(\[,]\s*["'](\w+)["']\s*[,)\]]""", path.read_text("utf-8", "replace"))
    return set(found)


def _entry(namespace: Mapping[str, Any], operator: str) -> tuple[Callable[..., Any], bool]:
    """Return the function to call, and whether it follows the aclnn signature.

    It is registered for the operator, or else for a kernel of the same or a like name.
    """
    registry, specs = namespace.get("__golden__", {}), namespace.get("__spec__") or {}
    for_aclnn = {**specs, **registry.get("aclnn", {})}.get(operator)
    for_kernels = registry.get("kernel") or {
        name: entry for name, entry in specs.items() if not re.match(r"aclnn|\w+\.", name)
    }
    words = re.findall("[A-Z][a-z0-9]*", operator)
    # The kernel behind aclnnScatterValue is scatter_elements.
    akin = [name for name in for_kernels if any(w.lower() in name for w in words if w[2:])]
    own = "_".join(words).lower()
    entry = for_aclnn or for_kernels.get(own) or (len(akin) == 1 and for_kernels[akin[0]])
    if not entry:
        raise UnusableGolden(f"registers no function for {operator} in __golden__ or __spec__")
    found = namespace[entry] if isinstance(entry, str) else entry
    return getattr(found, "golden", found), bool(for_aclnn)


def _types(returned: Any, with_data: bool) -> Iterator[TensorType]:
    if isinstance(returned, list | tuple):
        for item in returned:
            yield from _types(item, with_data)
    elif hasattr(returned, "shape") and hasattr(returned, "dtype"):
        yield TensorType.of(returned, with_data=with_data)
