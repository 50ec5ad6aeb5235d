"""How much can run at once, and running it so."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_T = TypeVar("_T")


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork() -> bool:
    """Return whether a fork is safe here. On macOS, or beside a thread, it is not."""
    return sys.platform == "linux" and threading.active_count() == 1


def in_forks(tasks: Sequence[Callable[[], _T]]) -> Iterator[_T]:
    """Start each task in a fork at once, and give their results in order.

    A task whose fork fails is run again in this process, where it can raise its error.
    """
    from multiprocessing import get_context  # Late, since most runs do without.

    context, forks = get_context("fork"), []
    for task in tasks:
        reader, writer = context.Pipe(duplex=False)
        forks.append(
            (task, reader, context.Process(target=_send, args=(task, writer), daemon=True))
        )
        forks[-1][2].start()
        writer.close()

    def results() -> Iterator[_T]:
        for task, reader, process in forks:
            try:
                with reader:
                    result = reader.recv()
            except (EOFError, OSError):
                result = task()
            process.join()
            yield result

    return results()


def _send(task: Callable[[], object], pipe: Connection) -> None:
    try:
        pipe.send(task())
    except (Exception, KeyboardInterrupt):
        sys.exit(1)
