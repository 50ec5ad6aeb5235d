"""One product's site, kept up to date: a saved page at once, and the rest by an ordinary build."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from sphinx_npu.products.catalog import SettingError
from sphinx_npu.site.events import Message, Step
from sphinx_npu.site.preview.worker import ViewProcess
from sphinx_npu.site.report import Report


class LiveView:
    """Keeps one view of the preview built, and rewrites its saved pages at once."""

    def __init__(
        self,
        arguments: Callable[[], Sequence[str]],
        output: Path,
        scratch: Path,
        on_change: Callable[[], None],
        say: Callable[[str], None],
    ) -> None:
        """Take a source of sphinx-build's `arguments` for `output`. `say` gets the findings."""
        self.output, self._arguments, self._scratch = output, arguments, scratch
        self._on_change, self._say = on_change, say
        self._worker: ViewProcess | None = None
        self._building: asyncio.Task[None] | None = None
        #: The files that have changed since the running build began.
        self._saved: set[str] = set()
        #: By output file, the pages that are newer than the last build.
        self.pages: dict[str, bytes] = {}
        self.report: Report | None = None
        self.messages: list[Message] = []
        #: Why the last build failed, if it did.
        self.failure = ""
        #: None while no build runs.
        self.step: Step | None = None

    @property
    def is_running(self) -> bool:
        return self._building is not None

    @property
    def has_site(self) -> bool:
        return self._worker is not None

    def messages_of(self, name: str) -> list[Message]:
        """Return the messages about the page of an output file, and those about no page."""
        outputs = self._worker.outputs if self._worker else {}
        return [each for each in self.messages if outputs.get(each.path, name) == name]

    def start(self) -> asyncio.Task[None]:
        """Build, unless a build is running. The task ends when nothing is left to do."""
        if self._building is None or self._building.done():
            self.step, self._building = Step("starting"), asyncio.create_task(self._catch_up())
        return self._building

    async def note_changes(self, files: Collection[str]) -> None:
        self._saved.update(files)
        await self._write(files)
        # A running build may have taken them in and ended meanwhile.
        if self._saved:
            self.start()
        self._on_change()

    async def stop(self) -> None:
        building, worker, self._building, self._worker = self._building, self._worker, None, None
        if building:
            building.cancel()
            with suppress(asyncio.CancelledError):
                await building
        if worker:
            await worker.stop()
        self.pages.clear()

    async def _write(self, files: Collection[str]) -> None:
        # After a checkout or the like, a build is quicker.
        for file in files if len(files) <= 20 else ():
            if (worker := self._worker) and (html := await worker.write(file)):
                self.pages[worker.outputs[file]] = html
                self._on_change()

    async def _catch_up(self) -> None:
        while True:
            changed, self._saved = self._saved, set()
            await self._build(changed)
            if not self._saved:
                break
        self.step = None
        self._on_change()

    async def _build(self, changed: set[str]) -> None:
        """Run a build in a new process, while the earlier one still writes saved pages."""
        try:
            arguments = self._arguments()
        except SettingError as error:
            self.failure = str(error)
            self._say(self.failure)
            return
        worker: ViewProcess | None = await ViewProcess.start(arguments, self._scratch)
        assert worker is not None
        try:
            is_built = await worker.build(self._note_step)
            self._note_messages(worker, changed, is_built=is_built)
            if is_built:
                self.report = Report.load(self.output)
                newer = {worker.outputs.get(file) for file in self._saved}
                self.pages = {name: html for name, html in self.pages.items() if name in newer}
                self._worker, worker = worker, self._worker
                self._on_change()
        finally:
            if worker:
                await worker.stop()

    def _note_step(self, step: Step) -> None:
        self.step = step
        if not self.has_site:
            self._on_change()

    def _note_messages(self, worker: ViewProcess, changed: set[str], *, is_built: bool) -> None:
        for message in dict.fromkeys(m for m in worker.messages if m not in self.messages):
            self._say(message.text)
        if worker.log.strip():
            self._say(worker.log.strip())
        if not is_built:
            texts = [worker.log.strip(), *(each.text for each in worker.messages[-3:])]
            self.failure = "\n".join(filter(None, texts)) or "the build ended early"
            return
        # Sphinx, unlike us, repeats no warning of a page that it does not read again.
        unrepeated = (m for m in self.messages if m.path and "[npu." not in m.text)
        kept = [m for m in unrepeated if m.path not in changed]
        self.messages, self.failure = list(dict.fromkeys([*kept, *worker.messages])), ""
