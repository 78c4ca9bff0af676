"""Checks each entry of a model's answer against what the model was shown. One bad entry costs only itself."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, tzinfo
from typing import Any

from cortexd.llm.prompt import Prompt, Said
from cortexd.llm.shape import FIELDS, LABELS, key_of
from cortexd.memory import matching
from cortexd.model import times
from cortexd.model.findings import STATEMENTS, Finding, Sort
from cortexd.model.items import LASTING, TEXT_CHARS, Kind
from cortexd.text.lexicon import Lexicon
from cortexd.text.phrases import shorten
from cortexd.text.redact import REDACTED, redact

_PER_MESSAGE = 4
"""Of one sort. A model that finds more has lost its way."""
_BESIDE_OTHERS = (Sort.THREAD, Sort.MOOD)
_FULL_TERMS = 3
"""Of a quotation that can stand alone."""
_TITLE_CHARS = 80
_HINTS = 15
_GROUNDED = 1 / 3
_FURTHEST_DUE_DAYS = 730
_WORD, _NUMBER = re.compile(r"\w+"), re.compile(r"\d(?:.*\d)?")
_SENTENCE_END = re.compile(r"[.!] ")
_NO_ID = ("", "none", "null", "new", "n/a")
_TARGETS = {
    Sort.THREAD: (Kind.THREAD,),
    Sort.WAIT: (Kind.THREAD,),
    **{Sort(kind): LASTING for kind in LASTING},
    Sort.CLOSURE: (Kind.THREAD, Kind.WAIT, Kind.COMMITMENT),
}


def read_answer(value: dict[str, Any], prompt: Prompt, lexicon: Lexicon, zone: tzinfo) -> tuple[list[Finding], int]:
    """The findings that hold, in the order of their messages, and how many entries were dropped."""
    checker, found, proposed = _Checker(prompt, lexicon, zone), [], 0
    for sort in Sort:
        entries = value.get(key_of(sort)) or []
        entries = [e for e in (entries if isinstance(entries, list) else [entries]) if not _says_nothing(sort, e)]
        proposed += len(entries)
        held = dict.fromkeys(filter(None, (checker.check(sort, entry) for entry in entries[:500])))
        for said in prompt.messages:
            found += [finding for finding in held if finding.seq == said.seq][:_PER_MESSAGE]
    # Who files the same words as a decision, a wait and a rule has not understood them.
    filed = Counter(quote for quote, _ in {(f.quote, f.sort) for f in found if f.sort not in _BESIDE_OTHERS})
    found = [finding for finding in found if finding.sort in _BESIDE_OTHERS or filed[finding.quote] < 3]
    return sorted(found, key=lambda finding: finding.seq), proposed - len(found)


def _says_nothing(sort: Sort, entry: Any) -> bool:
    return sort is Sort.MOOD and (entry.get("mood") if isinstance(entry, dict) else entry) in ("neutral", "", None)


class _Checker:
    def __init__(self, prompt: Prompt, lexicon: Lexicon, zone: tzinfo) -> None:
        self._prompt, self._lexicon, self._zone = prompt, lexicon, zone
        talk = " ".join(f"{said.event.sender} {said.prose}" for said in prompt.messages)
        self._words = set(lexicon.words(f"{prompt.background} {talk}"))
        self._terms = lexicon.terms(f"{prompt.background} {talk}")
        # The call names its day, and a careful model adds the year to a date.
        year = times.to_datetime(prompt.messages[0].event.at, zone).year
        self._numbers = {*_numbers(self._words), str(year), str(year + 1)}

    def check(self, sort: Sort, entry: Any) -> Finding | None:
        if not isinstance(entry, dict):
            return None
        fields = {field: _text(entry.get(key)) for key, field in FIELDS[sort].items()}
        quote = _text(entry.get("quote"))
        if (said := self._quoted(quote, entry.get("message"))) is None:
            return None
        if fields.get("target", "").lower() in _NO_ID:
            fields["target"] = ""
        note = self._prompt.notes.get(fields["target"])
        if (fields["target"] or sort is Sort.CLOSURE) and (note is None or note.kind not in _TARGETS[sort]):
            return None
        if "text" in fields and not self._is_grounded(fields["text"]):
            # Models work out dates and sums, which nothing vouches for. The quoted sentence then stands as it was said.
            has_own_words = sort in STATEMENTS and len(self._lexicon.terms(quote)) >= (1 if note else _FULL_TERMS)
            if not (sort is Sort.THREAD and note) and not (has_own_words and self._has_said_words(fields["text"])):
                return None
            fields["text"] = ""
        if not self._is_grounded(fields.get("detail", "")) or fields["detail"] == fields["text"]:
            fields["detail"] = ""
        if not self._words.issuperset(self._lexicon.words(fields.get("who", ""))):
            fields["who"] = ""
        if sort is Sort.THREAD:
            fields["text"] = shorten(fields["text"].rstrip("."), _TITLE_CHARS)
        if sort in LABELS:
            fields["label"] = label if (label := fields["label"].lower()) in LABELS[sort] else LABELS[sort][0]
        if sort is Sort.COMMITMENT:
            fields["label"] = self._day(fields["label"], said)
        if "hints" in fields:
            fields["hints"] = self._hints(fields["hints"], fields["text"])
        finding = Finding(sort, said.seq, quote, **fields)
        return finding.replacing(note.id, note.kind) if note and note.kind in LASTING else finding

    def _quoted(self, quote: str, number: Any) -> Said | None:
        """The message that holds the quotation. Models miscount, so the number only says where to look first."""
        words = self._lexicon.words(quote)
        messages = list(enumerate(self._prompt.messages, 1))
        for place, said in sorted(messages, key=lambda pair: str(pair[0]) != str(number)):
            own = self._lexicon.words(said.prose)
            # A lone word proves nothing, unless it is a sentence, or most of what was said.
            sentences = map(self._lexicon.words, _SENTENCE_END.split(said.prose))
            is_telling = len(words) > 1 or (str(place) == str(number) and (len(own) < 4 or words in sentences))
            if words and is_telling and f" {' '.join(words)} " in f" {' '.join(own)} ":
                return said
            if len(words) == 1 and len(quote) > 3 and not quote.isascii() and quote in said.prose:
                return said  # a script without spaces
        return None

    def _is_grounded(self, text: str) -> bool:
        """A true quotation can carry invented text. Enough of its words, and all its numbers, must have been said."""
        return self._has_said_words(text) and _numbers(self._lexicon.words(text)) <= self._numbers

    def _has_said_words(self, text: str) -> bool:
        terms = self._lexicon.terms(text.replace(REDACTED, ""))
        known = matching.shared(self._lexicon, terms, self._terms)
        return known > 0 and known >= _GROUNDED * len(terms)

    def _hints(self, given: str, text: str) -> str:
        """Nothing vouches for them, so they are put in an order in which they can say nothing."""
        terms, own = self._lexicon.terms, set(self._lexicon.terms(text))
        words = dict.fromkeys(_WORD.findall(given.replace(REDACTED, "").lower()))
        return " ".join(sorted([word for word in words if not own.issuperset(terms(word))][:_HINTS]))

    def _day(self, text: str, said: Said) -> str:
        with suppress(ValueError):
            due, today = date.fromisoformat(text[:10]), times.to_datetime(said.event.at, self._zone).date()
            if 0 <= (due - today).days <= _FURTHEST_DUE_DAYS:
                return due.isoformat()
        return ""


def _numbers(words: Iterable[str]) -> set[str]:
    """Without their units, so that "12h" and "12 h" are one."""
    return {found[0] for found in map(_NUMBER.match, words) if found}


def _text(value: Any) -> str:
    if not isinstance(value, str):
        return ""
    printable = "".join(character if character.isprintable() else " " for character in value[: 8 * TEXT_CHARS])
    return shorten(redact(printable), TEXT_CHARS)
