"""Collect the built-in kernels and those of the modules in `npu_kernels`."""

from __future__ import annotations

import hashlib
import importlib
import pkgutil
import runpy
import sys
import tempfile
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path

from sphinx_npu.findings import Code, Finding
from sphinx_npu.ops import decorators, dtypes
from sphinx_npu.ops import kernels as builtin
from sphinx_npu.ops.definition import Kernel
from sphinx_npu.products.catalog import Catalog


@dataclass
class KernelLibrary:
    """The built-in kernels and the project's own, with the problems of loading them."""

    builtin: dict[str, Kernel] = field(default_factory=dict)
    own: dict[str, Kernel] = field(default_factory=dict)
    problems: list[Finding] = field(default_factory=list)
    #: The project's files that importing its kernels read.
    files: set[Path] = field(default_factory=set)

    @cached_property
    def kernels(self) -> dict[str, Kernel]:
        """A user's kernel replaces a built-in one of the same name."""
        return self.builtin | self.own

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the project's kernels and with the libraries. The cache knows our code."""
        digest = hashlib.sha256(repr((versions(dtypes.LIBRARIES), sorted(self.own))).encode())
        own = {*self.files, *(Path(kernel.place[0]) for kernel in self.own.values())}
        for path in sorted(own):
            with suppress(OSError):
                digest.update(path.read_bytes())
        return digest.hexdigest()

    def findings(self, catalog: Catalog) -> list[Finding]:
        return self.problems + [
            Finding(*kernel.place, Code.UNKNOWN_PRODUCT, catalog.describe_unknown(name))
            for kernel in self.own.values()
            for name in kernel.product_names()
            if not catalog.knows(name)
        ]


def versions(packages: Iterable[str]) -> dict[str, str]:
    """Return the version of each of the packages that is installed."""
    found = {}
    for name in packages:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def load_kernels(modules: Sequence[str], folder: Path) -> KernelLibrary:
    """Load the built-in kernels and those of `modules`. `folder` holds conf.py."""
    library = KernelLibrary()
    for module in pkgutil.iter_modules(builtin.__path__, f"{builtin.__name__}."):
        found = _kernels_in(vars(importlib.import_module(module.name)))
        library.builtin |= {kernel.name: kernel for kernel in found}

    with _fresh_imports(folder, modules, library.files):
        for name in modules:
            try:
                decorators.defined.clear()
                found = [*_kernels_in(_namespace(name, folder)), *decorators.defined]
            except (Exception, SystemExit) as error:
                library.problems.append(_import_finding(name, error, folder))
                continue
            if name.endswith(".py"):
                library.files.add(folder / name)
            if not found:
                message = f"npu_kernels lists {name}, which defines no kernel"
                library.problems.append(
                    Finding(*setting_place(folder), Code.KERNEL_IMPORT, message)
                )
            for kernel in found:
                if library.own.setdefault(kernel.name, kernel).place != kernel.place:
                    path, line = library.own[kernel.name].place
                    message = f"{kernel.name} already has a kernel, at {path}:{line}"
                    library.problems.append(Finding(*kernel.place, Code.KERNEL_IMPORT, message))
    return library


def _kernels_in(namespace: Mapping[str, object]) -> list[Kernel]:
    return [value for value in namespace.values() if isinstance(value, Kernel)]


def _namespace(name: str, folder: Path) -> Mapping[str, object]:
    if name.endswith(".py"):
        return runpy.run_path(str(folder / name))
    return vars(importlib.import_module(name))


@contextmanager
def _fresh_imports(folder: Path, modules: Sequence[str], read: set[Path]) -> Iterator[None]:
    """Import from `folder`, reading the sources as they are now. They are added to `read`.

    Python trusts bytecode whose source has the same size and second, which a quick edit can keep.
    """
    saved = sys.pycache_prefix, sys.dont_write_bytecode
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    with tempfile.TemporaryDirectory() as empty:
        sys.pycache_prefix, sys.dont_write_bytecode = empty, True
        try:
            yield
        finally:
            sys.pycache_prefix, sys.dont_write_bytecode = saved
            sys.path.remove(str(folder))
            # Forgotten, so that another build in this process reads them again.
            packages = {name.partition(".")[0] for name in modules} - {"sphinx_npu"}
            for name in set(sys.modules) - before:
                file = Path(getattr(sys.modules[name], "__file__", None) or "/")
                is_local = file.is_relative_to(folder) and "site-packages" not in file.parts
                if name.partition(".")[0] in packages or (is_local and "sphinx_npu" not in name):
                    read.add(file)
                    del sys.modules[name]


def _import_finding(module: str, error: BaseException, folder: Path) -> Finding:
    place = setting_place(folder)
    stem = Path(module).stem if module.endswith(".py") else module.rpartition(".")[2]
    for frame in traceback.extract_tb(error.__traceback__):
        if stem in {Path(frame.filename).stem, Path(frame.filename).parent.name}:
            place = frame.filename, frame.lineno or 1
    if isinstance(error, SyntaxError) and error.filename:
        place = error.filename, error.lineno or 1
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return Finding(*place, Code.KERNEL_IMPORT, f"cannot load the kernels of {module}: {cause}")


def setting_place(folder: Path) -> tuple[str, int]:
    """Return the file and the line that set `npu_kernels`."""
    conf = folder / "conf.py"
    lines = conf.read_text("utf-8", "replace").splitlines() if conf.is_file() else []
    return str(conf), next((n for n, line in enumerate(lines, 1) if "npu_kernels" in line), 1)
