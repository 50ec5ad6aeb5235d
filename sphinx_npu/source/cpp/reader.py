"""The declarations in a header, or in a page's block of C or C++."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from sphinx_npu.source.cpp.members import (
    BUILTIN,
    MACRO,
    is_type,
    pointer_group,
    read_member,
    type_of,
    without_attributes,
)
from sphinx_npu.source.cpp.tokens import Token, Tokens, find, spelled, split, tokens_of
from sphinx_npu.source.declarations import CALLABLE, Declaration, Kind, Member

_DEFINE = re.compile(r"#\s*define\s+(\w+)(?:\(([^()]*)\))?(.*)", re.DOTALL)
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(if\w*|elif|else|endif)\b[ \t]*(\w*)", re.MULTILINE)
_AGGREGATES = "struct", "class", "union", "enum"
_ACCESS = {"public", "private", "protected"}
_TRAILING = {"const", "noexcept", "override", "final", "volatile", "throw", "__attribute__"}
_FIRST_WORDS = {"typedef", "using", "template", "namespace", *_AGGREGATES}
_ATTRIBUTE = re.compile(r"__\w+__|decltype")
_NOT_NAMES = {"if", "for", "while", "switch", "return", "sizeof", "decltype", "static_assert"}
_ELLIPSIS = re.compile(r"^[ \t]*(?://|/\*)?[ \t]*(?:\.{3,}|…+)[ \t,;]*(?=$|/|\*/)", re.MULTILINE)


def read_header(code: str) -> list[Declaration]:
    """Return a header's public declarations, except the malformed and those under `#if 0`."""
    lines = enumerate(code.split("\n"), 1)
    deprecated = {number for number, line in lines if "deprecated" in line.lower()}

    branches = list(_branches(code)) if "#if" in code else []

    def marked(each: Declaration) -> Declaration:
        own: list[Container[int]] = [lines for lines, _ in branches if lines.start > each.line]
        own += [] if each.kind in CALLABLE else [deprecated]
        members = (
            m._replace(is_incidental=any(m.line in lines for lines in own)) for m in each.members
        )
        return each._replace(members=tuple(members)) if own else each

    dead = [lines for lines, condition in branches if condition == "0"]
    found = (each for each in _DeclarationReader().read(tokens_of(code)) if not each.errors)
    return [marked(each) for each in found if not any(each.line in lines for lines in dead)]


def _branches(code: str) -> Iterator[tuple[range, str]]:
    """Yield the lines under each `#if` or `#else`, with its condition."""
    opened: list[tuple[int, str]] = []
    line, position = 1, 0
    for found in _CONDITIONAL.finditer(code):
        line, position = line + code.count("\n", position, found.start()), found.start()
        if opened and not found[1].startswith("if"):
            start, condition = opened.pop()
            yield range(start, line), condition
        opened += [] if found[1] == "endif" else [(line, found[2])]


def read_prototypes(code: str, first_line: int) -> list[Declaration]:
    """Return the declarations in a page's block of C or C++.

    A page may leave out semicolons and whole parts, and may write full-width punctuation.
    """
    plain = unicodedata.normalize("NFKC", code)
    is_abridged = bool(_ELLIPSIS.search(plain))
    commas = {token.line for token in _leaves(tokens_of(code, first_line)) if token.text == "，"}
    scope = _DeclarationReader(is_page=True)
    found = list(scope.read(tokens_of(plain, first_line)))
    for index, each in enumerate(found):
        lines = sorted(commas & {each.line, *(member.line for member in each.members)})
        errors = [(line, "a full-width comma stands between parameters") for line in lines]
        is_partial = each.is_partial or (is_abridged and each.kind in {Kind.ENUM, Kind.STRUCT})
        found[index] = each._replace(errors=(*each.errors, *errors), is_partial=is_partial)
    return found


def _leaves(tokens: Tokens) -> Iterator[Token]:
    for token in tokens:
        yield from _leaves(token.inside) if token.inside else [token]


@dataclass(frozen=True)
class _DeclarationReader:
    """Reads the declarations within one file, namespace or class."""

    is_page: bool = False
    names: tuple[str, ...] = ()
    owner: str = ""

    def read(self, tokens: Tokens) -> Iterator[Declaration]:
        for statement, is_public in _statements(tokens):
            if is_public is not False:
                yield from self._statement(statement)

    def _declared(self, kind: Kind, name: str, line: int) -> Declaration:
        return Declaration(kind, name, line, self.names, self.owner)

    def _statement(self, tokens: Tokens) -> Iterator[Declaration]:
        if tokens[0].text.startswith("#"):
            yield from self._macro(tokens[0])
            return
        tokens, template = _without_template(_without_macro_calls(without_attributes(tokens)))
        texts = [token.text for token in tokens]
        body = tokens[-1].inside if tokens and tokens[-1].opens("{") else None
        if "friend" in texts or not tokens:
            return
        if body is not None and ("namespace" in texts or texts[-2:-1] in (['"C"'], ['"C++"'])):
            names = (t.text for t in tokens[find(tokens, "namespace") + 1 :] if t.is_word)
            yield from replace(self, names=(*self.names, *names)).read(body)
        elif _is_aggregate(tokens):
            yield from self._aggregate(tokens, template)
        elif "using" in texts:
            name, value = tokens[find(tokens, "=") - 1], tokens[find(tokens, "=") + 1 :]
            if value and (member := read_member(value)):
                yield self._declared(Kind.ALIAS, name.text, name.line)._replace(type=member.type)
        elif "typedef" in texts:
            yield from self._typedef(tokens[texts.index("typedef") + 1 :])
        elif (index := _parameter_list(tokens)) is not None:
            yield from self._function(tokens, index, template)
        elif {"const", "constexpr"} & {*texts} and (member := read_member(tokens)) and member.value:
            constant = self._declared(Kind.CONSTANT, member.name, member.line)
            yield constant._replace(type=member.type, value=member.value)

    def _macro(self, directive: Token) -> Iterator[Declaration]:
        if not (parts := _DEFINE.match(directive.text.replace("\\\n", " "))):
            return
        name, line = parts[1], directive.line
        if parts[2] is not None:
            words = ("..." if "..." in word else word.strip() for word in parts[2].split(","))
            members = tuple(Member(word, line=line) for word in words if word)
            yield Declaration(Kind.MACRO, name, line, members=members)
        elif value := spelled(tokens_of(parts[3])):
            yield Declaration(Kind.CONSTANT, name, line, value=value)

    def _typedef(self, tokens: Tokens) -> Iterator[Declaration]:
        if not (member := read_member(split(tokens, ",")[0])) or not member.name:
            return
        alias = self._declared(Kind.ALIAS, member.name, member.line)._replace(type=member.type)
        index = pointer_group(tokens)
        if index is not None and tokens[index + 1].opens("("):
            result = spelled(type_of(tokens[:index]))
            callback = alias._replace(kind=Kind.CALLBACK, type=result, value=member.type)
            yield _with_parameters(callback, tokens[index + 1].inside or ())
        else:
            yield alias

    def _function(
        self, tokens: Tokens, index: int, template: tuple[Member, ...]
    ) -> Iterator[Declaration]:
        start, name, scope = _function_name(tokens[:index])
        if (
            not name
            or name in _NOT_NAMES
            or name in BUILTIN
            or tokens[0].text in {"return", "else"}
        ):
            return
        result = type_of([token for token in tokens[:start] if token.text != "define"])
        if (arrow := find(tokens, "->")) < len(tokens):
            if not result:  # As in `instance()->run()`.
                return
            result = type_of(tokens[arrow + 1 : find(tokens, "{")])
        owner = self.owner or "".join(scope[-1:] if name.lstrip("~") in scope[-1:] else ())
        is_constructor = name.lstrip("~") == owner
        function = Declaration(
            Kind.FUNCTION,
            name,
            tokens[start].line,
            (*self.names, *scope),
            owner,
            "" if is_constructor else spelled(result),
            template=template,
        )
        # Without a result it is a call, or on a page a macro or a constructor.
        is_bare = not result and (self.is_page or name.startswith("operator"))
        if not (is_constructor or is_bare or is_type(result)):
            return
        inside: Tokens | None = tokens[index].inside
        if inside is None:
            inside = tokens[index + 1 :]
            function = function._replace(errors=((tokens[-1].line, "the closing ')' is missing"),))
        pieces = split(inside, ",")
        is_untyped = all(len(p) == 1 and p[0].text not in BUILTIN for p in pieces)
        if is_bare and not is_constructor and is_untyped:
            members = tuple(Member(piece[0].text, line=piece[0].line) for piece in pieces)
            yield function._replace(kind=Kind.MACRO, members=members)
        else:
            yield _with_parameters(function, inside)

    def _aggregate(self, tokens: Tokens, template: tuple[Member, ...]) -> Iterator[Declaration]:
        start, brace = find(tokens, *_AGGREGATES), find(tokens, "{")
        keyword, body = tokens[start], tokens[brace].inside or ()
        colon = min(find(tokens, ":"), brace)
        tags = [t.text for t in tokens[start + 1 : colon] if t.is_word]
        tags = [tag for tag in tags if tag not in {"final", *_AGGREGATES}][-1:]
        after = split(tokens[brace + 1 :], ",") if find(tokens, "typedef") < start else []
        aliases = [name[0].text for name in after if len(name) == 1]
        name = next(iter(aliases + tags), "")
        declared = self._declared(Kind.STRUCT, name, keyword.line)._replace(template=template)
        if keyword.text == "enum":
            yield _with_enumerators(declared._replace(kind=Kind.ENUM), body)
        else:
            parents = split(tokens[colon + 1 : brace], ",")
            bases = (t.text for each in parents for t in [t for t in each if t.is_word][-1:])
            # The members of a class are private until it says otherwise.
            is_class = keyword.text == "class"
            hiding = [Token("private", 0), Token(":", 0)] if is_class and not self.is_page else []
            fields = list(_fields([*hiding, *body]))
            if not name:  # Its fields are those of the struct around it.
                return
            yield declared._replace(
                members=tuple(filter(None, fields)),
                bases=tuple(bases),
                is_partial=is_class or None in fields,
            )
            yield from replace(self, names=(*self.names, name), owner=name).read([*hiding, *body])
        for tag in {*tags, *aliases} - {name} if not self.is_page else ():
            yield self._declared(Kind.ALIAS, tag, keyword.line)._replace(type=name)


def _statements(tokens: Tokens) -> Iterator[tuple[list[Token], bool | None]]:
    """Yield each statement, with whether it is public if its class has said so."""
    current: list[Token] = []
    is_public = None
    for token in tokens:
        if token.text.startswith("#"):
            yield [token], is_public
        elif token.text == ":" and current and current[-1].text in _ACCESS:
            is_public, current = current[-1].text != "private", []
        else:
            if current and (token.text == ";" or _starts_next(current, token)):
                yield current, is_public
                current = []
            current += [token] if token.text != ";" else []
            if token.opens("{") and not _is_aggregate(_without_macro_calls(current)):
                yield current, is_public
                current = []
    if current:
        yield current, is_public


def _starts_next(current: Tokens, token: Token) -> bool:
    """Whether a statement with no semicolon ends before the token."""
    last = current[-1]
    if token.line <= (last.last_line or last.line) or not (token.is_word or token.text == "~"):
        return False
    if last.text == "...":
        return True
    if token.text in _FIRST_WORDS:
        return last.text not in {"typedef", "<", "friend", "const", "extern"}
    is_qualifier = last.text in _TRAILING or [t.text for t in current[-2:-1]] == ["="]
    is_closed = last.opens("(") or (is_qualifier and _parameter_list(current[-200:]) is not None)
    is_attribute = len(current) > 1 and _ATTRIBUTE.fullmatch(current[-2].text)
    return is_closed and not is_attribute and token.text not in _TRAILING - {"const"}


def _without_macro_calls(tokens: Tokens) -> list[Token]:
    """Drop the macro calls before a declaration, such as `DEPRECATED("…")`."""
    kept: list[Token] = []
    for index, token in enumerate(tokens):
        follower = tokens[index + 1] if index + 1 < len(tokens) else None
        is_leading = (
            follower
            and follower.is_word
            and find(tokens[index + 2 :], "(", "{") < len(tokens[index + 2 :])
        )
        if token.opens("(") and is_leading and kept and MACRO.fullmatch(kept[-1].text):
            kept.pop()
        else:
            kept.append(token)
    return kept


def _without_template(tokens: Tokens) -> tuple[Tokens, tuple[Member, ...]]:
    parameters: Tokens = ()
    while (index := find(tokens[:4], "template")) < min(4, len(tokens) - 1):
        parameters, tokens = tokens[index + 1].inside or (), tokens[index + 2 :]
    members = map(read_member, split(parameters, ","))
    return tokens, tuple(member for member in members if member and member.name)


def _is_aggregate(tokens: Tokens) -> bool:
    head = without_attributes(tokens[: (brace := find(tokens, "{"))])
    return brace < len(tokens) and find(head, *_AGGREGATES) < len(head) == find(head, "(", "=")


def _parameter_list(tokens: Tokens) -> int | None:
    if (operator := find(tokens, "operator")) < find(tokens, "=", "{"):
        index = operator + 2 + find(tokens[operator + 2 :], "(")
        return index if index < len(tokens) else None
    index = find(tokens, "(")
    if 0 < index < len(tokens) and tokens[index - 1].text == "decltype":
        index += 1 + find(tokens[index + 1 :], "(")
    is_declarator = index < find(tokens, "=", "{") and index != pointer_group(tokens)
    return index if index and is_declarator else None


def _function_name(tokens: Tokens) -> tuple[int, str, tuple[str, ...]]:
    """Return where a function's qualified name starts, the name itself, and its qualifiers."""
    if (start := find(tokens, "operator")) < len(tokens) - 1:
        name = "operator" + " " * tokens[start + 1].is_word + spelled(tokens[start + 1 :])
        name = name if tokens[start + 1].is_word else name.replace(" ", "")
    else:
        start = len(tokens) - 1 - (len(tokens) > 1 and tokens[-1].opens("<"))
        name = tokens[start].text if tokens[start].is_word and tokens[start].text.isascii() else ""
        if start and tokens[start - 1].text == "~":
            start, name = start - 1, f"~{name}"
    scope: list[str] = []
    while start > 1 and tokens[start - 1].text == "::":
        start -= 2 + (start > 2 and tokens[start - 2].opens("<"))
        scope.insert(0, tokens[start].text)
    return start, name, tuple(scope)


def _with_parameters(function: Declaration, inside: Tokens) -> Declaration:
    inside = [token for token in inside if not token.text.startswith("#")]
    if [token.text for token in inside] in ([], ["void"], ["VOID"]):
        return function
    members, errors, is_partial = [], list(function.errors), False
    for piece in split(inside, ","):
        if member := read_member(piece):
            members.append(member)
        elif not piece:
            errors.append((inside[-1].line, "a comma has no parameter after it"))
        elif (text := spelled(piece)).isascii() and "..." not in text:
            errors.append((piece[0].line, f"cannot read the parameter {text[:80]!r}"))
        else:  # It is told in words.
            is_partial = True
    return function._replace(members=tuple(members), errors=tuple(errors), is_partial=is_partial)


def _with_enumerators(enum: Declaration, body: Tokens) -> Declaration:
    plain = [token for token in body if not token.text.startswith("#") and token.text != "..."]
    members, is_partial = [], len(plain) < len(body)
    for piece in filter(None, split(without_attributes(plain), ",")):
        cut = find(piece, "=")
        is_plain = cut == 1 or (cut > 1 and bool(MACRO.fullmatch(piece[1].text)))
        if piece[0].is_word and is_plain:
            value = spelled(piece[cut + 1 :])
            members.append(Member(piece[0].text, "", value, piece[0].line, spelled(piece)))
        # A macro's call may add enumerators, and a lost comma joins two.
        is_partial |= not (piece[0].is_word and is_plain) or len(split(piece, "=")) > 2
    return enum._replace(members=tuple(members), is_partial=is_partial)


def _fields(body: Tokens) -> Iterator[Member | None]:
    """Yield a struct's fields, with those of nested unions and structs. None is an unread one."""
    for statement, is_public in _statements(body):
        tokens, texts = without_attributes(statement), {token.text for token in statement}
        if not tokens or is_public is False or texts & {"using", "typedef", "static", "friend"}:
            continue
        if _is_aggregate(tokens):
            brace = find(tokens, "{")
            is_unnamed = tokens[brace - 1].text in {"struct", "union"}
            if "enum" not in texts and (is_unnamed or tokens[brace + 1 :]):
                yield from _fields(tokens[brace].inside or ())
            yield from (Member(t.text, line=t.line) for t in tokens[brace + 1 :] if t.is_word)
        elif len(tokens) == 2 and tokens[1].opens("(") and MACRO.fullmatch(tokens[0].text):
            yield from [] if "DEPRECATED" in tokens[0].text else [None]
        elif _parameter_list(tokens) is None:
            first, *others = split(tokens, ",")
            member = read_member(first)
            yield member if member and member.name else None
            base = tokens_of(re.split(r"[*&\[]", member.type)[0], member.line) if member else []
            yield from (read_member([*base, *other]) for other in others)
