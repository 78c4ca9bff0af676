"""The guard, the router and the review for one agent: their pure parts, joined to its store."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from cortexd.agents.roster import Roster
from cortexd.files import Files
from cortexd.formats.envelopes import cut_own_blocks, unwrap_prompt
from cortexd.model import times
from cortexd.model.errors import StoreError
from cortexd.model.events import USER, Event, EventType
from cortexd.text.clean import clean_text, storable
from cortexd.text.phrases import head_and_tail
from cortexd.turn import guard, tiers
from cortexd.turn.review import review_json
from cortexd.turn.router import Route, router_for
from cortexd.views import after_action
from cortexd.views.attempts import PROMPT_NOTE
from cortexd.views.runs import latest_runs
from cortexd.workspace import Workspace

_LOOKED_BACK, _STEP, _LATEST = 40, 2000, 2**62
_SAME_SITTING = times.HOUR


class Discipline:
    def __init__(self, roster: Roster, store: Workspace) -> None:
        self._roster, self._settings, self._store = roster, roster.settings, store

    def guard(self, text: str, source: str) -> guard.Verdict:
        """The verdict stands even if the attempt cannot be recorded."""
        verdict = guard.guard(text, self._roster.detector().scanner, is_fetched=bool(source))
        with suppress(StoreError):
            if not verdict.safe:
                store = self._roster.workspace(self._store.path)
                store.jot(lambda: store.derived.attempts.add(None, verdict.as_attempt(source, times.now())))
                Files(store).mirror_attempts()
        return verdict

    def guard_report(self, as_of: int) -> dict[str, Any]:
        with self._store.reading():
            return guard.report(self._store.derived.attempts, as_of)

    def route(self, text: str, session: str) -> Route:
        return router_for(self._settings).route(_words(text), self._earlier(clean_text(session)))

    def route_report(self, prices: Mapping[str, float]) -> dict[str, Any]:
        given = self._settings.router.prices.model_dump(exclude_none=True) | dict(prices)
        with self._store.reading():
            return tiers.report(self._messages(), router_for(self._settings), given)

    def review(self, as_of: int) -> dict[str, Any]:
        with self._store.reading():
            return review_json(Files(self._store).hindsight(as_of))

    def notes_for(self, prompt: str, session: str, group: str) -> list[str]:
        """What the settings add to a prompt, beside recall. Its attempt is recorded when its transcript is read."""
        notes, detector, words = [], self._roster.detector(), _words(prompt)
        if self._settings.guard.prompt_note and not guard.guard(words, detector.scanner).safe:
            notes.append(PROMPT_NOTE)
        if self._settings.after_action.enabled and words:
            with self._store.reading():
                notes.append(after_action.for_the_next_run(latest_runs(self._store.journal), session, group, detector))
        return notes

    def _earlier(self, session: str) -> Iterator[str]:
        """Without a session, those of the private one that has just spoken."""
        journal = self._store.journal
        with self._store.reading():
            sessions = [session] if session else [e.session for e in journal.last_private(times.now() - _SAME_SITTING)]
            said = [event for name in sessions for event in journal.last_messages(name, _LATEST, _LOOKED_BACK)]
        yield from (event.text for event in reversed(said) if event.role == USER)

    def _messages(self) -> Iterator[Event]:
        seq = 0
        while events := self._store.journal.after(seq, _STEP):
            yield from (event for _, event in events if event.type is EventType.MESSAGE)
            seq = events[-1][0]


def _words(prompt: str) -> str:
    """Without what a host wraps around them."""
    return unwrap_prompt(cut_own_blocks(storable(head_and_tail(prompt, 20_000, 5000)))).text
