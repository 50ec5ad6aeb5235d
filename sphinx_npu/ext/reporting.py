"""Report our findings in every build, and give Sphinx's own warnings the author's lines."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from logging import LogRecord
from pathlib import Path
from typing import NoReturn

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from sphinx_npu.check.causes import one_for_each_cause
from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.state import LineMap
from sphinx_npu.filter.marked import source_line
from sphinx_npu.findings import Code, Finding, Severity
from sphinx_npu.messages import locale_language, translated
from sphinx_npu.site.events import Account, Message, send
from sphinx_npu.site.templating import TemplateFault
from sphinx_npu.unread import count_unread, unread_among

logger = logging.getLogger(__name__)


def stop(message: str, status: int) -> NoReturn:
    """End the build. Sphinx would answer any exception with a traceback and a bug report."""
    logger.error("%s", message)
    raise SystemExit(status)


def report(app: Sphinx, findings: Iterable[Finding]) -> None:
    build, findings = NpuDomain.of(app.env).build, list(findings)
    build.unread |= unread_among(findings)
    new = build.suppression.new(findings)
    build.shown.update(new)
    # `sphinx-npu build` merges its products' findings in English, and then translates them.
    language = "en" if app.config.npu_site_folder else locale_language()
    for english in one_for_each_cause(new):
        finding = replace(english, message=translated(english.message, language))
        code = finding.code
        if code.severity is Severity.ADVICE:
            if app.config.npu_site_folder:
                send(Message(str(finding), finding.path, finding.line))
            logger.info("%s", finding)
            continue
        log = logger.error if code.severity is Severity.ERROR else logger.warning
        location = f"{finding.path}:{finding.line}"
        log("%s", finding.message, location=location, type="npu", subtype=code.slug)
        if code.severity is Severity.ERROR:
            app.statuscode = 1


def rendered(app: Sphinx, template: str, context: Mapping[str, object]) -> str:
    """A generated page's body. Empty, with a finding, if the template fails."""
    try:
        return NpuDomain.of(app.env).build.templates.render(template, context)
    except TemplateFault as fault:
        place = fault.place or (str(Path(app.confdir, "conf.py")), 1)
        report(app, [Finding(*place, Code.TEMPLATE_FAILED, str(fault))])
        return ""


def report_all(app: Sphinx, env: BuildEnvironment) -> None:
    """Findings are stored, not logged while reading, so an incremental build repeats them."""
    domain = NpuDomain.of(env)
    concerned = domain.build.judge.concerned
    # Products share a page's record, though their support differs.
    stored = [
        finding
        for page, record in domain.pages.items()
        for finding in record.findings
        if finding.code is not Code.LINK_FILTERED or concerned(finding.code, "", page)
    ]
    report(app, [*domain.build.findings, *stored])
    domain.build.findings.clear()
    if known := len(domain.build.suppression.known):
        _say(f"{known} findings are in the baseline")


def give_account(app: Sphinx, exception: Exception | None) -> None:
    """End with what was checked, and with what could not be read."""
    if exception:
        return
    build = NpuDomain.of(app.env).build
    ledger = build.statements.ledger
    unread = sorted(build.unread)
    if app.config.npu_site_folder:
        send(Account(ledger.counts(build.shown), unread))
    if not ledger.is_empty:
        _say(ledger.summary(build.shown))
    _say(count_unread(unread))


def _say(text: str) -> None:
    logger.info("sphinx_npu: %s", translated(text, locale_language()))


def note_warning_sources(app: Sphinx, doctree: nodes.document) -> None:
    record = NpuDomain.of(app.env).pages[app.env.docname]
    for message in doctree.findall(nodes.system_message):
        if message.get("source") != doctree["source"] and message.get("line") and message.children:
            key = message["line"], _kind(message[0].astext())
            record.warning_sources[key] = str(message["source"])


class WarningLocations:
    """Sphinx holds back the warnings of the reading phase until the line maps are complete."""

    def __init__(self, app: Sphinx) -> None:
        self._app, self._line_maps = app, dict[str, LineMap]()
        compat.filter_warnings(self._relocate)

    def collect(self, app: Sphinx, env: BuildEnvironment) -> None:
        states = (state for _, state in sorted(NpuDomain.of(env).pages.items()))
        self._line_maps = {path: each for state in states for path, each in state.line_maps.items()}

    def _relocate(self, record: LogRecord) -> bool:
        path, _, line = str(getattr(record, "location", "")).rpartition(":")
        if getattr(record, "type", None) == "npu" or not line.isdecimal() or not self._line_maps:
            return True
        source = _true_source(self._app.env, path, int(line), str(record.msg))
        # MyST 4 names the file with a second suffix.
        candidates = (Path(source).absolute(), Path(source).resolve(), Path(source).with_suffix(""))
        for candidate in map(str, candidates):
            if line_map := self._line_maps.get(candidate):
                shown = path if line_map.path == candidate or source != path else line_map.path
                shown = shown.removesuffix(".rst") if shown == f"{candidate}.rst" else shown
                record.location = f"{shown}:{source_line(line_map.numbers, int(line))}"
                break
        return True


def _true_source(env: BuildEnvironment, path: str, line: int, message: str) -> str:
    record = NpuDomain.of(env).pages.get(env.path2doc(path) or "")
    return record.warning_sources.get((line, _kind(message)), path) if record else path


def _kind(message: str) -> str:
    """The first word. The rest of a warning's node has been through smart quotes."""
    return message.partition(" ")[0].strip("'‘’")
