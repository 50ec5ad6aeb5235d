"""Find the paths of files in a page's prose and code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sphinx_npu.markdown.placeholders import has_placeholder

#: The end of a file's name. A pattern that starts with a plain sign is searched many times faster.
_END = re.compile(
    r"\.(?:sh|py|h|hpp|c|cc|cpp|asc|cmake|md|rst|json|ya?ml|toml|ini|cfg|txt|proto)"
    r"(?![\w/*{<$-]|\.\w|`?\]\(|\">|:\d+:)",  # No link's text, and no tool's message.
    re.ASCII,
)
#: The rest of its path, read backwards.
_START = re.compile(r"(?:_\\|[\w./+-]){1,200}+", re.ASCII)
#: What makes a path part of an address, a longer path or a pattern.
_PART = re.compile(r"(?:[$}>*~:@%\\&\]]|\]\(<?|(?:href|src)=.|\]: +|:`|\}`)$")
#: After `cd`, or alone in backticks with a slash at its end.
_FOLDER = re.compile(
    r"(?:\bcd +|`(?=[\w./-]+/`))(?:\./)?(\w[\w.-]*(?:/\w[\w.-]*)+)/?(?![^\s`;])", re.ASCII
)
_INCLUDE = re.compile(r'#\s*include\s*"$')
_RUN = re.compile(r"(?:^|[\s`])(?:bash|sh|python3?|pytest) +$")
#: Words near a file that the reader makes, that is an example, or that is known to be gone.
_NOT_THERE = re.compile(
    r"新建|创建|新增|添加|生成|保存|命名|输出|例如|比如|假设|如[：:` ]|删除|移除"
    r"|\b(?:creat|generat|sav(?:e|ing)|new\b|add\b|touch|e\.g\b|such as|for (?:example|instance)"
    r"|renamed|moved|removed)|(?:\s>>?|\s-o|--out\S*)[ =]",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[\n，。；,;|]")
_INVENTED = re.compile(r"(?:^|[/_])(?:my|your|foo|bar|new|custom|some)[/_.A-Z]|[A-Z]{3}_")
#: A clone, and a command on a file with only comments between them.
_AFTER_CLONE = re.compile(
    r"git clone [^\n&;#]*/(?P<name>[\w.-]+?)(?:\.git)?[ \t\r]*\n(?:[ \t\r]*(?:#.*)?\n)*+"
    r"[ \t]*(?:pip3? install -r|bash|sh|python3?) (?P<path>[\w./-]+)"
)


class NamedPath(NamedTuple):
    line: int
    path: str
    is_include: bool
    #: Whether it fills a cell of a table, as where a page cites the repository's files.
    is_cell: bool


def named_paths(text: str) -> list[NamedPath]:
    """Return the paths in a text that have a folder, the scripts that it runs, and folders.

    Links have rules of their own.
    """
    found, absent, line, reached = [], set(), 1, 0
    for end in _END.finditer(text):
        before = text[max(0, end.start() - 300) : end.start()].rpartition("\n")[2]
        if not (start := _START.match(before[::-1])):
            continue
        before, path = before[: -start.end()], start[0][::-1].replace("\\", "") + end[0]
        if path[0] in "/-" or _PART.search(before[-6:]):
            continue
        after = _CLAUSE_END.split(text[end.end() : end.end() + 40])[0]
        if _NOT_THERE.search(before.rpartition("。")[2] + after):
            absent.add(path.rpartition("/")[2])
        elif "/" in path or (end[0] in {".sh", ".py"} and _RUN.search(before[-10:])):
            line, reached = line + text.count("\n", reached, end.start()), end.start()
            is_cell = before.rstrip(" `").endswith("|") and not after.strip(" `")
            found.append(NamedPath(line, path, bool(_INCLUDE.search(before)), is_cell))
    for entered in _FOLDER.finditer(text) if "mkdir" not in text else ():
        before = text[max(0, entered.start() - 300) : entered.start()]
        if not _NOT_THERE.search(before.rpartition("\n")[2].rpartition("。")[2]):
            line = text.count("\n", 0, entered.start()) + 1
            found.append(NamedPath(line, entered[1], False, False))
    return [
        each
        for each in found
        if each.path.rpartition("/")[2] not in absent
        if not (has_placeholder(each.path) or _INVENTED.search(each.path))
    ]


def paths_after_clones(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield each file that is used with no `cd` after a clone, with its line and that folder."""
    for found in _AFTER_CLONE.finditer(text):
        yield text.count("\n", 0, found.end()) + 1, found["path"], found["name"]
