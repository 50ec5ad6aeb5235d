"""Writing a file so that no reader, and no interrupted run, finds half of it."""

from __future__ import annotations

import os
import shutil
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """A file that exists keeps its permissions, and a link stays a link."""
    real = Path(os.path.realpath(path))
    partial = real.with_name(f".npu-partial-{os.getpid()}")
    try:
        partial.write_bytes(data)
        if real.exists():
            shutil.copymode(real, partial)
        partial.replace(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
