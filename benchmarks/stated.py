"""Messages whose sentences are labelled as lasting facts, and how well memory notes those. See docs/quality.md.

A file in facts/ has a line for each sentence that is a fact: its subject, a tab, and the sentence. The subject is
`-` if no words name it, and `?` if the sentence may count either way. Every other sentence is no fact.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from scenarios import DETECTOR, remember

from cortexd.model.items import LASTING, SHOWN, Kind

HERE = Path(__file__).resolve().parent
EITHER_WAY, UNNAMED = "?", "-"
PARTS = {
    "trained": ("prompts/[a-eh-jlm]/*.json", "conversations/[a-ce-iw]/*.json", "facts/*-??.txt"),
    "kept-out": ("prompts/[fgk]/*.json", "conversations/d/*.json", "facts/kept-out.txt"),
}


class Talk(NamedTuple):
    source: str
    """Its folder in benchmarks/."""
    messages: list[dict[str, Any]]


def labels(part: str) -> dict[str, str]:
    """The subjects, by sentence."""
    lines = (line.partition("\t") for line in (HERE / "facts" / f"{part}.tsv").read_text("utf-8").splitlines())
    return {sentence: subject for subject, _, sentence in lines}


def talks(part: str) -> Iterator[Talk]:
    """A text file has a message of its own on each line."""
    for path in (path for pattern in PARTS[part] for path in sorted(HERE.glob(pattern))):
        source = path.relative_to(HERE).parts[0]
        if path.suffix == ".json":
            yield Talk(source, json.loads(path.read_bytes())["messages"])
        else:
            yield from (Talk(source, [{"role": "user", "content": line}]) for line in path.read_text().splitlines())


def score(talk: Talk, subjects: dict[str, str]) -> Counter[str]:
    derived, terms = remember(talk.messages), DETECTOR.lexicon.terms
    counts: Counter[str] = Counter()
    for seq, event in derived.journal.after(0, len(talk.messages)):
        items = [item for item in derived.everything() if item.status in SHOWN and seq in item.sources]
        for sentence in DETECTOR.analyse(event.text, "user").sentences if event.role == "user" else ():
            own = [item for item in items if derived.anchor(item.id) == (seq, sentence.index)]
            facts, subject = [item for item in own if item.kind is Kind.FACT], subjects.get(sentence.text, "")
            if not subject:
                counts.update(false=bool(facts))
            elif subject != EITHER_WAY:
                counts.update(facts=1, noted=bool(facts), kept=any(item.kind in LASTING for item in own))
                counts.update(named=any(terms(item.detail) == terms(subject) for item in facts))
                counts.update(threads=any(item.kind is Kind.THREAD for item in own))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, default="kept-out")
    part = parser.parse_args().part
    subjects, totals = labels(part), dict[str, Counter[str]]()
    for talk in talks(part):
        totals.setdefault(talk.source, Counter()).update(score(talk, subjects))
    for source, n in totals.items():
        print(
            f"{source}: of {n['facts']} facts, {n['noted']} are noted ({n['named']} with the right subject),"
            f" {n['kept']} counting rules and decisions, and {n['threads']} open a thread; {n['false']} false facts"
        )


if __name__ == "__main__":
    main()
