"""Every use of what Sphinx and its extensions do not promise to keep.

The uses that only save time are in `speedups`. tests/build/test_compat.py has a test named after
each public function of both.
"""

from __future__ import annotations

import copy
import logging
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from gettext import NullTranslations
from pathlib import Path
from typing import Any, TypeAlias, cast

import sphinx
from docutils import nodes
from markdown_it import MarkdownIt
from myst_parser.mdit_to_docutils.sphinx_ import SphinxRenderer
from pygments.lexer import Lexer
from sphinx import highlighting, locale
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.project import Project
from sphinx.search import IndexBuilder, WordStore
from sphinx.util import texescape
from sphinx.util.docutils import new_document
from sphinx.util.logging import NAMESPACE, WarningStreamHandler

from sphinx_npu.messages import LOCALES

#: By catalog.
Translations: TypeAlias = dict[str, NullTranslations]


def swap(undo: ExitStack, owner: object, name: str, value: object) -> None:
    """Set an attribute until `undo` is closed."""
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def is_set(config: Config, name: str) -> bool:
    """Return whether conf.py or `-D` gives the setting."""
    return name in config._raw_config or name in config.overrides


def set_language(app: Sphinx, language: str) -> None:
    """Change the language after Sphinx has loaded the messages of the one before."""
    app.config.language = language
    for catalog in ("sphinx", "sphinx_npu"):
        locale.translators.pop(("general", catalog), None)
    app._init_i18n()
    app.add_message_catalog("sphinx_npu", LOCALES)


def translations(app: Sphinx, language: str) -> Translations:
    """Load the messages of Sphinx, the themes and ours in a language other than the build's."""
    own = [Path(app.srcdir, folder) for folder in app.config.locale_dirs]
    modules = (sphinx, *(extension.module for extension in app.extensions.values()))
    files = filter(None, (getattr(module, "__file__", None) for module in modules))
    folders = dict.fromkeys([*own, *(Path(file).with_name("locale") for file in files), LOCALES])
    earlier = use_translations({})
    locale.init(folders, language)
    locale.init([LOCALES], language, "sphinx_npu")
    return use_translations(earlier)


def use_translations(given: Translations) -> Translations:
    """Put these translations in use, and return those that were."""
    keys = ("general", "sphinx"), ("general", "sphinx_npu")
    earlier = {key[1]: locale.translators.pop(key) for key in keys if key in locale.translators}
    locale.translators.update({("general", name): each for name, each in given.items()})
    return earlier


def before_writing(builder: Builder, call: Callable[[str], None]) -> None:
    """Call a function before each page's body is written, for which Sphinx has no event."""
    plain = builder.write_doc

    def write_doc(docname: str, doctree: nodes.document) -> None:
        call(docname)
        plain(docname, doctree)

    vars(builder)["write_doc"] = write_doc


def before_resolving(undo: ExitStack, env: BuildEnvironment, call: Callable[[], None]) -> None:
    """Call a function before each doctree is loaded to be resolved. Sphinx has no such event."""
    plain = env.get_and_resolve_doctree

    def get_and_resolve_doctree(*arguments: Any, **options: Any) -> nodes.document:
        call()
        return plain(*arguments, **options)

    vars(env)["get_and_resolve_doctree"] = get_and_resolve_doctree
    undo.callback(vars(env).pop, "get_and_resolve_doctree")


def write_elsewhere(app: Sphinx, folder: Path) -> None:
    """Send all further output and doctrees to another folder."""
    for owner in (app, app.builder, app.env):
        for name in ("outdir", "doctreedir"):
            if hasattr(owner, name):
                setattr(owner, name, folder / name)


def rebuild_page(app: Sphinx, page: str, between: Callable[[], None]) -> None:
    """Read one page and write it, without the steps that look at all pages."""
    env, builder = app.env, app.builder
    app.events.emit("env-purge-doc", env, page)
    env.clear_doc(page)
    builder.read_doc(page)
    between()
    tags = {"tags": builder.tags} if sphinx.version_info >= (9,) else {}
    doctree = env.get_and_resolve_doctree(page, builder, **tags)  # type: ignore[arg-type]
    builder.write_doc_serialized(page, doctree)
    builder.write_doc(page, doctree)


def set_page_files(env: BuildEnvironment, files: Mapping[str, Path]) -> None:
    """Give Sphinx pages that it did not find. A path may be relative to the source folder."""
    env.found_docs.update(files)
    env.project._docname_to_path.update(files)


@contextmanager
def markdown_parser_from(make: Callable[..., MarkdownIt]) -> Iterator[None]:
    """Have MyST or myst-nb get its next markdown-it parser from `make`. Neither has a hook."""
    names = "myst_parser.parsers.sphinx_", "myst_nb.sphinx_"
    modules = [sys.modules[name] for name in names if name in sys.modules]

    def make_once(*arguments: object) -> MarkdownIt:
        restore.close()
        return make(*arguments)

    with ExitStack() as restore:
        for module in modules:
            swap(restore, module, "create_md_parser", make_once)
        yield


def rebased_address(renderer: SphinxRenderer, address: str) -> str:
    """Apply the `:relative-docs:` of MyST's `include`."""
    return renderer._handle_relative_docs(address)


def add_copy_buttons(app: Sphinx) -> None:
    """Load sphinx-copybutton during `config-inited`, for which it would wait in vain."""
    if "sphinx_copybutton" not in app.extensions:
        app.setup_extension("sphinx_copybutton")
        app.extensions["sphinx_copybutton"].module.add_to_context(app, app.config)


def latex_text(text: str, config: Config) -> str:
    """Escape text for LaTeX."""
    return texescape.escape(text, config.latex_engine)


def add_default_lexer(name: str, lexer: type[Lexer]) -> None:
    """Register a lexer, unless another extension has one of that name."""
    highlighting.lexer_classes.setdefault(name, lexer)


def has_own_lexer(name: str) -> bool:
    """Return whether Sphinx knows the language without asking Pygments."""
    return name in {*highlighting.lexer_classes, *highlighting.lexers, "default"}


def duplicate_warning(record: logging.LogRecord) -> str | None:
    """Return the message of a warning that a name is defined twice. Those have no type."""
    is_duplicate = re.search("duplicate|重复", message := record.getMessage(), re.IGNORECASE)
    return message if is_duplicate and getattr(record, "type", None) != "npu" else None


def duplicate_label(message: str) -> str | None:
    """Return the label, if this is Sphinx's warning that two pages define it."""
    wording = str(locale.__("duplicate label %s, other instance in %s"))
    found = re.fullmatch(re.escape(wording).replace("%s", "(.+?)"), message)
    return found[1] if found else None


def edit_loaded_doctrees(
    undo: ExitStack, env: BuildEnvironment, edit: Callable[[nodes.document], None]
) -> None:
    """Edit each doctree that Sphinx loads. It has no event for those in which it counts figures."""
    plain = env.get_doctree

    def get_doctree(docname: str) -> nodes.document:
        edit(doctree := plain(docname))
        return doctree

    vars(env)["get_doctree"] = get_doctree
    undo.callback(vars(env).pop, "get_doctree")


def filter_autosummary(undo: ExitStack, visible: Callable[[list[str], Path], list[str]]) -> None:
    """Filter the lines of each page and docstring in which autosummary looks for entries."""
    from sphinx.ext.autosummary import generate  # It would load autodoc into every build.

    plain = generate.find_autosummary_in_lines

    def find(lines: list[str], module: str | None = None, filename: str = "") -> object:
        return plain(visible(lines, Path("" if module else filename)), module, filename)

    swap(undo, generate, "find_autosummary_in_lines", find)


def autosummary_stubs(text: str, page: Path, config: Config) -> set[Path]:
    """Return the stubs of a page's entries, without their suffix. Nothing is imported."""
    from sphinx.ext.autosummary import generate

    lines = text.replace("automodule::", "currentmodule::").splitlines()
    names = config.autosummary_filename_map
    return {
        Path(entry.path, names.get(entry.name, entry.name)).resolve()
        for entry in generate.find_autosummary_in_lines(lines, filename=str(page))
        if entry.path
    }


def drop_pages(
    env: BuildEnvironment, pages: set[str], added: set[str], changed: set[str], removed: set[str]
) -> None:
    """Make Sphinx forget pages that it found. The sets are those of `env-get-outdated`."""
    removed |= pages & env.all_docs.keys()
    for found in (env.found_docs, added, changed):
        found -= pages
    for page in pages | removed:
        env.dependencies.pop(page, None)
        Path(env.doctreedir, f"{page}.doctree").unlink(missing_ok=True)


def swap_site_map(env: BuildEnvironment, site_map: object) -> Any:
    """Give sphinx-external-toc another site map, or none, and return the one before."""
    earlier = vars(env).pop("external_site_map", None)
    if site_map:
        vars(env)["external_site_map"] = env.config.external_site_map = site_map
    return earlier


def without_dropped_pages(project: Project) -> Project:
    """Return a copy that does not know the files of the pages that `drop_pages` took."""
    other = copy.copy(project)
    paths = project._docname_to_path.items()
    other._docname_to_path = {page: path for page, path in paths if page in project.docnames}
    other._path_to_docname = {path: page for page, path in other._docname_to_path.items()}
    return other


def replace_sources(builder: Builder, find: Callable[[], Mapping[str, Path]]) -> None:
    """Have a builder take these files for the sources of their pages, once it writes.

    In Sphinx 8.0 the `changes` builder has no `write-started`.
    """
    plain_write = builder.write

    def write(*arguments: Any) -> None:
        files, plain = find(), builder.env.doc2path
        vars(builder.env)["doc2path"] = lambda page, *more: files.get(page) or plain(page, *more)
        plain_write(*arguments)

    vars(builder)["write"] = write


def stop_copying_sources(builder: StandaloneHTMLBuilder) -> None:
    """Keep the links to `_sources`, but leave the files to us."""
    builder.copysource = False


def filter_warnings(
    log_filter: Callable[[logging.LogRecord], bool], *, first: bool = False
) -> None:
    """Run a filter before Sphinx's own, which count each warning and locate it, or after them."""
    for handler in logging.getLogger(NAMESPACE).handlers:
        if isinstance(handler, WarningStreamHandler):
            handler.filters.insert(0 if first else len(handler.filters), log_filter)


def rename_images(env: BuildEnvironment) -> None:
    """Number pictures of the same name by their pages, not by the order of reading."""
    uses = sorted((page, file) for file, (pages, _) in env.images.items() for page in pages)
    env.images = type(env.images)()
    for page, file in uses:
        env.images.add_file(page, file)


def words_of(indexer: IndexBuilder, node: nodes.Element) -> WordStore:
    """Return the words that the search would index in a node, each once."""
    found = indexer._word_collector(cast(nodes.document, node))
    found.words = [*dict.fromkeys(found.words)]
    return found


@contextmanager
def given_words(indexer: IndexBuilder | None, words: WordStore) -> Iterator[nodes.document]:
    """Yield an empty document, in which the indexer finds these words."""
    if indexer:
        vars(indexer)["_word_collector"] = lambda doctree: words
    try:
        yield new_document("")
    finally:
        if indexer:
            del indexer._word_collector


def complete_search_index(builder: StandaloneHTMLBuilder) -> None:
    """Make an updated search index equal a new one. Call it before the index is written.

    Sphinx keeps the words that no page has any more, and forgets the index entries of the pages
    that it did not write again.
    """
    indexer = builder.indexer
    if indexer is None:
        return
    for mapping in (indexer._mapping, indexer._title_mapping):
        for word in [word for word, pages in mapping.items() if not pages]:
            del mapping[word]

    untouched = indexer._titles.keys() - indexer._index_entries.keys()
    if untouched and any(builder.env.domaindata["index"]["entries"].values()):
        path = Path(builder.outdir, builder.searchindex_filename)
        with path.open(encoding="utf-8") if builder.indexer_dumps_unicode else path.open("rb") as f:
            old = builder.indexer_format.load(f)
        for text, places in old.get("indexentries", {}).items():
            for number, anchor, is_main in places:
                if (page := old["docnames"][number]) in untouched:
                    entry = (text, anchor, "main" if is_main else "")
                    indexer._index_entries.setdefault(page, []).append(entry)
    indexer._index_entries = dict(sorted(indexer._index_entries.items()))
    # It is given a dictionary, which it would go through for every word.
    vars(indexer)["prune"] = lambda pages: IndexBuilder.prune(indexer, set(pages))


def clear_doctree_caches(env: BuildEnvironment) -> None:
    """Drop the doctrees that the environment keeps in memory."""
    for name in ("_write_doc_doctree_cache", "_pickled_doctree_cache"):
        getattr(env, name, {}).clear()


def registered_code(app: Sphinx, events: Collection[str]) -> Iterator[tuple[str, object]]:
    """Yield each handler and class that may change a plain page, after the name of its hook."""
    registry = app.registry
    for event in events:
        yield from ((event, each.handler) for each in app.events.listeners.get(event, ()))
    yield from (("transform", each) for each in (*registry.transforms, *registry.post_transforms))
    yield from (("parser", each) for each in registry.source_parsers.values())
    yield from (("translator", each) for each in registry.translators.values())
    yield from (("builder", registry.builders.get(name)) for name in ("html", "dirhtml"))
    for name, functions in registry.translation_handlers.get("html", {}).items():
        if hasattr(nodes, name):  # Any other node is an extension's own.
            yield "translator", functions[0]
