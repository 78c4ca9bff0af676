"""Serves the page in static/, and signs a browser in."""

from pathlib import Path
from urllib.parse import urlencode

from aiohttp import web

from cortexd.api.signin import DATA, FILES, SignIn

ROOT, DATA_ROOT, LINK = "/ui/", "/ui/data/", "/v1/ui"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"
    " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_STATIC = Path(__file__).parent / "static"
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_TURNED_AWAY = "This page opens only by a link that works once. Run `cortexd ui` for a new one.\n"


class Page:
    """These routes check a visitor themselves, since a browser cannot send a token for a page or a script."""

    def __init__(self, sign_in: SignIn) -> None:
        self._sign_in = sign_in

    def link(self, request: web.Request, agent: str) -> str:
        return f"http://{request.host}{ROOT}?{urlencode({'code': self._sign_in.new_code(), 'agent': agent})}"

    async def file(self, request: web.Request) -> web.Response:
        # Two daemons on one host would otherwise overwrite each other's.
        cookie, name = f"cortexd-{request.url.port}", request.match_info.get("name", "index.html")
        is_invited = self._sign_in.knows(request.query.get("code", ""))
        if not is_invited and not self._sign_in.is_pass(request.cookies.get(cookie, ""), FILES):
            return web.Response(status=401, text=_TURNED_AWAY)
        if (path := _STATIC / name) not in _STATIC.iterdir():
            raise web.HTTPNotFound
        response = web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")
        if is_invited:
            response.set_cookie(cookie, self._sign_in.new_pass(FILES), path=ROOT, httponly=True, samesite="Strict")
        return response

    async def session(self, request: web.Request) -> web.Response:
        if not self._sign_in.redeem((await request.content.read(100)).decode(errors="replace")):
            return web.Response(status=401, text=_TURNED_AWAY)
        return web.json_response({"token": self._sign_in.new_pass(DATA)})
