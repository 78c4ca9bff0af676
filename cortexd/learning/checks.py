"""What a candidate must show before it serves. Every check must pass, also for a promotion by hand."""

import time
from typing import Any, NamedTuple

from cortexd.learning import replay
from cortexd.learning.evidence import Sample, by_family, total
from cortexd.learning.training import has_support, is_calibrated
from cortexd.model import times
from cortexd.model.frames import FEEDBACK
from cortexd.turn.gate import Loaded
from cortexd.turn.snapshot import Snapshot, offers

LEAST_IN_SHADOW = 30
_SURELY_BETTER, _SURELY_SKILLED = 2.0, 3.5
_LOWEST_THRESHOLD, _NEARLY_ALL = 0.02, 0.98
_BUDGET_MS = 0.25
"""Of the millisecond, the rest is for the router and for reading the snapshot."""


class Check(NamedTuple):
    name: str
    passed: bool
    says: str


def examine(
    candidate: Snapshot | None, trained_on: int, active: Loaded, samples: list[Sample], cooling_for: int
) -> dict[str, Any]:
    """The report. Its replay is on the frames that the candidate's weights were not fitted to."""
    if candidate is None:
        return {"replay": None, "checks": [Check("valid", False, "its snapshot is missing or damaged")._asdict()]}
    shadowed = [sample for sample in samples if sample.number > trained_on]
    unseen = [sample for sample in samples if sample.is_held_out or sample.number > trained_on]
    new, old = (replay.outcome(one, unseen) for one in (candidate, active.snapshot))
    edge, live = (replay.edge(candidate, active.snapshot, some) for some in (unseen, shadowed))
    rated = total(s for s in shadowed if s.label in FEEDBACK and candidate.decide(s.case) is not None)
    skill, wait = replay.skill(candidate, unseen), f"{cooling_for / times.HOUR:.1f} hours"
    checks = [
        Check("valid", True, "its snapshot is sound"),
        _no_catch_all(candidate, unseen),
        _in_time(candidate, unseen),
        *_families(candidate, samples, unseen),
        Check(
            "signal",
            skill >= _SURELY_SKILLED,
            f"it tells wanted from unwanted by {skill:.1f} standard errors, of {_SURELY_SKILLED} needed",
        ),
        Check(
            "better",
            edge.sureness >= _SURELY_BETTER,
            f"it leads {active.name} by {edge.sureness:.1f} standard errors, of {_SURELY_BETTER} needed",
        ),
        Check(
            "harm", new.harm <= old.harm, f"it would have done harm {new.harm:g} times, and {active.name} {old.harm:g}"
        ),
        Check(
            "shadow",
            rated >= LEAST_IN_SHADOW and live.gain >= 0,
            f"on {rated:.0f} rated turns of its families since its training, of {LEAST_IN_SHADOW} needed,"
            f" it did {'no worse' if live.gain >= 0 else 'worse'} than {active.name}",
        ),
        Check(
            "cooldown", cooling_for <= 0, f"the cooldown lasts {wait} more" if cooling_for > 0 else "no cooldown runs"
        ),
    ]
    compared = {"frames": len(unseen), "against": active.name, "candidate": new._asdict(), "active": old._asdict()}
    return {"replay": compared, "checks": [check._asdict() for check in checks]}


def _no_catch_all(candidate: Snapshot, unseen: list[Sample]) -> Check:
    if open_to_all := [name for name, family in candidate.families.items() if family.threshold < _LOWEST_THRESHOLD]:
        return Check("catch_all", False, f"for {open_to_all[0]} it offers whatever is found")
    share = sum(offers(candidate, sample.case) for sample in unseen) / (len(unseen) or 1)
    if not 1 - _NEARLY_ALL < share < _NEARLY_ALL:
        return Check("catch_all", False, f"it {'offers' if share > 0.5 else 'is silent'} on nearly every turn")
    return Check("catch_all", True, "it has no catch-all rule")


def _in_time(candidate: Snapshot, unseen: list[Sample]) -> Check:
    """By the processor's time, which a busy machine does not stretch."""
    started = time.thread_time()
    for sample in unseen:
        candidate.decide(sample.case)
    taken = (time.thread_time() - started) * 1000 / (len(unseen) or 1)
    return Check("time", taken <= _BUDGET_MS, f"a decision takes {taken:.3f} ms, of {_BUDGET_MS} allowed")


def _families(candidate: Snapshot, samples: list[Sample], unseen: list[Sample]) -> list[Check]:
    known, fresh, served = by_family(samples), by_family(unseen), candidate.families
    thin = [name for name in served if not has_support(known.get(name, []))]
    off = [name for name in served if not is_calibrated(candidate, fresh.get(name, []))]
    support = f"it has enough frames in each family that it would serve ({len(served)})"
    return [
        Check(
            "support",
            bool(served) and not thin,
            f"it has too few frames in {', '.join(thin) or 'every family'}" if thin or not served else support,
        ),
        Check("calibration", not off, f"its chances do not hold in {', '.join(off)}" if off else "its chances hold"),
    ]
