"""A real HTTP server that plays an OpenAI-compatible model."""

import asyncio
import inspect
import json
import socket
import threading
import time

from aiohttp import web


def completion(content, finish="stop", **message):
    content = json.dumps(content) if isinstance(content, dict) else content
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    return web.json_response({"choices": [choice], "usage": {"prompt_tokens": 700, "completion_tokens": 50}})


def error(status, message, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def shown(body):
    return json.loads(body["messages"][-1]["content"])


def texts(body):
    return [message["text"] for message in shown(body)["messages"]]


class ModelServer:
    """`answer` takes a request's body and gives a response, or the model's content. It may be async."""

    def __init__(self):
        self.answer = lambda body: {}
        self.requests, self.headers, self.times = [], [], []
        self.active = self.most_active = 0
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}/v1"
        self._loop, self._runner = asyncio.new_event_loop(), None
        self._thread = threading.Thread(target=self._loop.run_forever)

    def __enter__(self):
        self._thread.start()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def start(self):
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    def stop(self):
        if runner := self._runner:
            self._runner = None
            asyncio.run_coroutine_threadsafe(runner.cleanup(), self._loop).result()

    def read(self):
        """Every message that it was given, in order."""
        return [text for body in self.requests if "messages" in body for text in texts(body)]

    async def hang(self, body):
        await asyncio.Event().wait()

    async def _start(self):
        app = web.Application()
        app.router.add_post("/v1/{route:chat/completions|embeddings}", self._handle)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()

    async def _handle(self, request):
        body = await request.json()
        self.headers.append(request.headers)
        self.times.append(time.time())
        self.requests.append(body)
        self.active += 1
        self.most_active = max(self.most_active, self.active)
        try:
            answer = self.answer(body)
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self.active -= 1
        return answer if isinstance(answer, web.StreamResponse) else completion(answer)
