"""Walk the parsed HTML, and give the tokens that Markdown of the same meaning would."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sphinx_npu.markdown.cjk import NO_SPACE
from sphinx_npu.markdown.html import tags
from sphinx_npu.markdown.html.to_html import LINE, PLACEHOLDER, HtmlWriter

_WRAPPERS = {"b": "strong", "strong": "strong", "i": "em", "em": "em", "term": "term"}
_WRAPPERS |= {"sub": "subscript", "sup": "superscript", "s": "s", "del": "s", "strike": "s"}
_SPACE = re.compile(r"[ \t\r\n]+")
_BREAKS = {"softbreak", "hardbreak"}
_BLOCK_TOKENS = {"paragraph_open", "fence", "html_table_open"}
_MAX_DEPTH = 40


def _pair(
    kind: str, content: Iterable[Token], line: int | None = None, **fields: Any
) -> list[Token]:
    lines = None if line is None else [line, line + 1]
    return [
        Token(f"{kind}_open", "", 1, map=lines, **fields),
        *content,
        Token(f"{kind}_close", "", -1),
    ]


def _children(node: LexborNode) -> list[LexborNode]:
    return [child for child in node.iter(include_text=True) if child.tag != "-comment"]


def _number(node: LexborNode, name: str, default: int = 1) -> int:
    digits = re.match(r"\s*(\d{1,9})", node.attributes.get(name) or "")
    return int(digits[1]) if digits else default


class TokenReader:
    """Parses what an `HtmlWriter` collected, and turns it into markdown-it tokens."""

    def __init__(self, md: MarkdownIt, writer: HtmlWriter) -> None:
        self.md = md
        self.stored = writer.stored
        self.html = "".join(writer.parts)
        self.line = writer.first_line
        self.depth = 0
        self.in_block = 0

    def blocks(self) -> list[Token]:
        return self._flow(self._body(), "html_run")

    def inlines(self) -> list[Token]:
        tokens = []
        for node in self._body():
            tokens += self._block(node) if self._is_block(node) else self._inline(node)
        return tokens

    def _body(self) -> list[LexborNode]:
        body = LexborHTMLParser(f"<!DOCTYPE html><body>{self.html}").body
        return _children(body) if body else []

    def _is_block(self, node: LexborNode) -> bool:
        if node.tag == PLACEHOLDER:
            return any(token.block for token in self._stored(node))
        return node.tag in tags.BLOCKS

    def _stored(self, node: LexborNode) -> list[Token]:
        index = _number(node, "id", len(self.stored))
        return self.stored[index] if index < len(self.stored) else []

    def _flow(self, nodes: Iterable[LexborNode], wrapper: str = "paragraph") -> list[Token]:
        """Return the tokens of blocks, with each run of text between them put in a `wrapper`."""
        tokens: list[Token] = []
        run: list[Token] = []

        def flush() -> None:
            content = _trimmed(run)
            if content:
                inline = Token("inline", "", 0, map=[self.line, self.line + 1], children=content)
                inline.content = "".join(token.content for token in content)
                tokens.extend(_pair(wrapper, [inline], self.line))
            run.clear()

        for node in nodes:
            if self._is_block(node):
                flush()
                tokens += self._block(node)
            else:
                run += self._inline(node)
        flush()
        return tokens

    def _block(self, node: LexborNode) -> list[Token]:
        if node.tag == PLACEHOLDER:
            return self._stored(node)
        line = self.line = _number(node, LINE, self.line)
        if node.tag == "pre" or self.depth > _MAX_DEPTH:
            code = Token("fence", "code", 0, map=[line, line + 1], content=self._text(node))
            return [*self._anchors(node.css("[id], a[name]")), code]
        self.depth, self.in_block = self.depth + 1, self.in_block + 1
        if node.tag == "table":
            tokens = self._table(node)
        elif node.tag in {"ul", "ol"}:
            tokens = self._list(node)
        elif node.tag == "li":
            tokens = _pair(
                "bullet_list", _pair("list_item", self._flow(_children(node)), line), line
            )
        else:
            tokens = self._flow(_children(node))
        self.depth, self.in_block = self.depth - 1, self.in_block - 1
        return [*self._anchors([node]), *tokens]

    def _list(self, node: LexborNode) -> list[Token]:
        line = self.line
        items: list[list[Token]] = []
        before: list[Token] = []
        loose: list[LexborNode] = []
        for child in [*_children(node), None]:
            if child is not None and child.tag != "li":
                loose.append(child)
                continue
            # What stands between items, such as a nested list, belongs to the one above.
            (items[-1] if items else before).extend(self._flow(loose))
            loose = []
            if child is not None:
                self.line = _number(child, LINE, self.line)
                items.append([*self._anchors([child]), *self._flow(_children(child))])
        content = [token for item in items for token in _pair("list_item", item, line)]
        if not content:
            return before
        if node.tag == "ul":
            return [*before, *_pair("bullet_list", content, line, markup="-")]
        start = {"start": _number(node, "start")}
        return [*before, *_pair("ordered_list", content, line, markup=".", attrs=start)]

    def _table(self, table: LexborNode) -> list[Token]:
        line = self.line
        content: list[Token] = []
        for group, part in enumerate(table.iter()):
            if part.tag == "caption":
                content += _pair("html_caption", self._flow(_children(part), "html_run"), line)
            for row in (row for row in part.iter() if row.tag == "tr"):
                cells = [cell for cell in row.iter() if cell.tag in {"td", "th"}]
                tokens = [token for cell in cells for token in self._cell(cell, row, cells[0])]
                meta = {"group": group, "in_head": part.tag == "thead"}
                content += _pair("html_row", tokens, _number(row, LINE, line), meta=meta)
        classes = (table.attributes.get("class") or "").split()
        return _pair("html_table", content, line, meta={"classes": classes})

    def _cell(self, cell: LexborNode, row: LexborNode, first: LexborNode) -> list[Token]:
        line = self.line = _number(cell, LINE, self.line)
        style = f"text-align:{cell.attributes.get('align')};{cell.attributes.get('style')}"
        alignments = re.findall(r"text-align:\s*(center|right)", style)
        meta = {
            "rows": _number(cell, "rowspan"),
            "columns": _number(cell, "colspan"),
            "is_header": cell.tag == "th",
            "classes": [f"text-{alignment}" for alignment in alignments[-1:]]
            + (cell.attributes.get("class") or "").split(),
        }
        anchors = self._anchors([row, cell] if cell.mem_id == first.mem_id else [cell])
        return _pair("html_cell", [*anchors, *self._flow(_children(cell))], line, meta=meta)

    def _inline(self, node: LexborNode) -> list[Token]:
        if node.tag == "-text":
            # Outside a block of ours, a raw <pre> may be open.
            text = node.text_content or ""
            text = _SPACE.sub(" ", NO_SPACE.sub("", text)) if self.in_block else text
            return [Token("text", "", 0, content=text)]
        if node.tag == PLACEHOLDER:
            stored = self._stored(node)
            if stored and stored[0].nesting > 0 and not stored[0].block:
                closing = Token(stored[0].type.replace("_open", "_close"), stored[0].tag, -1)
                return [stored[0].copy(), *self._content(node), closing]
            return [*stored, *self._content(node)]
        if node.tag in tags.BLOCKS:
            return self._block(node)
        return [*self._anchors([node]), *self._element(node)]

    def _element(self, node: LexborNode) -> list[Token]:
        attributes = {key: value or "" for key, value in node.attributes.items() if key != LINE}
        if node.tag == "br":
            return [Token("hardbreak", "br", 0)]
        if node.tag == "img":
            return [self._image(attributes)]
        if node.tag in {"code", "tt", "kbd"} and node.css_first("a[href]") is None:
            return [Token("code_inline", "code", 0, content=self._text(node))]
        content = self._content(node)
        if any(token.type in _BLOCK_TOKENS for token in content):
            return content  # LaTeX cannot make a list bold.
        if node.tag in _WRAPPERS and content:
            return _pair(_WRAPPERS[node.tag], content)
        href = attributes.get("href", "").strip()
        if node.tag == "a" and href and content and self.md.validateLink(href):
            attrs = {"href": self.md.normalizeLink(href)}
            return _pair("link", content, attrs=attrs, meta={"html": attributes})
        return content

    def _image(self, attributes: dict[str, str]) -> Token:
        alt = Token("text", "", 0, content=attributes.get("alt", ""))
        attrs: dict[str, str | int | float] = {"src": attributes.get("src", "").strip()}
        attrs |= {name: attributes[name] for name in ("class", "title") if attributes.get(name)}
        if attributes.get("align") in {"left", "right"}:
            attrs["align"] = attributes["align"]
        for name in ("width", "height"):
            sizes = f"{name}:{attributes.get(name)};{attributes.get('style')}"
            units = "px|em|%" if name == "width" else "px|em"
            if found := re.findall(rf"(?<![\w-]){name}:\s*([\d.]+(?:{units})?)\s*(?:;|$)", sizes):
                attrs[name] = found[-1]
        return Token("image", "img", 0, attrs, children=[alt], meta={"html": attributes})

    def _content(self, node: LexborNode) -> list[Token]:
        if self.depth > _MAX_DEPTH:
            return [Token("text", "", 0, content=self._text(node))]
        self.depth += 1
        tokens = [token for child in _children(node) for token in self._inline(child)]
        self.depth -= 1
        return tokens

    def _text(self, node: LexborNode) -> str:
        return "".join(self._texts(node)).replace("\xa0", " ")

    def _texts(self, node: LexborNode) -> Iterator[str]:
        """Yield the text as it was typed, with the stars that Markdown took for emphasis."""
        pending: list[LexborNode | str] = [node]
        while pending:
            child = pending.pop()
            if isinstance(child, str):
                yield child
            elif child.tag in {"-text", "br"}:
                yield "\n" if child.tag == "br" else child.text_content or ""
            else:
                for token in self._stored(child) if child.tag == PLACEHOLDER else ():
                    if token.type in {"em_open", "strong_open"}:
                        pending.append(token.markup)
                        yield token.markup
                    elif token.type != "html_inline":
                        yield "\n" if token.type in _BREAKS else token.content
                pending += _children(child)[::-1]

    def _anchors(self, nodes: Iterable[LexborNode]) -> list[Token]:
        return [
            Token("anchor", "", 0, content=name)
            for node in nodes
            for attribute in (("id", "name") if node.tag == "a" else ("id",))
            if (name := node.attributes.get(attribute))
        ]


def _trimmed(tokens: list[Token]) -> list[Token]:
    """Return the tokens without the white space that only indents the HTML."""

    def is_space(token: Token) -> bool:
        is_blank = token.type == "text" and not token.content.strip(" \t\n")
        return is_blank or token.type == "softbreak"

    shown = [index for index, token in enumerate(tokens) if not is_space(token)]
    if not shown:
        return []
    tokens = tokens[shown[0] : shown[-1] + 1]
    if tokens[0].type == "text":
        tokens[0].content = tokens[0].content.lstrip(" ")
    if tokens[-1].type == "text":
        tokens[-1].content = tokens[-1].content.rstrip(" ")
    return tokens
