"""Fits recall's weights to the labelled prompts. docs/quality.md has the method. Needs the extra `train`.

The real recall runs on each history, alone, in a crowd, and with an LLM's answers where it has them, and what it
weighs is recorded. The cases of changes are only run alone. It runs twice, since what it weighs depends on the
weights. The second time, a history is asked with weights that were not fitted to it.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import chain, cycle, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import changes
import numpy
import recorded
import vectors
from fitting import FOLDS, PATTERNS, Fitter, Recorder, Sample, save
from scenarios import fits

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.asking import Asker
from cortexd.model import times
from cortexd.settings import Settings
from cortexd.turn.weights import BEST, BIAS, BY_WORDS, WITH_EMBEDDINGS, Evidence, Question, Tables, Weights

HERE = Path(__file__).resolve().parent
SETS = "abcdehijlm"
BY_HAND = {"words": 2, "reply": 1, "turn before": 0.5, "rare situation": 2, "evoked": 1.5}
START = {
    Question.FITS: {"": {BIAS: -3.5, "meaning of itself": 5, **BY_HAND}},
    Question.HELPS: {"": {BIAS: 30, BEST: 1}},
    Question.OUTDATES: {"": {BIAS: -1}},
    Question.OVERRIDES: {"": {BIAS: -9}},
}
IN_A_CROWD, IN_VAIN = 0.7, 0.3
"""The weights of a prompt that is asked in a crowd, and of one for which the needed memory was not found."""
A_CASE, ASIDE, UNSURE = 0.5, 0.3, 0.03
"""The weights of a case in changes/, of a later word on what the prompt is not about, and of one that lacks a label."""
SILENT = 0.93
"""The share of the prompts that need nothing on which to stay silent."""


class History(NamedTuple):
    number: int
    path: Path
    document: dict[str, Any]

    @property
    def fold(self) -> int:
        return self.number % FOLDS

    @property
    def is_of_cases(self) -> bool:
        """All its prompts need something, so it cannot teach when to speak."""
        return self.path.parent == changes.FOLDER


def samples_of(
    history: History, said: dict[int, str], case: dict[str, Any], recorder: Recorder, texts: list[str], weight: float
) -> Iterator[tuple[Question, Sample]]:
    """`said` has this history's messages by position, and `texts` is what was offered."""

    def meets(groups: Any, about: tuple[int, str]) -> bool:
        return bool(groups) and about[0] in said and fits({"about": groups}, about[1] or said[about[0]])

    cases = history.document["prompts"]
    changed = history.document.get("changes") or [{"old": c.get("superseded"), "new": c["needs"]} for c in cases]
    items = [(odds, one) for question, one, about, odds in recorder.seen if question is Question.FITS and about[0][1]]
    for question, evidence, about, _ in recorder.seen:
        if question is Question.FITS and case["needs"]:
            # What is outdated leads to what has replaced it.
            answer = meets(case["needs"], about[0]) or meets(case.get("superseded"), about[0])
            yield question, Sample(history.number, evidence, answer, weight)
        # Two histories can contradict each other, and no label says where.
        elif question is Question.OUTDATES and case["needs"] and all(seq in said for seq, _ in about):
            olds = [one["old"] for one in changed if one["old"] and meets(one["new"], about[1])]
            answer = any(meets(old, about[0]) for old in olds)
            is_asked_for = meets(case.get("superseded") if answer else case["needs"], about[0])
            # A change also outdates the other notes of its matter, and the labels name only one.
            is_sure = answer or not olds or any(meets(other["needs"], about[0]) for other in cases)
            share = 1 if is_asked_for else ASIDE if is_sure else UNSURE
            yield question, Sample(history.number, evidence, answer, weight * share)
        elif question is Question.HELPS and not history.is_of_cases:
            odds, best = max(items, key=itemgetter(0)) if texts else (-9, Evidence({}, {}))
            evidence.measures.update(best.measures, **{BEST: odds})
            answer = bool(case["needs"]) and any(fits({"about": case["needs"]}, text) for text in texts)
            share = IN_VAIN if case["needs"] and not answer else 1
            yield question, Sample(history.number, evidence, answer, weight * share, not case["needs"])


def run(
    histories: list[History], with_llm: bool, settings: Settings, models: list[dict[str, Tables]]
) -> list[tuple[Question, Sample]]:
    """In one memory. In a crowd, a third of the prompts are asked."""
    found: list[tuple[Question, Sample]] = []
    weight, seq, told = IN_A_CROWD if histories[1:] else A_CASE if histories[0].is_of_cases else 1, 0, []
    with (
        tempfile.TemporaryDirectory() as name,
        Cortex(name, config=settings) as cortex,
        Roster(Path(name), settings, Path(name)) as roster,
    ):
        for history in histories:
            if with_llm:
                recorded.ingest(history.path, Path(name))
            else:
                cortex.ingest(placed(history, seq))
            stored = roster.workspace(Path(name))
            with stored.reading():
                events = stored.journal.after(seq, len(history.document["messages"]))
            said, seq = {number: event.text for number, event in events if event.role == "user"}, events[-1][0]
            told.append((history, said))
        vectors.fill(Path(name), settings)
        for history, said in told:
            for case in history.document["prompts"][:: 3 if histories[1:] else 1]:
                recorder = Recorder(Weights(models[history.fold]))
                recall = Asker(roster, Path(name), recorder).recall(case["prompt"], "", "", "", times.now())
                found.extend(samples_of(history, said, case, recorder, [i["text"] for i in recall.items], weight))
    return found


def placed(history: History, after: int) -> Iterator[dict[str, Any]]:
    """Its messages, in sessions of their own and later than those that the memory has."""
    for place, message in enumerate(history.document["messages"], after):
        at = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=10 * place)
        yield message | {"session": f"{history.number}-{message['session']}", "timestamp": at.isoformat()}


def record(
    histories: list[History], settings: list[Settings], models: list[dict[str, Tables]]
) -> dict[Question, list[Sample]]:
    """The memories take turns with the `settings`."""
    lives = [history for history in histories if not history.is_of_cases]
    crowds = lives[::2], [*lives[1::6], *lives[3::6]], lives[5::6]
    plain = [*crowds, *([history] for history in histories)]
    answered = [[history] for history in lives if recorded.recording_of(history.path).exists()]
    found: dict[Question, list[Sample]] = {question: [] for question in Question}
    with ProcessPoolExecutor() as pool:
        with_llm = chain([False] * len(plain), repeat(True))
        for samples in pool.map(run, plain + answered, with_llm, cycle(settings), repeat(models)):
            for question, sample in samples:
                found[question].append(sample)
    return found


def calibrate(measures: dict[str, float], samples: list[Sample]) -> None:
    """Moves to 0 the odds that few of the prompts which need nothing reach, by weights that had not seen them."""
    fitter = Fitter(Question.HELPS, samples)
    models = [Weights({Question.HELPS: fitter.fit(fold)}) for fold in range(FOLDS)]
    alone, crowded = ([s for s in samples if s.is_plain and s.weight == weight] for weight in (1, IN_A_CROWD))
    limit, in_a_crowd = (
        numpy.quantile([models[s.history % FOLDS].odds(Question.HELPS, s.evidence) for s in plain], SILENT)
        for plain in (alone, crowded)
    )
    crowding = numpy.median([value for s in crowded if (value := s.evidence.measures.get("crowding"))])
    measures[BIAS] = round(measures[BIAS] - limit, 2)
    measures["crowding"] = round(measures["crowding"] - (in_a_crowd - limit) / crowding, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without", type=int, metavar="N", help="leave out every Nth history, to try a change on it")
    parser.add_argument("--embeddings", nargs="+", default=[], metavar="MODEL", help=f"fit {WITH_EMBEDDINGS} instead")
    parser.add_argument("--endpoint", default="http://localhost:11434/v1", help="where those models are served")
    arguments = parser.parse_args()
    served = {"endpoint": arguments.endpoint, "query_timeout_ms": 60_000}
    settings = [Settings(timezone="UTC", embeddings={"model": name, **served}) for name in arguments.embeddings or [""]]
    start, questions, target = START, [Question.FITS, Question.HELPS, Question.OUTDATES], BY_WORDS
    if arguments.embeddings:
        # Embeddings do not tell a change from more on the same matter, so that question keeps its weights.
        start = START | {
            Question.OUTDATES: json.loads((PATTERNS / BY_WORDS).read_bytes())["weights"][Question.OUTDATES]
        }
        questions, target = [Question.FITS, Question.HELPS], WITH_EMBEDDINGS
    paths = [path for name in SETS for path in sorted((HERE / "prompts" / name).glob("*.json"))]
    read = [(path, json.loads(path.read_bytes())) for path in paths]
    cases = sorted(changes.FOLDER.glob("*.txt")) if Question.OUTDATES in questions else []
    read += [(path, history) for path in cases for history in changes.histories(path)]
    read = [pair for number, pair in enumerate(read) if not arguments.without or number % arguments.without]
    histories = [History(number, *pair) for number, pair in enumerate(read)]
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CORTEXD_HOME=home, XDG_CONFIG_HOME=home)
        first = record(histories, settings, [start] * FOLDS)
        fitters = {
            question: Fitter(question, first[question]) for question in questions if question is not Question.HELPS
        }
        models = [start | {question: fitters[question].fit(fold) for question in fitters} for fold in range(FOLDS)]
        second = record(histories, settings, models)
    weights = {question: Fitter(question, second[question]).fit() for question in questions}
    calibrate(weights[Question.HELPS][""], second[Question.HELPS])
    save(target, Path(__file__).name, weights)


if __name__ == "__main__":
    main()
