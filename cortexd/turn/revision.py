"""Finds a person's later word that changes a matter, where the patterns recorded no replacement."""

import re
from collections.abc import Callable

from cortexd.model.events import USER, Event
from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.store.index import SPEAKER, Filter, Index
from cortexd.workspace import Workspace

_LOOKED_AT, _READ = 12, 2
_CONTEXT_CHARS, _LONGEST = 280, 400
_BARE, _STANDS_ALONE, _TELLING_PART = 3, 8, 5
_DIGIT = re.compile(r"\d")
_FROM_CONTEXT, _TIED, _TIED_SHARE = 0.5, 1.5, 0.2


class Revisions:
    """For one prompt. The caller holds a transaction."""

    def __init__(
        self, workspace: Workspace, index: Index, rare_up_to: int, read: Callable[[int, Event], list[Sentence]]
    ) -> None:
        self._workspace, self._index, self._rare_up_to, self._read = workspace, index, rare_up_to, read
        self._tokenizer, self._lexicon = workspace.detector().tokenizer, workspace.detector().lexicon
        self._counts: dict[str, int] = {}

    def later_word(self, item: Item, *, is_quote: bool = False) -> int:
        """Its position, or 0. One shared word is chance, unless it stands in the very sentence of the change."""
        index, own = self._index, self._rare(self._tokenizer.telling(item.text))
        # A bare answer, such as "fine, 90 days", has its subject in the exchange alone.
        is_bare = item.kind is not Kind.RULE and len(self._tokenizer.telling(item.text)) <= _BARE
        context = self._rare(self._tokenizer.telling(self._exchange(item))) - own if is_bare else set()
        parts, ties = {token: self._lexicon.parts(token) | {token} for token in own}, {}
        subject = {part for term in item.subject for part in (term, *self._lexicon.parts(term))}
        sought = (
            own
            | context
            | {part for part in subject if len(part) >= _TELLING_PART and not own.isdisjoint(item.subject)}
        )
        later = Filter(SPEAKER + USER, after=item.sources[-1])
        rows = index.rows("message_words", [sought], later, _LOOKED_AT) if sought else []
        for seq, words in index.words("message_words", rows).items():
            said = set(words.split()) if len(words) < _LONGEST else set()
            ties[seq] = sum(not said.isdisjoint(forms) for forms in parts.values()) + _FROM_CONTEXT * len(
                said & context
            )
        enough = max(_TIED, len(own) * _TIED_SHARE)
        for seq in sorted((seq for seq in ties if ties[seq] >= 1), key=lambda seq: (-ties[seq], -seq))[:_READ]:
            event = self._workspace.derived.event(seq)
            if event.at >= item.updated and event.audience == item.audience:
                for sentence in filter(_changes, self._read(seq, event)):
                    named = self._tokenizer.telling(sentence.text) if len(own) <= _STANDS_ALONE else set()
                    is_outright = sentence.does(Act.REVERSE, Act.DROP) or sentence.sort_of(Act.CHANGE) == ""
                    # A choice goes by one name. A rule or a fact has words that turn up in other matters.
                    is_choice = is_quote or item.kind not in (Kind.RULE, Kind.FACT)
                    is_revalued = _DIGIT.search(item.text) and _DIGIT.search(sentence.text)
                    if (
                        ties[seq] >= enough
                        or (is_outright and is_choice and named & own)
                        or ((is_outright or is_revalued) and named & subject)
                        or (is_bare and sentence.sort_of(Act.CHANGE) == "")
                    ):
                        return seq
        return 0

    def _rare(self, tokens: set[str]) -> set[str]:
        """Two texts share a number by chance."""
        tokens = {token for token in tokens if not token.isdigit()}
        for token in tokens - self._counts.keys():
            self._counts[token] = self._index.usual_count(token)
        return {token for token in tokens if self._counts[token] <= self._rare_up_to}

    def _exchange(self, item: Item) -> str:
        run = [seq for seq, _ in self._workspace.journal.around(item.sources[0], 2) if seq <= item.sources[0] + 1]
        events = map(self._workspace.derived.event, run if item.sources[0] in run else ())
        return " ".join(event.text[:_CONTEXT_CHARS] for event in events)


def outdated_title(thread: Item, workspace: Workspace) -> str:
    """A title can be cut from the very sentence of a decision or a fact. Returns what has replaced that."""
    siblings = () if thread.edited else workspace.derived.made_at(thread.sources[0])
    terms = workspace.detector().lexicon.terms
    title = set(terms(thread.text))
    return next(
        (
            i.superseded_by
            for i in siblings
            if i.superseded_by and 2 * len(title.intersection(terms(i.text))) > len(title)
        ),
        "",
    )


def _changes(sentence: Sentence) -> bool:
    """A mere "now" also reports progress: "it works now"."""
    is_news = sentence.does(Act.CLOSE, Act.FAULT) and not sentence.does(Act.FACT)
    is_change = sentence.does(Act.CHANGE) and not (is_news and sentence.sort_of(Act.CHANGE) == "faint")
    return (is_change or sentence.does(Act.REVERSE, Act.DROP)) and not sentence.does(Act.QUESTION, Act.ONCE)
