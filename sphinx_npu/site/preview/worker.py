"""One ordinary build of one product, whose process then stays to write saved pages."""

from __future__ import annotations

import asyncio
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sphinx_npu.messages import locale_language, translated_log
from sphinx_npu.site.events import Event, Message, Ready, Step, Written, received
from sphinx_npu.site.job import sphinx_environment

#: `Ready` names every page in one line.
_MAX_LINE = 1 << 28


class ViewProcess:
    """The sphinx-build process of one view, and the events that it has sent."""

    def __init__(self, process: asyncio.subprocess.Process, folder: Path) -> None:
        self._process, self._folder = process, folder
        self._one_at_a_time = asyncio.Lock()
        #: For each page's file, the name of what is written of it.
        self.outputs: dict[str, str] = {}
        self.messages: list[Message] = []
        #: What the process printed that is no event, such as an error in conf.py.
        self.log = ""

    @classmethod
    async def start(cls, arguments: Sequence[str], scratch: Path) -> ViewProcess:
        """Start sphinx-build with these arguments."""
        folder = Path(tempfile.mkdtemp(dir=scratch))
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-uP", "-m", "sphinx", "--no-color", "-q"),
            *(f"-Dnpu_preview_folder={folder}", *arguments),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            # Importing conf.py's modules would count as a change of the sources.
            env=sphinx_environment()
            | {"PYTHONIOENCODING": "utf-8", "PYTHONDONTWRITEBYTECODE": "1"},
            limit=_MAX_LINE,
        )
        return cls(process, folder)

    async def build(self, on_step: Callable[[Step], None]) -> bool:
        """Wait for the build. False if the process ended instead."""
        while event := await self._next():
            if isinstance(event, Ready):
                self.outputs = event.outputs
                return True
            if isinstance(event, Step):
                on_step(event)
            elif isinstance(event, Message):
                text = translated_log(event.text, locale_language())
                self.messages.append(replace(event, text=text))
        return False

    async def write(self, file: str) -> bytes | None:
        """Return a saved file's page, as far as it can be made without a look at the others."""
        assert self._process.stdin is not None
        async with self._one_at_a_time:
            if self._process.returncode is not None or file not in self.outputs:
                return None
            self._process.stdin.write(f"{json.dumps(file)}\n".encode())
            while event := await self._next():
                if isinstance(event, Written):
                    path = self._folder / "outdir" / event.output
                    return path.read_bytes() if path.is_file() else None
        return None

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    async def _next(self) -> Event | None:
        assert self._process.stdout is not None
        while line := (await self._process.stdout.readline()).decode(errors="replace"):
            if event := received(line):
                return event
            self.log += line
        return None
