import functools
import gc
import json
import logging
import os
import shutil
from contextlib import closing
from types import SimpleNamespace

import jinja2
import pytest
from helpers import Checked, Project
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from sphinx import theming
from sphinx.jinja2glue import BuiltinTemplateLoader

from sphinx_npu.cli import main
from sphinx_npu.examples import checker
from sphinx_npu.examples.compiler import Compiler
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.runtime.runner import RunLimits, Runner
from sphinx_npu.ops.runtime.worker import WorkerProcess

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare each small build what it would repeat."""
    logging.disable(logging.DEBUG)
    theming.entry_points = functools.cache(theming.entry_points)
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(autouse=True)
def no_ambient_target(monkeypatch):
    monkeypatch.delenv("NPU_TARGET", raising=False)


@pytest.fixture(autouse=True, scope="session")
def english_messages():
    """Whatever the developer's locale is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LANGUAGE", "en")
        yield


@pytest.fixture
def no_hifloat8(monkeypatch):
    """As without the extra."""
    monkeypatch.setattr(dtypes, "MISSING", {*dtypes.MISSING, "hifloat8"})


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """One for the whole run, which saves starting a worker for most checks."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def check(project, capfd):
    """Run `sphinx-npu check` on the project."""

    def run(*options):
        coverage = project.root / "coverage.json"
        arguments = [project.src, "--format", "json", "--coverage", coverage, *options]
        status = main(["check", *map(str, arguments)])
        found = json.loads(capfd.readouterr().out)
        return Checked(status, found, json.loads(coverage.read_text("utf-8")))

    return run


@pytest.fixture(scope="session")
def compiler():
    """The stand-in and the precompiled headers take seconds, so the tests build them once."""
    if not (path := shutil.which("g++")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("g++ is not on the PATH")
    shared = Compiler(path, RunLimits().timeout)
    shared.prepare()
    lent = SimpleNamespace(build=shared.build, prepare=lambda: None, close=lambda: None)

    def make(command, seconds):
        return lent if command == path else Compiler(command, seconds)

    with pytest.MonkeyPatch.context() as patch, closing(shared):
        patch.setattr(checker, "Compiler", make)
        yield path


@pytest.fixture(scope="session")
def launch():
    """Starts a Chromium that is offline."""
    names = "chromium", "chromium-browser", "google-chrome"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        options = [offline, "--no-proxy-server", "--disable-gpu"]
        yield lambda *more: playwright.chromium.launch(executable_path=path, args=[*options, *more])


@pytest.fixture(scope="session")
def browser(launch):
    return launch("--disable-smooth-scrolling")


@pytest.fixture(scope="module")
def tab(browser):
    """A new one takes a second to load its fonts."""
    with closing(browser.new_context()) as context:
        yield context.new_page()


@pytest.fixture
def page(tab):
    faults = []

    def note(request):
        if not request.url.startswith(("file:", "data:", "http://127.0.0.1:")):
            faults.append(request.url)

    listeners = {"request": note, "pageerror": lambda error: faults.append(str(error))}
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1400, "height": 900})
    tab.emulate_media(color_scheme="light")
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.evaluate("try { localStorage.clear(); sessionStorage.clear() } catch {}")
    assert faults == []


@pytest.fixture(autouse=True, scope="session")
def themes_compiled_once():
    """Compiling a theme's templates is half the time of a small build."""
    plain, known = jinja2.Environment.compile, {}

    def compile_once(environment, source, name=None, filename=None, *more, **options):
        # Static files are compiled from strings, by Sphinx's own environment.
        is_static = name is None and isinstance(environment.loader, BuiltinTemplateLoader)
        if not is_static and ("site-packages" not in str(filename) or "npu/" in name):
            return plain(environment, source, name, filename, *more, **options)
        if (key := (source, name, filename)) not in known:
            known[key] = plain(environment, source, name, filename, *more, **options)
        return known[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jinja2.Environment, "compile", compile_once)
        yield


@pytest.fixture(autouse=True, scope="session")
def one_worker_for_built_in_kernels():
    """A new one takes seconds to import its dtypes. A project's own kernels still get their own."""
    plain, shared = Runner.__init__, WorkerProcess(RunLimits().timeout)
    lent = SimpleNamespace(call=shared.call, close=lambda: None)

    def init(runner, modules, *more):
        plain(runner, modules, *more)
        if not modules and runner.limits.timeout == shared.timeout:
            runner.worker = lent

    with pytest.MonkeyPatch.context() as patch, closing(shared):
        patch.setattr(Runner, "__init__", init)
        yield
