"""One agent's policy over time: feedback comes in, candidates are trained and promoted, and a regression is undone."""

import logging
import re
from itertools import pairwise
from typing import Any

from cortexd.learning import checks, replay
from cortexd.learning.evidence import Sample, weigh
from cortexd.learning.harvest import harvest
from cortexd.learning.training import LEAST_SUPPORT, train
from cortexd.model import times
from cortexd.model.errors import CortexError, MissingError
from cortexd.model.frames import FEEDBACK, HEURISTIC, Frame, Label, Labeller
from cortexd.store.policies import Policy, Stage
from cortexd.turn import gate
from cortexd.turn.snapshot import read_snapshot
from cortexd.workspace import Workspace

log = logging.getLogger(__name__)

RATED, _REVIEWED, _TRAINED = "frames rated", "frames rated at review", "frames rated at training"
"""Counters: how many labels there have been, and had been when each of these was last done."""
_REVIEW_EVERY, _TRAIN_EVERY, _TRAIN_AFTER_GROWTH, _TRAIN_AT_LATEST = 5, 60, 0.2, 300
_HARVESTED_AT_ONCE = 100
_RECALL_ID = re.compile(r"q([0-9]{1,15})")


class Learner:
    """Every method may raise CortexError."""

    def __init__(self, store: Workspace) -> None:
        self._store, self._settings = store, store.settings.policy

    def feedback(self, name: str, verdict: str, labeller: Labeller) -> dict[str, Any]:
        if verdict not in FEEDBACK:
            raise CortexError(f"the feedback must be one of {', '.join(FEEDBACK)}")
        with self._store.bookkeeping():
            number = self._recall(name, verdict)
            frame, proof = self._store.frames.get(number), self._store.proofs.get(number)
            if not frame and not proof:
                raise MissingError(f"there is no recall {name}; only the latest are kept")
            if not (frame and frame.offered) and verdict != Label.MISSED:
                raise CortexError(f"q{number} offered no memory, so it can only have missed something")
            counts = frame is not None and self.label(frame, Label(verdict), labeller)
        return {"id": f"q{number}", "feedback": verdict, "family": frame and frame.case.family, "counted": counts}

    def label(self, frame: Frame, label: Label, labeller: Labeller) -> bool:
        """Inside a transaction. Returns whether it stands."""
        if (stands := self._store.frames.label(frame, label, labeller)) and label in FEEDBACK:
            self._store.journal.set_counter(RATED, self._store.journal.counter(RATED) + 1)
        return stands

    def tend(self, now: int) -> None:
        """What is due, which mostly is nothing."""
        store, mode = self._store, self._settings.mode
        if store.folder is None:
            return
        self._harvest(now)
        with store.reading():
            rated, reviewed, trained = map(store.journal.counter, (RATED, _REVIEWED, _TRAINED))
        if mode == "collect" or rated - reviewed < _REVIEW_EVERY:
            return
        with store.bookkeeping():
            store.journal.set_counter(_REVIEWED, rated)
            samples = self._samples()
            if mode in gate.SERVING_MODES:
                self._undo_regressions(samples, now)
            candidate = self._examined(samples, now)
            if candidate and mode == "gated" and not failed(candidate):
                self._promote(candidate, now)
        # One that only waits is not replaced, or none would ever have been in the shadow for long enough.
        is_waiting = candidate is not None and failed(candidate) == ["cooldown"]
        enough = min(max(_TRAIN_EVERY, _TRAIN_AFTER_GROWTH * trained), _TRAIN_AT_LATEST)
        if rated - trained >= (_TRAIN_AT_LATEST if is_waiting or (candidate and not failed(candidate)) else enough):
            self._train(samples, now)

    def train(self, now: int) -> Policy:
        with self._store.reading():
            samples = self._samples()
        if not (trained := self._train(samples, now)):
            raise CortexError(
                f"no family has {LEAST_SUPPORT} rated recalls yet; `cortexd policy status` shows how many"
            )
        return trained

    def report(self, now: int) -> Policy:
        """The candidate as it stands now; without one, the latest policy as it stood at its last change."""
        with self._store.reading():
            policies = self._store.policies.all()
            if candidate := next((policy for policy in policies if policy.stage is Stage.SHADOW), None):
                return self._with_report(candidate, self._samples(), now)
        if not policies:
            raise CortexError("no policy has been trained yet")
        return policies[0]

    def promote(self, now: int) -> Policy:
        if self._settings.mode not in gate.SERVING_MODES:
            raise CortexError(f"no policy serves while policy.mode is {self._settings.mode}; set it to gated or manual")
        with self._store.bookkeeping():
            if not (candidate := self._examined(self._samples(), now)):
                raise CortexError("there is no candidate; `cortexd policy train` makes one")
            if not failed(candidate):
                return self._promote(candidate, now)
        reasons = (check["says"] for check in (candidate.report or {})["checks"] if not check["passed"])
        raise CortexError(f"{candidate.name} is not promoted: {'; '.join(reasons)}")

    def roll_back(self, now: int) -> Policy:
        with self._store.bookkeeping():
            if not (promoted := [policy for policy in self._store.policies.all() if policy.stage is Stage.PROMOTED]):
                raise CortexError("there is nothing to roll back: the heuristic serves")
            return self._roll_back(promoted[0], "it was rolled back by hand", now)

    def _recall(self, name: str, verdict: str) -> int:
        if name == "last":
            latest = self._store.frames.latest(1, offered=True)
            number = self._store.proofs.last_number() if verdict == Label.MISSED else latest and latest[0].number
            if not number:
                raise MissingError("there has been no such recall yet")
            return number
        if not (found := _RECALL_ID.fullmatch(name)):
            raise CortexError(f"{name!r} is no recall's id; give one such as q12, or last")
        return int(found[1])

    def _harvest(self, now: int) -> None:
        store = self._store
        with store.reading():
            found = [(frame, harvest(frame, store, now)) for frame in store.frames.pending(_HARVESTED_AT_ONCE)]
        if settled := [(frame, label) for frame, label in found if label is not Label.PENDING]:
            with store.bookkeeping():
                for frame, label in settled:
                    self.label(frame, label, Labeller.CONVERSATION)

    def _samples(self) -> list[Sample]:
        return weigh(self._store.frames.after(0))

    def _train(self, samples: list[Sample], now: int) -> Policy | None:
        """The fitting is done outside a transaction. None if no family has enough support."""
        store, snapshot = self._store, train(samples)
        with store.bookkeeping():
            store.journal.set_counter(_TRAINED, store.journal.counter(RATED))
            if not snapshot.families:
                return None
            new = Policy(0, Stage.SHADOW, self._line()[0].name, "", now, store.frames.last_number())
            store.policies.add(new, snapshot.to_bytes())
            return self._examined(samples, now)

    def _line(self) -> list[gate.Loaded]:
        """What serves, and what stands behind it."""
        return [*gate.load(self._store.policies, Stage.PROMOTED), gate.Loaded()]

    def _examined(self, samples: list[Sample], now: int) -> Policy | None:
        for candidate in (policy for policy in self._store.policies.all() if policy.stage is Stage.SHADOW):
            self._store.policies.update(examined := self._with_report(candidate, samples, now))
            return examined
        return None

    def _with_report(self, candidate: Policy, samples: list[Sample], now: int) -> Policy:
        policies, cooldown = self._store.policies, round(self._settings.cooldown_hours * times.HOUR)
        changed_at = max(policy.changed_at for policy in policies.all())
        cooling_for = min(changed_at + cooldown - now, cooldown) if changed_at else 0
        snapshot = read_snapshot(policies.snapshot(candidate))
        return candidate._replace(
            report=checks.examine(snapshot, candidate.trained_on, self._line()[0], samples, cooling_for)
        )

    def _promote(self, candidate: Policy, now: int) -> Policy:
        log.info("the recall policy %s of %s is promoted", candidate.name, self._store.path)
        return self._change(candidate._replace(parent=self._line()[0].name), Stage.PROMOTED, now)

    def _undo_regressions(self, samples: list[Sample], now: int) -> None:
        """The one behind it may have the same fault, and is judged on the same turns."""
        policies, line = {policy.name: policy for policy in self._store.policies.all()}, self._line()
        for active, before in pairwise(line):
            live = [sample for sample in samples if sample.number > policies[active.name].changed_on]
            assert active.snapshot is not None
            others = {before.name: before.snapshot, HEURISTIC: None}
            faults = {name: replay.regression(active.snapshot, other, live) for name, other in others.items()}
            if not (worse_than := next(filter(faults.get, faults), None)):
                return
            self._roll_back(policies[active.name], f"it did worse than {worse_than}: {faults[worse_than]}", now)

    def _roll_back(self, policy: Policy, reason: str, now: int) -> Policy:
        log.info("the recall policy %s of %s is rolled back: %s", policy.name, self._store.path, reason)
        return self._change(
            policy._replace(report=(policy.report or {}) | {"rollback": reason}), Stage.ROLLED_BACK, now
        )

    def _change(self, policy: Policy, stage: Stage, now: int) -> Policy:
        changed = policy._replace(stage=stage, changed_at=now, changed_on=self._store.frames.last_number())
        self._store.policies.update(changed)
        return changed


def failed(policy: Policy) -> list[str]:
    return [check["name"] for check in (policy.report or {}).get("checks", ()) if not check["passed"]]
