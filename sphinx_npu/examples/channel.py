"""Run a compiled example under limits, take its calls, and reach into its memory.

The limits stop accidents. They are no defence against code that means harm.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

MAX_MEGABYTES = 2048
#: Of what it prints, and of any file that it writes.
MAX_FILE_SIZE = 2**20
_MAX_CALLS, _MAX_REQUEST = 20_000, 2**16
_SANITIZER = (
    f"hard_rss_limit_mb={MAX_MEGABYTES}:max_allocation_size_mb={MAX_MEGABYTES}"
    # Examples leave much for the exit to free, and `delete` what the stand-in has handed out.
    ":detect_leaks=0:alloc_dealloc_mismatch=0:allow_addr2line=1:verify_asan_link_order=0"
)


class CannotRun(Exception):
    """The example cannot be taken to its end here. The message says why."""


class TimedOut(CannotRun):
    """On a machine that is less busy, it may finish."""


class StandinArgument(NamedTuple):
    """One argument of a call that an example makes to the stand-in."""

    value: int | float
    is_pointer: bool
    #: What a pointer points to, as in standin/call.h: a letter and a size.
    element: str
    size: int
    is_writable: bool

    @property
    def number(self) -> int:
        return int(self.value)


class StandinCall(NamedTuple):
    """A call that a running example makes to the stand-in."""

    function: str
    #: The lines through which it was made, innermost first.
    lines: list[int]
    arguments: list[StandinArgument]


class Channel:
    """Our end of the socket. The other is standin/channel.cpp."""

    def __init__(self, connection: socket.socket, seconds: float) -> None:
        self._connection, self._requests = connection, connection.makefile("rb")
        #: Only the time that we spend waiting counts against the example.
        self.seconds_left = seconds

    def calls(self) -> Iterator[StandinCall]:
        """Yield the example's calls. Each must be answered before the next comes."""
        for _ in range(_MAX_CALLS):
            with self._waiting():
                request = self._requests.readline(_MAX_REQUEST)
            if not request.endswith(b"\n"):
                return
            try:
                function, lines, arguments = json.loads(request)
                call = StandinCall(function, lines, [_argument(*each) for each in arguments])
            except (ValueError, TypeError):
                raise CannotRun("it has written to the stand-in's socket") from None
            yield call
        raise CannotRun(f"it makes more than {_MAX_CALLS:,} calls")

    def answer(self, result: int) -> None:
        self._send("X", result, 0)

    def held(self, address: int, size: int) -> int:
        """Return how many of the bytes from an address on belong to the object there."""
        if not (0 < address < 2**47 and size > 0):
            return 0
        self._send("M", address, min(size, MAX_MEGABYTES << 20))
        return int.from_bytes(self._receive(8), "little")

    def read(self, address: int, size: int) -> bytes:
        """Read the example's memory, up to the end of the object at the address."""
        self._send("R", address, held := self.held(address, size))
        return self._receive(held)

    def write(self, address: int, data: bytes) -> None:
        self._send("W", address, held := self.held(address, len(data)), data[:held])

    def _send(self, kind: str, address: int, size: int, data: bytes = b"") -> None:
        with self._waiting():
            self._connection.sendall(struct.pack("=QqQ", ord(kind), address, size) + data)

    def _receive(self, size: int) -> bytes:
        with self._waiting():
            if len(data := self._requests.read(size)) < size:
                raise ConnectionResetError
        return data

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        if self.seconds_left <= 0:
            raise TimeoutError
        started = time.monotonic()
        self._connection.settimeout(self.seconds_left)
        yield
        self.seconds_left -= time.monotonic() - started


class Ending(NamedTuple):
    """The exit status and the output of a finished example."""

    status: int
    output: str
    #: What it wrote to standard error, where AddressSanitizer reports.
    errors: str


def _argument(
    kind: str, integer: int, real: str, element: str, size: int, is_writable: int
) -> StandinArgument:
    value = float.fromhex(real) if kind == "f" else bool(integer) if kind == "b" else integer
    return StandinArgument(value, kind == "p", element, size, bool(is_writable))


def run(program: Path, seconds: float, serve: Callable[[Channel], None]) -> Ending:
    """Run a compiled example, with `serve` to answer its calls.

    The program starts in an empty folder beside its file.
    """
    (folder := program.with_name("run")).mkdir()
    output, errors = program.with_name("output"), program.with_name("errors")
    ours, theirs = socket.socketpair()
    with theirs, output.open("wb") as stdout, errors.open("wb") as stderr:
        process = subprocess.Popen(
            [program],
            cwd=folder,
            env={"ASAN_OPTIONS": _SANITIZER + _symbolizer()},
            stdin=theirs.fileno(),
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
    with ours, killed_afterwards(process):
        channel = Channel(ours, seconds)
        try:
            with suppress(ConnectionError):  # It has crashed, and its report says why.
                serve(channel)
            status = process.wait(channel.seconds_left)
        except (TimeoutError, subprocess.TimeoutExpired):
            raise TimedOut(f"it did not finish in {seconds:g} s") from None
    return Ending(status, *(path.read_text("utf-8", "replace") for path in (output, errors)))


@contextmanager
def killed_afterwards(process: subprocess.Popen[Any]) -> Iterator[None]:
    """Afterwards, end a process that leads a session, with all that it has started."""
    try:
        yield
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@cache
def _symbolizer() -> str:
    """Clang's sanitizer looks for it along the PATH, which the example does not get."""
    found = shutil.which("llvm-symbolizer") or shutil.which("addr2line")
    return f":external_symbolizer_path={found}" if found else ""
