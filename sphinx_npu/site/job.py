"""One product's process: `python -m sphinx_npu.site.job`, with a `Job` on standard input."""

from __future__ import annotations

import json
import locale
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from sphinx_npu.site.events import SOURCE_MARK, WRITE_FAILED, Message, Step, send, write_failure

#: Present while a build is under way. Sphinx would trust what a killed one left half written.
_UNFINISHED = "unfinished"
#: Present if the last build passed with -W.
_PASSED = "passed"


def sphinx_environment() -> dict[str, str]:
    """Return the environment for sphinx-build, which stops at a locale that is not installed."""
    current = locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "")
    except locale.Error:
        return os.environ | {"LC_ALL": "C"}
    locale.setlocale(locale.LC_ALL, current)
    return dict(os.environ)


@dataclass(frozen=True)
class Job:
    """All that the process of one view's build needs to know."""

    view: str
    source: str
    #: The product's own folder for caches and output, outside the site.
    work: str
    builder: str
    options: list[str]
    #: The file name of the PDF.
    pdf: str
    wants_pdf: bool

    @property
    def output(self) -> Path:
        return Path(self.work, self.builder)


def run(job: Job) -> int:
    """Build one view, and its PDF if that is wanted, and return the exit status."""
    work = Path(job.work)
    if (work / _UNFINISHED).exists():
        shutil.rmtree(work)
    work.mkdir(parents=True, exist_ok=True)
    (work / _UNFINISHED).touch()
    for folder in (job.output, work / f"{job.builder}-doctrees"):
        folder.mkdir(exist_ok=True)  # Sphinx would answer a failure with a crash report.
    # The extension does not know of this file, and so cannot drop it when it is out of date.
    (job.output / job.pdf).unlink(missing_ok=True)
    # Sphinx repeats no warning of a page that it does not read again.
    is_strict, passed = "-W" in job.options, work / _PASSED
    fresh = ["-E"] if is_strict and not passed.exists() else []
    passed.unlink(missing_ok=True)
    status = _sphinx(job, job.builder, job.output, fresh)
    if job.wants_pdf and not status:
        status = _make_pdf(job, work / "latex", fresh)
    if is_strict and not status:
        passed.touch()
    if status in {0, 1}:
        (work / _UNFINISHED).unlink()
    return status


def _sphinx(job: Job, builder: str, output: Path, options: list[str]) -> int:
    # A process for each builder, since docutils keeps much of its state in modules.
    command = [sys.executable, "-uP", "-m", "sphinx", "--no-color", "-q", "-b", builder]
    doctrees = ["-d", str(Path(job.work, f"{builder}-doctrees"))]
    arguments = [*doctrees, *options, *job.options, "--", job.source, str(output)]
    return subprocess.call(
        [*command, *arguments], stdin=subprocess.DEVNULL, env=sphinx_environment()
    )


def _make_pdf(job: Job, folder: Path, fresh: list[str]) -> int:
    options = [*fresh, "-D", "latex_engine=xelatex"]
    options += [] if shutil.which("xindy") else ["-D", "latex_use_xindy=0"]
    for stale in folder.glob("*.tex"):
        stale.unlink()
    if status := _sphinx(job, "latex", folder, options):
        return status
    send(Step("running xelatex"))
    # The first, if conf.py asks for several documents.
    tex = min(folder.glob("*.tex"))
    unattended = "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"
    done = subprocess.run(
        ["latexmk", "-pdf", "-dvi-", "-ps-", *unattended, f"./{tex.name}"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        send(_latex_error(tex, done.stdout + done.stderr))
        return 1
    shutil.copyfile(tex.with_suffix(".pdf"), job.output / job.pdf)
    return 0


def _latex_error(tex: Path, log: str) -> Message:
    """Return the first error, at the section of the page that caused it."""
    cause = re.search(r"^! (.*)", log, re.MULTILINE)
    text = cause[1] if cause else log.strip().rpartition("\n")[2]
    stop = re.search(r"^l\.(\d+) ?(.*)", log[cause.end() :], re.MULTILINE) if cause else None
    lines = tex.read_text("utf-8").split("\n")[: int(stop[1])] if stop else []
    marks = [line.removeprefix(SOURCE_MARK) for line in lines if line.startswith(SOURCE_MARK)]
    path, line = json.loads(marks[-1]) if marks else (str(tex.with_suffix(".log")), 1)
    near = f", near {stop[2].strip()!r}" if stop and stop[2].strip() else ""
    return Message(f"{path}:{line}: ERROR: xelatex failed: {text}{near}", path, line)


def _end_with_parent() -> None:
    """End this process group once the parent closes our input, so no orphan goes on writing."""
    os.read(0, 1)
    if hasattr(os, "killpg"):
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


if __name__ == "__main__":
    given = Job(**json.loads(sys.stdin.readline()))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        sys.exit(run(given))
    except OSError as error:
        send(write_failure(error, given.work))
        sys.exit(WRITE_FAILED)
