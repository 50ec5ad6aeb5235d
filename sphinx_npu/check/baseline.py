"""A file of known findings, so that only new ones fail.

A finding is known by its file, its code and the text of its line. The message is left out, since a
build words it for one product and `check` for all.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from sphinx_npu.files import relative_path, write_atomically
from sphinx_npu.findings import Code, Finding
from sphinx_npu.products.catalog import SettingError

DEFAULT_NAME = ".npu-baseline.json"
_VERSION = 1
#: A build finds these in a doctree, whose lines are not always the source's.
_BY_MESSAGE = {Code.MARKUP_UNPAIRED, Code.MATH_UNREADABLE, Code.DIAGRAM_UNREADABLE}
#: Stored baselines have these under the code of which they were a part.
_STORED_AS = {
    Code.SIGNATURE_NOTE_PRODUCT: Code.SIGNATURE_NOTE,
    Code.SIGNATURE_ROWS: Code.SIGNATURE_TABLE,
}

#: The file, from the baseline's folder; the code; and a digest of the line.
Key: TypeAlias = tuple[str, str, str]


@dataclass
class Baseline:
    path: Path
    counts: Counter[Key] = field(default_factory=Counter)

    @staticmethod
    def find(folder: Path, top: Path) -> Path | None:
        """The nearest one of the usual name, from `folder` up to `top`."""
        folders = [folder, *(parent for parent in folder.parents if parent.is_relative_to(top))]
        return next((f / DEFAULT_NAME for f in folders if (f / DEFAULT_NAME).is_file()), None)

    @classmethod
    def load(cls, path: Path) -> Baseline:
        baseline = cls(path)
        try:
            data = json.loads(path.read_bytes())
            if data["version"] != _VERSION:
                raise ValueError(f"it has version {data['version']}, and this release reads 1")
            for entry in data["findings"]:
                baseline.counts[entry["path"], entry["code"], entry["text"]] += int(entry["count"])
        except OSError as error:
            raise SettingError(f"{path}: cannot read the baseline: {error.strerror}") from None
        except json.JSONDecodeError as error:
            raise SettingError(
                f"{path}:{error.lineno}: this baseline is no JSON: {error.msg}"
            ) from None
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise SettingError(f"{path}: this is no baseline: {cause}") from None
        return baseline

    def key(self, finding: Finding, line: str) -> Key:
        if finding.code is Code.LINK_LFS_POINTER:  # One for all, at each product's first.
            return ".", finding.code.slug, ""
        text = finding.message if finding.code in _BY_MESSAGE else line
        code = _STORED_AS.get(finding.code, finding.code)
        return self._name(finding.path), code.slug, _digest(text)

    def replace(self, keys: Iterable[Key], files: Iterable[Path], codes: Set[str]) -> None:
        """Entries stay if their file exists and was not checked for their code."""
        checked, found = {self._name(str(file)) for file in files}, Counter(keys)
        kept = {
            key: count
            for key, count in self.counts.items()
            if not (key[0] in checked and key[1] in codes) and (self.path.parent / key[0]).exists()
        }
        self.counts = Counter({**kept, **found})

    def save(self) -> None:
        """With a line for each entry, to suit `diff` and merges."""
        entries = (
            json.dumps(
                {"path": path, "code": code, "text": text, "count": count}, ensure_ascii=False
            )
            for (path, code, text), count in sorted(self.counts.items())
        )
        text = '{{"version": {}, "findings": [\n{}\n]}}\n'.format(_VERSION, ",\n".join(entries))
        write_atomically(self.path, text.encode("utf-8", "backslashreplace"))

    def _name(self, path: str) -> str:
        folder, name = os.path.split(path)
        real = Path(os.path.realpath(folder), name)
        return relative_path(real, Path(os.path.realpath(self.path.parent)))


@lru_cache(maxsize=1)
def _digest(line: str) -> str:
    """Cached, since one long line may have thousands of findings."""
    return hashlib.sha256("".join(line.split()).encode("utf-8", "replace")).hexdigest()[:12]
