"""The products of a preview. Each is built when it is first asked for."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Collection
from functools import partial
from pathlib import Path
from urllib.parse import quote

from watchfiles import DefaultFilter, awatch

from sphinx_npu.index.published import published_in
from sphinx_npu.messages import translator
from sphinx_npu.products.catalog import ALL, SettingError
from sphinx_npu.project.languages import locale_of
from sphinx_npu.site.invocation import Invocation
from sphinx_npu.site.preview.live_view import LiveView
from sphinx_npu.site.switcher_data import View, directory

#: Each holds its whole environment, so those that were looked at longest ago are stopped.
_MAX_RUNNING = 3


class PreviewSite:
    """Starts and stops the views of a preview, and tells them which files have changed."""

    def __init__(self, invocation: Invocation, scratch: Path) -> None:
        self._invocation, self._scratch = invocation, scratch
        project, self._wanted = invocation.views()
        self._settings, self._root = project.settings, project.root
        #: Why conf.py could not be read after its last change.
        self._fault: SettingError | None = None
        if len(self._wanted.named) > 1:
            raise SettingError("serve opens one product first; the switcher leads to the others")
        #: The one that opens first.
        self.first = next(iter(self._wanted.named), ALL)
        self._work = invocation.work_folder("serve") / f"serve-{self.first}"
        #: The one that was last asked for comes last.
        self._views: dict[str, LiveView] = {}
        self._listed = [self.first]
        #: It is set, and replaced, whenever a page or a finding may have changed.
        self.changed = asyncio.Event()

    def has_view(self, name: str) -> bool:
        products = (product.id for product in self._settings.target.catalog.products)
        return name in {ALL, self.first, *(self._settings.publish or products)}

    async def list_views(self) -> None:
        """Read the settings again, and find the published products, for the switcher."""
        try:
            project = self._invocation.project([])
            used = await asyncio.to_thread(published_in, self._invocation.source, project)
        except SettingError as error:
            self._fault = error
            return
        self._settings, self._root, self._fault = project.settings, project.root, None
        everyone = (ALL, *(product.id for product in project.target.catalog.products))
        self._listed = [name for name in everyone if name in {ALL, *used, self.first}]

    async def view(self, name: str) -> LiveView:
        view = self._views.pop(name) if name in self._views else self._new_view(name)
        self._views[name] = view
        if not view.is_running:
            view.start()
            for other in [each for each in self._views.values() if each.is_running][:-_MAX_RUNNING]:
                await other.stop()
        return view

    def _new_view(self, name: str) -> LiveView:
        output = self._work / name / self._invocation.builder
        arguments, say = partial(self._arguments, name, output), partial(print, file=sys.stderr)
        return LiveView(arguments, output, self._scratch, self._notify, say)

    def _arguments(self, name: str, output: Path) -> list[str]:
        """Return the next build's arguments, by the present conf.py, or raise `SettingError`."""
        if self._fault:
            raise self._fault
        invocation, tags = self._invocation, [name, *self._wanted.shared]
        arguments = [*invocation.sphinx_options(self._settings, tags, []), "-b", invocation.builder]
        # The caches lie outside the folder that is served.
        arguments += ["-d", str(output.with_name("doctrees")), f"-Dnpu_site_folder={self._work}"]
        return [*arguments, "--", str(self._root), str(output)]

    def _notify(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    async def watch(self) -> None:
        source, conf = self._invocation.source, self._settings.folder
        paths = [source, *([conf / "conf.py"] if conf and not conf.is_relative_to(source) else [])]
        is_usual = DefaultFilter(ignore_paths=[self._work])

        def is_source(change: object, path: str) -> bool:
            parts = Path(path).parts[len(source.parts) :]
            is_hidden = any(part[0] == "." or part == "_build" for part in parts)
            return is_usual(change, path) and not is_hidden  # type: ignore[arg-type]

        async for changes in awatch(*paths, watch_filter=is_source, debounce=200, step=10):
            await self.note_changes({path for _, path in changes})

    async def note_changes(self, files: Collection[str]) -> None:
        if any(Path(file).name == "conf.py" for file in files):
            await self.list_views()
        running = [view for view in reversed(self._views.values()) if view.is_running]
        await asyncio.gather(*(view.note_changes(files) for view in running))

    async def stop(self) -> None:
        await asyncio.gather(*(view.stop() for view in self._views.values()))

    def directory(self) -> str:
        """Return the switcher's script. A view that is not built is taken to have every page."""
        reports = {name: view.report for name, view in self._views.items() if view.report}
        if not reports:
            return ""
        model, known = next(iter(reports.values())), {p for r in reports.values() for p in r.pages}
        views = []
        for name in dict.fromkeys([*self._listed, *reports]):
            report = reports.get(name, model)
            editions = {
                edition: (self._title(name, locale_of(edition)), report.pages[each["root_page"]][1])
                for edition, each in report.editions.items()
            }
            home, pages = (
                report.pages[report.root_page][1],
                report.pages if name in reports else known,
            )
            title = self._title(name, report.language)
            views.append(View(name, title, f"{quote(name)}/", home, pages, editions))
        return directory(views, known, {}, translator(model.language))

    def _title(self, name: str, language: str) -> str:
        product = self._settings.target.catalog.product(name)
        return product.title(language) if product else translator(language)("All products")
