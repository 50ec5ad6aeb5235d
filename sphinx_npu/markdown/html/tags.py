"""Which tags are HTML, and which are text such as `Tensor<half>`."""

from __future__ import annotations

import re
from collections.abc import Iterator

TAG = re.compile(
    r"<(?P<slash>/?)(?P<name>[A-Za-z][A-Za-z0-9-]*)"
    r"""(?P<attributes>(?:[\s/](?:"[^"]{0,2000}"|'[^'<>]*'|[^<>])*+)?)>"""
)

#: In raw HTML, this tells a link from text such as `[0, 1](closed)`.
LIKE_AN_ADDRESS = re.compile(r"^#|/|\.[A-Za-z]{1,5}(?:#|$)|^mailto:")
#: Elements whose content is no HTML text.
OPAQUE = re.compile(
    r"<!--.*?-->|<(?P<opaque>script|style|svg|math|textarea)\b.*?</(?P=opaque)\s*>",
    re.IGNORECASE | re.DOTALL,
)
_LINK_TO_PAGE = re.compile(r"""href\s*=\s*["']?(?![\w+.-]+:|//)[^"'#]*\.(?:md|rst)\b""", re.I)
_BARE_ANCHOR = re.compile(r"""(?:\s+(?:name|id)\s*=\s*(?:"[^"]*"|'[^']*'|[^\s/]+))+[\s/]*""", re.I)
_ADDRESS_ATTRIBUTE = re.compile(
    r"""(?<![\w-])(?P<name>href|src|srcset|poster|data)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.I
)
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])[^,]*+")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


TABLE_PARTS = _names("table caption colgroup col thead tbody tfoot tr td th")
LISTS = _names("ul ol li")
#: These only divide text, wherever they stand in a table.
DIVISIONS = _names("p div center blockquote dl dt dd h1 h2 h3 h4 h5 h6")
BLOCKS = TABLE_PARTS | LISTS | DIVISIONS | _names("pre details summary hr figure figcaption")
#: Given nodes of their own in any project, and in a table or a forge tree.
ALWAYS_READ = _names("a br img term")
FORMATTING = _names("b strong i em code tt kbd sub sup s del strike")
#: These show the file that they name.
MEDIA = _names("img source video audio track iframe embed object")
#: HTML even without attributes or a closing tag.
UNMISTAKABLE = BLOCKS | _names("br wbr hr")
KNOWN = (
    BLOCKS
    | ALWAYS_READ
    | FORMATTING
    | _names("abbr address area article aside audio bdi bdo big button canvas cite data datalist")
    | _names("dfn dialog embed fieldset font footer form header iframe input ins label legend link")
    | _names("main map mark math menu meta meter nav noscript object optgroup option output param")
    | _names("picture progress q rp rt ruby samp script section select small source span style")
    | _names("svg template textarea time track u var video wbr")
)


def addresses(tag: re.Match[str]) -> Iterator[tuple[re.Match[str], tuple[int, int]]]:
    """Yield each attribute that holds an address, and its range. A `srcset` may have several."""
    for attribute in _ADDRESS_ATTRIBUTE.finditer(tag.string, *tag.span("attributes")):
        value = attribute.span(attribute.lastindex or 0)
        if attribute["name"].lower() == "srcset":
            for candidate in _CANDIDATE.finditer(tag.string, *value):
                yield attribute, candidate.span(1)
        else:
            yield attribute, value


def needs_repair(html: str) -> bool:
    """Return whether a block of an ordinary project holds anything that stock MyST gets wrong."""
    for tag in TAG.finditer(html):
        name = tag["name"].lower()
        if name in {"table", "img", "term"} or (name not in KNOWN and "-" not in name):
            return True
        if name == "a" and is_ours(tag["attributes"]):
            return True
    return False


def is_ours(attributes: str) -> bool:
    """Return whether an <a> links to a source page or is a mere anchor. Others already work."""
    return bool(_LINK_TO_PAGE.search(attributes) or _BARE_ANCHOR.fullmatch(attributes))


def is_text(tag: re.Match[str], closed: set[str]) -> bool:
    """Return whether a tag is text, as `<half>` is. `closed` names the closing tags nearby."""
    name = tag["name"].lower()
    if tag["slash"] or name in closed or "=" in tag["attributes"]:
        return False
    if len(name) == 1 and tag["name"].isupper():
        return True
    return name not in UNMISTAKABLE and not (tag["attributes"] and name in KNOWN)
