"""Keep what is not published out of the environment and the doctrees.

`sphinx-build` puts both into the output folder unless it has `-d`, and the `json` and `pickle`
builders always copy the environment there.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Set
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import ClassVar

from docutils import nodes
from sphinx import addnodes
from sphinx.application import ENV_PICKLE_FILENAME, Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

from sphinx_npu.digests import digest
from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reading.page_set import COPIES
from sphinx_npu.ext.reading.source_text import filtered_source
from sphinx_npu.ext.transforms.references import as_plain_text, destination_of
from sphinx_npu.project.private_names import PRODUCT_SETTINGS, Secrets


class _Setting:
    """Pickled in place of a setting. It is loaded as the present value, if that is the same."""

    #: Unpickling has no other way to the application.
    config: ClassVar[Config]

    def __init__(self, name: str, value: object) -> None:
        self._arguments = name, digest(_spelled(value))

    def __reduce__(self) -> tuple[Callable[[str, str], object], tuple[str, str]]:
        return _recall_setting, self._arguments


def _recall_setting(name: str, known: str) -> object:
    value = getattr(getattr(_Setting, "config", None), name, None)
    return value if digest(_spelled(value)) == known else known


def _spelled(value: object) -> str:
    def plain(item: object) -> object:
        return sorted(map(repr, item)) if isinstance(item, Set) else repr(item)

    return json.dumps(value, default=plain, skipkeys=True, ensure_ascii=False)


def _may_be_published(app: Sphinx) -> bool:
    """Return whether the build hides text, and its caches may be published with its output."""
    is_apart = app.config.npu_site_folder or app.config.npu_has_gaps
    return NpuDomain.of(app.env).build.target.hides_text and not is_apart


def _lies_in_output(app: Sphinx) -> bool:
    return Path(app.doctreedir).is_relative_to(app.outdir)


class Redactor:
    """Swaps what is private out of the environment while Sphinx pickles it."""

    def __init__(self, app: Sphinx) -> None:
        _Setting.config, self._undo = app.config, ExitStack()

    def redact(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """Take out the private settings, the findings and the links to withheld pages."""
        if not _may_be_published(app):
            return []
        domain, swap = NpuDomain.of(env), partial(compat.swap, self._undo)
        tree, secrets = domain.build.tree, Secrets(domain.build.tree)
        for name, value in [(each.name, each.value) for each in app.config]:
            if value and (name in PRODUCT_SETTINGS or secrets.are_in(value)):
                swap(app.config, name, _Setting(name, value))
        swap(env, "myst_config", None)  # It has the substitutions, and each build makes it anew.
        swap(env, "project", compat.without_dropped_pages(env.project))
        for state in domain.pages.values():
            hidden = [link for link in state.links if link.destination.page in tree.withheld]
            if state.findings or hidden:
                # A finding may quote hidden text, so it waits in the user's cache.
                swap(state, "set_aside", key := digest(state.findings, hidden))
                domain.build.project.cache.store(key, (state.findings, hidden))
                swap(state, "findings", [])
                swap(state, "links", [link for link in state.links if link not in hidden])
        return []

    def restore(self, *arguments: object) -> None:
        """Put back what `redact` took out."""
        self._undo.close()


def recall_findings(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    """Load the findings that were redacted, and return the pages whose findings are lost.

    Sphinx reads those pages again.
    """
    domain, lost = NpuDomain.of(env), []
    for page, state in domain.pages.items():
        if state.set_aside and (private := domain.build.project.cache.load(state.set_aside)):
            state.findings, links = private
            state.links, state.set_aside = [*state.links, *links], ""
        elif state.set_aside:
            lost.append(page)
    return lost


def redact_doctree(app: Sphinx, doctree: nodes.document) -> None:
    """Take substitutions and links to withheld pages out of a doctree that may be published."""
    if not (_may_be_published(app) and _lies_in_output(app)):
        return
    vars(doctree.settings).pop("myst_page_config", None)  # It has the substitutions.
    _adopt_nodes(doctree)
    withheld = NpuDomain.of(app.env).build.tree.withheld
    for link in list(doctree.findall(addnodes.pending_xref)) if withheld else ():
        destination = destination_of(link, app.env.docname, nitpicky=False)
        is_label = destination and destination.name and not re.search(r"[./]", destination.name)
        if destination and destination.page in withheld and not is_label:
            for node in _ancestors(link) if app.builder.name != "gettext" else ():
                node.rawsource = ""
            link.replace_self(as_plain_text(link))


def _adopt_nodes(doctree: nodes.document) -> None:
    """Cut the ties to the documents in which translations and included files were parsed.

    Sphinx takes the environment out of the page's settings, but would pickle it with theirs.
    """
    for root in (doctree, *doctree.parse_messages, *doctree.transform_messages):
        for node in root.findall():
            if (other := node.document) not in {None, doctree}:
                vars(other).update(settings=None, children=[])
                node.document = doctree


def _ancestors(node: nodes.Element) -> Iterator[nodes.Element]:
    while (node := node.parent) is not None:
        yield node


def delete_old_files(app: Sphinx, env: BuildEnvironment) -> None:
    """Delete the doctrees and filtered copies that no page has any more."""
    if not _lies_in_output(app):
        return
    records, copies = NpuDomain.of(env).pages, Path(app.doctreedir, COPIES)
    used = {os.fspath(Path(app.doctreedir, f"{page}.doctree")) for page in env.all_docs}
    used |= {str(filtered_source(env, page)) for page in records if records[page].kept_source}
    used |= {name for record in records.values() for name in record.line_maps}
    for folder, names in _own_folders(Path(app.doctreedir)):
        for path in (folder / name for name in names):
            if str(path) not in used and (path.suffix == ".doctree" or copies in path.parents):
                path.unlink()
        if folder != app.doctreedir and not any(folder.iterdir()):
            folder.rmdir()


def _own_folders(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder and its files, innermost first, but for those of another build."""
    with os.scandir(top) as listing:
        entries = list(listing)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False) and not Path(entry, ENV_PICKLE_FILENAME).exists():
            yield from _own_folders(Path(entry))
    yield top, [entry.name for entry in entries if entry.is_file()]
