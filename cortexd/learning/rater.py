"""Asks the LLM whether an offer helped, where the conversation did not show it. Its word is one weak label."""

import logging
from functools import partial
from pathlib import Path

from cortexd.agents.roster import Roster
from cortexd.learning.harvest import read_exchange
from cortexd.learning.learner import Learner
from cortexd.llm.budget import spend
from cortexd.llm.chat import Chat
from cortexd.llm.enricher import Work
from cortexd.llm.failure import Blame, CallError
from cortexd.llm.prompt import Prompt, write_rating
from cortexd.model import times
from cortexd.model.frames import GROUP, Frame, Label, Labeller

log = logging.getLogger(__name__)

_WITHIN, _AFTER_A_FAILURE = times.DAY, 10 * times.MINUTE
_LOOKED_AT = 50
_ANSWERS = (Label.HELPFUL, Label.NOISE, Label.HARMFUL)


class Rater:
    def __init__(self, roster: Roster, work: Work) -> None:
        self._roster, self._work, self._not_before = roster, work, 0

    async def rate(self, path: Path) -> bool:
        """One frame. Returns whether there may be more."""
        if times.now() < self._not_before or not (found := await self._work(partial(self._next, path))):
            return False
        frame, prompt = found
        chat = Chat(self._roster.settings.llm, partial(spend, self._roster, self._work))
        try:
            answer = (await chat.ask(prompt)).value.get("label")
        except CallError as error:
            log.warning("a recall is not rated by the model: %s", error)
            self._not_before = times.now() + _AFTER_A_FAILURE
            if error.blame not in (Blame.UNCLEAR, Blame.SIZE):
                return False
            answer = None  # or this one frame would be tried for ever
        finally:
            await chat.transport.close()
        await self._work(partial(self._keep, path, frame, Label(answer) if answer in _ANSWERS else Label.UNCLEAR))
        return True

    def _next(self, path: Path) -> tuple[Frame, Prompt] | None:
        with (store := self._roster.workspace(path, create=False)).reading():
            for frame in store.frames.unclear(times.now() - _WITHIN, _LOOKED_AT * self._roster.may_enrich(path)):
                told = read_exchange(frame, store.derived)
                # What a group and the owner said never meets in one call.
                is_private = GROUP not in frame.case.risks and not any(item.audience for item in told.memories)
                if frame.offered and is_private and told.prompt and told.replies and told.memories:
                    memories, reaction = [item.text for item in told.memories], told.reaction and told.reaction.text
                    return frame, write_rating(told.prompt, memories, told.replies[-1], reaction or "")
        return None

    def _keep(self, path: Path, frame: Frame, label: Label) -> None:
        with (store := self._roster.workspace(path)).bookkeeping():
            Learner(store).label(frame, label, Labeller.MODEL)
