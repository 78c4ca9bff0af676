"""Search and recall over an agent's own store and the shared one."""

import re
from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from cortexd.agents.roster import Roster
from cortexd.detect.detector import PROMPT
from cortexd.formats.claude_code import IMAGE
from cortexd.formats.envelopes import cut_own_blocks, unwrap_prompt
from cortexd.model import times
from cortexd.model.errors import CortexError
from cortexd.model.items import Kind
from cortexd.model.signals import Act
from cortexd.store.index import Filter, speaker_token
from cortexd.text.clean import clean_text
from cortexd.text.phrases import head_and_tail
from cortexd.text.timestamps import read_time
from cortexd.turn import policy
from cortexd.turn.authority import Occasion
from cortexd.turn.meaning import Embedding
from cortexd.turn.query import parse
from cortexd.turn.recall import Recall, recall
from cortexd.turn.search import MESSAGES, NOTES, Hit, search
from cortexd.turn.weights import Weights
from cortexd.views import hosted
from cortexd.workspace import Workspace

if TYPE_CHECKING:
    from cortexd.llm.embeddings import QueryEmbedder

_PROMPT_CHARS = 1000
_A_DAY = re.compile(r"\d{8}|\d{1,4}[-./]\d\d?[-./]\d{1,4}")


class Asker:
    def __init__(self, roster: Roster, path: Path, weights: Weights | None = None) -> None:
        self.roster, self._settings, self.path = roster, roster.settings, path
        self._weights = weights
        self._embedder: QueryEmbedder | None = None

    def own(self) -> Workspace:
        return self.roster.with_notes(self.path)

    def stores(self) -> list[Workspace]:
        """Its own first, then the shared one if there is one."""
        found = [self.own(), *self.roster.shared_stores()]
        for store in found:
            store.update_index()
        return found

    def search(
        self, text: str, kinds: Sequence[str], speaker: str, since: object, until: object, limit: int
    ) -> list[Hit]:
        if unknown := set(kinds) - {MESSAGES, NOTES, *Kind}:
            raise CortexError(f"there is no kind {min(unknown)!r}; there are {', '.join([MESSAGES, NOTES, *Kind])}")
        detector, zone, hits = self.roster.detector(), self._settings.zone, []
        text, whole = clean_text(text[: 20 * _PROMPT_CHARS]), Filter()
        where = Filter(
            speaker and speaker_token(detector.tokenizer, speaker),
            whole.since if since is None else read_time(since, zone),
            whole.until if until is None else _last_moment(until, zone),
            tuple(kinds),
        )
        stores = self.stores()
        vector = self._embed(text, stores[0]).vector
        for store in stores if limit > 0 else ():
            with store.reading():
                query = parse(text, store.index, detector, store.derived.overview(), times.now(), zone)
                hits += search(store, query, where, limit, vector if store is stores[0] else None)
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    def recall(self, prompt: str, session: str, cwd: str, group: str, as_of: int, *, is_kept: bool = True) -> Recall:
        """Without `is_kept`, the host shows the block for this turn alone."""
        # A host's wrappers, heartbeats and pasted code ask nothing of memory.
        said = unwrap_prompt(cut_own_blocks(head_and_tail(prompt, 20_000, 5000)))
        typed = "" if said.from_machine else IMAGE.sub("", said.text)
        text = head_and_tail(clean_text(typed), _PROMPT_CHARS, _PROMPT_CHARS)
        sentences = self.roster.detector().analyse(text, PROMPT).sentences
        occasion = Occasion(text, sentences, as_of, clean_text(session), clean_text(cwd), clean_text(group), is_kept)
        stores = self.stores()
        may_ask = policy.assess(sentences).is_sought and not any(one.does(Act.WITHHOLD) for one in sentences)
        embedding = self._embed(occasion.prose, stores[0]) if may_ask else Embedding()
        return recall(stores, occasion, self._settings, embedding, self._weights or Weights())

    def audience_of(self, session: str) -> str:
        """The group that reads a session, or "" for the owner."""
        if not session:
            return ""
        with (own := self.own()).reading():
            return hosted.audience_of(own.derived, clean_text(session))

    def _embed(self, text: str, store: Workspace) -> Embedding:
        model = self._settings.embeddings.model
        if not model or not text.strip() or not self.roster.may_send(store.path):
            return Embedding()
        with store.reading():
            if not store.vectors.is_of(model):
                return Embedding(None, "no_vectors")
        from cortexd.llm.embeddings import QueryEmbedder  # an HTTP client is slow to load

        self._embedder = self._embedder or QueryEmbedder(self._settings)
        vector = self._embedder.vector(text)
        return Embedding(vector, "answered" if vector else "failed")


def _last_moment(until: object, zone: tzinfo) -> int:
    at, is_a_day = read_time(until, zone), _A_DAY.fullmatch(str(until).strip())
    return times.end_of(times.to_datetime(at, zone).date(), zone) if is_a_day else at
