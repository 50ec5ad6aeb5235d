"""Tell the addresses of other sites from those of files."""

from __future__ import annotations

import re


def is_remote(address: str) -> bool:
    """Return whether an address starts with a scheme or with `//`."""
    return bool(re.match(r"[a-zA-Z][\w+.-]*:|//", address))
