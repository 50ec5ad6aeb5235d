"""Which findings are shown: by code, by the comments of their page, and by the baseline."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sphinx_npu.check.baseline import Baseline, Key
from sphinx_npu.check.silences import Silence, silences
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.findings import OPT_IN, Code, Finding, did_you_mean, in_order
from sphinx_npu.markdown.placeholders import is_template
from sphinx_npu.products.catalog import SettingError, words
from sphinx_npu.project.sources import Project, Sources

#: A template's links and statements are for the page that is made of it.
_NOT_IN_TEMPLATES = {
    *(Code.LINK_MISSING, Code.LINK_ANCHOR, Code.LINK_PICTURE),
    *(Code.NAV_MISSING, Code.SUPPORT_UNREAD, Code.MENTION_PATH, Code.MENTION_FLAG),
}


def codes_named(names: Iterable[str], where: str) -> set[Code]:
    """A name is a code, a prefix such as `marker`, or `all`."""
    found: set[Code] = set()
    for name in names:
        bare = name.lower().removeprefix("npu.").rstrip("-*")
        is_all = bare in {"all", "npu", ""}
        matching = {code for code in Code if is_all or f"{code.slug}-".startswith(f"{bare}-")}
        if not matching:
            hint = did_you_mean(bare, (code.slug for code in Code))
            raise SettingError(f"{where}: {name!r} is no code of a finding{hint}")
        found |= matching
    return found


def chosen_codes(settings: Mapping[str, object]) -> set[Code]:
    """By `npu_enable` and `suppress_warnings`."""
    enabled = codes_named(words("npu_enable", settings.get("npu_enable") or []), "npu_enable")
    suppressed = set(words("suppress_warnings", settings.get("suppress_warnings") or []))
    return {
        code
        for code in (set(Code) - OPT_IN) | enabled
        if suppressed.isdisjoint({"npu", "npu.*", f"npu.{code.slug}"})
    }


def baseline_path(project: Project) -> Path | None:
    """`npu_baseline` names it from the folder of conf.py. An empty one means none."""
    setting, top = project.settings.values["npu_baseline"], project.repository.root
    folder = project.settings.folder or project.root
    if setting is None:
        return Baseline.find(project.root, top) or Baseline.find(folder, top)
    if not isinstance(setting, str | Path):
        raise SettingError(f"npu_baseline must be a file's name, not {setting!r}")
    return folder / setting if setting else None


@dataclass
class Suppression:
    sources: Sources
    codes: set[Code]
    baseline: Baseline | None = None
    #: The findings that the baseline has taken so far.
    known: set[Finding] = field(default_factory=set)
    _used: Counter[Key] = field(default_factory=Counter)
    _files: dict[str, tuple[list[str], dict[int | None, set[Code]]]] = field(default_factory=dict)

    def wanted(self, findings: Iterable[Finding]) -> list[Finding]:
        """Those that neither their code nor their page silences."""
        return [each for each in in_order(findings) if self.wants(each)]

    def wants(self, finding: Finding) -> bool:
        if finding.code not in self.codes:
            return False
        silenced = self._file(finding.path)[1]
        return not any(finding.code in silenced.get(line, ()) for line in (None, finding.line))

    def new(self, findings: Iterable[Finding]) -> list[Finding]:
        """Of the wanted ones, those that the baseline lacks."""
        wanted = self.wanted(findings)
        for finding in wanted if self.baseline else ():
            assert self.baseline is not None
            key = self.baseline.key(finding, self.line_of(finding))
            if finding not in self.known and self._used[key] < self.baseline.counts[key]:
                self._used[key] += 1
                self.known.add(finding)
        return [finding for finding in wanted if finding not in self.known]

    def line_of(self, finding: Finding) -> str:
        lines = self._file(finding.path)[0]
        return lines[finding.line - 1] if 0 < finding.line <= len(lines) else ""

    def _file(self, path: str) -> tuple[list[str], dict[int | None, set[Code]]]:
        if path not in self._files:
            text = self.sources.text_or_nothing(Path(path))
            syntax, silenced = self.sources.syntax_of(Path(path)), dict[int | None, set[Code]]()
            for silence in silences(text, syntax or Syntax.MARKDOWN):
                silenced.setdefault(silence.only, set()).update(_codes_of(silence)[0])
            if self.sources.project.is_forge and is_template(Path(path), text):
                silenced.setdefault(None, set()).update(_NOT_IN_TEMPLATES)
            self._files[path] = re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), silenced
        return self._files[path]


def _codes_of(silence: Silence) -> tuple[set[Code], list[str]]:
    """With what is wrong in it."""
    codes, faults = set(), ["npu-ignore names no code"] * (not silence.names)
    for name in silence.names:
        try:
            codes |= codes_named([name], "npu-ignore")
        except SettingError as error:
            faults.append(str(error))
    return codes, faults


def wrong_silences(path: str, found: Sequence[Silence]) -> list[Finding]:
    return [
        Finding(path, silence.line, Code.UNKNOWN_CODE, fault)
        for silence in found
        for fault in _codes_of(silence)[1]
    ]
