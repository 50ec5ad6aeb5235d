"""Progress in the form that `sphinx-npu build` reads. Sphinx's line for each page is too slow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sphinx.util import logging

logger = logging.getLogger(__name__)


def report_step(step: str, percent: int) -> None:
    logger.info("%s... [%3d%%]", step, percent)


def with_progress(pages: Sequence[str], step: str) -> Iterator[str]:
    for number, page in enumerate(pages):
        if number % 50 == 0:
            report_step(step, 100 * number // len(pages))
        yield page
