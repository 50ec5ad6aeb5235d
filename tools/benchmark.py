"""Measure our builds against stock Sphinx: `python tools/benchmark.py [SOURCE]`.

The baseline is given every advantage that a writer could prepare: the product's pages, already
filtered, with toctrees for their menus. It uses MyST and the Read the Docs theme.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple, dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import fmean, median
from subprocess import DEVNULL, PIPE
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import psutil
from sample_tree import write_tree
from websockets.sync.client import connect

from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.navigation.entries import Navigation
from sphinx_npu.project.product_tree import ProductTree
from sphinx_npu.project.sources import Project

PARTS = ("product", "peer", "edit", "site", "serve", "scale")
#: Of this many edits, the one with the median ratio is shown.
_EDITS = 3
_SPHINX = (sys.executable, "-P", "-m", "sphinx", "-q")
_OURS = (*_SPHINX, "-C", "-D", "extensions=sphinx_npu")
_SPHINX_NPU = str(Path(sys.executable).with_name("sphinx-npu"))
_ZENSICAL = str(Path(sys.executable).with_name("zensical"))
_OPENER = build_opener(ProxyHandler({}))
_BASELINE_CONF = """\
extensions = ["myst_parser"]
html_theme = "sphinx_rtd_theme"
myst_heading_anchors = 6
root_doc = {root!r}
"""
# Without pruning, each of Zensical's pages holds the whole menu. Our sidebar is pruned too.
_PEER_CONF = """\
[project]
site_name = "Peer"

[project.theme]
features = ["navigation.prune"]
"""


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float


def measure(*command: str | Path) -> Cost:
    """Memory is the peak of all its processes together."""
    started, peak = time.monotonic(), 0
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = psutil.Popen(command, stdout=log, stderr=log)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.2)
        _, status, usage = ended
        # A tree with faults is still built whole, and exits with 1.
        log.seek(0)
        output = log.read()
        if os.waitstatus_to_exitcode(status) not in {0, 1} or "is as it was" in output:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{output[-2000:]}")
    peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - started, peak / 1e6)


def side_by_side(*commands: Sequence[str | Path]) -> list[Cost]:
    """At the same time, since the speed of a shared machine varies from minute to minute."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda command: measure(*command), commands))


def prepare_baseline(source: Path, product: str, folder: Path) -> list[str]:
    """Returns the product's Markdown files."""
    measure(_SPHINX_NPU, "select", "-C", "-t", product, source, "-o", folder)
    project = Project(ProjectOptions().load(None, [product]), folder)
    sources = project.sources()
    navigation = ProductTree(sources, project.target).navigation or Navigation({})
    for page, entry in navigation.places.items():
        children = [f"/{child}" for child in navigation.pages_under(entry)]
        if page in navigation.generated:
            (folder / f"{page}.md").write_text(f"# {navigation.generated[page][0]}", "utf-8")
        if children:
            with sources.pages.get(page, folder / f"{page}.md").open("a", encoding="utf-8") as file:
                file.write("\n".join(["\n\n```{toctree}", ":hidden:", "", *children, "```\n"]))
    (folder / "conf.py").write_text(_BASELINE_CONF.format(root=sources.root_page), "utf-8")
    files = (path for path in sources.pages.values() if path.suffix == ".md")
    return [path.relative_to(folder).as_posix() for path in files]


def compare(
    source: Path, product: str, parts: list[str], work: Path
) -> Iterator[tuple[str, Cost, Cost | None]]:
    """Each row's name, its cost, and the cost that it is held against."""
    stock = work / "baseline"
    files = prepare_baseline(source, product, stock)
    stock_build = (*_SPHINX, stock, work / "baseline-html")
    our_build = (*_OURS, "-t", product, source, work / "html")
    cold, ours = side_by_side(stock_build, our_build)
    yield from (("Baseline, cold", cold, None), ("One product, cold", ours, cold))
    middling = sorted(files, key=lambda name: (stock / name).stat().st_size)[len(files) // 2]
    if "peer" in parts:
        measure(_SPHINX_NPU, "select", "-C", "-t", product, source, "-o", work / "peer/docs")
        (work / "peer/zensical.toml").write_text(_PEER_CONF, "utf-8")
        yield "Zensical, cold", measure(_ZENSICAL, "build", "-f", work / "peer/zensical.toml"), cold
    if "edit" in parts:
        rounds = []
        for number in range(_EDITS):
            for folder in (stock, source):
                with (folder / middling).open("a", encoding="utf-8") as file:
                    file.write(f"\n\n## New section {number}\n\nWith a sentence.\n")
            rounds.append(side_by_side(stock_build, our_build))
        edited, ours = sorted(rounds, key=lambda pair: pair[1].cpu / pair[0].cpu)[_EDITS // 2]
        yield from (("Baseline, one page edited", edited, None), ("One page edited", ours, edited))
    if "site" in parts:
        os.environ["XDG_CACHE_HOME"] = str(work / "cache-of-site")
        cost = measure(_SPHINX_NPU, "build", "-q", "-C", source, work / "site")
        count = len(list((work / "site").glob("*/npu-report.json"))) - 1
        yield f"{count} products and `all/`, cold", cost, cold
    if "serve" in parts:
        shown, idle = preview_delays(source, product, middling)
        yield "`serve`, from saving to seeing", Cost(0, shown, 0), None
        yield "`serve`, from saving to idle", Cost(0, idle, 0), None


def preview_delays(source: Path, product: str, page: str) -> tuple[float, float]:
    """The medians of the seconds until the page has the new text, and until all is up to date."""
    command = [_SPHINX_NPU, "serve", "-C", "-t", product, "--port", "0", str(source)]
    delays = []
    with subprocess.Popen(command, stdout=PIPE, stderr=DEVNULL, text=True) as server:
        assert server.stdout is not None
        host = next(line for line in server.stdout if "http://" in line).split("//")[1].strip()
        address = f"{host}/{product}/{quote(page.removesuffix('.md'))}.html"
        with connect(f"ws://{address}", proxy=None) as states:
            state = json.loads(states.recv())
            for number in range(_EDITS):
                started = time.monotonic()
                with (source / page).open("a", encoding="utf-8") as file:
                    file.write(f"\n\nSaved{number}.\n")
                # As the browser does, it asks for the page when it hears of a change.
                while f"Saved{number}".encode() not in _OPENER.open(f"http://{address}").read():
                    state = json.loads(states.recv())
                shown = time.monotonic() - started
                while not state["isBusy"]:
                    state = json.loads(states.recv())
                while state["isBusy"]:
                    state = json.loads(states.recv())
                delays.append((shown, time.monotonic() - started))
        server.terminate()
    return median(each for each, _ in delays), median(each for _, each in delays)


def scale(count: int, product: str, work: Path) -> Iterator[tuple[str, Cost, Cost | None]]:
    """The small tree is built again and again beside the large one, and its mean is taken."""

    def build(pages: int) -> Cost:
        shutil.rmtree(output := work / f"html-{pages}", ignore_errors=True)
        return measure(*_OURS, "-t", product, work / f"tree-{pages}", output)

    for pages in (count, 10 * count):
        write_tree(work / f"tree-{pages}", pages)
    with ThreadPoolExecutor() as pool:
        large, runs = pool.submit(build, 10 * count), [build(count)]
        while not large.done():
            runs.append(build(count))
    small = Cost(*map(fmean, zip(*map(astuple, runs), strict=True)))
    yield f"{count:,} generated pages", small, None
    yield f"{10 * count:,} generated pages", large.result(), small


def show(name: str, cost: Cost, against: Cost | None) -> None:
    cpu, memory = f"{cost.cpu:.1f} s", f"{cost.megabytes:.0f} MB"
    if against:
        cpu += f" ({cost.cpu / against.cpu:.2f} ×)"
        memory += f" ({cost.megabytes / against.megabytes:.2f} ×)"
    cells = [cpu, f"{cost.wall:.0f} s", memory] if cost.cpu else ["", f"{cost.wall:.2f} s", ""]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, nargs="?", help="without it, a tree is generated")
    parser.add_argument("-t", "--product", default="910b")
    parser.add_argument("--pages", type=int, default=1000, help="of a generated tree")
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    arguments = parser.parse_args()
    parts = arguments.only or list(PARTS)

    print(
        f"Python {platform.python_version()}, Sphinx {version('sphinx')}, "
        f"MyST {version('myst-parser')}, {os.cpu_count()} cores\n\n"
        "| Build | CPU | Elapsed | Peak memory |\n| --- | --- | --- | --- |",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary).resolve()
        os.environ["XDG_CACHE_HOME"] = str(work / "cache")  # Or no build would be cold.
        if {*parts} != {"scale"}:
            # A copy, since one of its pages is edited.
            if arguments.source:
                shutil.copytree(arguments.source, work / "source", symlinks=True)
            else:
                write_tree(work / "source", arguments.pages)
            for row in compare(work / "source", arguments.product, parts, work):
                show(*row)
        for row in scale(arguments.pages, arguments.product, work) if "scale" in parts else ():
            show(*row)


if __name__ == "__main__":
    main()
