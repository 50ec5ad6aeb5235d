"""`sphinx-npu diff`: what differs between two products, or what a change does to each."""

from __future__ import annotations

import re
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sphinx_npu.cli.history import History
from sphinx_npu.cli.project import Project, add_project_options, definitions, shown, tree_root
from sphinx_npu.cli.views import Views
from sphinx_npu.findings import Finding, Severity, in_order
from sphinx_npu.lint.patches import unified_diff
from sphinx_npu.lint.terminal import Painter
from sphinx_npu.markers.changes import Change, changes
from sphinx_npu.markers.handout import named_files
from sphinx_npu.markers.marked import MAY_BE_CONDITIONAL
from sphinx_npu.markers.references import MAY_REFER
from sphinx_npu.markers.sources import Sources
from sphinx_npu.markers.tree import TreeFilter
from sphinx_npu.products.catalog import ALL, SettingError, words

#: Of an earlier commit, these are needed besides the pages: conf.py may read them, or a page.
_TEXT_SUFFIXES = {".py", ".toml", ".json", ".yaml", ".yml", ".txt", ".inc", ".csv", ".html", ""}
_SETTINGS_SUFFIXES = {".py", ".toml", ".json", ".yaml", ".yml"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", type=Path, nargs="?", default=Path(), metavar="PATH", help="a page, or a folder"
    )
    add_project_options(parser)
    parser.add_argument("--since", metavar="REV", help="compare the work tree with this commit")
    parser.add_argument("--format", choices=["text", "markdown"], default="text")
    detail = parser.add_mutually_exclusive_group()
    detail.add_argument(
        "-p", "--patch", action="store_true", help="with --since: show the lines too"
    )
    detail.add_argument("--stat", action="store_true", help="list only the pages")


def run(arguments: Namespace) -> int:
    if not arguments.path.exists():
        raise SettingError(f"{arguments.path}: no such file or folder")
    comparison = _Comparison(arguments)
    if arguments.since is None:
        title, found = comparison.of_products()
    else:
        title, found = comparison.of_commits(History.since(arguments.since, comparison.root))
    has_patch = arguments.patch or (arguments.since is None and not arguments.stat)
    if arguments.format == "markdown":
        text = "".join(_markdown(title, found, has_patch))
    else:
        text = Painter(sys.stdout).patch("".join(_text(found, has_patch))) or "No page differs.\n"
    sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
    # Only errors, since they withhold text.
    errors = [f for f in in_order(comparison.findings) if f.code.severity is Severity.ERROR]
    for finding in errors:
        print(replace(finding, path=shown(finding.path)), file=sys.stderr)
    return int(bool(errors))


#: A change, whom it is for, and the names of its two sides.
_Row = tuple[Change, str, tuple[str, str]]


class _Comparison:
    def __init__(self, arguments: Namespace) -> None:
        self.path: Path = arguments.path.resolve()
        folder = self.path if self.path.is_dir() else self.path.parent
        self.conf = Project.conf_for(arguments, folder)
        self.root = tree_root(folder, self.conf)
        self.defined, self.tags = definitions(arguments.define), arguments.tag
        self.project = Project.load(self.conf, [ALL], self.defined)
        self.views = Views.read(self.tags, self.project.target.catalog)
        self.sources = self.project.sources(self.root, self.project.files(self.root))
        self.findings: list[Finding] = []
        if self.path.is_file() and self.path not in self.sources.pages.values():
            raise SettingError(f"{arguments.path} is no page of {self.root}")

    def _tree(self, conf: Path | None, sources: Sources, view: str) -> TreeFilter:
        project = Project.load(conf, [view, *self.views.shared], self.defined)
        return TreeFilter(sources, project.target_in(sources))

    def _chosen(self, sources: Sources) -> dict[str, str]:
        """The pages below PATH, with their text."""
        below = self.path.relative_to(self.root)
        return {
            page: sources.text_or_nothing(path)
            for page, path in sources.pages.items()
            if path.relative_to(sources.root).is_relative_to(below)
        }

    def of_products(self) -> tuple[str, list[_Row]]:
        catalog = self.project.target.catalog
        tags = [
            tag for given in self.tags for tag in words("-t", given) if tag not in self.views.shared
        ]
        views = [product.id if (product := catalog.product(tag)) else tag for tag in tags]
        if len(self.views.named) != 2 or len(views) != 2:
            raise SettingError("name two products, as in -t 910b -t A3, or a commit with --since")
        old, new = (self._tree(self.conf, self.sources, view) for view in views)
        self.findings += new.findings
        absent = old.withheld ^ new.withheld
        pages = [
            p
            for p, text in self._chosen(self.sources).items()
            if p in absent or _may_differ(text, absent)
        ]
        who = {
            "added": f"only {views[1]}",
            "removed": f"only {views[0]}",
            "changed": ", ".join(views),
        }
        found = changes(old, new, pages, self.findings)
        return f"{views[0]} and {views[1]}", [(c, who[c.kind], (views[0], views[1])) for c in found]

    def of_commits(self, history: History) -> tuple[str, list[_Row]]:
        touched, folder = history.changed_files(), self.conf.parent if self.conf else self.root
        views = self.views.named or [product.id for product in self.project.target.catalog.products]
        has_includes = any(
            MAY_REFER.search(t) for t in self.sources.survey.values() if isinstance(t, str)
        )

        def is_needed(path: Path) -> bool:
            if self.sources.syntax_of(path) or path in touched:
                return has_includes or path.is_relative_to(self.root) or path in touched
            is_near = path.is_relative_to(folder) and bool(self.conf)
            return (is_near or has_includes) and path.suffix in _TEXT_SUFFIXES

        with tempfile.TemporaryDirectory() as name:
            copy = Path(name).resolve()
            history.write(copy, is_needed)
            is_set_anew = self.conf and any(
                f.is_relative_to(folder) and f.suffix in _SETTINGS_SUFFIXES for f in touched
            )
            conf = self.conf
            if conf and is_set_anew and conf.is_relative_to(history.top):
                conf = (
                    conf
                    if not (earlier := copy / conf.relative_to(history.top)).is_file()
                    else earlier
                )
            root, project = (
                copy / self.root.relative_to(history.top),
                Project.load(conf, [ALL], self.defined),
            )
            before = project.sources(root, project.files(root))
            texts = self._chosen(before) | self._chosen(self.sources)
            found: dict[Change, list[str]] = defaultdict(list)
            for view in views:
                is_known = view == ALL or project.target.catalog.product(view)
                new = self._tree(self.conf, self.sources, view)
                old = (
                    self._tree(conf, before, view)
                    if is_known
                    else TreeFilter(project.sources(root, []), project.target)
                )
                absent = (old.sources.pages.keys() - old.withheld) ^ (
                    self.sources.pages.keys() - new.withheld
                )
                pages = [
                    page
                    for page, text in sorted(texts.items())
                    if page in absent
                    or self.sources.pages.get(page) in touched
                    or _may_differ(text, absent, by_conditions=bool(is_set_anew))
                ]
                altered = list(changes(old, new, pages, self.findings))
                for change in (*altered, *self._with_new_pictures(new, texts, touched, altered)):
                    found[change].append(view)
        everyone = "all products" if not self.views.named else ", ".join(views)
        rows = [
            (c, everyone if who == views else ", ".join(who), ("a", "b"))
            for c, who in found.items()
        ]
        return f"Since {history.commit[:10]}", sorted(rows, key=lambda row: row[0].name)

    def _with_new_pictures(
        self, tree: TreeFilter, texts: dict[str, str], touched: set[Path], altered: list[Change]
    ) -> Iterator[Change]:
        """Pages whose text is the same, but which show a file that is not."""
        pictures = {file for file in touched if file.suffix.lower() in _PICTURES}
        for page, text in texts.items() if pictures else ():
            path = self.sources.pages.get(page)
            if (
                path is None
                or page in tree.withheld
                or pictures.isdisjoint(named_files(tree, page, text))
            ):
                continue
            name = path.relative_to(self.root).as_posix()
            own = pictures.intersection(
                named_files(tree, page, tree.page(page, text).files[path].text)
            )
            if own and all(change.name != name for change in altered):
                yield Change(
                    name, "", "".join(f"(a new version of {f.name})\n" for f in sorted(own))
                )


_PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"}


def _may_differ(text: str, absent: set[str], *, by_conditions: bool = True) -> bool:
    """`absent` are the pages that only one side has, to which links become text."""
    return bool(
        (by_conditions and MAY_BE_CONDITIONAL.search(text))
        or MAY_REFER.search(text)
        or any(page.rpartition("/")[2] in text for page in absent)
    )


def _patch(change: Change, sides: tuple[str, str]) -> str:
    texts = change.old, change.new
    names = [
        "/dev/null" if t is None else f"{side}/{change.name}"
        for side, t in zip(sides, texts, strict=True)
    ]
    return unified_diff(change.old or "", change.new or "", *names)


def _text(rows: list[_Row], has_patch: bool) -> Iterator[str]:
    for change, who, sides in rows:
        yield (
            f"{change.name}: {change.kind} for {who}\n"
            if sides == ("a", "b")
            else f"{change.name}: {'differs' if change.kind == 'changed' else who}\n"
        )
        yield _patch(change, sides) if has_patch else ""


def _markdown(title: str, rows: list[_Row], has_patch: bool) -> Iterator[str]:
    count = len({change.name for change, *_ in rows})
    yield f"### {_escaped(title)}: {count} page{' differs' if count == 1 else 's differ'}\n"
    yield "\n| Page | Change | Products |\n| --- | --- | --- |\n" * bool(rows)
    for change, who, _ in rows:
        yield f"| {_escaped(change.name)} | {change.kind} | {_escaped(who)} |\n"
    for change, who, sides in rows if has_patch else ():
        patch = _patch(change, sides)
        fence = "`" * (max(map(len, re.findall("``+", patch)), default=2) + 1)
        yield f"\n**{_escaped(change.name)}**, {_escaped(who)}\n\n{fence}diff\n{patch}{fence}\n"


def _escaped(text: str) -> str:
    return re.sub(
        r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split("\n"))
    )
