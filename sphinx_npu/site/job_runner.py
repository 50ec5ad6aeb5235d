"""Run the products' jobs side by side."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from sphinx_npu import sharing
from sphinx_npu.site.events import Account, Message, Remark, Step, received
from sphinx_npu.site.job import Job
from sphinx_npu.site.progress import Progress


@dataclass(frozen=True)
class JobResult:
    """How one view's build ended, and what it reported."""

    job: Job
    status: int
    #: Each once, though a build that also makes a PDF reads its pages twice.
    messages: list[Message]
    account: Account
    seconds: float


def run_jobs(
    jobs: Sequence[Job], at_once: int, progress: Progress, shared: Path
) -> list[JobResult]:
    """Run the jobs, `at_once` at a time. `shared` is a folder for this run alone."""
    running: list[subprocess.Popen[str]] = []
    environment = os.environ | {"PYTHONIOENCODING": "utf-8", sharing.FOLDER: str(shared)}
    pool = ThreadPoolExecutor(at_once)
    shutil.rmtree(shared, ignore_errors=True)  # A killed run leaves it behind.
    shared.mkdir()
    try:
        started = {
            job.view: pool.submit(_run, job, environment, running, progress)
            for job in _in_sharing_order(jobs, at_once)
        }
        return [started[job.view].result() for job in jobs]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in running:
            assert process.stdin is not None
            with suppress(OSError):
                process.stdin.close()  # After an interrupt, this ends it.
        shutil.rmtree(shared, ignore_errors=True)


def _in_sharing_order(jobs: Sequence[Job], at_once: int) -> list[Job]:
    """Order the jobs so that like products run in turn, and so can share pages."""
    each = -(-len(jobs) // at_once)
    return [job for turn in range(each) for job in jobs[turn::each]]


def _run(
    job: Job, environment: dict[str, str], running: list[subprocess.Popen[str]], progress: Progress
) -> JobResult:
    started, messages, account = time.monotonic(), [], Account()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        process = subprocess.Popen(
            # -P, or a sphinx.py or json.py in the working directory would be imported.
            [sys.executable, "-P", "-m", "sphinx_npu.site.job"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            errors="replace",
            env=environment,
            # A group of its own, so that it can end all that it started.
            start_new_session=True,
        )
        running.append(process)
        assert process.stdin and process.stdout
        print(json.dumps(asdict(job)), file=process.stdin, flush=True)
        progress.update(job.view, "starting", 0)
        with process.stdout:
            for event in map(received, process.stdout):
                if isinstance(event, Step):
                    progress.update(job.view, event.name, event.percent)
                elif isinstance(event, Remark):
                    progress.remark(event.text)
                elif isinstance(event, Message):
                    messages.append(event)
                elif isinstance(event, Account):
                    account = event
        status = process.wait()
        errors.seek(0)
        # Such as a crash report, or what conf.py prints.
        if other := errors.read().strip():
            messages.insert(0, Message(other))
    seconds = time.monotonic() - started
    result = JobResult(job, status, list(dict.fromkeys(messages)), account, seconds)
    progress.finish(job.view, f"{'failed' if status else 'done'} after {result.seconds:.0f} s")
    return result
