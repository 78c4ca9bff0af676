"""Scores recall and facts against model-labelled prompts. docs/quality.md has the method."""

import argparse
import json
import os
import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count, dropwhile
from pathlib import Path
from typing import Any

import recorded
import vectors
from scenarios import DETECTOR, fits, load

from cortexd import Cortex
from cortexd.settings import load_settings

FOLDER = Path(__file__).resolve().parent / "prompts"


def shares_a_word(case: dict[str, Any], history: dict[str, Any]) -> bool:
    """Whether the prompt has a telling word of the message that it needs."""
    said = (message["content"] for message in history["messages"] if message["role"] == "user")
    needed = " ".join(text for text in said if fits({"about": case["needs"]}, text))
    return bool(DETECTOR.tokenizer.telling(needed) & DETECTOR.tokenizer.telling(case["prompt"]))


def is_outdated(item: dict[str, Any], case: dict[str, Any], history: dict[str, Any], cortex: Cortex) -> bool:
    """A note of the change may name what it replaced, as "72 instead of 60 euros" does. Its message tells it apart."""
    old, new = ({"about": case.get(label)} for label in ("superseded", "needs"))
    if not old["about"] or not fits(old, item["text"]):
        return False
    said = [message["content"] for message in history["messages"] if message["role"] == "user"]
    changes = list(dropwhile(lambda text: not fits(old, text), said))[1:]
    source = cortex.why(item["id"])["sources"][0]["text"]
    return not (source in changes and fits(new, source))


def score(history: dict[str, Any], cortex: Cortex, explain: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    as_of = datetime.fromisoformat(history["messages"][-1]["timestamp"]) + timedelta(days=1)
    for case in history["prompts"]:
        recall = cortex.recall(case["prompt"], as_of=as_of)
        texts = [item["text"] for item in recall.items]
        if case["needs"]:
            needed = [text for text in texts if fits({"about": case["needs"]}, text)]
            old = [
                item for item in recall.items if item["text"] not in needed and is_outdated(item, case, history, cortex)
            ]
            counts.update(needing=1, included=bool(needed), offered=len(texts), changed=bool(case.get("superseded")))
            shares = shares_a_word(case, history)
            counts.update(superseded=bool(old), worded=shares, worded_included=shares and bool(needed))
            fault = "superseded" if old else "" if needed else "missed"
        else:
            counts.update(plain=1, silent=not texts)
            fault = "noise" if texts else ""
        if explain and fault:
            print(f"{fault}: {case['prompt']} | {case['needs']} | {recall.proof['reason']} | {texts}")
    facts = [fact["what"] for fact in cortex.facts()]
    counts.update(facts=len(history["facts"]), noted=len(facts))
    counts.update(found=sum(any(fits(label, text) for text in facts) for label in history["facts"]))
    counts.update(right=sum(any(fits(label, text) for label in history["facts"]) for text in facts))
    return counts


def fill(folder: str) -> None:
    """Other people's conversations, as this person's past."""
    start = datetime(2025, 6, 1, tzinfo=UTC)
    with Cortex(folder) as cortex:
        for day, scenario in enumerate(load("abcefghiw")):
            moments = (start + timedelta(hours=12 * day, minutes=minute) for minute in count())
            said = zip(scenario.messages, moments, strict=False)
            cortex.ingest(message | {"session": scenario.name, "timestamp": at.isoformat()} for message, at in said)


def report(name: str, n: Counter[str]) -> str:
    return (
        f"{name}: silent {n['silent']}/{n['plain']}, included {n['included']}/{n['needing']}"
        f" ({n['worded_included']}/{n['worded']} with a word in common),"
        f" superseded {n['superseded']}/{n['changed']}, {n['offered'] / (n['needing'] or 1):.1f} offered;"
        f" facts found {n['found']}/{n['facts']}, labelled {n['right']}/{n['noted']}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="names under prompts/, or paths")
    parser.add_argument("--explain", action="store_true", help="list every miss and false alarm")
    memory = parser.add_mutually_exclusive_group()
    memory.add_argument("--crowded", action="store_true", help="put other conversations into each memory first")
    memory.add_argument("--llm", action="store_true", help="score the histories with a model's recorded answers")
    arguments = parser.parse_args()
    crowd = tempfile.TemporaryDirectory()
    os.environ.update(CORTEXD_HOME=crowd.name, XDG_CONFIG_HOME=crowd.name, CORTEXD_TIMEZONE="UTC")
    if arguments.crowded:
        fill(crowd.name)
        vectors.fill(Path(crowd.name), load_settings())
    for name in arguments.sets:
        counts: Counter[str] = Counter()
        paths = sorted((FOLDER / name).glob("*.json"))
        for path in (path for path in paths if not arguments.llm or recorded.recording_of(path).exists()):
            history = json.loads(path.read_bytes())
            with tempfile.TemporaryDirectory() as folder:
                shutil.copytree(crowd.name, folder, dirs_exist_ok=True)
                with Cortex(folder) as cortex:
                    if arguments.llm:
                        recorded.ingest(path, Path(folder))
                    else:
                        cortex.ingest(history["messages"])
                    vectors.fill(Path(folder), load_settings())
                    counts += score(history, cortex, arguments.explain)
        print(report(name, counts))


if __name__ == "__main__":
    main()
