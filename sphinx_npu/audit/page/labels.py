"""The labels of an API's parts, such as `函数原型`, as headings or as lines of their own."""

from __future__ import annotations

import re
from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple


class ApiPart(Enum):
    """A part of an API's description."""

    PROTOTYPE = auto()
    PARAMETERS = auto()
    RESULT = auto()
    EXAMPLE = auto()
    OTHER = auto()


class UnreadPrototype(NamedTuple):
    """A place where a page should have a prototype, and none could be read."""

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
    ApiPart.PROTOTYPE: _PROTOTYPE,
    ApiPart.PARAMETERS: r"(?:模板|函数|接口|输入)?参数(?:说明|类型|范围|列表|描述)?"
    r"|(?:成员|字段)说明"
    r"|(?:template |function )?(?:parameter|argument|member|field)s?(?: description)?",
    ApiPart.RESULT: r"返回值?(?:说明)?|returns?(?: values?)?(?: description)?",
    ApiPart.EXAMPLE: r".{0,12}(?:示例|样例)(?:代码)?"
    r"|(?:\w+ ){0,2}(?:example|sample)s?(?: code)?|usage",
    ApiPart.OTHER: r"(?:函数|宏|接口)?功能(?:说明|描述)?|(?:约束|限制)(?:说明|条件)?"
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
#: A label that a prototype follows on the same line.
LEADING_LABEL = re.compile(rf"[【\[]?(?:{_PROTOTYPE})(?:[】\]] ?:?|:) ?", re.IGNORECASE)
#: A heading such as `接口说明` marks what stands under it as API reference.
API_TITLE = re.compile(
    r"(?:接口|函数|API ?)(?:说明|介绍|定义|描述|参考|列表|详[情解])|API reference", re.IGNORECASE
)
_REFERENCE = re.compile(
    r"(?<![a-z])(?:apis?|ref|reference|interfaces?)(?![a-z])|接口", re.IGNORECASE
)
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
#: In a name, and in no word of prose.
COMPOUND = re.compile(r"[a-z][A-Z]|[A-Za-z\d]_[A-Za-z]")


def part_of(label: str) -> ApiPart | None:
    """Return the part that a label such as `函数原型` introduces, or None if it is no label."""
    if len(label) > 40:
        return None
    return next((part for part, pattern in _PATTERNS.items() if pattern.fullmatch(label)), None)


def is_reference(path: PurePath) -> bool:
    """Return whether a page's name or a folder's marks it as part of an API reference."""
    return bool(_REFERENCE.search(path.as_posix()))


def rst_prototype_lines(text: str) -> list[int]:
    """Return the lines of the labels that announce a prototype in reStructuredText."""
    return [text.count("\n", 0, each.start()) + 1 for each in _PROTOTYPE_LINE.finditer(text)]
