"""What every request must pass, and the one shape of a refusal: `{"error": cause}`."""

import ipaddress
import logging
import time
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from cortexd.api import page
from cortexd.api.metrics import Metrics
from cortexd.api.signin import DATA, SignIn
from cortexd.model.errors import CortexError, MissingError, StoreError
from cortexd.text.redact import redact

log = logging.getLogger(__name__)

MOST_BYTES = 4 * 1024 * 1024
_MOST_WAITING = 32
"""For each route, so that a flood of events does not shut out a prompt's recall."""
_PLAIN_CAUSES = {404: "there is no such route; see /openapi.json", 413: f"the body is over {MOST_BYTES:,} bytes"}


def refusal(status: int, cause: str, **fields: object) -> web.Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "5"}}
    return web.json_response({"error": redact(cause), **fields}, status=status, headers=headers.get(status))


def gate(sign_in: SignIn, names: Callable[[], list[str]], metrics: Metrics) -> Middleware:
    """`names` gives the host names, besides localhost, under which the daemon is reached."""
    waiting: dict[str, int] = {}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        resource, started = request.match_info.route.resource, time.monotonic()
        route = resource.canonical if resource else "other"
        waiting[route] = waiting.get(route, 0) + 1
        try:
            refused = _turn_away(request, sign_in, names(), waiting[route])
            response = await _answer(request, handler) if refused is None else refused
        finally:
            waiting[route] -= 1
        metrics.count(route, response.status, time.monotonic() - started)
        return response

    return check


def _turn_away(request: web.Request, sign_in: SignIn, names: list[str], waiting: int) -> web.Response | None:
    host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
    if not _is_ours(host, request, names):
        return refusal(403, "the Host is not this daemon's; list other names of it in http.names")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        return refusal(403, "requests from another Origin are refused")
    if not _is_let_in(request, sign_in):
        return refusal(401, "send the token from daemon.json in the Authorization header, after the word Bearer")
    if (request.content_length or 0) > MOST_BYTES:
        return refusal(413, _PLAIN_CAUSES[413])
    return refusal(429, "too many requests are waiting; try again") if waiting > _MOST_WAITING else None


def _is_let_in(request: web.Request, sign_in: SignIn) -> bool:
    """By the route that the path has led to, so that no spelling of a path passes for another."""
    route = resource.canonical if (resource := request.match_info.route.resource) else ""
    if route == "/healthz" or (route.startswith(page.ROOT) and not route.startswith(page.DATA_ROOT)):
        return True
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    # A browser's pass must not get itself another.
    has_pass = route != page.LINK and sign_in.is_pass(given.strip(), DATA)
    return scheme.lower() == "bearer" and (has_pass or sign_in.is_token(given.strip()))


def _is_ours(host: str, request: web.Request, names: list[str]) -> bool:
    """A web page can point a name of its own at this address, so a name must be known."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost" or name in map(str.lower, names)
    return address.is_loopback or str(address) in (*names, (request.get_extra_info("sockname") or [""])[0])


async def _answer(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPException as error:
        return refusal(error.status, _PLAIN_CAUSES.get(error.status, error.reason.lower()))
    except CortexError as error:
        return refusal(
            404 if isinstance(error, MissingError) else 503 if isinstance(error, StoreError) else 400, str(error)
        )
    except (ConnectionError, web.RequestPayloadError):
        return refusal(400, "the request was cut off, or its encoding is broken")
    except Exception as error:
        log.error("internal error in %s: %s", request.path, type(error).__name__)
        return refusal(500, f"internal error: {type(error).__name__}")
