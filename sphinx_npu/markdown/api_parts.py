"""The labels of an API's parts, such as `函数原型`, as headings or as lines of their own."""

from __future__ import annotations

import re
from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple

from sphinx_npu.markdown.headings import headings_of


class Part(Enum):
    PROTOTYPE = auto()
    PARAMETERS = auto()
    RESULT = auto()
    EXAMPLE = auto()
    OTHER = auto()


class UnreadPrototype(NamedTuple):
    line: int
    reason: str
    #: Those that see it.
    products: frozenset[str]


_PROTOTYPE = (
    r"(?:函数|接口|宏|方法|类|API ?)?(?:原型|签名)(?:定义|说明)?|定义原型"
    r"|(?:函数|接口)(?:声明|定义)|(?:function |api |macro )?"
    r"(?:prototype|signature)s?(?: definition)?"
)
_LABELS = {
    Part.PROTOTYPE: _PROTOTYPE,
    Part.PARAMETERS: r"(?:模板|函数|接口|输入)?参数(?:说明|类型|范围|列表|描述)?|(?:成员|字段)说明"
    r"|(?:template |function )?(?:parameter|argument|member|field)s?(?: description)?",
    Part.RESULT: r"返回值?(?:说明)?|returns?(?: values?)?(?: description)?",
    Part.EXAMPLE: r".{0,12}(?:示例|样例)(?:代码)?"
    r"|(?:\w+ ){0,2}(?:example|sample)s?(?: code)?|usage",
    Part.OTHER: r"(?:函数|宏|接口)?功能(?:说明|描述)?|(?:约束|限制)(?:说明|条件)?"
    r"|异常处理|注意事项|产品支持.{0,2}"
    r"|(?:function )?description|function(?: usage)?|constraints?|restrictions?"
    r"|applicable products",
}
_NUMBER = r"(?:\d[\d.]*[ 、]*)?"
_PATTERNS = {
    part: re.compile(rf"{_NUMBER}[【\[]?(?:{label})[】\]]?\s*:?", re.IGNORECASE)
    for part, label in _LABELS.items()
}
_PROTOTYPE_LINE = re.compile(
    rf"^[#*\- \t\ufeff【]*{_NUMBER}(?:{_PROTOTYPE})[*:：】 \t#\r]*(?:<|$)",
    re.IGNORECASE | re.MULTILINE,
)
DOMAIN_DIRECTIVE = re.compile(r"(?:function|method|class)(?:::|\}).*\(")
API_TITLE = re.compile(
    r"(?:接口|函数|API ?)(?:说明|介绍|定义|描述|参考)|API reference", re.IGNORECASE
)
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_DEFINITION = re.compile(
    r"^[ \t]*(?:typedef|enum|struct|constexpr|def) |\| *枚举[值项名]|\);?\s*```"
    r"|^(?:#+ |\*\*).*[\w)][ *&\\]+[\w\\]+\(",
    re.MULTILINE,
)
_REFERENCE = re.compile(
    r"(?<![a-z])(?:apis?|ref|reference|interfaces?)(?![a-z])|接口", re.IGNORECASE
)
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def part_of(label: str) -> Part | None:
    if len(label) > 40:
        return None
    return next((part for part, pattern in _PATTERNS.items() if pattern.fullmatch(label)), None)


def is_reference(path: PurePath) -> bool:
    """Whether its name or a folder's marks it as part of an API reference."""
    return bool(_REFERENCE.search(path.as_posix()))


def rst_prototype_lines(text: str) -> list[int]:
    """The lines of its labels."""
    return [text.count("\n", 0, each.start()) + 1 for each in _PROTOTYPE_LINE.finditer(text)]


def may_declare(text: str, path: PurePath) -> bool:
    """A quick look, which spares most pages a scan. `path` is from the top of the repository."""
    is_api = is_reference(path) or API_TITLE.search(text)
    if _PROTOTYPE_LINE.search(text) or (is_api and _DEFINITION.search(text)):
        return True
    headings = list(headings_of(text)) if "```" in text or "~~~" in text else []
    ends = [*(heading.start for heading in headings[1:]), len(text)]
    for heading, end in zip(headings, ends, strict=False):
        names = NAME.findall(heading.title.partition("<a ")[0].replace("\\", ""))[:8]
        if names and (fence := _FENCE.search(text, heading.start, end)):
            code = text[fence.start() : end]
            starts = "enum", "struct", "class", "using", "}"
            forms = (
                form for n in names for form in (f"{n}(", f"{n};", *(f"{s} {n}" for s in starts))
            )
            if any(form in code for form in forms):
                return True
    return False
