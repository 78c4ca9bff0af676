"""The workspace's files, as text. The JSON keeps every field that the Cortex plugin writes."""

import json
from datetime import tzinfo
from typing import Any

from cortexd.model.items import Item, Status
from cortexd.model.times import day, iso
from cortexd.settings import Settings
from cortexd.views import after_action, lines
from cortexd.views.briefing import SECTIONS, render_briefing
from cortexd.views.escape import markdown
from cortexd.views.state import Shown, State, Thread, deadline

FOLDER = "memory/reboot"
EXPORTS = ("memory/extracted.jsonl", "memory/knowledge-graph.json", "memory/knowledge-summary.md")


def render_files(state: State, settings: Settings) -> dict[str, str]:
    """Each file's text, by its path in the workspace."""
    files = {}
    if settings.thread_tracker.enabled:
        files[f"{FOLDER}/threads.json"] = _threads_file(state)
    if settings.decision_tracker.enabled:
        entries = [decision_json(item, state.zone) for item in state.decisions]
        files[f"{FOLDER}/decisions.json"] = _json_file(state, 1, decisions=entries)
    promised = [commitment_json(item, state.as_of, state.zone) for item in state.commitments]
    files[f"{FOLDER}/commitments.json"] = _json_file(state, 1, commitments=promised)
    files[f"{FOLDER}/rules.json"] = _json_file(state, 1, rules=[rule_json(rule, state.zone) for rule in state.rules])
    if settings.narrative.enabled:
        files[f"{FOLDER}/narrative.md"] = _narrative(state)
    if state.snapshot:
        files[f"{FOLDER}/hot-snapshot.md"] = render_snapshot(state)
    if settings.after_action.enabled and state.overview.messages:
        files[after_action.NAME] = _after_action(state)
    if settings.boot_context.enabled:
        files[settings.boot_context.path] = render_bootstrap(state, settings)
    return files


def render_bootstrap(state: State, settings: Settings) -> str:
    sections = [name for name in SECTIONS if name != "narrative" or settings.narrative.enabled]
    return render_briefing(state, settings.boot_context.max_chars, sections)


def render_snapshot(state: State) -> str:
    overview = state.overview
    taken = f"Taken on {overview.snapshot_reason}, {lines.moment(overview.snapshot_at, state.zone)}."
    taken += f" This was said {lines.ELSEWHERE}." * any(message.audience for message in state.snapshot)
    messages = [lines.message_line(message, state.zone) for message in state.snapshot]
    return lines.document("Hot Snapshot", [taken, lines.section("Last messages", messages)])


def thread_json(thread: Thread) -> dict[str, Any]:
    item = thread.item
    return {
        "id": item.id,
        "title": item.text,
        "status": item.status.value,
        "priority": item.priority,
        "summary": lines.summary(item),
        "decisions": [*item.noted, *(decision.text for decision in thread.decisions)],
        "waiting_for": "; ".join(wait.text for wait in thread.waits) or None,
        "mood": item.mood,
        "last_activity": iso(item.updated),
        "created": iso(item.created),
        "confidence": item.confidence,
    }


def decision_json(item: Item, zone: tzinfo) -> dict[str, Any]:
    return {
        "id": item.id,
        "what": item.text,
        "date": day(item.created, zone),
        "why": item.detail,
        "impact": item.priority,
        "who": item.who,
        "extracted_at": iso(item.created),
        "until": _day_if_any(item.until, zone),
        "thread": item.thread or None,
        "superseded_by": item.superseded_by or None,
        "confidence": item.confidence,
    }


def commitment_json(item: Item, as_of: int, zone: tzinfo) -> dict[str, Any]:
    return {
        "id": item.id,
        "what": item.text,
        "who": item.who,
        "status": "done" if item.status is Status.CLOSED else "overdue" if as_of > deadline(item) else "open",
        "created": iso(item.created),
        "source_message": item.detail,
        "due": _day_if_any(item.due, zone),
        "confidence": item.confidence,
    }


def rule_json(item: Item, zone: tzinfo) -> dict[str, Any]:
    return {
        "id": item.id,
        "what": item.text,
        "kind": item.detail,
        "who": item.who,
        "created": iso(item.created),
        "until": _day_if_any(item.until, zone),
        "superseded_by": item.superseded_by or None,
        "confidence": item.confidence,
    }


def fact_json(item: Item, zone: tzinfo) -> dict[str, Any]:
    return {
        "id": item.id,
        "what": item.text,
        "subject": item.detail,
        "tags": list(item.tags),
        "scope": item.scope.value,
        "who": item.who,
        "created": iso(item.created),
        "until": _day_if_any(item.until, zone),
        "superseded_by": item.superseded_by or None,
        "confidence": item.confidence,
    }


def item_json(item: Item, zone: tzinfo) -> dict[str, Any]:
    """An item of any kind, or a message that stands in for one."""
    return {
        "id": item.id,
        "kind": "message" if item.is_a_message else item.kind.value,
        "text": item.text,
        "detail": item.detail,
        "status": item.status.value,
        "who": item.who,
        "authority": "agent" if item.by_agent else "person",
        "group": item.audience or None,
        "created": iso(item.created),
        "updated": iso(item.updated),
        "priority": item.priority,
        "due": _day_if_any(item.due, zone),
        "thread": item.thread or None,
        "superseded_by": item.superseded_by or None,
        "tags": list(item.tags),
        "scope": item.scope.value,
        "confidence": item.confidence,
    }


def _day_if_any(at: int, zone: tzinfo) -> str | None:
    return day(at, zone) if at else None


def _threads_file(state: State) -> str:
    overview = state.overview
    integrity = {
        "last_event_timestamp": iso(overview.last_event_at) if overview.last_event_at else "",
        "events_processed": overview.messages,
        "source": overview.feed or "unknown",
    }
    threads = [thread_json(thread) for thread in state.threads]
    return _json_file(state, 2, threads=threads, session_mood=state.mood, integrity=integrity)


def _json_file(state: State, version: int, **fields: Any) -> str:
    # `updated` is the time of the last event, so that the same memory is always the same bytes.
    head = {"generator": "cortexd", "version": version, "updated": iso(state.overview.last_event_at)}
    return json.dumps(head | fields, ensure_ascii=False, indent=2) + "\n"


def _after_action(state: State) -> str:
    def heading(review: after_action.Review) -> str:
        told = filter(None, (lines.moment(review.at, state.zone), review.audience and lines.ELSEWHERE))
        return ", ".join(told) + f": {markdown(review.request)}" * bool(review.request)

    blocks = [lines.section(heading(one), after_action.review_lines(one)) for one in state.hindsight.reviews]
    return lines.document("After-action reviews", blocks or ["No run has used a tool yet."])


def _narrative(state: State) -> str:
    def listed(heading: str, shown: Shown, entries: list[str]) -> str:
        more = shown.total - len(shown.items)
        return lines.section(heading, entries + [f"- {more} more"] * bool(more))

    def threads(heading: str, shown: Shown) -> str:
        known = {thread.item.id: thread for thread in state.threads}
        found = (known.get(item.id) or Thread(item, [], []) for item in shown.items)
        return listed(heading, shown, [lines.thread_entry(thread, state.zone, decided.items) for thread in found])

    decided = state.decided_today
    blocks = [
        threads("Completed", state.completed_today),
        threads("Open", state.open_today),
        listed("Decided", decided, [lines.decision_entry(item, state.zone) for item in decided.items]),
        lines.section("Timeline", [lines.timeline_line(*note) for note in state.timeline]),
    ]
    return lines.document("Narrative: the last 24 hours", blocks if any(blocks) else ["Nothing was noted."])
