"""Connects to NATS, and finds or makes the stream behind a subject."""

import asyncio
import json
import ssl
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.errors import SlowConsumerError
from nats.js.api import StreamConfig, StreamInfo
from nats.js.errors import APIError, NotFoundError, ServiceUnavailableError

from cortexd.model.errors import CortexError
from cortexd.settings.schema import Nats
from cortexd.text.redact import redact

OWN_PREFIX = "cortex.events."
FAULTS = (NatsError, OSError, CortexError)
_CONNECT_SECONDS = 8
_ANSWER_SECONDS = 5
_NOT_ENABLED = (10039, 10076)
_EPOCH = datetime.fromtimestamp(0, UTC)
# The stream holds messages as they were sent, secrets included, so it should not hold them for ever.
_KEEP_SECONDS = 90 * 24 * 3600


class NoStreamError(CortexError):
    """Nothing stores this subject, so only live messages can be had."""


class _Client(Client):
    """The library stops reading for good at a subject or a header that it cannot decode, and the server allows both."""

    @property
    def has_jetstream(self) -> bool:
        return bool(self._server_info.get("jetstream"))

    def _build_message(
        self, sid: int, subject: bytes, reply: bytes, data: bytes, headers: dict[str, str] | None
    ) -> Msg:
        return Msg(self, subject.decode(errors="replace"), reply.decode(errors="replace"), data, headers, _sid=sid)

    async def _process_headers(self, headers: bytes) -> dict[str, str] | None:
        try:
            return await super()._process_headers(headers) if headers else None
        except (ValueError, IndexError):
            return None


def servers(settings: Nats) -> list[str]:
    urls = [url.strip() for url in settings.url.get_secret_value().split(",")]
    return [url if "://" in url else f"nats://{url}" for url in urls]


def address(settings: Nats) -> str:
    """The servers without their credentials."""
    return ",".join(
        f"{url.partition('://')[0]}://{url.partition('://')[2].rpartition('@')[2]}" for url in servers(settings)
    )


def describe(error: BaseException) -> str:
    if isinstance(error, APIError):
        return redact(f"JetStream: {error.description or 'no answer'}")
    return redact(str(error).removeprefix("nats: ") or type(error).__name__)


async def connect(settings: Nats, dropped: Callable[[], None] = lambda: None) -> Client:
    """One attempt. The client is not left to reconnect: a source must find its place again each time.

    `dropped` is called for each message that a full subscription loses.
    """
    client = _Client()
    causes: list[Exception] = []

    async def note(error: Exception) -> None:
        causes[:] = [error]
        if isinstance(error, SlowConsumerError):
            dropped()

    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            await client.connect(
                servers(settings),
                name="cortexd",
                error_cb=note,
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                ping_interval=10,
                **_credentials(settings),
            )
    except asyncio.CancelledError:
        await close(client)
        raise
    except Exception as error:  # bad URLs and credential files raise all sorts
        await close(client)
        raise CortexError(f"cannot connect to {address(settings)}: {describe((causes or [error])[0])}") from None
    return client


async def close(client: Client) -> None:
    with suppress(Exception):
        await asyncio.wait_for(client.close(), 2)


async def find_stream(client: Client, subject: str, settings: Nats) -> StreamInfo:
    """Raises NoStreamError, but never for a passing fault. A stream is made for our own subjects only."""
    jetstream = client.jetstream()
    try:
        name = await jetstream.find_stream_name_by_subject(subject)
    except ServiceUnavailableError as error:
        # Nobody answers where JetStream is off, but also while a cluster has no leader.
        is_expected = settings.replicas > 1 or (isinstance(client, _Client) and client.has_jetstream)
        if error.err_code in _NOT_ENABLED or (error.err_code is None and not is_expected):
            raise NoStreamError("JetStream is off") from None
        raise
    except NotFoundError:
        if not subject.startswith(OWN_PREFIX):
            raise NoStreamError("no stream holds this subject yet") from None
        config = StreamConfig(settings.stream, subjects=[f"{OWN_PREFIX}>"], max_age=_KEEP_SECONDS)
        return await jetstream.add_stream(config, num_replicas=settings.replicas)
    return await jetstream.stream_info(name)


async def consumer_names(client: Client, stream: str) -> list[str]:
    names: list[str] = []
    while True:
        page = await _ask(client, f"CONSUMER.NAMES.{stream}", {"offset": len(names)})
        names += page["consumers"] or []
        if not page["consumers"] or len(names) >= page["total"]:
            return names


async def stored_at(client: Client, stream: str, sequence: int) -> int | None:
    """When the stream took a message; None if it does not hold it."""
    try:
        found = await _ask(client, f"STREAM.MSG.GET.{stream}", {"seq": sequence})
    except NotFoundError:
        return None
    return (datetime.fromisoformat(found["message"]["time"]) - _EPOCH) // timedelta(milliseconds=1)


async def _ask(client: Client, question: str, request: dict[str, int]) -> Any:
    message = await client.request(f"$JS.API.{question}", json.dumps(request).encode(), _ANSWER_SECONDS)
    if "error" in (answer := json.loads(message.data)):
        APIError.from_error(answer["error"])
    return answer


def _credentials(settings: Nats) -> dict[str, Any]:
    options: dict[str, Any] = {
        "token": settings.token.get_secret_value(),
        "user": settings.user,
        "password": settings.password.get_secret_value(),
        "user_credentials": _existing(settings.creds),
    }
    if settings.tls_ca or settings.tls_cert or servers(settings)[0].startswith("tls://"):
        context = options["tls"] = ssl.create_default_context(cafile=_existing(settings.tls_ca))
        if certificate := _existing(settings.tls_cert):
            context.load_cert_chain(certificate, _existing(settings.tls_key))
    return {name: value for name, value in options.items() if value}


def _existing(path: Path | None) -> str | None:
    if path and not path.expanduser().is_file():
        raise CortexError(f"{path}: no such file")
    return str(path.expanduser()) if path else None
