"""One JSON request to an OpenAI-compatible server, and what its many ways of failing mean."""

import json
import math
import re
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from cortexd.llm.failure import Blame, CallError
from cortexd.llm.key import find_key
from cortexd.release import VERSION
from cortexd.settings.schema import Service
from cortexd.text.clean import clean_text
from cortexd.text.phrases import shorten
from cortexd.text.redact import REDACTED

_LONGEST_WAIT = 3600
_SHORTEST_SECRET = 8
"""Local servers are given keys such as "none" or "ollama", which are words and no secret."""
_TOO_LONG = re.compile(
    r"context.{0,20}(?:size|length|window)|too (?:long|large|many tokens)|maximum.{0,20}tokens", re.I
)
_NAMES_CAP = re.compile(r"max_(?:completion_)?tokens")
_NO_CREDIT = re.compile(r"insufficient.(?:quota|credit)|credit balance", re.I)
_BAD_KEY = re.compile(r"api.?key", re.I)
_BAD_MODEL = re.compile(r"model.{0,80}(?:not.found|not exist|not a valid|not loaded)|(?:invalid|unknown) model", re.I)


class RejectedError(CallError):
    """The server took offence at the request, and `words` may say at which part."""

    def __init__(self, cause: str, words: str) -> None:
        super().__init__(Blame.UNCLEAR, cause, "check that llm.model is a model of the right kind")
        self.words = words


class Transport:
    def __init__(self, settings: Service) -> None:
        self._settings, self._key = settings, ""
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def without_key(self, text: str) -> str:
        return text.replace(self._key, REDACTED) if len(self._key) >= _SHORTEST_SECRET else text

    def prepare(self) -> None:
        """The key is read for each call, so that it can be rotated. Raises CallError."""
        self._key = find_key(self._settings)
        _address(self._settings.endpoint, "")

    async def post(self, route: str, request: dict[str, Any], max_bytes: int) -> dict[str, Any]:
        """Raises CallError."""
        self.prepare()
        status, headers, data = await self._exchange(route, request, max_bytes)
        try:
            body = json.loads(data)
        except (ValueError, RecursionError):
            body = None
        body = body[0] if isinstance(body, list) and body else body
        error = body.get("error") if isinstance(body, dict) else None
        if status == 200 and isinstance(body, dict) and not error:
            return body
        if status == 200 and not error:
            raise CallError(
                Blame.UNCLEAR, "the reply is not a JSON object", "check that llm.endpoint is the API's base"
            )
        raise self._failure(status, error or body, request, _retry_after(headers))

    async def _exchange(self, route: str, request: dict[str, Any], max_bytes: int) -> tuple[int, Any, bytearray]:
        url, timeout = _address(self._settings.endpoint, route), self._settings.timeout_ms
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        self._session = self._session or aiohttp.ClientSession(
            headers={"User-Agent": f"cortexd/{VERSION}"}, cookie_jar=aiohttp.DummyCookieJar()
        )
        try:
            async with self._session.post(
                url,
                data=self.without_key(json.dumps(request)),
                headers=headers,
                proxy=_proxy(url),
                allow_redirects=False,  # conversation goes to the configured address and nowhere else
                timeout=aiohttp.ClientTimeout(total=timeout / 1000),
            ) as response:
                data = bytearray()
                async for chunk in response.content.iter_any():
                    data += chunk
                    if len(data) > max_bytes:
                        raise CallError(Blame.UNCLEAR, f"the reply is larger than {max_bytes:,} bytes")
                return response.status, response.headers, data
        except TimeoutError:
            fix = "raise llm.timeout_ms; a local model can need minutes"
            raise CallError(Blame.UNCLEAR, f"no answer within {timeout:,} ms", fix) from None
        except aiohttp.ClientConnectorCertificateError:
            fix = "point SSL_CERT_FILE at its authority's certificate"
            raise CallError(Blame.SETUP, "the server's certificate is not trusted", fix) from None
        except aiohttp.ClientSSLError:
            raise CallError(
                Blame.SETUP, "the TLS handshake failed", "check https against http in llm.endpoint"
            ) from None
        except aiohttp.ClientConnectorError as error:
            why = "connection refused" if isinstance(error.os_error, ConnectionRefusedError) else error.strerror
            cause = f"cannot connect to {error.host}:{error.port}: {why}"
            raise CallError(Blame.AWAY, cause, "start the server, or correct llm.endpoint") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise CallError(Blame.UNCLEAR, f"the exchange broke off ({type(error).__name__})") from None

    def _failure(self, status: int, error: Any, request: dict[str, Any], wait: float) -> CallError:
        words = error if isinstance(error, str) else json.dumps(error) if error else ""
        message = (error.get("message") or error.get("detail")) if isinstance(error, dict) else None
        told = _without_echo(self.without_key(message if isinstance(message, str) else words), request)
        cause = f"{'an error inside ' * (status == 200)}HTTP {status}{': ' * bool(told)}{told}"
        if status == 200 and isinstance(error, dict) and isinstance(error.get("code"), int):
            status = error["code"]
        if status == 402 or _NO_CREDIT.search(words):
            return CallError(Blame.SETUP, cause, "the account has no credit left")
        if status == 401 or (status in (400, 403) and _BAD_KEY.search(words)):
            return CallError(Blame.SETUP, cause, "check the API key" if self._key else "set llm.api_key")
        if status < 500 and _BAD_MODEL.search(words):
            return CallError(Blame.SETUP, cause, "correct the model's name, or install that model on the server")
        if status in (404, 405, 501) or 300 <= status < 400:
            return CallError(Blame.SETUP, cause, "llm.endpoint must be the API's base, which mostly ends in /v1")
        if status in (408, 429, 503, 529):
            return CallError(Blame.SERVER, cause, "the server is busy or loading; try later", retry_after=wait)
        if status == 413 or (_TOO_LONG.search(words) and not _NAMES_CAP.search(words)):
            return CallError(Blame.SIZE, cause, "set llm.context_tokens to the model's window")
        if status in (400, 422):
            return RejectedError(cause, _without_prompt(error))
        return CallError(Blame.UNCLEAR, cause, "see the server's log", retry_after=wait)


def _address(endpoint: str, route: str) -> str:
    try:
        parts = urlsplit(endpoint.strip())
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise CallError(Blame.SETUP, "llm.endpoint is not an http or https URL", "write it like http://host:11434/v1")
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions") + route).geturl()


def _proxy(url: str) -> str | None:
    """The environment's proxy, but never for this machine. aiohttp's own look-up would also read ~/.netrc."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    with suppress(ValueError):
        if host == "localhost" or ip_address(host).is_loopback:
            return None
    return None if urllib.request.proxy_bypass(host) else urllib.request.getproxies().get(parts.scheme)


def _retry_after(headers: Any) -> float:
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["Retry-After"]),
        lambda: parsedate_to_datetime(headers["Retry-After"]).timestamp() - time.time(),
    )
    for read in readings:
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := read()):
                return min(max(seconds, 0), _LONGEST_WAIT)
    return 0


def _without_prompt(error: Any) -> str:
    """Validation errors repeat the whole request under "input", and so would seem to name every parameter."""
    if isinstance(error, dict):
        return " ".join(_without_prompt(value) for key, value in error.items() if key != "input")
    return " ".join(map(_without_prompt, error)) if isinstance(error, list) else str(error or "")


def _without_echo(told: str, request: dict[str, Any]) -> str:
    """A server's words, up to where they repeat what it was sent: they go to the log and to every agent's status."""
    sent = " ".join(re.findall(r"\w+", json.dumps(request.get("messages", request.get("input")), ensure_ascii=False)))
    told = shorten(clean_text(told), 240)
    words = list(re.finditer(r"\w+", told))
    for index in range(len(words) - 3):
        if " ".join(word[0] for word in words[index : index + 4]) in sent:
            return told[: words[index].start()] + "…"
    return told
