"""A name is no duplicate if exclusive branches define it, or each edition does."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import partial
from itertools import combinations
from logging import LogRecord

from sphinx.application import Sphinx

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.transforms.edition_labels import is_once_in_each_edition
from sphinx_npu.filter.audiences import Audience


def drop_false_duplicates(app: Sphinx) -> None:
    """Silence Sphinx's warnings of names that no reader sees defined twice."""
    compat.filter_warnings(partial(_keep_warning, app), first=True)


def _keep_warning(app: Sphinx, record: LogRecord) -> bool:
    """Return False for a false duplicate. Sphinx holds warnings back until all pages are read."""
    if not (message := compat.duplicate_warning(record)):
        return True
    label = compat.duplicate_label(message)
    if label and is_once_in_each_edition(NpuDomain.of(app.env), label):
        return False
    defined: dict[str, list[Audience]] = defaultdict(list)
    for page in NpuDomain.of(app.env).pages.values():
        for name, audiences in page.definitions.items():
            defined[name] += audiences
    return not any(
        re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w./-])", message.lower(), re.ASCII)
        for name, audiences in defined.items()
        if len(audiences) > 1 and all(a.excludes(b) for a, b in combinations(audiences, 2))
    )
