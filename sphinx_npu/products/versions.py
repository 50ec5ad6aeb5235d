"""SDK versions as CANN spells them. PEP 440 cannot read `5.1.RC1.alpha001`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

#: Negative stages come before the release that they follow in the spelling, positive ones after.
#: A T build comes before the first RC of its series, as in torch_npu's `IsGteCANNVersion`.
_STAGES = {"t": -4, "alpha": -3, "a": -3, "beta": -2, "b": -2, "rc": -1, "": 1, "spc": 1, "post": 1}
_RELEASE = re.compile(r"v?(\d{1,9}(?:\.\d{1,9}){0,5})", re.ASCII)
_STAGE = re.compile(
    r"[._-]?(?P<stage>alpha|beta|rc|spc|post|a|b|t)(?:\.?(?P<number>\d{1,9}))?|\.(?P<patch>\d{1,9})",
    re.ASCII,
)
_MAX_LENGTH = 60


class VersionError(ValueError):
    """The text cannot be read as a version."""


@dataclass(frozen=True, order=True)
class Version:
    """An SDK version, ordered by when it was released."""

    release: tuple[int, ...]
    stages: tuple[tuple[int, int], ...]
    text: str = field(compare=False)

    def __str__(self) -> str:
        return self.text

    @classmethod
    def parse(cls, text: str) -> Version:
        spelling = text.strip().lower()
        match = _RELEASE.match(spelling) if len(spelling) <= _MAX_LENGTH else None
        release = [int(number) for number in match[1].split(".")] if match else []
        stages = []
        while match and match.end() < len(spelling):
            if match := _STAGE.match(spelling, match.end()):
                number = int(match["number"] or match["patch"] or 0)
                stages.append((_STAGES[match["stage"] or ""], number))
        if not match:
            raise VersionError(
                f"{text[:_MAX_LENGTH]!r} is no version such as 8.0.0, 8.0.RC1 or 5.0.2.alpha005"
            )
        if len(release) < 3 and stages and stages[0][0] < 0:
            # The RC stands in for the third number: 8.0.RC3 came before 8.0.0.alpha003.
            stages[0] = stages[0][0] - len(_STAGES), stages[0][1]
        while release and not release[-1]:
            release.pop()
        return cls(tuple(release), (*stages, (0, 0)), text.strip())
