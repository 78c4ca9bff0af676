"""Fits the weights for whether a prompt overrides a memory. docs/quality.md has the method. Needs the extra `train`.

The real recall runs on the cases in overrides/, on the later message of each case in changes/ before that is stored,
and on the labelled prompts, which override nothing. It speaks on every prompt, so that it weighs more.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import changes
import overrides
from cases import KEPT_OUT, by_person
from fitting import Fitter, Recorder, Sample, save
from scenarios import fits
from train_recall import HERE, SETS, START

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.asking import Asker
from cortexd.disk import shipped_model
from cortexd.model import times
from cortexd.settings import Settings
from cortexd.turn.weights import BY_WORDS, OVERRIDES, Question, Weights

A_CHANGE, A_PROMPT, ASIDE = 0.6, 1, 0.3
"""The weights of a case in changes/, of a labelled prompt, and of a memory that the labels do not speak of."""


class Asking(NamedTuple):
    """A prompt, and what is stored just before it."""

    messages: list[dict[str, Any]]
    prompt: str
    about: list[list[str]] | None
    overrides: bool
    weight: float
    unknown: list[list[str]] | None = None


def from_overrides() -> Iterator[list[Asking]]:
    for path in sorted(overrides.FOLDER.glob("*.txt")):
        for _, cases in by_person(path, overrides.Case) if not path.name.startswith(KEPT_OUT) else ():
            said = list(overrides.messages(cases))
            yield [
                Asking([] if place else said, case.prompt, [[case.key]], case.verdict == "overrides", 1)
                for place, case in enumerate(cases)
            ]


def from_changes() -> Iterator[list[Asking]]:
    for path in sorted(changes.FOLDER.glob("*.txt")):
        cases = {case.later: case for _, own in by_person(path, changes.Case) for case in own}
        for history in changes.histories(path):
            asked, said = [], []
            for message in history["messages"]:
                if case := cases.get(message["content"]):
                    asked.append(Asking(said, case.later, [[case.key]], case.verdict == "changed", A_CHANGE))
                    said = []
                said.append(message)
            yield asked


def from_prompts() -> Iterator[list[Asking]]:
    for path in (path for name in SETS for path in sorted((HERE / "prompts" / name).glob("*.json"))):
        history = json.loads(path.read_bytes())
        yield [
            Asking(
                [] if place else history["messages"],
                one["prompt"],
                one["needs"],
                False,
                A_PROMPT,
                one.get("superseded"),
            )
            for place, one in enumerate(history["prompts"])
        ]


def run(number: int, asked: list[Asking]) -> list[Sample]:
    speaking = {question: START[question] for question in (Question.HELPS, Question.OVERRIDES)}
    weights, settings, found = Weights(shipped_model(BY_WORDS)["weights"] | speaking), Settings(timezone="UTC"), []
    with (
        tempfile.TemporaryDirectory() as name,
        Cortex(name, config=settings) as cortex,
        Roster(Path(name), settings, Path(name)) as roster,
    ):
        for one in asked:
            if one.messages:
                cortex.ingest(one.messages)
            recorder = Recorder(weights)
            Asker(roster, Path(name), recorder).recall(one.prompt, "", "", "", times.now())
            weighed = [
                (evidence, about[0]) for question, evidence, about, _ in recorder.seen if question is Question.OVERRIDES
            ]
            meant = {seq for _, (seq, text) in weighed if one.about and fits({"about": one.about}, text)}
            for evidence, (seq, text) in weighed:
                if one.about and fits({"about": one.about}, text):
                    found.append(Sample(number, evidence, one.overrides, one.weight))
                # The rest of an overridden message may or may not fall with it.
                elif not (one.overrides and seq in meant) and not (one.unknown and fits({"about": one.unknown}, text)):
                    found.append(Sample(number, evidence, False, one.weight * ASIDE))
    return found


def main() -> None:
    histories = [*from_overrides(), *from_changes(), *from_prompts()]
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CORTEXD_HOME=home, XDG_CONFIG_HOME=home)
        with ProcessPoolExecutor() as pool:
            samples = [sample for found in pool.map(run, range(len(histories)), histories) for sample in found]
    save(OVERRIDES, Path(__file__).name, {Question.OVERRIDES: Fitter(Question.OVERRIDES, samples).fit()})


if __name__ == "__main__":
    main()
