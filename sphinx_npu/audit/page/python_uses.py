"""The places where a page uses a name of the repository's Python packages."""

from __future__ import annotations

import ast
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sphinx_npu.filter.draft import MARKUP, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.source.python.lookup import CALLED
from sphinx_npu.source.python.namespaces import bound_names
from sphinx_npu.source.values import parsed

_FENCE = re.compile(r"(?:[`~:]{3,}\s*(?:\{[\w-]+\})?|\.\. +[\w-]+ *::) *([\w+]*)")
_PYTHON = re.compile(r"i?py(?:thon\d?|con)?|text|", re.IGNORECASE)
_PROMPT = re.compile(r"^[ \t]*(?:(?:>>>|\.\.\.)(?: |$)(.*)|.*)", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^(?:[ \t]*>(?!>))+", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*((?:from +[\w.]+ +)?import +(?:\([^()]*\)|.*))", re.MULTILINE)
_ASSIGNED = re.compile(r"(?<![\w.])(\w+) *(?:=(?!=)|:| in )")
#: Neither a path nor an address, nor the start of a pattern such as `demo.set_*`.
_DOTTED = re.compile(
    r"(?<![\w./\\@$-])[A-Za-z_]\w*+(?:\.[A-Za-z](?:\w|\\_)*+){1,20}+(?![/{<-]|\\?\*(?!\*)|\.\.)",
    re.ASCII,
)
_DOTTED_OR_COMMENT = re.compile(rf"<!--(?s:.*?)(?:-->|\Z)|{_DOTTED.pattern}", re.ASCII)
_DOMAIN = re.compile(
    r"(?:py:)?(?:auto)?(?:(?:current)?module|function|class|method|exception|decorator|data)"
)
_PROSE = {Kind.PARAGRAPH, Kind.HEADING, Kind.PIPE_TABLE, Kind.HTML, Kind.CELL}
_IMPORTS = {ast.Import, ast.ImportFrom}
_USING = {*_IMPORTS, ast.Call, ast.Attribute}
_LEAVES = {ast.Name, ast.Constant, ast.Load}
#: Such text names what does not work on purpose.
_COUNTER_EXAMPLE = re.compile(
    r"❌|✗|反例|错误(?:示例|用法|写法|[:：])|报错|不存在|废弃|弃用|移除|删除|旧版?[的写接本]|更名|改名|重命名"
    r"|\b(?:wrong|bad|incorrect|invalid|raises|deprecated|removed|renamed|old|no longer"
    r"|not exist|(?:Type|Attribute|Import)Error)\b",
    re.IGNORECASE,
)


class Arguments(NamedTuple):
    """What a call passes."""

    positional: int
    keywords: tuple[str, ...]
    #: Whether it has `*`, `**` or `...`, which stand for any number of others.
    is_open: bool


class NameUse(NamedTuple):
    """A dotted name, with the page's imports and variables replaced by what they stand for."""

    names: tuple[str, ...]
    #: How many of them are the path of a module.
    imported: int = 1
    line: int = 0
    products: frozenset[str] = frozenset()
    arguments: Arguments | None = None
    #: Whether it stands in valid code or a directive. In prose it may be the name of a file.
    is_code: bool = False
    #: Whether the page's own code defines a part of it, as a guide to adding a function does.
    is_own: bool = False


def read_uses(page: ScannedPage, packages: Collection[str]) -> list[NameUse]:
    """Return a page's uses of the packages' names, in code, in prose and in directives."""
    reader = _UseReader(page, packages)
    uses = (use for use in reader.uses() if use.names[0] in packages)
    return [use._replace(is_own=not reader.own.isdisjoint(use.names[1:])) for use in uses]


class _PythonBlock(NamedTuple):
    #: Its lines are counted from the block's first.
    text: str
    #: Not if its lines differ by product, either.
    is_valid: bool
    #: Of code that is not valid, those of the imports.
    nodes: list[ast.AST]


class _UseReader:
    def __init__(self, page: ScannedPage, packages: Collection[str]) -> None:
        self.page = page
        self.code = {b: code for b in page.leaves if (code := self._code(b))}
        #: What each name stands for. It is left out if the page binds it in several ways.
        self.meanings: dict[str, NameUse] = {}
        #: The functions, classes and attributes that the page's code defines.
        self.own: set[str] = set()
        self._bind(packages)

    def _code(self, block: Block) -> _PythonBlock | None:
        if block.kind is not Kind.CODE:
            return None
        draft = self.page.draft
        written = draft.full[block.start : (block.closing or (block.end,))[0]]
        fence = _FENCE.match(unmasked(written).lstrip())
        if (fence and not _PYTHON.fullmatch(fence[1])) or len(written) > 50_000:
            return None
        lines = _QUOTE_MARKS.sub("", unmasked(written)).split("\n")
        skipped = bool(fence) + len(block.options)
        text = "\n" * skipped + "\n".join(lines[skipped:])
        text = _PROMPT.sub(r"\1", text) if re.search(r"(?m)^\s*>>> ", text) else text
        # The first line of a literal block starts at its text, and the others at the margin.
        margin = len(unmasked(draft.full[draft.lines.around(block.start)[0] : block.start]))
        text = textwrap.dedent(text if fence or ">>> " in written else " " * margin + text)
        words = re.finditer(r"\w+", written if MARKUP in written else "")
        audiences = {self.page.audience(block.start + word.start()) for word in words}
        if len(audiences) <= 1 and (tree := parsed(text)):
            return _PythonBlock(text, True, _nodes([tree]))
        imports = ("\n" * text.count("\n", 0, m.start()) + m[1] for m in _IMPORT.finditer(text))
        return _PythonBlock(text, False, _nodes(filter(None, map(parsed, imports))))

    def _bind(self, packages: Collection[str]) -> None:
        nodes = [node for code in self.code.values() for node in code.nodes]
        bound = Counter(bound_names(nodes))
        for code in self.code.values():
            bound.update([] if code.is_valid else _ASSIGNED.findall(code.text))
        for name in packages:
            # An example in C++ may call a variable so.
            if name not in bound and not re.search(rf"[ *&]{name} *[;=({{]", self.page.draft.full):
                self.meanings[name] = NameUse((name,))
        imports = [
            (name, use) for node in nodes if type(node) in _IMPORTS for name, use in _imports(node)
        ]
        for pairs in (imports, self._instances(nodes)):
            given = defaultdict(list)
            for name, use in pairs:
                given[name].append(use)
            for name, uses in given.items():
                if len(uses) == bound[name] and len({*uses}) == 1:
                    self.meanings[name] = uses[0]
        self.own = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)} | {
            n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)
        }

    def _instances(self, nodes: list[ast.AST]) -> Iterator[tuple[str, NameUse]]:
        """Yield each variable that is set from a call, such as a class's, with that call."""
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], ast.Call() as call) if use := self._use(call):
                    yield name, use

    def _use(self, node: ast.AST) -> NameUse | None:
        names: list[str] = []
        while isinstance(node, ast.Attribute | ast.Call):
            names.insert(0, node.attr if isinstance(node, ast.Attribute) else CALLED)
            node = node.value if isinstance(node, ast.Attribute) else node.func
        start = self.meanings.get(node.id) if isinstance(node, ast.Name) else None
        return start and start._replace(names=(*start.names, *names), is_code=True)

    def uses(self) -> Iterator[NameUse]:
        page, before = self.page, ""
        for block in walk(page.blocks):
            text = page.draft.full[block.start : block.end]
            if code := self.code.get(block):
                comments = re.findall("#.*", code.text)
                if not _COUNTER_EXAMPLE.search("\n".join([before, *comments])):
                    yield from self._in_code(block, code)
            elif block.kind is Kind.DIRECTIVE and _DOMAIN.fullmatch(block.name):
                if dotted := _DOTTED.match(block.argument):
                    use = NameUse(tuple(dotted[0].split(".")), is_code=True)
                    yield self._placed(use, block.start)
            elif not block.children and block.kind in _PROSE:
                yield from self._in_text(block)
            before = text if block.kind in {Kind.PARAGRAPH, Kind.HEADING} else ""

    def _placed(self, use: NameUse, offset: int) -> NameUse:
        return use._replace(line=self.page.line_at(offset), products=self.page.audience(offset))

    def _in_text(self, block: Block) -> Iterator[NameUse]:
        text, lines = self.page.draft.full, self.page.draft.lines
        for dotted in _DOTTED_OR_COMMENT.finditer(text, block.start, block.end):
            first, *names = dotted[0].replace("\\", "").split(".")
            use = self.meanings.get(first)
            if use and not _COUNTER_EXAMPLE.search(text, *lines.around(dotted.start())):
                yield self._placed(NameUse((*use.names, *names), use.imported), dotted.start())

    def _in_code(self, block: Block, code: _PythonBlock) -> Iterator[NameUse]:
        lines = self.page.draft.lines
        #: The first line of each.
        found: dict[NameUse, int] = {}
        for node in code.nodes:
            for use, line in self._uses_at(node) if type(node) in _USING else ():
                found[use] = min(line, found.get(use, line))
        for use, line in found.items():
            start, end = lines.span(min(lines.index(block.start) + line, len(lines)) - 1)
            yield self._placed(use, max(start, end - 1))
        yield from () if code.is_valid else self._in_text(block)

    def _uses_at(self, node: ast.AST) -> Iterator[tuple[NameUse, int]]:
        match node:
            case ast.Import(names):
                yield from ((_module(each.name), each.lineno) for each in names)
            case ast.ImportFrom(names=names):
                lines = (each.lineno for each in names)
                yield from zip((use for _, use in _imports(node)), lines, strict=False)
            case ast.Call(called) if use := self._use(called):
                yield use._replace(arguments=_arguments(node)), node.lineno
            case ast.Attribute() if use := self._use(node):
                yield use, node.end_lineno or node.lineno


def _nodes(trees: Iterable[ast.AST]) -> list[ast.AST]:
    """Return all nodes, except code that tests whether something works and may be meant to fail."""
    nodes = list(trees)
    for node in nodes:
        if type(node) not in _LEAVES and not (isinstance(node, ast.stmt) and _is_probe(node)):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _is_probe(node: ast.AST) -> bool:
    match node:
        case ast.Try(handlers=handlers):
            return any(_COUNTER_EXAMPLE.search(ast.unparse(h.type)) for h in handlers if h.type)
        case ast.If(ast.Call(ast.Name("hasattr"))):
            return True
        case ast.With([ast.withitem(ast.Call(ast.Attribute(_, "raises" | "assertRaises")))]):
            return True
    return False


def _module(name: str) -> NameUse:
    return NameUse(path := tuple(name.split(".")), len(path), is_code=True)


def _imports(node: ast.AST) -> Iterator[tuple[str, NameUse]]:
    """Yield each name that an import binds, and what it then stands for."""
    for each in node.names if isinstance(node, ast.Import) else ():
        name = each.asname or each.name.partition(".")[0]
        yield name, _module(each.name if each.asname else name)
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        module = _module(node.module)
        for each in node.names:
            names = module.names if each.name == "*" else (*module.names, each.name)
            yield each.asname or each.name, module._replace(names=names)


def _arguments(call: ast.Call) -> Arguments:
    values = [*call.args, *(keyword.value for keyword in call.keywords if not keyword.arg)]
    plain = [
        each
        for each in call.args
        if not isinstance(each, ast.Starred) and getattr(each, "value", None) is not ...
    ]
    keywords = tuple(keyword.arg for keyword in call.keywords if keyword.arg)
    return Arguments(len(plain), keywords, is_open=plain != values)
