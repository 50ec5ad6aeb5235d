"""Send progress and messages to the `sphinx-npu build` that runs this build."""

from __future__ import annotations

import errno
from collections.abc import Iterator, Sequence
from logging import LogRecord
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from sphinx_npu.ext import compat
from sphinx_npu.site.events import WRITE_FAILED, Message, Step, send, write_failure

_WRITE_ERRORS = {
    *(errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS),
    *(errno.EACCES, errno.EPERM, errno.EEXIST, errno.EISDIR, errno.ENOTDIR),
}


def start(app: Sphinx, config: Config) -> None:
    """Connect the handlers that send events, if this build is a part of a site."""
    if config.npu_site_folder:
        sender = _Sender(app)
        compat.filter_warnings(sender.warn)
        app.connect("env-before-read-docs", sender.start_reading, priority=999)
        app.connect("source-read", sender.advance)
        app.connect("write-started", sender.start_writing)
        app.connect("doctree-resolved", sender.advance)
        app.connect("build-finished", sender.finish, priority=0)


def with_progress(pages: Sequence[str], step: str) -> Iterator[str]:
    """Yield the pages, and send the progress of a step that Sphinx does not know."""
    for number, page in enumerate(pages):
        if number % 50 == 0:
            send(Step(step, 100 * number // len(pages)))
        yield page


class _Sender:
    def __init__(self, app: Sphinx) -> None:
        self._app = app
        self._step, self._done, self._total = Step(""), 0, 1
        self._is_writing = False

    def start_reading(self, app: Sphinx, env: object, pages: list[str]) -> None:
        self._start("reading sources", len(pages))

    def start_writing(self, app: Sphinx, builder: object) -> None:
        self._is_writing = True
        self._start("writing output", len(app.env.found_docs))

    def _start(self, name: str, total: int) -> None:
        self._step, self._done, self._total = Step(name), 0, max(total, 1)
        send(self._step)

    def advance(self, *arguments: Any) -> None:
        self._done += 1
        step = Step(self._step.name, min(100, 100 * self._done // self._total))
        if step != self._step:
            self._step = step
            send(step)

    def warn(self, record: LogRecord) -> bool:
        # Sphinx only warns of a page or a picture that it could not write.
        if self._is_writing:
            self._stop_at_write_error(*record.args or ())
        path, _, line = str(getattr(record, "location", "")).rpartition(":")
        place = (path, int(line)) if line.isdecimal() else ("", 0)
        send(Message(record.getMessage().strip(), *place))
        return False

    def finish(self, app: Sphinx, exception: BaseException | None) -> None:
        self._stop_at_write_error(*_causes(exception))

    def _stop_at_write_error(self, *errors: object) -> None:
        for error in errors:
            if isinstance(error, OSError) and error.errno in _WRITE_ERRORS:
                send(write_failure(error, self._app.outdir))
                raise SystemExit(WRITE_FAILED)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
