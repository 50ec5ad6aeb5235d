"""Search for text without spaces: Chinese is indexed as pairs of characters.

A segmenter would cut a query differently from the same words in a sentence. Pairs need no
dictionary, and find every page that holds the string.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.search import SearchLanguage

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.html.editions import edition, edition_searched
from sphinx_npu.project.languages import EN, ZH, locale_of

_SCRIPTS = "search_index.js", "search_snippet.js", "search_results.js"
# search_index.js has the same two patterns.
_WIDE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_RUN = re.compile(rf"(?P<wide>[{_WIDE}]+)|[^\W{_WIDE}]+")


def choose_language(app: Sphinx, config: Config) -> None:
    """Use our search for Chinese, and for a forge tree that chooses none."""
    language = config.html_search_language or config.language
    if language.startswith("zh") or (config.npu_forge and not config.html_search_language):
        config.html_search_language = PairSearch.lang


def describe_site(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Tell a search page what the index lacks: each page's language, and its support."""
    own = (
        edition_searched(app, page) if app.config.html_search_language == PairSearch.lang else None
    )
    if own is None:
        return
    build, pages = NpuDomain.of(app.env).build, app.env.all_docs
    twins = build.sources.editions.counterparts
    foreign = [each for each in sorted(pages) if own and edition(build, each) != own]
    if own == EN:
        only, more = _("Only pages in Chinese match."), _("More results, only in Chinese: %s")
    else:
        only, more = _("Only pages in English match."), _("More results, only in English: %s")
    site = {
        "foreign": [(each, twins[each] if twins.get(each) in pages else None) for each in foreign],
        "otherLanguage": locale_of(ZH if own == EN else EN).replace("_", "-"),
        "unsupported": sorted(build.unsupported),
        "words": {"unsupported": str(_("Not supported")), "only": str(only), "more": str(more)},
    }
    script = json.dumps(site).replace("<", "\\u003c")
    app.add_js_file(None, body=f"window.sphinxNpuSearch = {script};")


class PairSearch(SearchLanguage):
    """A search language that splits Chinese into pairs of characters, and the rest into words."""

    lang = "npu"
    language_name = "Chinese and English"
    # Sphinx writes this into language_data.js, which every theme loads after searchtools.js.
    js_stemmer_code = "".join(Path(__file__).with_name(n).read_text("utf-8") for n in _SCRIPTS)

    def split(self, input: str) -> list[str]:
        terms = []
        for run in _RUN.finditer(input.lower()):
            text = run[0]
            is_pairs = run["wide"] and len(text) > 1
            terms += [text[i : i + 2] for i in range(len(text) - 1)] if is_pairs else [text]
        return terms

    def word_filter(self, word: str) -> bool:
        """Index every word. Numbers count too, since error codes are often searched for."""
        return True
