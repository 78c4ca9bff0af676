"""The few things that bear on a prompt, or nothing: policy, candidates, authority, selection, and a proof."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from cortexd.model import times
from cortexd.model.frames import HEURISTIC, Case, Frame
from cortexd.model.items import MESSAGE, SHOWN, Item, Scope, Status
from cortexd.settings import Settings
from cortexd.store.index import Index
from cortexd.text.phrases import shorten
from cortexd.turn import gate, policy
from cortexd.turn.authority import OFFERED, Occasion, Verdict, judge
from cortexd.turn.candidates import InView
from cortexd.turn.contrast import POSSIBLE, Contrast
from cortexd.turn.finder import Finder
from cortexd.turn.meaning import Embedding, Meanings
from cortexd.turn.query import Echo, parse
from cortexd.turn.revision import outdated_title
from cortexd.turn.router import router_for
from cortexd.turn.scopes import weigh_across_scopes
from cortexd.turn.selection import MAY_CHANGE, SUMMARY_CHARS, Judged, point_to_guides, select, version_of
from cortexd.turn.situation import Situations
from cortexd.turn.weights import Weights
from cortexd.views.block import render_block
from cortexd.workspace import Workspace

_POINTED_TO = {"verdict": Verdict.USE.value, "offered": True, "reason": "the prompt is about its subject"}
_HELD_BACK, _ROUTED_CHARS = 3, 400


@dataclass(frozen=True, slots=True)
class Recall:
    id: str | None
    """Of its proof; None if the store was too busy to keep that."""
    text: str
    """The block for the prompt, or ""."""
    items: list[dict[str, Any]]
    proof: dict[str, Any]


def recall(
    stores: Sequence[Workspace],
    occasion: Occasion,
    settings: Settings,
    embedding: Embedding,
    weights: Weights,
) -> Recall:
    """The first of `stores` is the agent's own, and keeps the proof. `embedding` is for that one."""
    own, vector = stores[0], embedding.vector
    need = policy.assess(occasion.sentences)
    need = policy.with_manner(need, occasion.sentences, occasion.prose, own.detector())
    judged = _search(stores, occasion, settings, need, vector, weights)
    with own.reading():
        given = own.proofs.given(occasion.session) if occasion.session and occasion.is_kept else {}
        active, candidate = gate.serving(own.policies, settings.policy.mode)
    allowed = [one for one in judged if one.verdict in OFFERED]
    by_heuristic = any(one.candidate.meets(need) for one in allowed[:1])
    fresh = [one for one in allowed if not one.is_among(given)]
    case = _case(fresh, need, occasion, settings, by_heuristic)
    decision = active.snapshot.decide(case) if case and active.snapshot else None
    is_called_for = by_heuristic if decision is None else decision
    if is_called_for and not all(one.candidate.is_checked for one in judged):
        # A search stopped short of the costly checks, and nothing may be offered without those.
        judged = _search(stores, occasion, settings, need._replace(is_granted=True), vector, weights)
    silence = "it does not fit well enough" if decision is None else f"{active.name} has learned to hold such back"
    entries = select(judged, "" if is_called_for else silence, given, settings)
    pointers = point_to_guides(own, occasion, need, given, entries, settings)
    proof = {
        "date": times.iso(occasion.as_of),
        "policy": HEURISTIC if decision is None else active.name,
        "reason": need.reason,
        "threshold": round(allowed[0].candidate.fit.floor if allowed else 1, 2) if need.is_sought else None,
        "embeddings": embedding.outcome,
        "family": case and case.family,
        "learned": _opinion(active, case),
        "shadow": candidate and _opinion(candidate, case),
        "candidates": [_proven(one) for one in sorted(judged, key=lambda one: not one.is_offered)]
        + [{"id": name, "score": 1.0, "found_by": "subject", **_POINTED_TO} for name in pointers],
    }
    versions = {one.candidate.item.id: version_of(one.candidate.item) for one in judged if one.is_offered}
    evidence = tuple(versions or (one.candidate.item.id for one in fresh[:_HELD_BACK]))

    # Should one of these come into force again, the session has to hear that.
    lapsed = [one.candidate.item.id for one in judged if one.verdict is Verdict.HISTORY_ONLY]

    def keep() -> int:
        unversioned = dict.fromkeys((*pointers, *filter(given.__contains__, lapsed)), "")
        number = own.proofs.add(occasion.session, proof, versions | unversioned)
        if case:
            place = number, times.now(), occasion.session, own.journal.head()
            score = round(fresh[0].candidate.score, 2)
            own.frames.add(Frame(*place, case, bool(versions), score, str(proof["policy"]), evidence))
        return number

    number = own.jot(keep) if own.folder else None
    items = [{"id": e.id, "kind": e.kind, "text": e.text, "verdict": e.verdict} for e in entries]
    return Recall(f"q{number}" if number else None, render_block(entries), items, proof)


def _search(
    stores: Sequence[Workspace],
    occasion: Occasion,
    settings: Settings,
    need: policy.Need,
    vector: Sequence[float] | None,
    weights: Weights,
) -> list[Judged]:
    judged: list[Judged] = []
    for store in stores if need.is_sought else ():
        with store.reading():
            judged += _judge_all(store, occasion, settings, need, vector if store is stores[0] else None, weights)
    if any(one.candidate.item.scope in (Scope.SESSION, Scope.GLOBAL) for one in judged):
        with stores[0].reading():
            weigh_across_scopes(judged, stores[0])
    return sorted(judged, key=lambda one: (-one.candidate.score, one.candidate.is_quote))


def _case(
    fresh: list[Judged], need: policy.Need, occasion: Occasion, settings: Settings, by_heuristic: bool
) -> Case | None:
    """None if there is nothing to offer, and so nothing to decide."""
    if not fresh:
        return None
    intent = router_for(settings).route(occasion.prompt[:_ROUTED_CHARS]).intent
    return gate.describe([(one.candidate, one.verdict) for one in fresh], need, occasion, intent, by_heuristic)


def _opinion(loaded: gate.Loaded, case: Case | None) -> dict[str, Any] | None:
    """None where it abstains."""
    if not (case and loaded.snapshot) or (decision := loaded.snapshot.decide(case)) is None:
        return None
    chance, threshold = round(loaded.snapshot.chance(case), 3), loaded.snapshot.families[case.family].threshold
    return {"policy": loaded.name, "chance": chance, "threshold": threshold, "offers": decision}


def _judge_all(
    store: Workspace,
    occasion: Occasion,
    settings: Settings,
    need: policy.Need,
    vector: Sequence[float] | None,
    weights: Weights,
) -> list[Judged]:
    overview, index = store.derived.overview(), store.index.within(occasion.group)
    if (heard := index.messages_heard()) is not None:
        overview.messages = heard
    stored = store.journal.just_said(occasion.prompt)
    echo = _echo(store, index, stored)
    query = parse(occasion.prose, index, store.detector(), overview, occasion.as_of, settings.zone, echo=echo)
    in_view = InView(stored, occasion.session, overview.snapshot_seq, occasion.group, overview.last_message_seq)
    situations, judged = Situations(store.detector().tokenizer.cues(occasion.prose), index, in_view.newest, stored), []
    meanings = Meanings(store, vector, in_view)
    found = Finder(store, index, query, need, situations, meanings, settings, in_view, weights).find()
    outdated = {candidate.item.sources[0] for candidate in found if candidate.outdated_by}
    contrast = Contrast(occasion.sentences, store.detector(), weights)
    for candidate in found:
        if candidate.is_checked and not candidate.outdated_by and candidate.item.status is Status.OPEN:
            candidate.opposed = contrast.chance(candidate)
        about = _about(candidate.item, store, outdated)
        is_from_elsewhere = candidate.item.audience != occasion.group
        judged.append(Judged(candidate, *judge(candidate, occasion, store), about, is_from_elsewhere))
    # "Sorry, twelve" means nothing without what it corrects.
    telling = store.detector().tokenizer.telling
    for old, new in permutations(judged, 2):
        before, after = old.candidate, new.candidate.item
        is_replaced = old.verdict is Verdict.HISTORY_ONLY and before.outdated_by == f"{MESSAGE}{after.sources[0]}"
        if is_replaced and telling(before.item.text).isdisjoint(telling(after.text)):
            new.corrects = new.corrects or shorten(before.item.text, SUMMARY_CHARS)
    return judged


def _echo(store: Workspace, index: Index, stored: list[int]) -> Echo:
    """A transcript can reach the daemon before the hook does, and that must not change what is recalled."""
    tokens = store.detector().tokenizer.tokens
    said = (row.tokens for row in index.read("message_words", stored).values()) if stored else ()
    noted = (tokens(item.text) for seq in stored for item in store.derived.made_at(seq))
    return Echo(*(Counter(token for text in texts for token in set(text)) for texts in (said, noted)))


def _about(item: Item, store: Workspace, outdated: set[int]) -> str:
    """A note's heading; or its thread's title, unless others heard that, or it is cut from what is outdated."""
    if item.owner:
        return item.owner
    thread = store.derived.item(item.thread) if item.thread else None
    if not thread or thread.audience != item.audience or thread.status not in SHOWN:
        return ""
    return "" if thread.sources[0] in outdated or outdated_title(thread, store) else thread.text


def _proven(one: Judged) -> dict[str, Any]:
    candidate = one.candidate
    reason = one.reason + f"; {MAY_CHANGE}" * (one.is_offered and candidate.opposed >= POSSIBLE)
    told = {"verdict": one.verdict.value, "offered": one.is_offered, "reason": reason}
    return {"id": candidate.item.id, "score": round(candidate.score, 2), "found_by": candidate.found_by, **told}
