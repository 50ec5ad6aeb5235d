"""What a product's build tells `sphinx-npu build` or `serve` while it runs: progress and messages.

Each event is a line of JSON on standard output, after a record separator as in RFC 7464.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import TypeAlias, get_args

from sphinx_npu.unread import Unread

#: The exit status of a build that could not write: EX_IOERR.
WRITE_FAILED = 74
#: Starts a comment in the LaTeX source that gives the file and line of a section, as JSON.
SOURCE_MARK = "% source: "
_SEPARATOR = "\x1e"


@dataclass(frozen=True)
class Step:
    """The step that a build has reached, and how much of it is done."""

    name: str
    percent: int = 0


@dataclass(frozen=True)
class Message:
    """A warning or an error of a build, with its file and line if it has them."""

    #: As `sphinx-build` prints it.
    text: str
    path: str = ""
    line: int = 0


@dataclass(frozen=True)
class Remark:
    """A note that is no finding, and is shown once for the whole run."""

    text: str


@dataclass(frozen=True)
class Account:
    """What a build has checked, and what it could not read."""

    claims: dict[str, int] = field(default_factory=dict)
    unread: list[Unread] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.unread[:] = map(Unread._make, self.unread)  # JSON gives lists.


@dataclass(frozen=True)
class Ready:
    """A preview's build has ended, and its process now writes single pages on request."""

    #: For each page's file, the name of what is written of it.
    outputs: dict[str, str]


@dataclass(frozen=True)
class Written:
    """The answer to a request for a page. Without an output, it must wait for the next build."""

    output: str = ""


Event: TypeAlias = Step | Message | Remark | Account | Ready | Written


def send(event: Event) -> None:
    """Print an event for the parent process."""
    print(_SEPARATOR + json.dumps([type(event).__name__, asdict(event)]), flush=True)


def received(line: str) -> Event | None:
    """Return the event in a line of a build's output, or None for any other line."""
    if not (data := line.partition(_SEPARATOR)[2]):
        return None
    kind, fields = json.loads(data)
    event: Event = next(each for each in get_args(Event) if each.__name__ == kind)(**fields)
    return event


def write_failure(error: OSError, folder: object) -> Message:
    """Return the message for a file that could not be written."""
    return Message(f"cannot write {error.filename or folder}: {error.strerror}")
