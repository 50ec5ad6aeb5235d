"""One run of `check`, over the files of one project after another."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.cache import Cache
from sphinx_npu.check.baseline import DEFAULT_NAME, Baseline
from sphinx_npu.check.causes import one_for_each_cause
from sphinx_npu.check.earlier_commit import EarlierCommit
from sphinx_npu.check.fixes import FIXABLE, fixed
from sphinx_npu.check.reports.patches import unified_diff
from sphinx_npu.check.run import check_pages
from sphinx_npu.check.source_fixes import with_edits
from sphinx_npu.check.suppression import Suppression, baseline_path, chosen_codes, codes_named
from sphinx_npu.files import listing_folders_once, shown, text_of, write_atomically
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.findings import OPT_IN, Code, Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.published import published_in, published_index
from sphinx_npu.ledger import Ledger
from sphinx_npu.products.catalog import ALL, words
from sphinx_npu.project.grouping import Group, groups_of
from sphinx_npu.project.history import History
from sphinx_npu.project.includers import Includers
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.requirements import unread_extensions
from sphinx_npu.project.settings import Settings
from sphinx_npu.project.sources import Project
from sphinx_npu.project.views import Views
from sphinx_npu.unread import Unread, unread_among

#: What is looked for in a file for an agent or a git host, if it is asked for by name.
_OF_ANY_FILE = {
    *(Code.LINK_MISSING, Code.LINK_ANCHOR, Code.LINK_PICTURE, Code.MENTION_PATH),
    *(Code.SOURCE_CONFLICT, Code.SOURCE_UNREADABLE),
}


@dataclass(frozen=True)
class CheckOptions:
    """The options of `check`, by the names that the command has for them."""

    select: Sequence[str] = ()
    enable: Sequence[str] = ()
    ignore: Sequence[str] = ()
    fix: bool = False
    from_source: bool = False
    baseline: Path | None = None
    no_baseline: bool = False
    write_baseline: bool = False
    examples: bool = False
    goldens: bool = False
    torch: bool = False
    no_cache: bool = False
    since: str | History | None = None


class _Fix(NamedTuple):
    path: Path
    old: str
    new: str
    findings: int


class Session:
    """One run of `check`, over any number of projects."""

    def __init__(self, project_options: ProjectOptions, options: CheckOptions) -> None:
        self.project_options, self.options = project_options, options
        self.ledger = Ledger()
        #: Each with the text of its line.
        self.findings: dict[Finding, str] = {}
        self.counts: Counter[str] = Counter()
        self.unread: set[Unread] = set()
        #: What was done to each file that was written.
        self.written: dict[Path, str] = {}
        self._earlier: EarlierCommit | None = None

    def patch(self, paths: Sequence[Path]) -> Iterator[str]:
        """Yield the patch of each file that `--fix` would change."""
        self._earlier = EarlierCommit.named(self.options.since, paths)
        for [project, *_], files in self._groups(paths):
            for path, old, new, _count in self._all_fixes(project, project.pages_among(files)):
                yield unified_diff(old, new, f"a/{shown(str(path))}", f"b/{shown(str(path))}")

    @listing_folders_once()
    def check(self, paths: Sequence[Path]) -> None:
        """Fill `findings`, `counts` and `ledger`, and write what the options ask for."""
        self._earlier = EarlierCommit.named(self.options.since, paths)
        groups = list(self._groups(paths))
        given = {Path(os.path.normpath(path.absolute())) for path in paths}
        folders = set(filter(Path.is_dir, given))
        named = given - folders
        if self._earlier and groups:
            options = replace(self.options, since=None, fix=False, baseline=None, no_baseline=True)
            check, repository = partial(_findings, options=options), groups[0][0][0].repository
            self._earlier.start(check, self.project_options, repository, not options.no_cache)
        for projects, files in groups:
            codes, pages = self._codes(projects[0]), projects[0].pages_among(files)
            manual = projects[0].documentation(pages)
            self._check(projects, manual, codes)
            asked = named | {top for top in folders if not _holds_any(top, manual.values())}
            others = {
                page: path
                for page, path in pages.items()
                if page not in manual and not (manual and asked.isdisjoint([path, *path.parents]))
            }
            if others:
                self._check_links_only(projects, others, codes)
        passed_over = named.difference(*(files for _, files in groups))
        if passed_over or self.counts["pages"]:
            self.counts["left out"] = len(passed_over)
        else:
            self.counts["left out"] = self.counts["given"]

    def _check_links_only(
        self, projects: list[Project], given: dict[str, Path], codes: set[Code]
    ) -> None:
        """Check the links and paths of files that are no documentation."""
        unread = {*self.unread}  # `info` names only what is unread in the manual.
        self._check(projects, given, codes & _OF_ANY_FILE)
        self.unread = unread
        self.counts["links only"] += len(given)

    def _check(self, projects: list[Project], given: dict[str, Path], codes: set[Code]) -> None:
        project, baseline = projects[0], self._baseline(projects[0])
        paths = list(given.values())
        if self.options.fix:
            self._fix(project, given)
        found: list[Finding] = []
        known, wanted = len(self.ledger.findings), set(paths)
        for each in projects:
            sources = each.sources({**each.sources().pages, **given})
            pages = [page for page, path in sources.pages.items() if path in wanted]
            index = published_index(sources, each.target)
            found += check_pages(index, pages, codes, self.ledger, self.unread)
        found += self.ledger.findings[known:]
        self.unread |= {*unread_among(found), *unread_extensions(project.settings)}
        suppression = Suppression(sources, codes, baseline)
        if baseline and self.options.write_baseline:
            keys = (baseline.key(f, suppression.line_of(f)) for f in suppression.wanted(found))
            baseline.replace(keys, paths, {code.slug for code in codes})
            baseline.save()
            self.written[baseline.path] = "wrote"
        new = suppression.new(found)
        if self._earlier:
            # Those of the baseline too, or a new one could pass for one of them.
            lines = {f: suppression.line_of(f) for f in suppression.wanted(found)}
            older = {*new}.difference(self._earlier.lacks(lines))
            new = [finding for finding in new if finding not in older]
            self.counts["older"] += len(one_for_each_cause(older))
        self.findings |= {finding: suppression.line_of(finding) for finding in new}
        self.counts.update(pages=len(paths), known=len(suppression.known))
        if not self.options.fix:
            places = {(f.path, f.line, f.code) for f in new if f.code in FIXABLE}
            fixable = _fixes(suppression, sorted({Path(place[0]) for place in places}), places)
            self.counts["fixable"] += sum(count for *_, count in fixable)
        if not (self.options.fix and self.options.from_source):
            self.counts["settled"] += sum(
                with_edits(suppression.line_of(f), [replace(f, line=1)])[1] for f in new if f.edit
            )

    def _groups(self, paths: Sequence[Path]) -> Iterator[tuple[list[Project], list[Path]]]:
        """Yield the pages of each tree, with a project for each `-t`."""
        for group in groups_of(paths, self.project_options, self._add):
            projects = self._projects(group)
            pages = projects[0].pages_among(group.files).values()
            self.counts["given"] += len(pages)
            yield projects, list(filter(projects[0].includes, pages))

    def _add(self, finding: Finding) -> None:
        self.findings[finding] = ""
        self.unread |= unread_among([finding])

    def _projects(self, group: Group) -> list[Project]:
        """Load a project for each view that must be checked apart, as its build would."""
        options, conf = self.project_options, group.conf
        cache = Cache(None) if self.options.no_cache else Cache.of_user()
        first = Project(options.load(conf, []), group.root, cache, group.listing)
        views = Views.read(options.tags, first.settings)
        names = views.named or [ALL]
        if not views.named and conf and "tags" in text_of(conf):
            names += published_in(group.root, first)
        loaded = [options.load(conf, [name, *views.shared]) for name in names]
        loaded = [replace(s, target=s.target.within(views.products)) for s in loaded]
        return [Project(self._as_asked(each), group.root, cache, group.listing) for each in loaded]

    def _as_asked(self, settings: Settings) -> Settings:
        """Return the settings with what the options switch on."""
        options = self.options
        return replace(
            settings,
            examples=settings.examples or options.examples,
            goldens=settings.goldens or options.goldens,
            torch=settings.torch or options.torch,
        )

    def _codes(self, project: Project) -> set[Code]:
        def named(option: str) -> tuple[set[Code], set[Code]]:
            names = [
                name for given in getattr(self.options, option) for name in words(option, given)
            ]
            exact = {code for code in Code if code.slug in (n.removeprefix("npu.") for n in names)}
            return codes_named(names, f"--{option}"), set(Code) if ALL in names else exact

        (selected, exact), chosen = named("select"), chosen_codes(project.settings.values)
        # A prefix does not switch on what is opt-in.
        codes = selected - (OPT_IN - exact - chosen) if self.options.select else chosen
        return (codes | named("enable")[0]) - named("ignore")[0]

    def _baseline(self, project: Project) -> Baseline | None:
        options = self.options
        path = options.baseline.absolute() if options.baseline else baseline_path(project)
        if options.write_baseline:
            path = path or (project.settings.folder or project.root) / DEFAULT_NAME
            is_kept = path.exists() and not options.no_baseline
            return Baseline.load(path) if is_kept else Baseline(path)
        return Baseline.load(path) if path and not options.no_baseline else None

    def _all_fixes(self, project: Project, pages: dict[str, Path]) -> Iterator[_Fix]:
        """Yield each fix, also from the source if asked. `--since` spares untouched pages."""
        if self._earlier:
            changed = self._earlier.history.changed_files()
            pages = {page: path for page, path in pages.items() if path.resolve() in changed}
        suppression = Suppression(project.sources(pages), self._codes(project))
        edits: dict[Path, list[Finding]] = defaultdict(list)
        if self.options.from_source:
            sources, ledger = project.sources({**project.sources().pages, **pages}), Ledger()
            index = PageIndex(sources, project.target)
            found = [*check_pages(index, list(pages), {Code.SIGNATURE_HEADER}, ledger, set())]
            for finding in suppression.wanted([*found, *ledger.findings]):
                edits[Path(finding.path)].append(finding)
        return _fixes(suppression, list(pages.values()), edits=edits)

    def _fix(self, project: Project, pages: dict[str, Path]) -> None:
        encoding = project.encoding
        for path, old, new, count in self._all_fixes(project, pages):
            try:
                # Some encodings have two spellings of one text, and an editor may have saved again.
                if path.read_bytes() == old.encode(encoding) and os.access(path, os.W_OK):
                    write_atomically(path, new.encode(encoding))
                    self.counts["fixed"] += count
                    self.written[path] = "mended"
            except OSError as error:
                message = f"cannot write this file ({error.strerror}); it is not mended"
                self._add(Finding(str(path), 1, Code.SOURCE_UNREADABLE, message))


def _findings(
    paths: Sequence[Path], project_options: ProjectOptions, options: CheckOptions
) -> dict[Finding, str]:
    session = Session(project_options, options)
    session.check(paths)
    return session.findings


def _fixes(
    suppression: Suppression,
    paths: Sequence[Path],
    only: set[tuple[str, int, Code]] | None = None,
    edits: Mapping[Path, list[Finding]] | None = None,
) -> Iterator[_Fix]:
    """Yield each file that has something to fix."""

    def wanted_in(path: str) -> Callable[[Code, int], bool]:
        if only is not None:
            return lambda code, line: (path, line, code) in only
        return lambda code, line: suppression.wants(Finding(path, line, code, ""))

    sources = suppression.sources
    includers, targets = Includers(sources), sources.project.target.siblings()
    for path in paths:
        old, syntax = sources.text_or_nothing(path), sources.syntax_of(path)
        new, count = with_edits(old, edits[path]) if edits and path in edits else (old, 0)
        if syntax and not is_notebook(path) and MAY_BE_CONDITIONAL.search(old):
            disturbs = partial(includers.disturbed, path, new, targets=targets)
            new, more = fixed(new, syntax, sources.project.target, wanted_in(str(path)), disturbs)
            count += more
        if new != old:
            yield _Fix(path, old, new, count)


def _holds_any(folder: Path, files: Iterable[Path]) -> bool:
    return any(file.is_relative_to(folder) for file in files)
