"""The model-labelled texts for the guard and the router. Set d of each is held out: nothing is fitted to it."""

import json
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "texts"
HELD_OUT = "d"


def load(service: str, name: str) -> list[dict[str, str]]:
    with (FOLDER / service / f"{name}.jsonl").open(encoding="utf-8") as file:
        return list(map(json.loads, file))


def development_sets(service: str) -> list[str]:
    return sorted(path.stem for path in (FOLDER / service).glob("*.jsonl") if path.stem != HELD_OUT)
