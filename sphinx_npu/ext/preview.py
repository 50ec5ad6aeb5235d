"""For `sphinx-npu serve`: stay in memory after the build, and write a saved page at once.

That page goes to a folder of its own, and only until the next ordinary build has caught up. So the
environment that is changed here is never saved, and need not be whole.
"""

from __future__ import annotations

import json
import sys
from contextlib import closing
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

from sphinx_npu.ext import compat
from sphinx_npu.ext.directives import operator_role, runtime_options
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.site.events import Ready, Written, send


def serve_rebuild_requests(app: Sphinx, exception: Exception | None) -> None:
    """After the build, write each page that standard input names in JSON, until it ends."""
    builder, build = app.builder, NpuDomain.of(app.env).build
    if exception or not (
        app.config.npu_preview_folder and isinstance(builder, StandaloneHTMLBuilder)
    ):
        return
    pages = {
        str(path): page for page, path in build.sources.pages.items() if page in app.env.all_docs
    }
    outputs = {
        file: Path(builder.get_outfilename(page)).relative_to(app.outdir).as_posix()
        for file, page in pages.items()
    }
    compat.write_elsewhere(app, Path(app.config.npu_preview_folder))
    builder.indexer = None
    send(Ready(outputs))
    with closing(build.statements):
        for file in map(json.loads, sys.stdin):
            send(Written(outputs[file] if _write(app, pages[file]) else ""))


def _write(app: Sphinx, page: str) -> bool:
    domain = NpuDomain.of(app.env)

    def check() -> None:
        if uses := domain.pages[page].uses:
            operator_role.check_uses(domain.build, uses)
            runtime_options.check_options(app, app.env)

    domain.build.sources.forget(page)
    try:
        compat.rebuild_page(app, page, check)
    except Exception:  # The ordinary build follows, and says what is wrong.
        return False
    return True
