"""The reason of a verdict in the reader's language.

Reasons are made in English, since the command line and the JSON give them too. So they are
translated by their form, in which each `{}` stands for a part that is translated in turn.
"""

from __future__ import annotations

import re
import tomllib
from functools import cache

from sphinx_npu.project.languages import ZH, edition_of
from sphinx_npu.site.templating import LOCALES, translator

#: The products or the function that a reason is about.
_PLACE = re.compile(r"(on|in) ((?:[\w.-]+, )*[\w.-]+), ")
_GAP = re.compile(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])")
_LONGEST = 2000
_QUOTED = re.compile(r"`[^`]*`|(?<=(?<!\w)')[^']*(?='(?!\w))|\"[^\"]*\"")
#: Characters for private use stand for quoted parts while a reason is translated.
_KEPT, _FIRST_KEPT = re.compile("[\ue000-\uf8ff]"), 0xE000


def reason_in(language: str, reason: str) -> str:
    """A part of a form that is not known stays English."""
    if edition_of(language) != ZH or len(reason) >= _LONGEST or _KEPT.search(reason):
        return reason
    # What a message quotes is the page's or the code's, and must not be taken for our words.
    quoted = _QUOTED.findall(reason)
    numbers = (chr(_FIRST_KEPT + number) for number in range(len(quoted)))
    translated = _chinese(_QUOTED.sub(lambda _: next(numbers), reason))
    return _KEPT.sub(lambda kept: quoted[ord(kept[0]) - _FIRST_KEPT], translated)


@cache
def _chinese(text: str) -> str:
    if (place := _PLACE.match(text)) and (rest := text[place.end() :]):
        where = f"在 {place[2]} {'上' if place[1] == 'on' else '中'}"
        return f"{where}，{_chinese(rest)}"
    for form, translation in _forms():
        if parts := form.fullmatch(text):
            return _GAP.sub("", translation.format(*map(_chinese, parts.groups())))
    # A kernel's own rules are in the catalog. So are labels, which a name may resemble.
    return translator("zh_CN")(text) if text.count(" ") > 1 else text


@cache
def _forms() -> list[tuple[re.Pattern[str], str]]:
    forms = tomllib.loads((LOCALES / "zh_CN/reasons.toml").read_text("utf-8"))
    return [
        (re.compile("(.+?)".join(map(re.escape, form.split("{}"))), re.DOTALL), translation)
        for form, translation in forms.items()
    ]
