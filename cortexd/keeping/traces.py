"""Finds where in a text something that is to be forgotten stands."""

import re
from collections.abc import Callable, Iterator, Sequence

from cortexd.detect.detector import Detector
from cortexd.memory import facts, matching
from cortexd.model.events import ASSISTANT, GAP
from cortexd.model.items import LASTING, Item, Kind
from cortexd.store.erasure import Span, without
from cortexd.text.lexicon import Lexicon
from cortexd.text.values import values_in
from cortexd.text.variation import variation

Test = Callable[[str], bool]
_WORD = re.compile(r"\w+")
_LINE = re.compile(r"[^\n]*\w[^\n]*")
_TRAILING = re.compile(r"[^\w\s]*")


def pieces(text: str, role: str, detector: Detector) -> list[tuple[Span, int]]:
    """Every stretch of `text`: its sentences with their indexes, and with -1 the lines of what is not prose."""
    found, at = [], 0
    for sentence in detector.analyse(text, role).sentences:
        if sentence.line >= 0 and (span := _locate(sentence.text, text, at)):
            found += [*_lines(text, at, span[0]), (span, sentence.index)]
            at = span[1]
    return [*found, *_lines(text, at, len(text))]


def spans_in(text: str, role: str, detector: Detector, test: Test, sentence: int | None = None) -> list[Span]:
    """The pieces that pass `test`, and the sentence with this index."""
    found = pieces(text, role, detector)
    return [s for s, index in found if text[slice(*s)] != GAP and (index == sentence or test(text[slice(*s)]))]


def cut_from(text: str, detector: Detector, test: Test) -> str:
    """For text outside messages."""
    return without(text, spans_in(text, ASSISTANT, detector, test)) if test(text) else text


def says(item: Item, detector: Detector, spared: Sequence[Item] = ()) -> Test:
    """Passes text that states the item in full, wherever it stands, but for the wording of a `spared` one."""
    terms = detector.lexicon.terms
    own, literal = set(terms(item.text)), _literal(item)

    def test(text: str) -> bool:
        text = _beside(spared, text, detector.lexicon)
        return (len(own) > 1 and own <= set(terms(text))) or (" " in literal and literal in text.casefold())

    return test


def look_alikes(item: Item, items: Sequence[Item], detector: Detector) -> list[Item]:
    """Those that have all of this one's terms, and yet reverse it, or are of another, such as "Anna's son"."""
    lexicon, in_full = detector.lexicon, says(item, detector)

    def differs(other: Item) -> bool:
        varied = variation(lexicon, item.text, other.text)
        # "Never mention that she is ill" has a "not" too.
        is_turned = varied.is_swapped or varied.is_denial or varied.has_other_value or varied.has_opposite
        if is_turned and varied.keeps_the_terms and (item.superseded_by == other.id or other.superseded_by == item.id):
            return True
        are_facts = item.kind is other.kind is Kind.FACT
        return are_facts and (varied.is_swapped or facts.is_of_another_thing(lexicon, item, other, announced=False))

    if item.kind not in LASTING or telling_values(item):
        return []
    return [one for one in items if one.kind in LASTING and one.id != item.id and in_full(one.text) and differs(one)]


def telling_values(item: Item) -> list[str]:
    """Those that few other things have, such as a code."""
    return sorted(value for value in values_in(item.text) if len(value) > 3)


def _beside(spared: Sequence[Item], text: str, lexicon: Lexicon) -> str:
    """ "Never use pnpm" holds the words of "use pnpm", and does not say that."""
    for item in spared:
        if lexicon.denies(item.text) or not lexicon.denies(text):
            text = re.sub(re.escape(item.text.rstrip("….!?")), " ", text, flags=re.IGNORECASE)
    return text


def _literal(item: Item) -> str:
    return item.text.rstrip("….!?").casefold()


def touches(item: Item, detector: Detector, others: Sequence[Item] = (), spared: Sequence[Item] = ()) -> Test:
    """Passes text that repeats, rewords or answers the item. For its source messages and their neighbours.

    Text that is merely like it is about one of `others` if it is more like that, or is that and says otherwise.
    """
    lexicon, in_full = detector.lexicon, says(item, detector)
    own = lexicon.terms(item.text)
    told = (item.next_step, item.detail * (item.kind in (Kind.THREAD, Kind.DECISION)))
    differing = [one.text.rstrip("….!?") for one in others if variation(lexicon, item.text, one.text).revises]
    values = {term for term in own if len(term) > 2 and any(map(str.isdigit, term))}

    def test(text: str) -> bool:
        terms = lexicon.terms(text := _beside(spared, text, lexicon))
        common = matching.shared(lexicon, terms, own)
        if in_full(text) or not values.isdisjoint(terms):
            return True
        is_alike = common and common >= min(len(own), len(terms)) / 2 and not any(one in text for one in differing)
        if is_alike and all(matching.shared(lexicon, terms, lexicon.terms(one.text)) <= common for one in others):
            return True
        return any(part and part.rstrip("….!?") in " ".join(text.replace("*", "").split()) for part in told)

    return test


def mentions(query: str, detector: Detector, *, exact: bool = False) -> Test:
    """Passes text that holds the query, but not inside a longer word; or all of its words, in any form unless exact."""
    if exact:
        tests = list(map(_whole, query.split()))
        return lambda text: bool(tests) and all(test(text) for test in tests)
    tokenizer, literal = detector.tokenizer, _whole(query)
    wanted = set(tokenizer.tokens(query))
    return lambda text: literal(text) or (bool(wanted) and wanted <= set(tokenizer.tokens(text)))


def _whole(words: str) -> Test:
    pattern = re.compile(rf"(?<![^\W\d_]){re.escape(words.casefold())}(?![^\W\d_])")
    return lambda text: pattern.search(text.casefold()) is not None


def _locate(sentence: str, text: str, start: int) -> Span | None:
    """A sentence has lost its markup and spacing, so if need be its words are looked for one by one."""
    if (at := text.find(sentence, start)) >= 0:
        return at, at + len(sentence)
    words, end = _WORD.findall(sentence), start
    for word in words:
        if (at := text.find(word, end)) < 0:
            return None
        end = at + len(word)
    at = end
    for word in reversed(words):
        at = text.rfind(word, start, at)
    return (at, _TRAILING.match(text, end).end()) if words else None  # type: ignore[union-attr]


def _lines(text: str, start: int, end: int) -> Iterator[tuple[Span, int]]:
    for line in _LINE.finditer(text, start, end):
        if line[0].strip(" `~*-.)0123456789") or len(line[0].strip()) > 3:  # more than a list's mark
            yield line.span(), -1
