"""memory/active-context.md: deadlines and commitments (P0), and where projects and decisions stand (P1)."""

from cortexd.model.items import Item, Kind, Status
from cortexd.model.times import DAY, day
from cortexd.notebook.jobs import Job
from cortexd.notebook.pending import Pending
from cortexd.notebook.procedures import Procedure
from cortexd.store.derived import Derived
from cortexd.views import lines
from cortexd.views.escape import list_entry, markdown
from cortexd.views.state import DORMANT_AFTER, GIVEN_UP_AFTER, State, Thread, deadline

NAME = "memory/active-context.md"
_WEEK = 7 * DAY
_MOST = 40


def render_working(
    state: State, derived: Derived, pending: list[Pending], jobs: list[Job], procedures: list[Procedure]
) -> list[str]:
    """The caller holds a transaction."""
    now, zone, handoff = state.as_of, state.zone, state.handoff

    def active(kind: Kind, status: Status, period: int) -> list[Item]:
        return derived.active(kind, status, now - period, 10 * _MOST, ranked=status is Status.OPEN)

    def promised(item: Item) -> str:
        due = f"due {day(item.due, zone)}" if item.due else "no date given"
        return lines.item_line(item, zone, item.who, due, "OVERDUE" * (now > deadline(item)))

    def awaited(item: Item) -> str:
        thread = derived.item(item.thread)
        return lines.item_line(item, zone, f"holds up [{thread.id}]" if thread else "")

    promises = derived.active(Kind.COMMITMENT, Status.OPEN)
    due = sorted((item for item in promises if -GIVEN_UP_AFTER < deadline(item) - now < _WEEK + DAY), key=deadline)
    finished = [*active(Kind.THREAD, Status.CLOSED, _WEEK), *active(Kind.COMMITMENT, Status.CLOSED, _WEEK)]
    said = handoff.sentences if handoff else ()
    sections = {
        f"Handoff ({lines.moment(handoff.at, zone) if handoff else ''})": (
            handoff.lines(with_any_mood=True) if handoff else []
        ),
        "Commitments due within 7 days": list(map(promised, due)),
        "Running threads": [
            lines.thread_entry(Thread(item, [], []), zone, said=said)
            for item in active(Kind.THREAD, Status.OPEN, DORMANT_AFTER)
        ],
        "Waiting for": list(map(awaited, active(Kind.WAIT, Status.OPEN, 2 * DORMANT_AFTER))),
        "Decisions still pending": [f"- [{one.id}] {markdown(one.text)} ({day(one.at, zone)})" for one in pending],
        "Decided this week": [lines.decision_entry(item, zone) for item in active(Kind.DECISION, Status.OPEN, _WEEK)],
        "Scheduled jobs": [list_entry(f"{job.id}: {job.name}") for job in jobs],
        "Procedures that recur and have no runbook": [f"- [{one.id}] {markdown(one.told)}" for one in procedures],
        "Finished this week": [lines.item_line(item, zone) for item in finished],
    }
    found = [f"As of {day(now, zone)}."]
    for heading, entries in sections.items():
        more = [f"- {len(entries) - _MOST} more"] * (len(entries) > _MOST)
        found += ["", *lines.section(heading, entries[:_MOST] + more).split("\n")] if entries else []
    return found
