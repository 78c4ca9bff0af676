"""The agent's latest runs, read from the journal: a prompt, the tools it took, and the final answer.

Nothing is stored for them, so what is forgotten, aged out or in quarantine is gone from them too.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from cortexd.model.events import USER, Event, EventType
from cortexd.model.times import HOUR, MINUTE
from cortexd.store.journal import Journal

_BEFORE, _AFTER = 2000, 500
"""How many events are read on either side of the latest tool call."""
_AFTER_ITS_ANSWER = 5 * MINUTE
_ENDINGS = (EventType.RUN_END, EventType.RESET, EventType.SESSION_END)


@dataclass(slots=True)
class Run:
    last: Event
    prompt: Event | None = None
    tools: list[Event] = field(default_factory=list)
    interjections: list[Event] = field(default_factory=list)
    """What people said while the tools were at work."""
    answer: Event | None = None
    is_closed: bool = False
    """By an event that says so, or by the next run."""

    @property
    def has_ended(self) -> bool:
        return self.is_closed or self.answer is not None

    @property
    def audience(self) -> str:
        return next((event.audience for event in (self.prompt, self.answer) if event and event.audience), "")

    def takes(self, event: Event) -> bool:
        """Whether the event belongs to this run and not to the next."""
        pause = event.at - self.last.at
        if self.is_closed or pause > (_AFTER_ITS_ANSWER if self.answer else HOUR):
            return False
        return event.role != USER or bool(self.prompt and self.tools and not self.answer)


def latest_runs(journal: Journal) -> list[Run]:
    """Oldest first, with or without tools. The caller holds a transaction."""
    last = journal.last_tool()
    events = journal.after(max(last - _BEFORE, 0), min(last, _BEFORE) + _AFTER) if last else []
    # A heartbeat's prompt and reply are not stored, and its tools alone make no run.
    runs = (run for run in _runs(event for _, event in events) if run.prompt or run.answer)
    return sorted(runs, key=lambda run: run.last.at)


def _runs(events: Iterable[Event]) -> list[Run]:
    found, current = list[Run](), dict[str, Run]()
    for event in events:
        run = current.get(event.session)
        if run and event.type in _ENDINGS:
            run.is_closed = True
        elif run and event.type is EventType.NARRATION:
            run.answer = None
        elif event.type in (EventType.MESSAGE, EventType.TOOL):
            if not run or not run.takes(event):
                if run:
                    run.is_closed = True
                run = current[event.session] = Run(event)
                found.append(run)
            _add(run, event)
    return found


def _add(run: Run, event: Event) -> None:
    run.last = event
    if event.type is EventType.TOOL:
        run.tools.append(event)
        run.answer = None  # what came before a tool was not the final one
    elif event.role != USER:
        run.answer = None if event.narration else event
    elif run.prompt:
        run.interjections.append(event)
    else:
        run.prompt = event
