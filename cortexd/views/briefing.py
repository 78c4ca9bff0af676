"""The briefing: sections of whole entries, fitted to a budget.

Nothing in it depends on the minute at which it is rendered. A ticking clock would defeat the host's
prompt cache.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from cortexd.model.items import PRIORITIES, Item, Status
from cortexd.model.times import DAY, HOUR, day, from_datetime, to_datetime
from cortexd.text.phrases import shorten
from cortexd.views import lines
from cortexd.views.escape import list_entry, markdown
from cortexd.views.state import GIVEN_UP_AFTER, PREVIOUS_SESSION, State, deadline

_HANDOFF, _PREVIOUS = "Handoff", "Last messages of the previous session"
FOR_A_NEW_SESSION = (_HANDOFF, _PREVIOUS)
"""The headings of what would mislead a session that has only been compacted."""
_SHARES = {"rules": 3, "checklist": 5, "files": 3}
"""These rank high and can be long, so each gets no more than one part in so many."""
_TOP_LINES = 6
_COMMITMENTS_SHOWN = 10
_ENDED_SHOWN = 3
_MODES = ((6, "night"), (12, "morning"), (18, "afternoon"), (22, "evening"), (24, "night"))


@dataclass(frozen=True, slots=True)
class Entry:
    heading: str
    text: str
    importance: float
    """Over budget, the lowest goes first."""


def render_briefing(state: State, budget: int, sections: Sequence[str], preface: str = "", most_bytes: int = 0) -> str:
    entries, dropped = list[Entry](), 0
    for name in sections:
        found = SECTIONS[name](state)
        kept = _within(found, budget // _SHARES[name]) if found and name in _SHARES else found
        entries, dropped = entries + kept, dropped + len(found) - len(kept)
    return fit(entries, budget, "Context Briefing", preface, most_bytes, dropped)


def fit(entries: list[Entry], budget: int, title: str, preface: str, most_bytes: int = 0, left_out: int = 0) -> str:
    ranked = sorted(range(len(entries)), key=lambda index: (entries[index].importance, -index))
    for dropped in range(len(entries) + 1):
        text = _layout([entries[index] for index in sorted(ranked[dropped:])], dropped + left_out, title, preface)
        if len(text) <= budget and (not most_bytes or len(text.encode()) <= most_bytes):
            break
    return text


def _within(entries: list[Entry], room: int) -> list[Entry]:
    ranked = sorted(entries, key=lambda entry: -entry.importance)
    sizes = accumulate(len(entry.text) + 1 for entry in ranked)
    kept = {entry for entry, size in zip(ranked, sizes, strict=True) if size + len(f"## {entry.heading}") <= room}
    return [entry for entry in entries if entry in kept]


def _layout(entries: list[Entry], dropped: int, title: str, preface: str) -> str:
    headings = dict.fromkeys(entry.heading for entry in entries)
    blocks = [lines.section(heading, [e.text for e in entries if e.heading == heading]) for heading in headings]
    note = f"{_counted(dropped, 'entry', 'entries')} left out to fit the size limit." if dropped else ""
    return lines.document(title, [preface, *blocks, note])


def _handoff(state: State) -> list[Entry]:
    if not (handoff := state.handoff):
        return []
    told = handoff.lines(with_any_mood=False)
    told[0] += f" ({day(handoff.at, state.zone)})"
    # It ranks with the work that it is about. What is days old has mostly been dealt with.
    rank = (_weight(handoff.thread, 50) if handoff.thread else 50) + (3 if state.as_of - handoff.at < 2 * DAY else -8)
    return [Entry(_HANDOFF, line, rank - number / 1000) for number, line in enumerate(told)]


def _state(state: State) -> list[Entry]:
    last, hour = state.overview.last_event_at, to_datetime(state.as_of, state.zone).hour
    facts = [
        (
            f"Last event: {lines.moment(last, state.zone)} ({_age(state)})" if last else "No conversation yet",
            99,
        ),
        (f"Time of day: {next(mode for end, mode in _MODES if hour < end)}", 45),
        (f"Last mood: {state.mood}", 46),
        *((f"Warning: {markdown(warning)}", 100) for warning in state.warnings),
    ]
    return [Entry("State", f"- {text}", importance) for text, importance in facts]


def _age(state: State) -> str:
    """Measured from the last full hour, so that it changes only on the hour."""
    hour = to_datetime(state.as_of, state.zone).replace(minute=0, second=0, microsecond=0)
    at_most = from_datetime(hour) + HOUR - state.overview.last_event_at
    for limit, words in ((2 * HOUR, "under 2 hours"), (6 * HOUR, "under 6 hours"), (DAY, "under a day")):
        if at_most <= limit:
            return f"{words} ago"
    return f"about {_counted(round(at_most / DAY), 'day', 'days')} ago"


def _rules(state: State) -> list[Entry]:
    entries = []
    for number, rule in enumerate(_shown_rules(state)):
        has_ended = rule.has_ended(state.as_of)
        line = lines.item_line(rule, state.zone, "ENDED" * has_ended, rule.who)
        entries.append(Entry("Rules", line, (40 if has_ended else 70) + rule.confidence + number / 1000))
    return entries


def _shown_rules(state: State) -> list[Item]:
    """The last that have ended stay, so that a misread date can be noticed."""
    in_force = [rule for rule in state.rules if rule.status is Status.OPEN]
    ended = sorted((rule for rule in in_force if rule.has_ended(state.as_of)), key=lambda rule: rule.until)
    left_out = {rule.id for rule in ended[:-_ENDED_SHOWN]}
    return [rule for rule in in_force if rule.id not in left_out]


def _safety(state: State) -> list[Entry]:
    return [Entry("Safety", f"- {rule}", 69 - number / 1000) for number, rule in enumerate(state.safety_rules)]


def _hindsight(state: State) -> list[Entry]:
    failing = (
        f"{use.name} has failed {use.failures} times the same way{''.join(f' ({cause})' for cause in use.causes)}"
        for use in state.hindsight.failing
    )
    return [
        *(Entry("Corrections during the last run", list_entry(text), 60) for text in state.hindsight.corrections),
        *(Entry("Tools that keep failing", list_entry(text), 58) for text in failing),
    ]


def _pressing(state: State) -> list[Item]:
    pending = (item for item in state.commitments if item.status is Status.OPEN)
    return sorted((item for item in pending if state.as_of - deadline(item) < GIVEN_UP_AFTER), key=deadline)


def _commitments(state: State) -> list[Entry]:
    pressing, entries = _pressing(state), []
    # If there are too many, those nearest to today are the ones to keep.
    shown = sorted(pressing, key=lambda item: abs(deadline(item) // DAY - state.as_of // DAY))[:_COMMITMENTS_SHOWN]
    for item in sorted(shown, key=deadline):
        due, overdue = item.due and f"due {day(item.due, state.zone)}", state.as_of > deadline(item)
        line = lines.item_line(item, state.zone, item.who, due or "", "OVERDUE" * overdue)
        entries.append(Entry("Commitments", line, 62 if overdue or deadline(item) - state.as_of < 2 * DAY else 47))
    if more := len(pressing) - len(shown):
        entries.append(Entry("Commitments", _more(state, f"{more} more", "commitments"), 36))
    return entries


def _snapshot(state: State) -> list[Entry]:
    if not state.snapshot_is_hot:
        return []
    reason = state.overview.snapshot_reason
    heading = _PREVIOUS if reason == PREVIOUS_SESSION else f"Hot snapshot (taken on {reason})"
    heading += f", {lines.ELSEWHERE}" * any(message.audience != state.audience for message in state.snapshot)
    waits = (wait._replace(id=wait.thread) for thread in state.open_threads for wait in thread.waits)
    shown = [*_in_full(state), *waits]
    return [
        # The last exchange is what was in mid-flight; the messages before it are mere context.
        Entry(heading, lines.message_line(message, state.zone, shown), (55 if age < 2 else 20) - age / 1000)
        for age, message in zip(range(len(state.snapshot) - 1, -1, -1), state.snapshot, strict=True)
    ]


def _threads(state: State) -> list[Entry]:
    shown, said = _in_full(state), state.handoff.sentences if state.handoff else ()
    entries = [
        Entry(
            "Open threads",
            lines.thread_entry(thread, state.zone, shown, said),
            _weight(thread.item, 50) + bool(thread.waits),
        )
        for thread in state.open_threads
    ]
    counts = ((state.open_count - len(entries), "more open"), (state.dormant_count, "dormant"))
    if rest := " and ".join(f"{count} {words}" for count, words in counts if count):
        entries.append(Entry("Open threads", _more(state, rest, "threads"), 35))
    return entries


def _decisions(state: State) -> list[Entry]:
    recent, heading = state.recent_decisions, "Recent decisions"
    entries = [Entry(heading, lines.decision_entry(item, state.zone), _weight(item, 43)) for item in recent.items]
    if more := recent.total - len(entries):
        entries.append(Entry(heading, _more(state, f"{more} more", "decisions"), 34))
    return entries


def _narrative(state: State) -> list[Entry]:
    """Only what the sections above have not said: open threads and decisions have their own."""
    done, timeline = "Completed in the last 24 hours", "Timeline"
    return [
        *(Entry(done, lines.item_line(item, state.zone), 25) for item in state.completed_today.items[:10]),
        *(Entry(timeline, lines.timeline_line(*note), 10 + n / 1000) for n, note in enumerate(state.timeline)),
    ]


def _guides(state: State) -> list[Entry]:
    told = (list_entry(f"{guide.path}: {guide.told}") for guide in state.guides)
    return [Entry("Runbooks and skills for this work", line, 48) for line in told]


def _checklist(state: State) -> list[Entry]:
    return [Entry("Checklist", list_entry(line), 68 - number / 1000) for number, line in enumerate(state.checklist)]


def _files(state: State) -> list[Entry]:
    """The files take turns. Only their first lines can displace a decision, and none a commitment."""
    return [
        Entry(f"From {markdown(name)}", f"> {markdown(shorten(line, 600))}", (46 if n < _TOP_LINES else 30) - n / 1000)
        for name, text in state.files.items()
        for n, line in enumerate(text)
    ]


def _lasting(state: State) -> list[Entry]:
    """Not every host loads MEMORY.md."""
    shown = {item.id for item in _in_full(state)}
    told = (lines.item_line(item, state.zone, item.who) for item in state.promoted if item.id not in shown)
    return [Entry("Promoted", line, 40) for line in told]


def _in_full(state: State) -> list[Item]:
    """The items that have entries of their own."""
    return [*state.recent_decisions.items, *_pressing(state), *_shown_rules(state)]


def _more(state: State, count: str, command: str) -> str:
    """A group's agent is not pointed to a command that lists private items too."""
    return f"- {count}" if state.audience else f"- {count}; `cortexd {command}` lists them"


def _weight(item: Item, base: int) -> int:
    return base + 5 * (PRIORITIES.index(item.priority) - 1)


def _counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


SECTIONS: dict[str, Callable[[State], list[Entry]]] = {
    "handoff": _handoff,
    "state": _state,
    "checklist": _checklist,
    "safety": _safety,
    "rules": _rules,
    "hindsight": _hindsight,
    "commitments": _commitments,
    "snapshot": _snapshot,
    "threads": _threads,
    "decisions": _decisions,
    "lasting": _lasting,
    "guides": _guides,
    "narrative": _narrative,
    "files": _files,
}
