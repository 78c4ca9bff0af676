"""Gives a workspace its embeddings, as the daemon does in the background, and stands in for a model."""

import asyncio
import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from cortexd.agents.roster import Roster
from cortexd.llm.embeddings import Embedder
from cortexd.settings import Settings

_DIMENSIONS = 768


def fill(folder: Path, settings: Settings) -> None:
    """Nothing happens if the settings name no model."""

    async def work(job):
        return job()

    if settings.embeddings.model:
        with Roster(folder, settings, folder) as roster:
            embedder = Embedder(roster, work)
            embedder.notice([folder])
            asyncio.run(embedder.fill())


class _Dice(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        found = [[value - 127 for value in random.Random(text).randbytes(_DIMENSIONS)] for text in texts]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": [{"embedding": vector} for vector in found]}).encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def random_model() -> Iterator[Settings]:
    """Settings with a model that takes no time, and gives each text a vector by chance."""
    with HTTPServer(("127.0.0.1", 0), _Dice) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield Settings(embeddings={"model": "dice", "endpoint": f"http://127.0.0.1:{server.server_port}"})
        server.shutdown()
