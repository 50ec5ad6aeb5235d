"""A process for code that may hang or crash.

The standard pools do not fit: `spawn` imports the caller's main script again, and their threads
do not survive the forks of a parallel Sphinx build.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

_T = TypeVar("_T")
#: The first byte of a reply. The second is that of faulthandler's "Timeout".
_ANSWER, _TIMED_OUT = b"+", b"T"
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
#: The matrices are small, and each further thread costs time and address space.
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class WorkerLost(Exception):
    """The process ended instead of answering. The message says how."""


class WorkerProcess:
    """A child process that calls functions.

    Starts on first use, and again after it was lost. It ends when its parent does.
    """

    def __init__(self, timeout: float, *, quiet: bool = False) -> None:
        self.timeout = timeout
        self.quiet = quiet
        self._process: subprocess.Popen[bytes] | None = None
        self._parent = 0

    def call(self, function: Callable[..., _T], *arguments: object) -> _T:
        try:
            request = pickle.dumps((self.timeout, pickle.dumps((function, arguments))))
        except Exception as error:
            raise WorkerLost(f"could not be given its arguments: {error}") from None
        process, sign = self._running(), b""
        assert process.stdin and process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            process.stdin.write(request)
            process.stdin.flush()
            if (sign := process.stdout.read(1)) == _ANSWER:
                answer: _T
                answer, error_text = pickle.load(process.stdout)
                if error_text:
                    raise WorkerLost(f"raised {error_text}")
                return answer
        if sign == _TIMED_OUT:
            self.close()
            raise WorkerLost(f"did not finish in {self.timeout:g} s")
        with suppress(subprocess.TimeoutExpired):
            process.wait(self.timeout)
        self.close()
        raise WorkerLost(f"ended its process ({_describe_status(process.returncode)})")

    def close(self) -> None:
        process, self._process = self._process, None
        if process and self._parent == os.getpid():
            process.kill()
            with suppress(OSError), process:
                pass

    def _running(self) -> subprocess.Popen[bytes]:
        # After a fork, the pipes are still the parent's.
        if self._process is None or self._parent != os.getpid():
            self._parent = os.getpid()
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *map(os.path.abspath, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if self.quiet else None,
                env=_ONE_THREAD | os.environ | {"PYTHONHASHSEED": "0"},
            )
        return self._process


def _describe_status(status: int) -> str:
    with suppress(ValueError):
        return signal.Signals(-status).name
    return f"exit status {status}"


def serve() -> None:
    """Answer the parent's requests until it closes the pipe. This runs in the worker."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the code prints or reads must not touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.disable()
    with suppress(EOFError, BrokenPipeError):
        while True:
            timeout, task = pickle.load(requests)
            # A thread in C, which ends the process even while Python is stuck, or orphaned.
            faulthandler.dump_traceback_later(timeout, exit=True, file=answers)
            answer = _answer(task)
            faulthandler.cancel_dump_traceback_later()
            sys.stdout.flush()
            answers.write(_ANSWER + answer)
            answers.flush()
    os._exit(0)


def _answer(task: bytes) -> bytes:
    try:
        function: Callable[..., Any]
        function, arguments = pickle.loads(task)
        return pickle.dumps((function(*arguments), None))
    except BaseException as error:
        return pickle.dumps((None, " ".join(f"{type(error).__name__}: {error}".split())))
