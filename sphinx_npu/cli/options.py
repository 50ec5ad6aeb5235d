"""The options that several commands have."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from sphinx_npu.messages import LANGUAGES, locale_language
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.site.invocation import Invocation

_SWITCHES = {
    "--fail-on-warning": "-W",
    "--nitpicky": "-n",
    "--fresh-env": "-E",
    "--write-all": "-a",
    "--verbose": "-v",
    "--show-traceback": "-T",
}


def add_project_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-t", "--tag", action="append", default=[], help="a product or a flag; may be repeated"
    )
    add_settings_options(parser)


def add_settings_options(parser: ArgumentParser) -> None:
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


def add_language_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--language",
        choices=LANGUAGES,
        default=locale_language(),
        help="the language of findings; by default, that of your locale",
    )


def project_options(arguments: Namespace) -> ProjectOptions:
    return ProjectOptions(
        arguments.tag, _pairs(arguments.define), arguments.conf_dir, arguments.isolated
    )


def add_sphinx_options(parser: ArgumentParser) -> None:
    add_project_options(parser)
    group = parser.add_argument_group("Sphinx's options", "Those not listed are passed on too.")
    group.add_argument("-A", "--html-define", action="append", default=[], metavar="NAME=VALUE")
    group.add_argument("-b", "--builder", choices=["html", "dirhtml"], default="html")
    group.add_argument(
        "-d", "--doctree-dir", type=Path, metavar="DIR", help="where to keep caches between builds"
    )
    group.add_argument("-q", "--quiet", action="store_true", help="show only findings")
    for long, short in _SWITCHES.items():
        group.add_argument(short, long, action="append_const", const=short, dest="switches")
    parser.set_defaults(passed_on=[])


def invocation(arguments: Namespace) -> Invocation:
    if not arguments.source.is_dir():
        raise SettingError(f"{arguments.source}: no such folder")
    switches = arguments.switches or []
    others = [f"-A{name}={value}" for name, value in _pairs(arguments.html_define).items()]
    # The default from Sphinx 8.1 on. Before that, -W stops at the first warning.
    others += [*switches, *(["--keep-going"] if "-W" in switches else []), *arguments.passed_on]
    source, options = arguments.source.resolve(), project_options(arguments)
    return Invocation(source, options, arguments.builder, others, arguments.doctree_dir)


def _pairs(given: Sequence[str]) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise SettingError(f"-D and -A take NAME=VALUE, not {pair!r}")
    return dict(pair.split("=", 1) for pair in given)
