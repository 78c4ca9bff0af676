"""Simulated users rate the real recall, and the real learner follows. docs/policy.md has the method and the figures."""

import argparse
import os
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import texts

from cortexd import Cortex
from cortexd.model.frames import FEEDBACK
from cortexd.settings import Settings
from cortexd.turn import gate
from cortexd.turn.router import router_for
from cortexd.turn.snapshot import offers

KINDS = {
    "fact": "The {} is number {}.",
    "decision": "We settled on variant {1} for the {0}.",
    "commitment": "Jo will hand in the {} within {} days.",
    "thread": "Rework the {}, part {}",
}
THINGS = "invoice server backup newsletter contract budget photos router launch report meeting offer domain laptop"
SYLLABLES = "ba do fi gu ka lo mi nu pa ro su ti vo zu"
RATED, WRONG, HARMFUL = 0.6, 0.2, 0.1
"""The shares of turns that get feedback, of feedback that is wrong, and of needless offers that mislead."""
TEST_TURNS, STEP = 1500, 500


class User(NamedTuple):
    name: str
    intents: dict[str, int]
    """How often they ask for each."""
    wants: dict[str, str]
    """For an intent, the kinds of memory that help them."""


EVERY_KIND = " ".join(KINDS)
USERS = (
    User(
        "developer",
        {"coding": 5, "system": 2, "research": 2, "general": 1},
        {"coding": "fact decision", "system": "fact decision"},
    ),
    User(
        "organiser",
        {"calendar": 3, "tasks": 3, "email": 2, "files": 2},
        {"calendar": "commitment", "tasks": "commitment thread", "email": "commitment fact"},
    ),
    User("seller", {"sales": 4, "email": 2, "social": 2, "research": 2}, {"sales": EVERY_KIND, "email": EVERY_KIND}),
    User(
        "wants all",
        {"coding": 3, "email": 3, "research": 2, "tasks": 2},
        dict.fromkeys(("coding", "email", "research", "tasks"), EVERY_KIND),
    ),
)


class Turn(NamedTuple):
    prompt: str
    needs: str
    """The id of the item that would help, if one would."""


class Life:
    """One user's memory and turns. A prompt is a labelled one of the router's, mostly with a word on what it is for."""

    def __init__(self, user: User, seed: int, folder: Path) -> None:
        self.user, self.dice, self.folder = user, random.Random(f"{user.name} {seed}"), folder
        self.told: Counter[str] = Counter()
        # The turns take no time, so a cooldown would never pass.
        self.cortex = Cortex(folder, config=Settings(timezone="UTC", policy={"cooldown_hours": 0}))
        self._items, self._false_misses = [], 0.0
        names = {"".join(self.dice.choices(SYLLABLES.split(), k=3)).title() + "x" for _ in range(80)}
        for number, name in enumerate(sorted(names)):
            kind, thing = list(KINDS)[number % len(KINDS)], self.dice.choice(THINGS.split())
            item = self.cortex.remember(KINDS[kind].format(f"{name} {thing}", 100 + number), kind=kind)
            self._items.append((item["id"], kind, name, thing))

    def turns(self, sets: str, dice: random.Random) -> Iterator[Turn]:
        rows = [row for name in sets for row in texts.load("route", name)]
        prompts = {intent: [row["text"] for row in rows if row["intent"] == intent] for intent in self.user.intents}
        while True:
            [intent] = dice.choices(list(self.user.intents), list(self.user.intents.values()))
            item, kind, name, thing = dice.choice(self._items)
            other = dice.choice([one for one in THINGS.split() if one != thing])
            mentions = ((f" ({name} {thing})", True), (f" ({name})", True), (f" (the {other})", False), ("", False))
            [(mention, is_meant)] = dice.choices(mentions, (35, 20, 15, 30))
            is_wanted = is_meant and kind in self.user.wants.get(intent, "")
            yield Turn(dice.choice(prompts[intent]) + mention, item if is_wanted else "")

    def live(self, turns: Iterator[Turn], count: int, *, at_random: bool = False) -> None:
        for turn in islice(turns, count):
            recall = self.cortex.recall(turn.prompt)
            offered = [item["id"] for item in recall.items]
            if self.dice.random() < RATED and (verdict := self._verdict(turn, offered, at_random)):
                self.cortex.feedback(recall.id, verdict)

    def outcomes(self, mode: str, seed: int) -> list[str]:
        """On prompts that the learner has not met, in a copy of the store, so that it does not meet them now."""
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)
            with Cortex(folder, config=Settings(timezone="UTC", policy={"mode": mode})) as cortex:
                turns = islice(self.turns("c", random.Random(seed)), TEST_TURNS)
                found = [(turn.needs, [item["id"] for item in cortex.recall(turn.prompt).items]) for turn in turns]
        return ["useful" if needs in offered else "noise" if offered else "silent" for needs, offered in found]

    def promoted(self) -> list[dict[str, object]]:
        return [policy for policy in self.cortex.policy()["lineage"] if policy["changed"]]

    def _verdict(self, turn: Turn, offered: list[str], at_random: bool) -> str:
        dice = self.dice
        if at_random:
            verdict = dice.choice(FEEDBACK)
            return verdict if offered or verdict == "missed" else ""
        if offered:
            is_wrong, is_useful = dice.random() < WRONG, turn.needs in offered
            verdict = "helpful" if is_useful != is_wrong else "harmful" if dice.random() < HARMFUL else "noise"
        elif turn.needs:
            # Silence can only be called a miss. So for every four true ones, a false one follows.
            is_wrong, verdict = False, "missed"
            self._false_misses += WRONG / (1 - WRONG)
        elif self._false_misses >= 1:
            is_wrong, verdict = True, "missed"
            self._false_misses -= 1
        else:
            return ""
        self.told.update(all=1, wrong=is_wrong)
        return verdict


def learning(life: Life, seed: int, most: int) -> Iterator[Counter[str]]:
    """After each step: the heuristic's and the policy's outcomes, and what it took."""
    turns, old, scored = life.turns("ab", life.dice), life.outcomes("collect", seed), {}
    for _ in range(most // STEP):
        life.live(turns, STEP)
        status, changes = life.cortex.policy(), life.promoted()
        if status["active"] not in scored:
            scored[status["active"]] = life.outcomes("gated", seed)
        new = scored[status["active"]]
        counts = Counter(new) + Counter(f"old {one}" for one in old) + life.told
        counts.update(lost=sum(was == "useful" != now for was, now in zip(old, new, strict=True)))
        counts.update(frames=status["frames"], undone=sum(policy["stage"] == "rolled_back" for policy in changes))
        yield counts


def learning_row(name: str, steps: list[Counter[str]], users: int = 1) -> str:
    met = (n for n in steps if n["noise"] <= n["old noise"] / 2 and n["useful"] >= n["old useful"])
    took = next((f"{n['frames'] // users:,} frames, {n['all'] // users:,} rated" for n in met), "not within these")
    n = steps[-1]
    scores = f"{n['old noise']:,} → {n['noise']:,} | {n['old useful']:,} → {n['useful']:,} | {n['lost']}"
    return f"| {name} | {scores} | {took} | {n['wrong'] / n['all']:.0%} | {n['undone']} |"


def learning_rows(seed: int, most: int, folder: Path) -> Iterator[str]:
    yield "| User | Noise | Useful | Useful ones lost | Half the noise and no less use, after | Wrong | Rollbacks |"
    yield "| --- | --- | --- | --- | --- | --- | --- |"
    runs = []
    for user in USERS:
        runs.append(list(learning(Life(user, seed, folder / user.name), seed, most)))
        yield learning_row(user.name, runs[-1])
    yield learning_row("all four", [sum(step, Counter()) for step in zip(*runs, strict=True)], len(USERS))


def random_row(seed: int, turns: int, folder: Path) -> str:
    lives = [Life(user, seed, folder / f"random {user.name}") for user in USERS]
    for life in lives:
        life.live(life.turns("ab", life.dice), turns, at_random=True)
    trained = sum(int(policy["id"][1:]) for life in lives for policy in life.cortex.policy()["lineage"][:1])
    promoted = sum(len(life.promoted()) for life in lives)
    return (
        f"Random feedback, {turns:,} turns for each user: {trained} candidates were trained, and {promoted} promoted."
    )


def regression_row(seed: int, folder: Path) -> str:
    """The developer's needs change: what was noise is now wanted."""
    life = Life(USERS[0], seed, folder / "regression")
    turns = life.turns("ab", life.dice)
    life.live(turns, 2000)
    if (active := life.cortex.policy()["active"]) == "heuristic":
        return "Regression: no policy was promoted, so none could be rolled back."
    life.user = life.user._replace(wants=dict.fromkeys(life.user.intents, EVERY_KIND))
    for count in range(10, 1001, 10):
        life.live(turns, 10)
        if undone := [p for p in life.promoted() if p["id"] == active and p["stage"] == "rolled_back"]:
            return f"Regression: {active} was rolled back within {count} turns, since {undone[0]['rollback']}."
    return f"Regression: {active} was not rolled back within 1,000 turns."


def speed_row(folder: Path) -> str:
    """What the policy adds to a recall: reading the snapshots, the router, and both decisions."""
    with Cortex(folder / USERS[0].name) as cortex:
        store, settings, taken = cortex._workspace(), cortex._settings, []
        with store.reading():
            cases = [frame.case for frame in store.frames.latest(1000)]
        prompts = [row["text"] for name in "abc" for row in texts.load("route", name)]
        for case, prompt in zip(cases, prompts, strict=False):
            started = time.perf_counter()
            with store.reading():
                loaded = gate.serving(store.policies, "gated")
            router_for(settings).route(prompt)
            for one in filter(None, loaded):
                offers(one.snapshot, case)
            taken.append((time.perf_counter() - started) * 1000)
    median, p95 = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
    return f"The step at prompt time: median {median:.2f} ms, p95 {p95:.2f} ms."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--turns", type=int, default=4000, help="for each user")
    parser.add_argument("--only", choices=["learning", "random", "regression"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(CORTEXD_HOME=name, XDG_CONFIG_HOME=name)
        if arguments.only in (None, "learning"):
            for row in learning_rows(arguments.seed, arguments.turns, Path(name)):
                print(row, flush=True)
            print(speed_row(Path(name)))
        if arguments.only in (None, "random"):
            print(random_row(arguments.seed, arguments.turns, Path(name)))
        if arguments.only in (None, "regression"):
            print(regression_row(arguments.seed, Path(name)))


if __name__ == "__main__":
    main()
