"""Projects to build, and ways to look at what came out."""

import contextlib
import filecmp
import gzip
import io
import os
import posixpath
import re
import subprocess
import sys
import threading
import time
import zipfile
import zlib
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from textwrap import dedent
from urllib.parse import unquote

from bs4 import BeautifulSoup
from sphinx import locale
from sphinx.builders.html import _assets
from sphinx.cmd.build import build_main
from sphinx.config import Config

ROOT = Path(__file__).parent.parent
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010806000000"
    "1f15c4890000000d49444154789c63f8ffff3f0005fe02fea735818400000000"
    "49454e44ae426082"
)
SPHINX_NPU = str(Path(sys.executable).with_name("sphinx-npu"))
_FINDING = re.compile(r"^(.+?):(\d+): .*\[npu\.([\w-]+)\]$", re.MULTILINE)


@dataclass
class Built:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def findings(self):
        """Each as `file:line code`."""
        found = _FINDING.findall(self.stderr)
        return [f"{Path(path).name}:{line} {code}" for path, line, code in found]

    @property
    def account(self):
        """The line that counts the claims."""
        return re.search(r"\d+ claims? on .*", self.stdout)[0]

    def soup(self, page="index"):
        html = BeautifulSoup(self.html(page), "html.parser")
        for permalink in html.select("a.headerlink"):
            permalink.decompose()
        return html.select_one("[role=main]")

    def text(self, page="index"):
        return " ".join(self.soup(page).get_text().split())

    def html(self, page="index"):
        return (self.out / f"{page}.html").read_text("utf-8")

    def files(self):
        """The content of every published file."""
        paths = (path for path in sorted(self.out.rglob("*")) if path.is_file())
        return {
            name: path.read_bytes()
            for path in paths
            if not (name := path.relative_to(self.out).as_posix()).startswith(
                (".doctrees", ".buildinfo")
            )
        }

    def holding(self, word):
        """The files that have the word in their name or content. Caches count."""
        found = []
        for path in (path for path in self.out.rglob("*") if path.is_file()):
            data = path.read_bytes()
            if path.name == "objects.inv":
                data = zlib.decompress(data.split(b"\n", 4)[4])
            elif path.suffix in {".zip", ".epub"}:
                with zipfile.ZipFile(path) as archive:
                    data = b"".join(n.encode() + archive.read(n) for n in archive.namelist())
            elif path.suffix == ".gz":
                data = gzip.decompress(data)
            name = path.relative_to(self.out).as_posix()
            if word.lower().encode() in data.lower() + name.lower().encode():
                found.append(name)
        return found


@dataclass
class Project:
    root: Path

    @property
    def src(self):
        return self.root / "src"

    def write(self, files, conf=None):
        if conf is not None or not (self.src / "conf.py").exists():
            files = {"conf.py": f'extensions = ["sphinx_npu"]\n{dedent(conf or "")}', **files}
        for name, content in files.items():
            path = self.src / name
            path.parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
            path.write_bytes(data)
        return self

    def build(self, *options, out="out"):
        return sphinx_build(self.src, self.root / out, *options)


def sphinx_build(source, out, *options):
    """Run `sphinx-build` in this process."""
    if "-W" in options:
        options = ("--keep-going", *options)  # The default from Sphinx 8.1 on.
    forget_earlier_builds()
    stdout, stderr = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            status = build_main(["--no-color", *options, str(source), str(out)])
        except SystemExit as stopped:
            status = stopped.code
    assert "Traceback" not in stderr.getvalue(), stderr.getvalue()
    return Built(status, stdout.getvalue(), stderr.getvalue(), out)


def forget_earlier_builds():
    """Sphinx keeps a process's language and checksums, and extensions add to its defaults."""
    filecmp.clear_cache()
    if checksums := getattr(_assets, "_file_checksum_inner", None):
        checksums.cache_clear()
    locale.translators.clear()
    Config.config_values["templates_path"].default.clear()
    suffixes = Config.config_values["source_suffix"].default
    for suffix in suffixes.keys() - {".rst"}:
        del suffixes[suffix]


@dataclass
class Checked:
    status: int
    found: list[dict]
    coverage: dict

    @property
    def findings(self):
        """Each as `line code`."""
        return [f"{finding['line']} {finding['code']}" for finding in self.found]

    @property
    def places(self):
        """The same, with the other places of each one's cause."""
        every = (each for finding in self.found for each in (finding, *finding.get("also", ())))
        return [f"{each['line']} {each['code']}" for each in every]

    @property
    def messages(self):
        return "\n".join(finding["message"] for finding in self.found)

    def claims(self, subject):
        return [claim for claim in self.coverage["claims"] if claim["subject"] == subject]


def edited(text, *changes):
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    return text


@contextlib.contextmanager
def served(folder):
    """The address of a web server for the folder."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def npu(*arguments, cwd=None, **environment):
    """Run `sphinx-npu` in a process of its own, as the site's builds are."""
    done = subprocess.run(
        [SPHINX_NPU, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def contents(folder):
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def sidebar(built, page):
    """Each entry after its level, and each caption after a `#`."""
    html = BeautifulSoup(built.html(page), "html.parser")
    box = html.select_one(".sidebar-tree, .bd-links, .wy-menu-vertical, .sphinxsidebarwrapper")
    return [
        f"{item['class'][0][-1]} {item.a.get_text()}"
        if item.name == "li"
        else f"# {item.get_text()}"
        for item in box.select("li[class^=toc], p.caption")
    ]


def reading_order(built, page="README"):
    order = [page]
    while link := BeautifulSoup(built.html(order[-1]), "html.parser").select_one("link[rel=next]"):
        path = posixpath.join(posixpath.dirname(order[-1]), unquote(link["href"]))
        order.append(posixpath.normpath(path).removesuffix(".html"))
    return order


def commit(folder, date="2026-01-01"):
    """Commit everything, in a new repository if need be. Returns the hash."""
    git = ["git", "-C", folder, "-c", "user.name=Writer", "-c", "user.email=writer@h.example"]
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{date}T12:00:00Z")
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Edit"]):
        subprocess.run([*git, *command], check=True, env=os.environ | dates)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def english_in(message):
    """The commonest English words that a translated message still has, outside what it quotes."""
    ours = re.sub(r"`[^`]*`|'[^']*'|<!--.*?-->", "", message)
    words = "the|an?|is|are|has|no|not|but|and|of|for|in|on|to|it|its|that|which|with|line|at|as"
    return re.findall(rf"(?<![\w/.-])(?:{words})(?= )", ours, re.ASCII)
