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
_BY_HAND = "policy rolled back by hand"
_REVIEW_EVERY, _TRAIN_EVERY, _TRAIN_AFTER_GROWTH, _TRAIN_AT_LATEST = 5, 60, 0.2, 300
_HARVESTED_AT_ONCE = 100
_RECALL_ID = re.compile(r"q([0-9]{1,15})")


class Learner:
    """Its methods may raise CortexError."""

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
            if not frame and proof and verdict != Label.MISSED and any(one["offered"] for one in proof["candidates"]):
                raise CortexError(f"q{number} cannot be rated: it gave only pointers, or what has since been forgotten")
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
        """What is due, which mostly is nothing. It never raises: memory must not suffer for its learning."""
        try:
            if self._store.folder is not None:
                self._harvest(now)
                self._review(now)
        except Exception as error:
            cause = error if isinstance(error, CortexError) else f"internal error: {type(error).__name__}"
            log.warning("the recall policy's learning is put off: %s", cause)

    def train(self, now: int) -> Policy:
        if not (trained := self._train(self._samples(), now)):
            raise CortexError(f"no family has {LEAST_SUPPORT} rated recalls yet; see `cortexd policy status`")
        return trained

    def report(self, now: int) -> Policy:
        """The candidate as it stands now; without one, the latest policy as it stood at its last change."""
        if candidate := self._candidate(self._samples(), now):
            return candidate
        with self._store.reading():
            if policies := self._store.policies.all():
                return policies[0]
        raise CortexError("no policy has been trained yet")

    def promote(self, now: int) -> Policy:
        if self._settings.mode not in gate.SERVING_MODES:
            raise CortexError(f"no policy serves while policy.mode is {self._settings.mode}; set it to gated or manual")
        if not (candidate := self._examined(self._samples(), now)):
            raise CortexError("there is no candidate; `cortexd policy train` makes one")
        if failed(candidate):
            reasons = (check["says"] for check in (candidate.report or {})["checks"] if not check["passed"])
            raise CortexError(f"{candidate.name} is not promoted: {'; '.join(reasons)}")
        return self._promote(candidate, now)

    def roll_back(self, now: int) -> Policy:
        """The same ratings would only bring its like again, so the next promotion is by hand too."""
        with self._store.reading():
            promoted = [policy for policy in self._store.policies.all() if policy.stage is Stage.PROMOTED]
        if not promoted:
            raise CortexError("there is nothing to roll back: the heuristic serves")
        self._count(_BY_HAND, 1)
        return self._roll_back(
            promoted[0], "it was rolled back by hand; the next waits for `cortexd policy promote`", now
        )

    def _review(self, now: int) -> None:
        """The reckoning is done outside a transaction, since a recall keeps no proof while the store is busy."""
        store, mode = self._store, self._settings.mode
        with store.reading():
            rated, reviewed, trained, by_hand = map(store.journal.counter, (RATED, _REVIEWED, _TRAINED, _BY_HAND))
        if mode == "collect" or rated - reviewed < _REVIEW_EVERY:
            return
        self._count(_REVIEWED, rated)
        samples = self._samples()
        if mode in gate.SERVING_MODES:
            self._undo_regressions(samples, now)
        unmet = failed(candidate) if (candidate := self._examined(samples, now)) else None
        if candidate and not unmet and mode == "gated" and not by_hand:
            self._promote(candidate, now)
        # One that only waits for turns, for its time or for a person is not replaced so soon.
        is_waiting = unmet is not None and set(unmet) <= {"shadow", "cooldown"}
        enough = min(max(_TRAIN_EVERY, _TRAIN_AFTER_GROWTH * trained), _TRAIN_AT_LATEST)
        if rated - trained >= (_TRAIN_AT_LATEST if is_waiting else enough):
            self._train(samples, now)

    def _count(self, name: str, value: int) -> None:
        with self._store.bookkeeping():
            self._store.journal.set_counter(name, value)

    def _recall(self, name: str, verdict: str) -> int:
        if name == "last":
            proofs, framed = self._store.proofs, self._store.frames.latest(1, offered=True)
            # A `forget` takes the frame of a recall that spoke, and that recall is still the one meant.
            spoke = max([proofs.last_that_spoke(), *(frame.number for frame in framed)])
            number = proofs.last_number() if verdict == Label.MISSED else spoke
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
        with self._store.reading():
            return weigh(self._store.frames.after(0))

    def _train(self, samples: list[Sample], now: int) -> Policy | None:
        """None if no family has enough support."""
        store, snapshot = self._store, train(samples)
        with store.bookkeeping():
            store.journal.set_counter(_TRAINED, store.journal.counter(RATED))
        if not snapshot.families:
            return None
        with store.bookkeeping():
            new = Policy(0, Stage.SHADOW, self._line()[0].name, "", now, store.frames.last_number())
            store.policies.add(new, snapshot.to_bytes())
        return self._examined(samples, now)

    def _line(self) -> list[gate.Loaded]:
        """What serves, and what stands behind it. Inside a transaction."""
        return [*gate.load(self._store.policies, Stage.PROMOTED), gate.Loaded()]

    def _candidate(self, samples: list[Sample], now: int) -> Policy | None:
        """With its report, against what serves now."""
        with self._store.reading():
            policies, active = self._store.policies.all(), self._line()[0]
        if not (candidate := next((policy for policy in policies if policy.stage is Stage.SHADOW), None)):
            return None
        changed_at, cooldown = (
            max(one.changed_at for one in policies),
            round(self._settings.cooldown_hours * times.HOUR),
        )
        cooling_for = min(changed_at + cooldown - now, cooldown) if changed_at else 0
        snapshot = read_snapshot(self._store.policies.snapshot(candidate))
        report = checks.examine(snapshot, candidate.trained_on, active, samples, cooling_for)
        return candidate._replace(parent=active.name, report=report)

    def _examined(self, samples: list[Sample], now: int) -> Policy | None:
        if candidate := self._candidate(samples, now):
            with self._store.bookkeeping():
                self._store.policies.update(candidate, Stage.SHADOW)
        return candidate

    def _promote(self, candidate: Policy, now: int) -> Policy:
        promoted = self._change(candidate, Stage.PROMOTED, now)
        self._count(_BY_HAND, 0)
        log.info("the recall policy %s of %s is promoted", candidate.name, self._store.path)
        return promoted

    def _undo_regressions(self, samples: list[Sample], now: int) -> None:
        """The one behind it may have the same fault, and is judged on the same turns."""
        with self._store.reading():
            policies, line = {policy.name: policy for policy in self._store.policies.all()}, self._line()
        for active, before in pairwise(line):
            live = [sample for sample in samples if sample.number > policies[active.name].changed_on]
            assert active.snapshot is not None
            others = {before.name: before.snapshot, HEURISTIC: None}
            faults = {name: replay.regression(active.snapshot, other, live) for name, other in others.items()}
            if not (worse_than := next(filter(faults.get, faults), None)):
                return
            log.info("the recall policy %s of %s is rolled back", active.name, self._store.path)
            self._roll_back(policies[active.name], f"it did worse than {worse_than}: {faults[worse_than]}", now)

    def _roll_back(self, policy: Policy, reason: str, now: int) -> Policy:
        report = (policy.report or {}) | {"rollback": reason}
        return self._change(policy._replace(report=report), Stage.ROLLED_BACK, now)

    def _change(self, policy: Policy, stage: Stage, now: int) -> Policy:
        with self._store.bookkeeping():
            changed = policy._replace(stage=stage, changed_at=now, changed_on=self._store.frames.last_number())
            if not self._store.policies.update(changed, policy.stage):
                raise CortexError(f"another process has just changed {policy.name}; see `cortexd policy status`")
        return changed


def failed(policy: Policy) -> list[str]:
    return [check["name"] for check in (policy.report or {}).get("checks", ()) if not check["passed"]]
