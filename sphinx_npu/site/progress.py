"""Progress: one line that changes on a terminal, and plain lines in a log."""

from __future__ import annotations

import shutil
import threading
from typing import TextIO

from sphinx_npu.filter.draft import column_width


class Progress:
    """Shows the step of each running build. Several threads may call it."""

    def __init__(self, stream: TextIO | None, total: int) -> None:
        """Show the progress of `total` builds on a stream, or nowhere if that is None."""
        self._stream = stream
        self._total = total
        self._done = 0
        self._running: dict[str, str] = {}
        self._logged: dict[str, tuple[str, int]] = {}
        self._remarks: set[str] = set()
        self._lock = threading.Lock()

    def update(self, view: str, step: str, percent: int) -> None:
        text = f"{view}: {step}" + (f" {percent}%" if percent else "")
        # A line for each half, so that a long step shows signs of life.
        stage = step, min(percent, 99) // 50
        with self._lock:
            self._running[view] = text
            is_new, self._logged[view] = self._logged.get(view) != stage, stage
            self._show(text if is_new and not self._is_terminal else "")

    def remark(self, text: str) -> None:
        with self._lock:
            self._show("" if text in self._remarks else text)
            self._remarks.add(text)

    def finish(self, view: str, text: str) -> None:
        with self._lock:
            self._running.pop(view, None)
            self._done += 1
            self._show(f"[{self._done}/{self._total}] {view}: {text}")

    @property
    def _is_terminal(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def _show(self, line: str) -> None:
        text = line and f"{line}\n"
        if self._is_terminal:
            status, width = " | ".join(self._running.values()), shutil.get_terminal_size().columns
            while column_width(status) >= width:
                status = status[:-1]
            text = f"\r\x1b[2K{text}{status}"
        if self._stream and text:
            print(text, end="", file=self._stream, flush=True)
