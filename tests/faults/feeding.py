"""The three ways in, each as a careful sender uses it: what was acknowledged is never sent again."""

import json
from http.client import HTTPException

from tests.processes import Client
from tests.sources.wire import with_client

STREAM = "cortex-events"


def send(nats, events):
    """Returns once the stream has them."""

    async def job(client):
        jetstream = client.jetstream(timeout=60)
        for event in events:
            await jetstream.publish(f"cortex.events.{event.get('agent', 'main')}", json.dumps(event).encode())

    with_client(nats.url, job)


def is_posted(events):
    """Whether the daemon has acknowledged them."""
    try:
        with Client().open("/v1/events", events) as response:
            return response.status == 200
    except (OSError, HTTPException):
        return False


def bare(events):
    """Without id and time, only its place in the source tells an event from a repeat."""
    return [{key: value for key, value in event.items() if key not in ("id", "timestamp")} for event in events]


def ask(nats, method, *arguments, **options):
    return with_client(nats.url, lambda client: getattr(client.jetstream(), method)(*arguments, **options))


def make_stream(nats, retention="limits"):
    ask(nats, "add_stream", name=STREAM, subjects=["cortex.events.>"], retention=retention)
