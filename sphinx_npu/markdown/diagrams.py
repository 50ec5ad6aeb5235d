"""Mermaid diagrams, drawn during the build so that readers need no script."""

from __future__ import annotations

import re
from base64 import b64encode
from functools import lru_cache
from html import escape


class DiagramError(ValueError):
    """A Mermaid diagram cannot be drawn."""


@lru_cache(maxsize=64)  # A page with a fault is read twice.
def diagram_fault(source: str) -> str | None:
    """Return why a diagram cannot be drawn, or None if it can."""
    try:
        diagram_html(source)
    except DiagramError as error:
        return str(error)
    return None


def diagram_html(source: str) -> str:
    """Draw a diagram as an HTML picture, or raise `DiagramError`."""
    import mmdr  # Large, and most projects have no diagram.

    try:
        svg = mmdr.render(source).svg()
    except (ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise DiagramError(f"cannot draw this diagram: {cause}") from None
    box = re.search(r'viewBox="\S+ \S+ ([\d.]+)', svg)
    width = f' width="{round(float(box[1]))}"' if box else ""
    # As a picture, the SVG can run no script and its ids clash with nothing.
    data = b64encode(svg.encode()).decode()
    picture = f'<img src="data:image/svg+xml;base64,{data}" alt="{escape(source)}"{width}>'
    return f'<div class="mermaid npu-diagram">{picture}</div>\n'
