"""How the policy stands, as JSON. The caller holds a transaction."""

from collections import Counter
from typing import Any

from cortexd.learning.evidence import by_family, total, weigh
from cortexd.model import times
from cortexd.model.frames import FEEDBACK
from cortexd.store.policies import Policy, Stage
from cortexd.turn import gate
from cortexd.turn.snapshot import read_snapshot
from cortexd.workspace import Workspace

_LATEST = 10


def status(store: Workspace) -> dict[str, Any]:
    active, candidate = gate.serving(store.policies, store.settings.policy.mode)
    labels, labellers = Counter[str](), Counter[str]()
    for label, labeller, count in store.frames.tally():
        labels[label or "pending"] += count
        labellers += Counter({labeller: count * (label in FEEDBACK)})
    served = active.snapshot.families if active.snapshot else {}
    families = {
        name: {"support": round(total(own), 1), "threshold": served[name].threshold if name in served else None}
        for name, own in sorted(by_family(weigh(store.frames.after(0))).items(), key=lambda entry: -total(entry[1]))
    }
    return {
        "mode": store.settings.policy.mode,
        "active": active.name,
        "candidate": candidate and candidate.name,
        "frames": labels.total(),
        "labels": dict(labels),
        "rated_by": dict(labellers),
        "families": families,
        "recalls": [
            {"id": f"q{frame.number}", "date": times.iso(frame.at), "family": frame.case.family}
            | {"offered": frame.offered, "items": list(frame.evidence), "label": frame.label.value or None}
            for frame in store.frames.latest(_LATEST)
        ],
        "lineage": [entry(policy, store) for policy in store.policies.all()],
    }


def entry(policy: Policy, store: Workspace) -> dict[str, Any]:
    snapshot, report = read_snapshot(store.policies.snapshot(policy)), policy.report or {}
    return {
        "id": policy.name,
        "stage": policy.stage.value,
        "parent": policy.parent,
        "trained": times.iso(policy.trained_at),
        "changed": times.iso(policy.changed_at) if policy.changed_at else None,
        "file": str(store.policies.path(policy)),
        "damaged": snapshot is None,
        "serves": sorted(snapshot.families) if snapshot else [],
        **{name: report.get(name) for name in ("replay", "checks", "rollback")},
    }


def damaged(store: Workspace) -> list[str]:
    """The promoted ones that would serve if they could be read."""
    found = []
    for policy in (policy for policy in store.policies.in_use() if policy.stage is Stage.PROMOTED):
        if read_snapshot(store.policies.snapshot(policy)):
            break
        found.append(policy.name)
    return found
