"""Talks to a test's NATS server as another program would."""

import asyncio

import nats


def with_client(url, job, **options):
    async def run():
        client = await nats.connect(url, **options)
        try:
            return await job(client)
        finally:
            await client.close()

    return asyncio.run(run())


def publish(url, subject, *bodies, **options):
    async def send(client):
        for body in bodies:
            await client.publish(subject, body.encode())
        await client.flush()

    with_client(url, send, **options)
