"""The packs' knowledge of single words: which ones carry meaning, their stems, and which are akin."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import Stemmer

from cortexd.text.fold import Folder
from cortexd.text.word_cache import WordCache, word_by_word

_WORD = re.compile(r"\d+(?:[.,:]\d+)+|[^\W_]+(?:'[a-z]{1,2}\b)?")
_LINK = re.compile(r"https?://\S+|'[/~][^'\n]{1,300}'|['\"]?(?<!\w)(?:~|[A-Z]:)?(?:[/\\][\w.-]+){3,}['\"]?")
_CLAUSE_END = re.compile(r"[,;:!?.…]$")
_TITLE_WORDS = 11
_TITLE_CHARS = 72
_SHORTEST_PART = 4
_COMPOUND_START = "babab"


@dataclass(frozen=True, slots=True)
class Language:
    stemmer: str
    words: dict[str, str]
    """The pack's word lists by name, each set apart by white space."""
    synonyms: dict[str, str]


class Lexicon:
    def __init__(self, folder: Folder, languages: list[Language]) -> None:
        """Raises KeyError for an unknown stemmer."""
        self._fold = folder.fold

        def listed(name: str, among: Iterable[Language] = languages) -> list[str]:
            return [word for language in among for word in self._fold(language.words[name]).split()]

        def numbered(name: str, first: int) -> list[tuple[str, int]]:
            places = (place for language in languages for place in enumerate(listed(name, [language]), first))
            return [(word, number) for number, spellings in places for word in spellings.split("/")]

        def ordered(name: str, first: int) -> dict[str, int]:
            return dict(numbered(name, first))

        self.abbreviations, self.ordinal_leads = set(listed("abbreviations")), set(listed("ordinal_leads"))
        self.weekdays, self.months, self.numbers = ordered("weekdays", 0), ordered("months", 1), ordered("numbers", 1)
        self._alternative = re.compile(rf",? (?:{'|'.join(map(re.escape, listed('alternatives'))) or '/'}) ")
        self.days_ago, self.periods = ordered("days_ago", 0), ordered("periods", 0)
        self.last, self.during, self.date_fillers = (set(listed(name)) for name in ("last", "during", "date_fillers"))
        self._stop_by_language = [{w.replace("'", "") for w in listed("stop", [language])} for language in languages]
        self._stop = set().union(*self._stop_by_language)
        forms = (entry.split("/") for entry in listed("forms"))
        self._listed = listed
        self._forms = {form: base for base, *others in forms for form in others}
        groups = (entry.split("/") for entry in listed("unstemmed"))
        self._unstemmed = {form: group[0] for group in groups for form in group}
        self._fillers = {word for name in ("stop", "vague", "common") for word in listed(name)}
        # Without PyStemmer's own cache, which costs more than the stemming.
        stemmers: dict[str, Callable[[str], str]] = {
            language.stemmer: Stemmer.Stemmer(language.stemmer, 0).stemWord
            for language in languages
            if language.stemmer
        }
        self._stemmers = list(stemmers.values())
        # Each language judges with its own stemmer: by another's, "care" would make "car" vague.
        self._vague = [
            (stem, set(map(stem, listed("vague", [language]))))
            for language in languages
            for stem in [stemmers.get(language.stemmer, str)]
        ]
        self._synonyms = {
            self.stem(word): self.stem(self._fold(meaning))
            for language in languages
            for meaning, words in language.synonyms.items()
            for word in self._fold(words).split()
        }
        self.common = set(map(self.root, listed("common")))
        self._terms_in = WordCache(lambda word: tuple(filter(None, map(self._term, _WORD.findall(word)))))
        # One message's sentences, titles and offers are asked for many times over.
        self.terms = lru_cache(maxsize=256)(self._find_terms)
        self.sequence = {word for language in languages for word in language.words["sequence"].split()}
        self.joiners, self.articles, self.myself = map(frozenset, map(listed, ("joiners", "articles", "myself")))
        self.list_words = self.joiners.union(listed("alternatives"))
        self.signs = {name: frozenset(listed(name)) for name in ("slips", "musings", "additions")}
        self.pointers, self.doubts = frozenset(listed("pointers")), frozenset(listed("doubts"))
        self.conditions, self.qualifiers = frozenset(listed("conditions")), frozenset(listed("qualifiers"))
        self._beliefs, self.ongoing = frozenset(listed("beliefs")), frozenset(listed("ongoing"))
        self.own_slips, self.fractions = frozenset(listed("own_slips")), frozenset(listed("fractions"))
        self.others, self.units = frozenset(listed("others")), dict[str, set[int]]()
        for unit, group in numbered("units", 0):
            self.units.setdefault(unit, set()).add(group)
        self.guide_words = frozenset(self.terms(" ".join(listed("guides"))))
        self.parts = WordCache(self._find_parts, 3000).__getitem__

    @cached_property
    def related(self) -> dict[str, list[str]]:
        """For each root, those of the words that are used for the same matter."""
        found: dict[str, list[str]] = defaultdict(list)
        for group in self._listed("related"):
            roots = list(dict.fromkeys(map(self.root, group.split("/"))))
            for root in roots:
                found[root] += [other for other in roots if other != root and other not in found[root]]
        return dict(found)

    @cached_property
    def idle(self) -> frozenset[str]:
        """The roots of the words that say nothing of what a text is about."""
        words = (word.partition("'")[0] for name in ("stop", "vague") for word in self._listed(name))
        return frozenset((*map(self.root, words), *self.common))

    @cached_property
    def everyday(self) -> frozenset[str]:
        """The endings of the words that are too common to have associations, and of those that have synonyms."""
        return frozenset(map(self.ending, (*self._listed("vague"), *self._listed("common"), *self._synonyms)))

    @cached_property
    def slips(self) -> frozenset[str]:
        return frozenset(map(self.root, self.signs["slips"]))

    @cached_property
    def denials(self) -> frozenset[str]:
        return frozenset(map(self.root, self._listed("denials")))

    @cached_property
    def framing(self) -> frozenset[str]:
        """The terms that say how a statement is meant, and add nothing to it."""
        return self.denials.union(self.terms(" ".join(self._listed("framing"))))

    @cached_property
    def opposites(self) -> list[frozenset[str]]:
        return [frozenset(group.split("/")) for group in self._listed("opposites")]

    @cached_property
    def generic(self) -> frozenset[str]:
        """The terms that can be added to a name without naming another thing, as in "the staging server"."""
        return frozenset(map(self.root, self._listed("generic")))

    @cached_property
    def rivals(self) -> list[frozenset[str]]:
        """Groups of terms for things of which one is used in the place of another."""
        return [frozenset(map(self.root, group.split("/"))) for group in self._listed("rivals")]

    @cached_property
    def _named_values(self) -> frozenset[str]:
        return frozenset(map(self.root, (*self.weekdays, *self.months, *self.numbers)))

    def is_a_value(self, root: str) -> bool:
        """A number, a weekday or a month."""
        return root[0].isdigit() or root in self._named_values

    def named(self, text: str) -> set[str]:
        """Its terms and its values. A weekday or a single digit is no term."""
        return {*self.terms(text), *self.values(text)}

    def denies(self, text: str) -> bool:
        return any(self.root(word.partition("'")[0]) in self.denials for word in self.words(text))

    def opens_a_doubt(self, words: list[str]) -> bool:
        """As in "I wonder whether", "not sure" and "glaube nicht"."""
        near = (words[max(at - 1, 0) : at + 2] for at, word in enumerate(words) if word in self._beliefs)
        return not self.doubts.isdisjoint(words) or any(self.denies(" ".join(stretch)) for stretch in near)

    def admits_a_slip(self, text: str) -> bool:
        return not self.signs["slips"].isdisjoint(self.words(text))

    def fold(self, text: str) -> str:
        return self._fold(text)

    def words(self, text: str) -> list[str]:
        """Folded, and without the punctuation between them."""
        return _WORD.findall(self._fold(text))

    def is_stop_word(self, word: str) -> bool:
        return word.replace("'", "") in self._stop

    def stop_words_of(self, words: Iterable[str]) -> set[str]:
        """Those of the language that the folded words are in: "hat" and "war" mean something in English."""
        plain = {word.replace("'", "") for word in words}
        counts = [len(plain & stop) for stop in self._stop_by_language]
        leading = [stop for stop, count in zip(self._stop_by_language, counts, strict=True) if 2 * count >= max(counts)]
        return set().union(*leading)

    def stem(self, word: str) -> str:
        # A word's language is unknown, so every stemmer cuts until none can: then "Migrationen"
        # and "migrations" end alike.
        for _ in range(2):
            uncut = word
            for stem in self._stemmers:
                # Stemmers cut more from a long word, so each is cut as if it ended a compound.
                cut = stem(_COMPOUND_START + word).removeprefix(_COMPOUND_START)
                if len(cut) >= _SHORTEST_PART or len(cut := stem(word)) >= _SHORTEST_PART:
                    word = cut
            if word == uncut:
                break
        return word[:-1] if len(word) == _SHORTEST_PART and word.endswith("s") and word.isalpha() else word

    def ending(self, word: str) -> str:
        """What is left of a folded word in the stem of a compound that it ends. That can be shorter than its stem."""
        return self.stem(_COMPOUND_START + word).removeprefix(_COMPOUND_START)

    def root(self, word: str) -> str:
        """What search knows a folded word by: its stem, or that of what it means."""
        stem = self._unstemmed.get(word) or self.stem(self._forms.get(word, word))
        # "Seit" has the stem of "Seite", and is no page.
        return stem if word in self._fillers else self._synonyms.get(stem, stem)

    def values(self, text: str) -> set[str]:
        """The numbers and the weekdays that a text names, which are mostly no terms."""
        words = self.words(text)
        days = (self.weekdays.get(word, self.weekdays.get(word[:-1])) for word in words)
        return {word for word in words if word[0].isdigit()} | {f"day {day}" for day in days if day is not None}

    def alternatives(self, text: str) -> list[str]:
        return self._alternative.split(text)

    def title(self, phrase: str, enough: int = 3) -> str:
        """The start of `phrase` as a title, or "" if it names nothing, as "it" or "something" do.

        It ends with the first clause by which it has `enough` terms.
        """
        words: list[str] = []
        weights: list[int] = []
        for word in _without_links(phrase).split():
            weight = 0 if word.startswith("@") else len(self.terms(word))
            if not words and not weight:
                continue
            is_break = word in ("-", "–", "—") or word.startswith("(")
            if len(words) == _TITLE_WORDS or len(" ".join([*words, word])) > _TITLE_CHARS:
                is_break = True
            elif sum(weights) < enough:
                is_break = False
            if is_break:
                while words and not weights.pop():
                    words.pop()
                break
            words.append(word)
            weights.append(weight)
            if _CLAUSE_END.search(word) and sum(weights) >= enough:
                break
        return " ".join(words).rstrip(",;:!?.… ")

    def _find_terms(self, text: str) -> tuple[str, ...]:
        """The stems of the words that say what `text` is about, in order and once each."""
        return tuple(dict.fromkeys(word_by_word(self._terms_in, self._fold(_without_links(text)))))

    def _term(self, word: str) -> str:
        if self.is_stop_word(word) or not 1 < len(word) < 50:
            return ""
        word = word.partition("'")[0]
        if any(stem(word) in vague for stem, vague in self._vague):
            return ""
        stem = self.stem(word)
        return self._synonyms.get(stem, stem)

    def _find_parts(self, term: str) -> tuple[str, ...]:
        """What a term could be a compound of: each start and end that is long enough to be a word."""
        cuts = range(_SHORTEST_PART, len(term) - 2) if term.isalpha() else ()
        pieces = [piece for cut in cuts for piece in (term[:cut], term[-cut:])]
        return tuple(map(self._synonyms.get, pieces, pieces))


def _without_links(text: str) -> str:
    return _LINK.sub("", text) if "/" in text or "\\" in text else text
