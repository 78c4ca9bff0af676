"""Where a session left off, for the next session or model."""

from typing import NamedTuple

from cortexd.memory.dialogue import Dialogue
from cortexd.memory.mood import prevailing
from cortexd.model.events import EventType
from cortexd.model.items import TEXT_CHARS, Item, Status
from cortexd.model.times import DAY
from cortexd.store.derived import Derived
from cortexd.text.phrases import shorten
from cortexd.text.prose import FENCE
from cortexd.views.escape import markdown

LASTS = 7 * DAY


class Handoff(NamedTuple):
    at: int
    thread: Item | None
    attempt: str
    left_to_do: str
    question: str
    asker: str
    mood: str

    @property
    def sentences(self) -> tuple[str, ...]:
        return self.attempt, self.left_to_do, self.question

    def lines(self, *, with_any_mood: bool) -> list[str]:
        told = {
            "In progress": self.thread and f"[{self.thread.id}] {self.thread.text}",
            "About to try": self.attempt,
            "Next": self.left_to_do,
            f"Unanswered, from {self.asker}": self.question,
            "Mood": self.mood * (with_any_mood or self.mood != "neutral"),
        }
        return [f"- {markdown(f'{label}: {text}')}" for label, text in told.items() if text]


def latest_handoff(derived: Derived, as_of: int) -> Handoff | None:
    """That of the private session that spoke last."""
    sessions = (event.session for event in derived.journal.last_private(as_of - LASTS))
    return next((read_handoff(derived, session, as_of, "") for session in sessions), None)


def read_handoff(derived: Derived, session: str, as_of: int, audience: str) -> Handoff | None:
    """None if nothing was left hanging, if that is long ago, or if it is not for this audience."""
    events = derived.journal.last_turn(session)
    if not events or as_of - (last := events[-1]).at > LASTS or last.audience != audience:
        return None
    dialogue = Dialogue.from_json(derived.dialogue(session) or {})
    thread = derived.item(dialogue.focus) if dialogue.focus else None
    if thread and (thread.status is not Status.OPEN or thread.audience != audience):
        thread = None
    attempt = dialogue.attempt
    # What an agent says before a tool call is what it was doing when it was cut off.
    if last.narration or events[0].type is EventType.NARRATION:
        attempt = shorten(FENCE.sub(" ", last.text[:4000]).strip().rpartition("\n\n")[2], TEXT_CHARS).rstrip(":")
    if not (thread or attempt or dialogue.question):
        return None
    left_to_do = thread.next_step if thread and not attempt and not thread.next_step.endswith("?") else ""
    return Handoff(last.at, thread, attempt, left_to_do, dialogue.question, dialogue.asker, prevailing(dialogue.moods))
