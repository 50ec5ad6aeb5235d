"""Crawl a built site for dead links and for markup left as text: `python tests/crawl.py OUT`."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser

MARKUP = re.compile(
    r"<!--|</?(?:a|br|img|li|p|su[bp]|t[dhr]|table|term|ul|cann-filter)\b[^<>]*>|\$\$|\[!\w+\]"
    r"|\]\([^()\s]+\.(?:md|png)|(?<![\w*)])\*\*[^\s*][^*\n]*\*\*|\|\s*:?-{3,}:?\s*\||```|\{npu:"
    r"|^#{1,6} |\$[^$\n]*\\[a-z]{3}[^$\n]*\$",
    re.MULTILINE,
)


def crawl(out):
    """Each fault as `page: what`."""
    ids, links, faults = {}, [], []
    for path in sorted(Path(out).rglob("*.html")):
        page = path.relative_to(out).as_posix()
        if page.startswith("_static"):
            continue
        html = LexborHTMLParser(path.read_text("utf-8"))
        found = [node.attributes["id"] for node in html.css("[id]")]
        ids[page] = {*found, *(node.attributes["name"] for node in html.css("a[name]"))}
        for name in ("href", "src"):
            links += [
                (page, url) for url in {n.attributes[name] or "" for n in html.css(f"[{name}]")}
            ]
        if main := html.css_first("[role=main]"):
            main.strip_tags(["pre", "code", "math", "script", "style"])
            faults += [f"{page}: markup {text!r}" for text in MARKUP.findall(main.text())]
    for page, url in links:
        parts = urlsplit(url)
        if parts.scheme or parts.netloc:
            continue
        target = os.path.normpath(Path(page).parent / unquote(parts.path)) if parts.path else page
        if target not in ids and (target.startswith("..") or not Path(out, target).is_file()):
            faults.append(f"{page}: dead {unquote(url)}")
        elif parts.fragment and unquote(parts.fragment) not in ids.get(target, ()):
            faults.append(f"{page}: dead anchor {unquote(url)}")
    return faults


if __name__ == "__main__":
    print(*(faults := crawl(sys.argv[1])), f"{len(faults)} faults", sep="\n")
    sys.exit(bool(faults))
