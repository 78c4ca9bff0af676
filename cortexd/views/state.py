"""Everything that the files show, read from the store in one go and as of one moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from cortexd.memory.mood import FADES_AFTER
from cortexd.model.events import Event
from cortexd.model.items import Item, Kind, Overview, Status
from cortexd.model.times import DAY, HOUR
from cortexd.settings import Settings
from cortexd.store.derived import Derived
from cortexd.views.after_action import Hindsight
from cortexd.views.attempts import SAFETY_RULES
from cortexd.views.guides import Guide
from cortexd.views.handoff import Handoff, latest_handoff

DORMANT_AFTER = 14 * DAY
HOT_FOR = HOUR
PREVIOUS_SESSION = "previous session"
"""In place of a snapshot's reason."""
OVERDUE_WITHOUT_A_DATE = 7 * DAY
GIVEN_UP_AFTER = 14 * DAY
"""How long an overdue commitment stays in the briefing."""
_STORY_ITEMS = 30
_LISTED_ITEMS = 200


@dataclass(frozen=True, slots=True)
class Thread:
    item: Item
    waits: list[Item]
    decisions: list[Item]


@dataclass(frozen=True, slots=True)
class Shown:
    """The first few of a longer list."""

    items: list[Item]
    total: int


@dataclass(frozen=True, slots=True)
class State:
    as_of: int
    zone: tzinfo
    overview: Overview
    warnings: list[str]
    threads: list[Thread]
    """For threads.json: open ones first, then those closed of late."""
    decisions: list[Item]
    """For decisions.json, oldest first."""
    commitments: list[Item]
    """Open ones, and those kept of late; oldest first."""
    rules: list[Item]
    """Oldest first, replaced ones included."""
    open_threads: list[Thread]
    open_count: int
    dormant_count: int
    recent_decisions: Shown
    completed_today: Shown
    open_today: Shown
    decided_today: Shown
    timeline: list[tuple[str, str]]
    snapshot: list[Event]
    handoff: Handoff | None
    promoted: list[Item]
    """What stands in MEMORY.md's block."""
    safety_rules: Sequence[str]
    audience: str = ""
    """The group that it is limited to. A group gets nothing of what follows."""
    guides: Sequence[Guide] = ()
    checklist: Sequence[str] = ()
    files: dict[str, list[str]] = field(default_factory=dict)
    hindsight: Hindsight = field(default_factory=Hindsight)

    @property
    def mood(self) -> str:
        has_faded = self.overview.messages and self.as_of - self.overview.last_message_at > FADES_AFTER
        return "neutral" if has_faded else self.overview.mood

    @property
    def snapshot_is_hot(self) -> bool:
        return bool(self.snapshot) and self.as_of - self.overview.snapshot_at < HOT_FOR


def deadline(commitment: Item) -> int:
    return commitment.due or commitment.created + OVERDUE_WITHOUT_A_DATE


def listed_commitments(derived: Derived, kept_since: int, limit: int) -> list[Item]:
    found = derived.active(Kind.COMMITMENT, Status.OPEN, 0, limit)
    found += derived.active(Kind.COMMITMENT, Status.CLOSED, kept_since, limit - len(found))
    return sorted(found, key=lambda item: (item.created, item.sources[0]))


def with_links(derived: Derived, item: Item) -> Thread:
    linked = [other for other in map(derived.item, item.links) if other and other.status is Status.OPEN]
    return Thread(item, *([other for other in linked if other.kind is kind] for kind in (Kind.WAIT, Kind.DECISION)))


def listed_threads(derived: Derived, as_of: int, closed_since: int, limit: int) -> list[Thread]:
    """Open threads by priority and recency, then dormant ones, then those closed of late."""
    found = derived.active(Kind.THREAD, Status.OPEN, as_of - DORMANT_AFTER, limit, ranked=True)
    if len(found) < limit:
        found += derived.active(Kind.THREAD, Status.OPEN, 0, limit)[len(found) :]
    found += derived.active(Kind.THREAD, Status.CLOSED, closed_since, limit - len(found))
    return [with_links(derived, item) for item in found]


def last_messages(derived: Derived, session: str, before: int, limit: int) -> list[Event]:
    """A sentence whose item has since been corrected says so, or the next session would take it at its word."""
    messages = derived.journal.last_messages(session, before, limit)
    marked: set[str] = set()
    for item_id, text, at in derived.journal.corrected(since=messages[0].at) if messages else ():
        item, said = derived.item(item_id), text.rstrip("….!")
        if not item or item.kind is Kind.THREAD or " " not in said or said in marked:
            continue
        if item.status is Status.DISMISSED or said not in item.text:
            marked.add(said)
            mark = f"dismissed as a {item.kind}" if item.status is Status.DISMISSED else f"corrected, see [{item.id}]"
            for message in (one for one in messages if one.audience == item.audience and one.at <= at):
                message.text = message.text.replace(said, f"{said} (since {mark})")
    return messages


def read_state(
    derived: Derived,
    settings: Settings,
    as_of: int,
    warnings: list[str],
    timeline: list[tuple[str, str]],
) -> State:
    boot, tracker, overview = settings.boot_context, settings.thread_tracker, derived.overview()
    tracked = {Kind.THREAD: tracker.enabled, Kind.DECISION: settings.decision_tracker.enabled}

    def shown(kind: Kind, status: Status, period: int, limit: int, *, ranked: bool = False) -> Shown:
        if not tracked[kind]:
            return Shown([], 0)
        items = derived.active(kind, status, as_of - period, limit, ranked=ranked)
        return Shown(items, derived.count(kind, status, as_of - period))

    awake = shown(Kind.THREAD, Status.OPEN, DORMANT_AFTER, boot.max_threads_in_boot, ranked=True)
    lasting = (derived.latest(item) for item in derived.promoted()[-_LISTED_ITEMS:] if item.promoted)
    snapshot_size = settings.pre_compaction.max_snapshot_messages * settings.pre_compaction.enabled
    return State(
        as_of=as_of,
        zone=settings.zone,
        overview=overview,
        warnings=warnings,
        threads=listed_threads(derived, as_of, as_of - tracker.prune_days * DAY, tracker.max_threads),
        decisions=derived.newest(Kind.DECISION, settings.decision_tracker.max_decisions)[::-1],
        commitments=listed_commitments(derived, as_of - tracker.prune_days * DAY, _LISTED_ITEMS),
        rules=derived.newest(Kind.RULE, _LISTED_ITEMS)[::-1],
        open_threads=[with_links(derived, item) for item in awake.items],
        open_count=awake.total,
        dormant_count=shown(Kind.THREAD, Status.OPEN, as_of, 0).total - awake.total,
        recent_decisions=shown(
            Kind.DECISION, Status.OPEN, boot.decision_recency_days * DAY, boot.max_decisions_in_boot
        ),
        completed_today=shown(Kind.THREAD, Status.CLOSED, DAY, _STORY_ITEMS),
        open_today=shown(Kind.THREAD, Status.OPEN, DAY, _STORY_ITEMS, ranked=True),
        decided_today=shown(Kind.DECISION, Status.OPEN, DAY, _STORY_ITEMS),
        timeline=timeline,
        snapshot=last_messages(derived, overview.snapshot_session, overview.snapshot_seq, snapshot_size),
        promoted=[item for item in dict.fromkeys(lasting) if item.status is Status.OPEN and item.promoted is not False],
        handoff=latest_handoff(derived, as_of),
        safety_rules=SAFETY_RULES if settings.guard.safety_rules else (),
    )
