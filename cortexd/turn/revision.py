"""Finds a person's later word that changes a matter, where the patterns recorded no replacement."""

from collections.abc import Callable
from itertools import chain, permutations

from cortexd.model.events import USER, Event
from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.store.index import SPEAKER, Index
from cortexd.text.lexicon import Lexicon
from cortexd.turn.candidates import Candidate
from cortexd.workspace import Workspace

_LOOKED_AT, _READ = 12, 2
_CONTEXT_CHARS, _LONGEST = 280, 400
_BARE, _STANDS_ALONE, _TELLING_PART = 3, 12, 5
_NEGATED_TERMS = 2
_FROM_CONTEXT, _TIED, _TIED_SHARE = 0.5, 1.5, 0.1


class Revisions:
    """For one prompt. The caller holds a transaction."""

    def __init__(
        self, workspace: Workspace, index: Index, rare_up_to: int, read: Callable[[int, Event], list[Sentence]]
    ) -> None:
        self._workspace, self._index, self._rare_up_to, self._read = workspace, index, rare_up_to, read
        self._tokenizer, self._lexicon = workspace.detector().tokenizer, workspace.detector().lexicon
        self._counts: dict[str, int] = {}

    def later_word(self, candidate: Candidate) -> int:
        """Its position, or 0. The title of a piece of work is outdated only by being turned down by name."""
        item, is_quote, is_work = candidate.item, candidate.is_quote, False
        if item.edited or item.kind in (Kind.COMMITMENT, Kind.WAIT) or item.superseded_by:
            return 0
        if item.kind is Kind.THREAD:
            # Its title is as old as its first message.
            item = item._replace(sources=item.sources[:1], updated=item.created)
            is_work = any(mark.startswith("origin.") for mark in item.marks) and not any(map(str.isdigit, item.text))
        telling = self._tokenizer.telling(item.text)
        own = self._rare(telling)
        # A bare answer, such as "fine, 90 days", has its subject in the exchange alone.
        is_bare = item.kind is not Kind.RULE and len(telling) <= _BARE and not is_work
        context = self._rare(self._tokenizer.telling(self._exchange(item))) - own if is_bare else set()
        forms = [frozenset((token, *self._lexicon.parts(token))) for token in own]
        ties = self._ties(item, forms, own | context, context)
        for seq in sorted((seq for seq in ties if ties[seq] >= 1), key=lambda seq: (-ties[seq], -seq))[:_READ]:
            event = self._workspace.derived.event(seq)
            if event.at < item.updated or event.audience != item.audience:
                continue
            for sentence in filter(_changes, self._read(seq, event)):
                if not turned_down(sentence, self._lexicon, Act.REVERSE, Act.DROP).isdisjoint(chain(*forms)):
                    return seq
                is_tied = ties[seq] >= max(_TIED, len(own) * _TIED_SHARE)
                is_tied = is_tied or (is_bare and sentence.sort_of(Act.CHANGE) == "")
                if not is_work and (is_tied or self._names(sentence, item, own, is_quote)):
                    return seq
        return 0

    def _ties(self, item: Item, forms: list[frozenset[str]], sought: set[str], context: set[str]) -> dict[int, float]:
        """For a person's later messages, how many of the item's words each holds, whole or in part."""
        parts = {
            part for each in forms for part in each if len(part) >= _TELLING_PART and self._tokenizer.is_listed(part)
        }
        sought = (
            sought
            | parts
            | {
                p
                for term in sought.intersection(item.subject)
                for p in self._lexicon.parts(term)
                if len(p) >= _TELLING_PART
            }
        )
        words = self._index.said_since(item.sources[-1], SPEAKER + USER, sought, _LOOKED_AT) if sought else {}
        said = {seq: set(text.split()) for seq, text in words.items() if len(text) < _LONGEST}
        return {
            seq: sum(not tokens.isdisjoint(each) for each in forms) + _FROM_CONTEXT * len(tokens & context)
            for seq, tokens in said.items()
        }

    def _names(self, sentence: Sentence, item: Item, own: set[str], is_quote: bool) -> bool:
        """One shared word is chance, unless it stands in the very sentence of the change and is the item's name."""
        named = self._tokenizer.telling(sentence.text) if len(own) <= _STANDS_ALONE else set()
        is_outright = sentence.does(Act.REVERSE, Act.DROP) or sentence.sort_of(Act.CHANGE) == ""
        # Any word can name a choice. A rule or a fact has words that turn up in other matters.
        is_choice = is_quote or item.kind not in (Kind.RULE, Kind.FACT)
        if is_outright and is_choice and named & own:
            return True
        subject = {part for term in item.subject for part in (term, *self._lexicon.parts(term))}
        have_values = all(any(map(str.isdigit, text)) for text in (item.text, sentence.text))
        return bool(named & subject) and (is_outright or have_values)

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
    lexicon = workspace.detector().lexicon
    return next((item.superseded_by for item in siblings if item.superseded_by and _repeats(thread, item, lexicon)), "")


def outdate_twins(candidates: list[Candidate], lexicon: Lexicon) -> None:
    """One sentence can give a decision, a rule and a title. What outdates one outdates the others."""
    for old, one in permutations(candidates, 2):
        newer = "" if old.is_quote else old.outdated_by or old.item.superseded_by
        is_sibling = old.item.sources[0] == one.item.sources[0] and not (one.item.edited or one.outdated_by)
        if is_sibling and newer not in ("", one.item.id) and _repeats(one.item, old.item, lexicon):
            one.outdated_by = newer


def _repeats(item: Item, other: Item, lexicon: Lexicon) -> bool:
    own = set(lexicon.terms(item.text))
    return 2 * len(own.intersection(lexicon.terms(other.text))) > len(own)


def turned_down(sentence: Sentence, lexicon: Lexicon, *acts: Act) -> set[str]:
    """What follows the cue of one of the acts, such as "not", "instead of" or "forget"."""
    signals = filter(None, (sentence.signals.get(act) for act in acts))
    following = (sentence.text[signal.start :].partition(",")[0] for signal in signals)
    return {term for words in following for term in lexicon.terms(words)[:_NEGATED_TERMS]}


def _changes(sentence: Sentence) -> bool:
    """A mere "now" also reports progress: "it works now"."""
    is_news = sentence.does(Act.CLOSE, Act.FAULT) and not sentence.does(Act.FACT)
    is_change = sentence.does(Act.CHANGE) and not (is_news and sentence.sort_of(Act.CHANGE) == "faint")
    return (is_change or sentence.does(Act.REVERSE, Act.DROP)) and not sentence.does(Act.QUESTION, Act.ONCE)
