"""Write mixed HTML and Markdown as HTML alone, with placeholders for everything else."""

from __future__ import annotations

import re
from html import escape, unescape
from textwrap import dedent
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.utils import EnvType

from sphinx_npu.markdown.html import tags
from sphinx_npu.markdown.html.tags import LIKE_AN_ADDRESS

#: The element that stands for stored tokens, and the attribute that holds a tag's line.
PLACEHOLDER, LINE = "npu-token", "npu-line"

_CODE = r"(?P<code>^[ \t]*```.*?^[ \t]*```|`[^`\n<]*(?:<(?!/?t[dhr]\b)[^`\n<]*)*`)"
_PIECE = re.compile(
    rf"{tags.OPAQUE.pattern}|{_CODE}|{tags.TAG.pattern}", re.IGNORECASE | re.DOTALL | re.MULTILINE
)
_CODE_ELEMENT = re.compile(r"(<code\b[^<>]*>)(.*?)(?=</code>)", re.IGNORECASE | re.DOTALL)
_MAY_BE_MARKDOWN = re.compile(r"[*_`$\[\\<~]|://")
_MARKDOWN_BLOCKS = re.compile(r"\n[ \t]*\n\s*[^\s<]|\n[ \t]*(?:[-*] |\d\. |```)")
_CLOSING = re.compile(r"</([A-Za-z][\w-]*)")
_READ_IN_TABLES = (tags.BLOCKS | tags.ALWAYS_READ | tags.FORMATTING) - {"details", "summary"}
_READ_IN_FORGE = tags.FORMATTING | tags.LISTS | {"pre"}


class HtmlWriter:
    """Collects HTML in `parts`, and the tokens that its placeholders stand for in `stored`."""

    def __init__(self, md: MarkdownIt, line: int) -> None:
        self.md = md
        self.first_line = self.line = line
        self.parts: list[str] = []
        #: A placeholder stands for one token, an opening and its closing, or whole blocks.
        self.stored: list[list[Token]] = []
        self._closed: set[str] = set()
        self._tables = 0
        self._in_cell = False
        self._in_pre = False
        #: For each open <a>, whether it goes to the parser.
        self._anchors: list[bool] = []

    def add_block(self, html: str, env: EnvType) -> None:
        self._closed = {name.lower() for name in _CLOSING.findall(html)}
        position = 0
        for piece in _PIECE.finditer(html):
            is_inline = piece["name"] and piece["name"].lower() not in tags.BLOCKS
            if piece["code"] or is_inline:
                continue
            self._add_segment(html[position : piece.start()], env)
            if piece["name"]:
                self._add_tag(piece)
            elif self._in_cell or not self._tables:
                self._store(Token("html_inline", "", 0, content=piece[0]))
            self.line += piece[0].count("\n")
            position = piece.end()
        self._add_segment(html[position:], env)

    def add_tokens(self, tokens: list[Token]) -> None:
        html = "".join(token.content for token in tokens if token.type == "html_inline")
        self._closed |= {name.lower() for name in _CLOSING.findall(html)}
        for token in tokens:
            if token.type == "text":
                self.parts.append(escape(token.content, quote=False))
            elif token.type == "html_inline" and (tag := tags.TAG.fullmatch(token.content)):
                self._add_tag(tag)
            elif token.nesting < 0:
                self.parts.append(f"</{PLACEHOLDER}>")
            else:
                self._store(token)

    def _add_segment(self, text: str, env: EnvType) -> None:
        """Add the text between two block tags. Emphasis cannot reach across those."""
        is_content = self._in_cell or not self._tables
        if not _MAY_BE_MARKDOWN.search(text) and not _MARKDOWN_BLOCKS.search(text):
            self.parts.append(text)
        elif self._in_pre or not is_content or not (self._tables or self.md.options.get("forge")):
            self._add_plain(text)
        elif self._in_cell and _MARKDOWN_BLOCKS.search(text):
            first, _, rest = text.partition("\n")
            blocks = self.md.parse(f"{first.strip()}\n{dedent(rest)}", env)
            for token in blocks:
                token.map = token.map and [line + self.line for line in token.map]
            self._store(*blocks)
        else:
            source = _CODE_ELEMENT.sub(lambda code: code[1] + _inert(code[2]), text)
            [inline] = self.md.parseInline(source, {**env, "npu_in_html": True})
            self.add_tokens(_without_doubtful_markup(inline.children or []))
        self.line += text.count("\n")

    def _add_plain(self, text: str) -> None:
        position = 0
        for tag in tags.TAG.finditer(text):
            self.parts.append(text[position : tag.start()].replace("<", "&lt;"))
            self._add_tag(tag)
            position = tag.end()
        self.parts.append(text[position:].replace("<", "&lt;"))

    def _add_tag(self, tag: re.Match[str]) -> None:
        name, is_closing = tag["name"].lower(), bool(tag["slash"])
        if self._tables and not self._in_cell and name not in tags.KNOWN:
            return  # A misspelt <thead>, which a browser would not show either.
        if tags.is_text(tag, self._closed):
            self.parts.append(escape(unescape(tag[0]), quote=False))
        elif self._is_read(name, tag):
            self._track(name, is_closing)
            attributes = tag["attributes"].rstrip("/ ")
            ending = "></a>" if name == "a" and tag["attributes"].endswith('"/') else ">"
            line = "" if is_closing else f' {LINE}="{self.line}"'
            self.parts.append(f"<{tag['slash']}{name}{line}{attributes}{ending}")
        else:
            self._store(Token("html_inline", "", 0, content=tag[0]))

    def _is_read(self, name: str, tag: re.Match[str]) -> bool:
        """Return whether a tag goes to the HTML parser. Others may close in a later block."""
        if name == "a":
            if tag["slash"]:
                return self._anchors.pop() if self._anchors else False
            is_read = bool(self._tables or self.md.options.get("forge"))
            self._anchors.append(
                is_read or ("a" in self._closed and tags.is_ours(tag["attributes"]))
            )
            return self._anchors[-1]
        if self._tables:
            return name in _READ_IN_TABLES
        if name == "table" or name in tags.ALWAYS_READ:
            return True
        is_balanced = name in self._closed or name == "li"
        return bool(self.md.options.get("forge")) and name in _READ_IN_FORGE and is_balanced

    def _track(self, name: str, is_closing: bool) -> None:
        if name == "table":
            self._tables = max(0, self._tables + (-1 if is_closing else 1))
        if name in tags.TABLE_PARTS:
            opens_cell = name in {"td", "th", "caption"} and not is_closing
            self._in_cell = opens_cell or (name == "table" and is_closing and self._tables > 0)
            self._in_pre = False
        elif name == "pre":
            self._in_pre = not is_closing

    def _store(self, *tokens: Token) -> None:
        is_open = len(tokens) == 1 and tokens[0].nesting > 0
        closing = "" if is_open else f"</{PLACEHOLDER}>"
        self.parts.append(f'<{PLACEHOLDER} id="{len(self.stored)}">{closing}')
        self.stored.append(list(tokens))


def _inert(text: str) -> str:
    return re.sub(r"[*_`$\[\\~]", lambda match: f"&#{ord(match[0])};", text)


def _without_doubtful_markup(tokens: list[Token]) -> list[Token]:
    """Turn doubtful emphasis and links back into text, as in `(*_1, N, *_2)`.

    In raw HTML a forge shows stars as they are, so the writer may not have meant them.
    """
    openings: list[int] = []
    for index, token in enumerate(tokens):
        if token.type.startswith("math_"):
            token.content = unescape(token.content)
        if token.type in {"em_open", "strong_open", "link_open"}:
            openings.append(index)
        elif token.type == "link_close":
            start = openings.pop()
            address = str(tokens[start].attrs["href"])
            if not LIKE_AN_ADDRESS.search(address):  # As in `[0, 1](closed)`.
                tokens[start] = Token("text", "", 0, content="[")
                tokens[index] = Token("text", "", 0, content=f"]({unquote(address)})")
        elif token.type in {"em_close", "strong_close"}:
            start = openings.pop()
            if not _is_meant(tokens, start, index):
                for at in (start, index):
                    tokens[at] = Token("text", "", 0, content=tokens[at].markup)
    return tokens


def _is_meant(tokens: list[Token], start: int, end: int) -> bool:
    def text(index: int) -> str:
        inside = 0 <= index < len(tokens) and tokens[index].type == "text"
        return tokens[index].content if inside else ""

    before, first, after = text(start - 1)[-1:], text(start + 1)[:1], text(end + 1)[:1]
    if (before.isascii() and before.isalnum()) or tokens[start].markup == "__":  # As in __gm__.
        return False
    if tokens[start].type == "strong_open":
        return True
    return not (before.isalnum() or after.isalnum()) and (first.isalnum() or not first)
