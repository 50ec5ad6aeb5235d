"""The settings and files of the project that a path belongs to, without a Sphinx build."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from sphinx_npu.markers.blocks import Syntax
from sphinx_npu.markers.sources import Sources, is_chinese
from sphinx_npu.markers.support import POLICIES
from sphinx_npu.markers.usage import used_products
from sphinx_npu.products.catalog import ALL, Catalog, SettingError, choice, words
from sphinx_npu.products.target import Target, choose_target

_SYNTAXES = {".md": Syntax.MARKDOWN, ".markdown": Syntax.MARKDOWN, ".rst": Syntax.RST}
_FILETYPES = {"markdown": Syntax.MARKDOWN, "restructuredtext": Syntax.RST}
#: A build's output holds some product's text, and is no source.
_BUILD_SIGNS = {
    ".buildinfo",
    ".npu-output.json",
    ".npu-site.json",
    "environment.pickle",
    "pyvenv.cfg",
}


def add_project_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-t", "--tag", action="append", default=[], help="a product or a flag; may be repeated"
    )
    parser.add_argument(
        "-D",
        "--define",
        action="append",
        default=[],
        metavar="SETTING=VALUE",
        help="override a setting, as in npu_sdk.cann=8.0.RC1",
    )
    conf = parser.add_mutually_exclusive_group()
    conf.add_argument("-c", "--conf-dir", type=Path, metavar="DIR", help="the folder of conf.py")
    conf.add_argument("-C", "--isolated", action="store_true", help="use no conf.py")


def definitions(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise SettingError(f"-D and -A take NAME=VALUE, not {pair!r}")
    return dict(pair.split("=", 1) for pair in pairs)


@dataclass
class Project:
    target: Target
    #: The folder of conf.py, if there is one.
    folder: Path | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    @staticmethod
    def conf_for(arguments: Namespace, path: Path) -> Path | None:
        if arguments.conf_dir is None:
            return None if arguments.isolated else _find_conf(path)
        conf: Path = arguments.conf_dir.resolve() / "conf.py"
        if not conf.is_file():
            raise SettingError(f"{arguments.conf_dir} holds no conf.py")
        return conf

    @classmethod
    def load(
        cls,
        conf: Path | None,
        tags: Sequence[str],
        defined: Mapping[str, str] | None = None,
        *,
        is_strict: bool = True,
    ) -> Project:
        """`defined` are the settings of `-D`."""
        settings, all_tags = _run_conf(conf, tags) if conf else ({}, list(tags))
        for name, value in (defined or {}).items():
            name, _, key = name.partition(".")
            others = settings.get(name) if isinstance(settings.get(name), Mapping) else None
            settings[name] = {**(others or {}), key: value} if key else value
        catalog = Catalog.read(settings)
        target = choose_target(catalog, all_tags, settings.get("npu_target"))
        # Sphinx lets any tag pass. Here one that means nothing would hand out every product's text.
        for tag in tags if is_strict and target.product is None else ():
            if tag != ALL and not catalog.knows(tag):
                raise SettingError(f"-t {tag}: {catalog.describe_unknown(tag)}")
        target = replace(target, language=str(settings.get("language") or "en"))
        return cls(target, conf.parent if conf else None, settings)

    def target_in(self, sources: Sources) -> Target:
        """With the language that a build would take for these pages."""
        root = sources.pages.get(sources.root_page)
        is_guessed = "language" not in self.settings and root and sources.may_add_menus
        if root and is_guessed and is_chinese(sources.text_or_nothing(root)):
            return replace(self.target, language="zh_CN")
        return self.target

    def sources(self, root: Path, files: Sequence[Path]) -> Sources:
        syntaxes = dict(_SYNTAXES)
        if isinstance(suffixes := self.settings.get("source_suffix"), Mapping):
            syntaxes |= {s: _FILETYPES[kind] for s, kind in suffixes.items() if kind in _FILETYPES}
        pages: dict[str, Path] = {}
        for path in files:
            name = path.relative_to(root).as_posix()
            for suffix in syntaxes:
                if name.lower().endswith(suffix):
                    stem = name[: -len(suffix)]
                    pages[name if stem in pages else stem] = path
        root_page = self.settings.get("root_doc", "index" if "index" in pages else "README")
        encoding = self.settings.get("source_encoding", "utf-8").removesuffix("-sig")
        sources = Sources(root, pages, syntaxes, root_page, encoding, _glob_matches)
        policy = self.settings.get("npu_unsupported", POLICIES[0])
        sources.excludes_unsupported = choice("npu_unsupported", policy, POLICIES) == "exclude"
        named = words("npu_nav", self.settings.get("npu_nav") or [])
        sources.choose_menus(named, forge=self.settings.get("npu_forge") is not False)
        return sources

    def used_products(self, root: Path) -> list[str]:
        # Imported late, like Sphinx in `_run_conf`.
        from sphinx.util.matching import Matcher

        excluded = Matcher(words("exclude_patterns", self.settings.get("exclude_patterns", [])))
        names = {path: path.relative_to(root) for path in source_files(root)}
        files = [
            path
            for path, name in names.items()
            if not any(excluded(part.as_posix()) for part in (name, *name.parents[:-1]))
        ]
        return used_products(self.sources(root, files), self.target.catalog)


def _find_conf(path: Path) -> Path | None:
    """The nearest conf.py, up to the top of the repository or the working directory."""
    start = path if path.is_dir() else path.parent
    folders = [start, *start.parents]
    tops = (i for i, f in enumerate(folders) if (f / ".git").exists())
    top = next(tops, folders.index(Path.cwd()) if Path.cwd() in folders else 0)
    return next((f / "conf.py" for f in folders[: top + 1] if (f / "conf.py").is_file()), None)


def source_files(root: Path, skip: Path | None = None) -> Iterator[Path]:
    for parent, folders, files in os.walk(root):
        here = Path(parent)
        if here == skip or (here != root and not _BUILD_SIGNS.isdisjoint(files)):
            folders.clear()
            continue
        folders[:] = sorted(
            n for n in folders if n[0] != "." and n not in {"_build", "__pycache__"}
        )
        paths = (here / name for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if path != skip)


def _glob_matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) and ("**" in pattern or name.count("/") == pattern.count("/"))


def _run_conf(conf: Path, tags: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    # Imported late: without a conf.py the command needs no Sphinx, and starts much sooner.
    from contextlib import redirect_stdout
    from sys import stderr

    from sphinx.errors import ConfigError

    from sphinx_npu.ext.compat import read_conf

    try:
        with redirect_stdout(stderr):
            return read_conf(conf, tags)
    except ConfigError as error:
        cause = str(error).strip().splitlines()[-1]
        raise SettingError(f"{conf}: cannot be run: {cause}. Pass -C to do without it.") from None
