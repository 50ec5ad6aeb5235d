"""Serve the products' folders, and tell each open page of its changes and its findings."""

from __future__ import annotations

import asyncio
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import uvicorn
from markupsafe import Markup
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from sphinx_npu.digests import checksum
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.site.invocation import Invocation
from sphinx_npu.site.preview.live_view import LiveView
from sphinx_npu.site.preview.site import PreviewSite
from sphinx_npu.site.switcher_data import DIRECTORY

_HOST = "127.0.0.1"
_SCRIPT = Path(__file__).with_name("preview.js")
#: A request for a product that is being built waits this many seconds, and then shows progress.
_WAIT_SECONDS = 15
_FRESH = {"Cache-Control": "no-store"}


def serve(invocation: Invocation, port: int, *, quiet: bool) -> None:
    """Serve the preview on this machine's port, until it is interrupted."""
    try:
        listener = socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        raise SettingError(f"cannot listen on port {port} ({error}); try another --port") from None
    with listener, tempfile.TemporaryDirectory() as scratch:
        site = PreviewSite(invocation, Path(scratch))
        if not quiet:
            print(f"building {site.first}")
        address = f"http://{_HOST}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            _application(site, address), log_level="error", timeout_graceful_shutdown=1
        )
        uvicorn.Server(config).run([listener])


def _application(site: PreviewSite, address: str) -> Starlette:
    @asynccontextmanager
    async def lifespan(application: Starlette) -> AsyncIterator[None]:
        async def begin() -> None:
            await asyncio.gather((await site.view(site.first)).start(), site.list_views())
            print(f"serving {site.first} at {address}")

        tasks = [asyncio.create_task(site.watch()), asyncio.create_task(begin())]
        yield
        for task in tasks:
            task.cancel()
        await site.stop()

    async def get(request: Request) -> Response:
        return await _respond(site, request.path_params["path"], request.url.query)

    async def follow(client: WebSocket) -> None:
        await _follow(site, client)

    routes = [Route("/{path:path}", get), WebSocketRoute("/{path:path}", follow)]
    # The preview has every product's text, which no other site may read through the browser.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])
    return Starlette(routes=routes, middleware=[hosts], lifespan=lifespan)


def _split(site: PreviewSite, path: str) -> tuple[str, str] | None:
    """Split a request's path into a view and a file. None if it names no file of a view."""
    view, slash, name = path.partition("/")
    name += "index.html" if not name or name.endswith("/") else ""
    is_inside = not name.startswith("/") and not {"..", ""} & {*name.replace("\\", "/").split("/")}
    return (view, name) if slash and site.has_view(view) and is_inside else None


async def _respond(site: PreviewSite, path: str, query: str) -> Response:
    if path == DIRECTORY:
        return Response(site.directory(), media_type="text/javascript", headers=_FRESH)
    if path == "npu-preview.js":
        return FileResponse(_SCRIPT)
    if not (place := _split(site, path)):
        if "/" in path and site.has_view(path.partition("/")[0]):
            return Response(status_code=404)
        whole = f"{path}/" if site.has_view(path) else f"{site.first}/{path}"
        return RedirectResponse(f"/{quote(whole)}" + f"?{query}" * bool(query))
    view, name = await site.view(place[0]), place[1]
    if view.step and not view.has_site:
        await asyncio.wait([view.start()], timeout=_WAIT_SECONDS)
    file = view.output / name
    if PurePosixPath(name).suffix != ".html":
        if view.has_site and file.is_dir():
            return RedirectResponse(f"/{quote(path)}/")
        is_there = view.has_site and file.is_file()
        return FileResponse(file, headers=_FRESH) if is_there else Response(status_code=404)
    html = _page(view, name)
    tag = Markup('<script src="/npu-preview.js" data-version="{}"></script>').format(checksum(html))
    if html:
        return HTMLResponse(html + tag.encode(), headers=_FRESH)
    missing = Markup('<p><a href="/{0}/">{0}</a> has no page {1}.</p>').format(*place)
    body = Markup('<!DOCTYPE html><meta charset="utf-8"><body>') + (
        missing if view.has_site else ""
    )
    return HTMLResponse(body + tag, 404 if view.has_site else 503, _FRESH)


def _page(view: LiveView, name: str) -> bytes:
    """Return a page's newest HTML, or nothing if there is none."""
    with suppress(OSError, ValueError):
        return view.pages.get(name) or (view.output / name).read_bytes() if view.has_site else b""
    return b""


async def _follow(site: PreviewSite, client: WebSocket) -> None:
    """Send the state of the page at the socket's own address, whenever it changes."""
    origin = client.headers.get("origin", "").partition("://")[2]
    place = _split(site, client.path_params["path"])
    if not place or origin not in {"", client.headers.get("host")}:
        await client.close()
        return
    await client.accept()
    view, name = await site.view(place[0]), place[1]
    closed, last = asyncio.create_task(client.receive()), None
    with suppress(WebSocketDisconnect):
        while not closed.done():
            changed, step = asyncio.create_task(site.changed.wait()), view.step
            state = {
                "version": checksum(_page(view, name)),
                "isBusy": step is not None,
                "progress": f"{step.name} {step.percent}%" if step and not view.has_site else "",
                "failure": view.failure,
                "findings": [each.text for each in view.messages_of(name)],
            }
            if state != last:
                await client.send_json(last := state)
            await asyncio.wait([changed, closed], return_when=asyncio.FIRST_COMPLETED)
            changed.cancel()
