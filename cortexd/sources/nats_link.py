"""Connects to NATS, and finds or makes the stream behind a subject."""

import asyncio
import ssl
from contextlib import suppress
from pathlib import Path
from typing import Any

from nats.aio.client import Client
from nats.errors import Error as NatsError
from nats.js.api import StreamConfig, StreamInfo
from nats.js.errors import NotFoundError, ServiceUnavailableError

from cortexd.model.errors import CortexError
from cortexd.settings.schema import Nats
from cortexd.text.redact import redact

OWN_PREFIX = "cortex.events."
FAULTS = (NatsError, OSError, CortexError)
_CONNECT_SECONDS = 8
# The stream holds messages as they were sent, secrets included, so it should not hold them for ever.
_KEEP_SECONDS = 90 * 24 * 3600


class NoStreamError(CortexError):
    """Nothing stores this subject, so only live messages can be had."""


def servers(settings: Nats) -> list[str]:
    urls = [url.strip() for url in settings.url.get_secret_value().split(",")]
    return [url if "://" in url else f"nats://{url}" for url in urls]


def address(settings: Nats) -> str:
    """The servers without their credentials."""
    return ",".join(
        f"{url.partition('://')[0]}://{url.partition('://')[2].rpartition('@')[2]}" for url in servers(settings)
    )


def describe(error: BaseException) -> str:
    return redact(str(error).removeprefix("nats: ") or type(error).__name__)


async def connect(settings: Nats) -> Client:
    """One attempt. The client is not left to reconnect: a source must find its place again each time."""
    client = Client()
    causes: list[Exception] = []

    async def note(error: Exception) -> None:
        causes[:] = [error]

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
    """Raises NoStreamError. A stream is made for our own subjects only."""
    jetstream = client.jetstream()
    try:
        return await jetstream.stream_info(await jetstream.find_stream_name_by_subject(subject))
    except ServiceUnavailableError as error:
        if error.err_code not in (
            None,
            10039,
            10076,
        ):  # no answer, or "not enabled"; else it is a passing fault
            raise
        raise NoStreamError("JetStream is off") from None
    except NotFoundError:
        if not subject.startswith(OWN_PREFIX):
            raise NoStreamError("no stream holds this subject yet") from None
    return await jetstream.add_stream(StreamConfig(settings.stream, subjects=[f"{OWN_PREFIX}>"], max_age=_KEEP_SECONDS))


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
