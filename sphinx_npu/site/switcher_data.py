"""The script that tells each page's switcher which products a site has."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from sphinx_npu.messages import Translate, translator
from sphinx_npu.project.languages import locale_of

DIRECTORY = "npu-site.js"


@dataclass(frozen=True)
class View:
    """A product's build, or the all-products view."""

    id: str
    name: str
    #: The address of its folder, from that of the script, and of its root page from there.
    url: str
    home: str
    pages: Collection[str]
    #: Its name and its home in the other language.
    editions: Mapping[str, tuple[str, str]] = field(default_factory=dict)


def directory(
    views: Sequence[View], known: set[str], links: Mapping[str, Mapping[str, str]], _: Translate
) -> str:
    """Return the script. `known` are the pages from which a reader may switch.

    `links` has, by edition, the address of the `landing` page, and that of the `finder` from a
    view's folder. The first edition is "".
    """
    others = sorted({edition for view in views for edition in view.editions})
    data = {
        **links.get("", {}),
        "links": {edition: each for edition, each in links.items() if edition},
        "views": [
            {
                "id": v.id,
                "name": v.name,
                "url": v.url,
                "home": v.home,
                "colon": _(": "),
                "lacks": sorted(known - {*v.pages}),
                "editions": {each: {"name": n, "home": h} for each, (n, h) in v.editions.items()},
            }
            for v in views
        ],
        "words": _words(_),
        "editions": {edition: _words(translator(locale_of(edition))) for edition in others},
    }
    script = f"window.sphinxNpuSite = {json.dumps(data, separators=(',', ':'))};\n"
    return f"{script}sphinxNpuSite.base = document.currentScript.src;\n"


def _words(_: Translate) -> dict[str, str]:
    return {
        "product": _("Product"),
        "colon": _(": "),
        "lacks": _("lacks this page"),
        "noPage": _("%(product)s has no page “%(page)s”. This is its first page."),
        "noAnchor": _("%(product)s lacks the part of this page that you were reading."),
        "chosen": _("You last chose %(product)s."),
        "finder": _("Find an operator"),
        "landing": _("Overview and downloads"),
    }
