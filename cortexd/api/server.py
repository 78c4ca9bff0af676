"""The HTTP server: binds, parses requests, and hands them on."""

import asyncio
import json
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

from aiohttp import web
from pydantic import ValidationError

from cortexd.agents.places import project_agent
from cortexd.agents.status import list_agents, read_status
from cortexd.api import changes, hooks, openapi, page, requests
from cortexd.api.backend import Backend, Pipeline
from cortexd.api.gate import MOST_BYTES, gate, refusal
from cortexd.api.intake import Intake
from cortexd.api.metrics import Metrics
from cortexd.api.page_data import PAGE_ROUTES
from cortexd.api.routes import ROUTES, Route
from cortexd.api.signin import SignIn
from cortexd.model.errors import CortexError

R = TypeVar("R", bound=requests.Request)
_FINISH_SECONDS = 10


@asynccontextmanager
async def serving(pipeline: Pipeline, token: str, address: str, last_url: str = "") -> AsyncIterator[str]:
    """Yields the URL. On leaving, requests under way are answered first. Raises CortexError if it cannot listen."""
    listener, handlers = _listen(address, last_url), _Handlers(pipeline, SignIn(token))
    # aiohttp would log a malformed request with its headers, and so with the token.
    logging.getLogger("aiohttp.server").disabled = True
    runner = web.AppRunner(handlers.application(), access_log=None, shutdown_timeout=_FINISH_SECONDS)
    try:
        await runner.setup()
        await web.SockSite(runner, listener).start()
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    finally:
        handlers.closing.set()
        await runner.cleanup()
        await handlers.backend.close()


def _listen(address: str, last_url: str = "") -> socket.socket:
    """Any port will do best if it is the last one, where an open page looks for the daemon."""
    host, _, port = address.rpartition(":")
    if port == "0" and (last := last_url.rpartition(":")[2]).isdigit():
        with suppress(CortexError):
            return _listen(f"{host}:{last}")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host.strip("[]"), int(port)), family=family)
    except OSError as error:
        raise CortexError(
            f"cannot listen on {address}: {error.strerror.partition(' (')[0] if error.strerror else error}"
        ) from None


class _Handlers:
    def __init__(self, pipeline: Pipeline, sign_in: SignIn) -> None:
        self._sign_in, self._page = sign_in, page.Page(sign_in)
        self.backend, self.closing = Backend(pipeline), asyncio.Event()
        self._intake, self._metrics = Intake(pipeline), Metrics()

    def application(self) -> web.Application:
        guard = gate(self._sign_in, lambda: self.backend.pipeline.roster.settings.http.names, self._metrics)
        app = web.Application(middlewares=[guard], client_max_size=MOST_BYTES)
        app.on_response_prepare.append(_keep_private)
        for route in (*ROUTES, *PAGE_ROUTES):
            app.router.add_route(route.method, route.path, partial(self._library, route))
        app.router.add_route("POST", "/v1/events", self._events)
        app.router.add_route("POST", "/v1/hook", self._hook)
        app.router.add_route("GET", "/v1/changes", self._changes)
        app.router.add_post(page.LINK, self._link)
        app.router.add_get(f"{page.DATA_ROOT}doctor", self._doctor)
        app.router.add_post(f"{page.ROOT}session", self._page.session)
        app.router.add_get(page.ROOT, self._page.file)
        app.router.add_get(f"{page.ROOT}{{name}}", self._page.file)
        app.router.add_get("/metrics", self._scrape)
        app.router.add_get("/openapi.json", _openapi)
        app.router.add_get("/healthz", _health)
        return app

    async def _library(self, route: Route, request: web.Request) -> web.Response:
        given = await _parse(route.takes, request, has_body=route.method == "POST")
        run = self.backend.change if route.writes else self.backend.ask
        if isinstance(given, requests.Remember):
            self._require_admitted(given)
        agent = await self.backend.choose(given.agent, given.cwd)
        return web.json_response(await run(agent, lambda asker: route.answer(asker, given)))

    async def _events(self, request: web.Request) -> web.Response:
        given, roster = await _parse(requests.Request, request, has_body=False), self.backend.pipeline.roster
        if not roster.settings.enabled:
            return refusal(503, "the setting enabled is false, so nothing is read")
        if not (body := await request.read()).strip():
            return refusal(400, "the body is empty; send a record, an array of them, or lines")
        self._require_admitted(given)
        tally = await self._intake.take(body, given.agent or (given.cwd and project_agent(given.cwd)))
        if tally.rejected and not (tally.messages or tally.duplicates or tally.skipped):
            return refusal(400, tally.problems[0], **asdict(tally))
        return web.json_response(asdict(tally))

    def _require_admitted(self, given: requests.Request) -> None:
        if given.cwd and not self.backend.pipeline.roster.admits(given.cwd, is_project=not given.agent):
            raise CortexError("that project is excluded by the settings")

    async def _hook(self, request: web.Request) -> web.Response:
        call = await _parse(requests.Hook, request, has_body=True)
        return web.json_response(await hooks.answer(call, self.backend, self._intake))

    async def _changes(self, request: web.Request) -> web.StreamResponse:
        given = await _parse(requests.Request, request, has_body=False)
        return await changes.stream(
            request, await self.backend.choose(given.agent, given.cwd), self.backend, self.closing
        )

    async def _link(self, request: web.Request) -> web.Response:
        given = await _parse(requests.Request, request, has_body=True)
        return web.json_response({"url": self._page.link(request, await self.backend.choose(given.agent, given.cwd))})

    async def _doctor(self, request: web.Request) -> web.Response:
        """On a thread of its own: it takes long, and its round trips ask this very server."""
        given, pipeline = await _parse(requests.Request, request, has_body=False), self.backend.pipeline
        path = await self.backend.ask(await self.backend.choose(given.agent, given.cwd), lambda asker: asker.path)
        return web.json_response(await asyncio.to_thread(pipeline.examine, path))

    async def _scrape(self, request: web.Request) -> web.Response:
        status, agents = await self.backend.ask("", lambda a: (read_status(a.roster, a.path), list_agents(a.roster)))
        text = self._metrics.render(status, agents, self._intake.tally)
        return web.Response(body=text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})


async def _openapi(request: web.Request) -> web.Response:
    return web.json_response(openapi.document())


async def _health(request: web.Request) -> web.Response:
    return web.json_response({"ok": True})


async def _keep_private(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Server": "cortexd"})
    response.headers.update({"Content-Security-Policy": page.POLICY, "Referrer-Policy": "same-origin"})


async def _parse(model: type[R], request: web.Request, *, has_body: bool) -> R:
    fields: dict[str, Any] = {name: request.query.getall(name) for name in request.query}
    fields = {name: values if values[1:] else values[0] for name, values in fields.items()}
    try:
        body = json.loads((await request.read()).strip() or "{}") if has_body else {}
        # A host that cuts a prompt short may cut an emoji in half.
        body = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        raise CortexError("the body is not valid JSON") from None
    if not isinstance(body, dict):
        raise CortexError("the body is not a JSON object")
    try:
        return model.model_validate(fields | body)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such field" if first["type"] == "extra_forbidden" else first["msg"]
        raise CortexError(f"{'.'.join(map(str, first['loc']))[:80]}: {cause}") from None
