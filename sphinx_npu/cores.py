"""How much can run at once, and running it so."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_T = TypeVar("_T")
_R = TypeVar("_R")


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork() -> bool:
    """Return whether a fork is safe here. On macOS, or beside a thread, it is not."""
    return sys.platform == "linux" and threading.active_count() == 1


def shared_out(items: Sequence[_T], work: Callable[[Iterable[_T]], _R], count: int) -> Iterator[_R]:
    """Yield what `work` gives in this process and in `count - 1` forks.

    Each takes the next item when it is free. Those of a fork that fails are done again in this
    process, where an error can be raised.
    """
    if count < 2 or not can_fork():
        yield work(items)
        return
    from multiprocessing import get_context  # Late, since most runs do without.

    context, done, forks = get_context("fork"), set[int](), []
    counter = context.Value("i", 0)

    def take() -> Iterator[_T]:
        while True:
            with counter.get_lock():
                number, counter.value = counter.value, counter.value + 1
            if number >= len(items):
                return
            done.add(number)
            yield items[number]

    def send(pipe: Connection) -> None:
        with suppress(Exception, KeyboardInterrupt):
            pipe.send((work(take()), done))

    gc.freeze()  # Or a collection would touch, and so copy, all the memory that they share.
    for _ in range(count - 1):
        reader, writer = context.Pipe(duplex=False)
        forks.append((reader, process := context.Process(target=send, args=(writer,), daemon=True)))
        process.start()
        writer.close()
    yield work(take())
    gc.unfreeze()
    for reader, process in forks:
        with reader, suppress(EOFError, OSError):
            result, numbers = reader.recv()
            done |= numbers
            yield result
        process.join()
    if left := [item for number, item in enumerate(items) if number not in done]:
        yield work(left)
