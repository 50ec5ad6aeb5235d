"""Build examples with the system's compiler and AddressSanitizer."""

from __future__ import annotations

import os
import subprocess
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sphinx_npu.examples.channel import MAX_FILE_SIZE, TimedOut, killed_afterwards
from sphinx_npu.examples.headers import INCLUDE, STANDIN_HEADERS, Includes, stubs
from sphinx_npu.examples.programs import Program
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.compilers import HOW_TO_INSTALL
from sphinx_npu.source.cpp.reader import read_header
from sphinx_npu.source.declarations import Kind

#: The name under which the compiler and the sanitizer speak of an example.
SOURCE = "example.cpp"
_STANDIN = Path(__file__).with_name("standin")
#: Nearly all of a compiler's time goes to these. Each example gets only those that it includes.
_PRECOMPILED = "iostream", "memory", "vector"
_CPP = "-x", "c++", "-std=gnu++17"
#: With the macro, a vector's spare capacity is out of bounds too.
_CHECKED = "-g1", "-fsanitize=address", "-D_GLIBCXX_SANITIZE_VECTOR", "-Wformat"
#: In kilobytes of memory, and in blocks of a file. An `#include` can name an endless one.
_LIMITED = "/bin/sh", "-c", 'ulimit -v 4194304; ulimit -f 1048576; exec "$@"', "sh"


class Compiled(NamedTuple):
    #: None if it was not built.
    program: Path | None
    messages: str


class Compiler:
    """Builds examples.

    Threads may share it. What all examples need is built once, in a folder of its own.
    """

    def __init__(self, command: str, seconds: float) -> None:
        self._command, self._seconds = command, seconds
        self._lock, self._folder = threading.Lock(), TemporaryDirectory(prefix="sphinx-npu-")
        self._shared = Path(self._folder.name)

    def close(self) -> None:
        self._folder.cleanup()

    def prepare(self) -> None:
        """Build the stand-in. Raises `SettingError` if the compiler cannot."""
        header = (_STANDIN / "acl.h").read_text("utf-8")
        functions = (each for each in read_header(header) if each.kind is Kind.FUNCTION)
        files = {f"include/{name}": '#include "standin/acl.h"\n' for name in STANDIN_HEADERS}
        files |= {f"include/standin/{f.name}": f.read_text("utf-8") for f in _STANDIN.iterdir()}
        files["standin.cpp"] = '#include "standin/channel.cpp"\n' + stubs([], functions)
        _write(self._shared, files | {"empty.cpp": "int main() {}"})
        names = f"-DMAX_FILE_SIZE={MAX_FILE_SIZE}", f'-DSOURCE_NAME="{SOURCE}"'
        for arguments in (
            (*_CPP, *names, "-c", "standin.cpp"),
            (*self._linking, "empty.cpp", "-o", "empty"),
        ):
            is_built, messages = self._run(self._shared, *arguments)
            if not is_built:
                cause = messages.strip().partition("\n")[0]
                raise SettingError(
                    f"{self._command} cannot build examples: {cause}. {HOW_TO_INSTALL}"
                )

    def build(self, program: Program, includes: Includes, folder: Path) -> Compiled:
        """Compile and link an example in an empty folder."""
        files = {f"include/{name}": text for name, text in includes.files.items()}
        _write(folder, files | {SOURCE: program.code + "\n", "stubs.cpp": includes.stubs})
        common = [name for name in _PRECOMPILED if name in INCLUDE.findall(program.code)]
        arguments = *_CHECKED, *self._diagnostics, "-c", SOURCE
        is_built, messages = self._run(folder, *_CPP, *self._precompiled(common), *arguments)
        if not is_built and program.may_be_c:
            is_built, as_c = self._run(folder, "-x", "c", "-Werror=implicit", *arguments)
            messages = as_c if is_built else messages
        if is_built:
            objects = "example.o", str(self._shared / "standin.o")
            linked = "-std=gnu++17", "stubs.cpp", *objects, *self._linking, "-o", "example"
            is_built, of_linking = self._run(folder, *linked)
            messages = messages if is_built else of_linking
        return Compiled(folder / "example" if is_built else None, messages)

    @cached_property
    def _is_clang(self) -> bool:
        return "clang" in self._run(self._shared, "--version")[1]

    @property
    def _diagnostics(self) -> tuple[str, ...]:
        """The options that put a macro's errors at its use, and make narrowing no error."""
        return ("-Wno-c++11-narrowing",) if self._is_clang else ("-ftrack-macro-expansion=0",)

    @property
    def _linking(self) -> tuple[str, ...]:
        """The linker's options. Without `-no-pie`, older sanitizers crash at random."""
        return "-fsanitize=address", "-no-pie", "-pthread", "-ldl"

    def _precompiled(self, names: list[str]) -> tuple[str, ...]:
        """Precompile some headers once, and return the options that load them."""
        if not names:
            return ()
        header = self._shared / f"{'-'.join(names)}.h"
        with self._lock:
            if not header.exists():
                header.write_text("".join(f"#include <{name}>\n" for name in names))
                made = f"{header.name}.{'pch' if self._is_clang else 'gch'}"
                options = "-std=gnu++17", *_CHECKED, *self._diagnostics
                self._run(self._shared, "-x", "c++-header", *options, header.name, "-o", made)
        return "-include", str(header)

    def _run(self, folder: Path, *arguments: str) -> tuple[bool, str]:
        """Run the compiler, and return whether it succeeded and what it said."""
        with (folder / "messages").open("w+", encoding="utf-8", errors="replace") as messages:
            process = subprocess.Popen(
                [*_LIMITED, self._command, "-Iinclude", f"-I{self._shared}/include", *arguments],
                cwd=folder,
                env={
                    "PATH": os.environ.get("PATH", os.defpath),
                    "TMPDIR": str(folder),
                    "LANG": "C",
                },
                stdin=subprocess.DEVNULL,
                stdout=messages,
                stderr=messages,
                start_new_session=True,
            )
            with killed_afterwards(process):
                try:
                    status = process.wait(self._seconds)
                except subprocess.TimeoutExpired:
                    raise TimedOut(f"it did not compile in {self._seconds:g} s") from None
            messages.seek(0)
            return not status, messages.read(MAX_FILE_SIZE)


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8", "replace")
