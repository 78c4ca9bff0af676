"""Has the model reword BRIEFING.md. Whatever goes wrong, the template's text stands."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from cortexd.agents.due import Due
from cortexd.agents.roster import Roster
from cortexd.detect.detector import Detector
from cortexd.files import Files
from cortexd.formats.envelopes import cut_own_blocks
from cortexd.llm.budget import spend
from cortexd.llm.chat import Chat
from cortexd.llm.enricher import Work
from cortexd.llm.failure import CallError
from cortexd.llm.prompt import write_rewording
from cortexd.model import times
from cortexd.model.errors import StoreError
from cortexd.model.events import USER
from cortexd.model.signals import Act, Sentence
from cortexd.text.clean import clean_text
from cortexd.views import compact, lines
from cortexd.views.escape import markdown

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 600
_KEPT, _FOUNDED = 0.5, 0.5
_NUMBER = re.compile(r"\w*\d\w*")


class Reworder:
    def __init__(self, roster: Roster, work: Work, on_change: Callable[[], None] = lambda: None) -> None:
        self._roster, self._work, self._on_change = roster, work, on_change
        self._due = Due()

    def notice(self, workspaces: Iterable[Path]) -> None:
        self._due.add(workspaces)

    def report(self) -> dict[str, Any]:
        return {}

    async def run(self) -> None:
        while True:
            if any([await self.reword(path) for path in await self._due.take()]):
                self._on_change()
                await asyncio.sleep(_PAUSE_SECONDS)

    async def reword(self, path: Path) -> bool:
        """Returns whether a call was made."""
        if not (template := await self._work(partial(self._awaiting, path))):
            return False
        chat = Chat(self._roster.settings.llm, partial(spend, self._roster, self._work))
        try:
            answer = await chat.ask(write_rewording(_body(template)))
        except CallError as error:
            log.warning("%s is not reworded: %s", compact.NAME, error)
        else:
            await self._work(partial(self._keep, path, template, answer.value.get("briefing")))
        finally:
            await chat.transport.close()
        return True

    def _awaiting(self, path: Path) -> str:
        with suppress(StoreError):
            workspace = self._roster.workspace(path, create=False)
            if workspace.folder and self._roster.may_enrich(path):
                template, reworded = (files := Files(workspace)).compact(files.state(times.now()))
                return template if reworded is None and "\n## " in template else ""
        return ""

    def _keep(self, path: Path, template: str, answer: object) -> None:
        text = _checked(answer, _body(template), self._roster.detector())
        with suppress(StoreError):
            Files(self._roster.workspace(path)).keep_rewording(template, text or template)
            self._roster.changed[path] = None


def _body(document: str) -> str:
    return "\n".join(document.splitlines()[2:-1]).strip()


def _checked(answer: object, template: str, detector: Detector) -> str:
    """ "" unless it fits, keeps every id and number and half of the words, and each sentence rests on the template."""
    said, terms = clean_text(cut_own_blocks(answer)) if isinstance(answer, str) else "", detector.lexicon.terms
    text = lines.document(compact.TITLE, ["\n".join(map(markdown, said.splitlines()))])
    old, new = (detector.analyse(words, USER, only=frozenset([Act.NEGATION])).sentences for words in (template, said))
    is_whole = set(_NUMBER.findall(said)) == set(_NUMBER.findall(template))
    is_whole = is_whole and len(set(terms(template)).intersection(terms(said))) >= _KEPT * len(terms(template))
    is_founded = all(_rests_on(sentence, old) for sentence in new if sentence.terms and not sentence.heading)
    return text if is_whole and is_founded and len(text) <= compact.MOST_CHARS else ""


def _rests_on(sentence: Sentence, originals: list[Sentence]) -> bool:
    """It may join several, and is negative only if one of those is."""
    own = set(sentence.terms)
    joined = [one for one in originals if 2 * len(own.intersection(one.terms)) >= min(len(one.terms), len(own)) > 0]
    known = own.intersection(term for one in joined for term in one.terms)
    return len(known) >= _FOUNDED * len(own) and sentence.does(Act.NEGATION) == any(
        o.does(Act.NEGATION) for o in joined
    )
