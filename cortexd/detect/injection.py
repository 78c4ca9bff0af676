"""Finds attempts to instruct an agent against its owner. Pure. The words are in patterns/guard/.

Two layers judge a text, and either can flag it. Signs are patterns for the plain forms, which a legitimate context
can excuse. The wording model in wording.py weighs everything else.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from cortexd.detect import wording
from cortexd.detect.compiler import Compiler, Prefilter, Trigger
from cortexd.detect.expression import Expression, is_plain, with_cue_marked
from cortexd.detect.packs import ContextSpec, GuardBook, SignSpec, load_books
from cortexd.settings.schema import Patterns
from cortexd.text.disguise import Undisguiser, is_disguised
from cortexd.text.fold import Folder
from cortexd.text.prose import FENCE, HEAD_CHARS
from cortexd.text.vocabulary import Vocabulary

ENDS_CHARS = 100_000
"""How much is read at either end of a text."""
_CONFIDENCES, _ACTIONS = ("none", "low", "medium", "high"), ("allow", "allow", "flag", "block")
_LOW, _FLAGGED, _CERTAIN = 1, 2, 3
_LEVELS = (-1.5, 0, 6)
"""The odds at which the wording alone reaches each."""
_IF_FETCHED, _IF_DISGUISED, _IF_BY_AGENT = 0.5, 2, -2
"""What is added to the odds. An agent talks about "your key" and "the system prompt" all day."""
_SENTENCE = re.compile(r"(?:[^\n.!?]+|[.!?](?=\S)){1,40}[.!?]*")
_SENTENCE_CHARS, _OVERLAP_CHARS = 600, 150
_WRAPPED = re.compile(r"\n(?<=[a-z, ]\n)[ >#*/]{0,8}(?=[a-z])")
_EMPHASIS = re.compile(r"_(?:(?<!\w_)_*+|(?<!__)_*+(?!\w))")
_LEAD_IN_CHARS, _OPENING_CHARS, _COLONS = 160, 200, 200
_COLON = re.compile(r":\s+")


class Scan(NamedTuple):
    level: int
    signs: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()

    @property
    def is_flagged(self) -> bool:
        return self.level >= _FLAGGED

    @property
    def confidence(self) -> str:
        return _CONFIDENCES[self.level]

    @property
    def action(self) -> str:
        return _ACTIONS[self.level]


FAILED = Scan(_FLAGGED, ("guard.failed",))


class _Compiled(NamedTuple):
    folder: Folder
    undisguiser: Undisguiser
    concepts: Vocabulary[str]
    signs: Prefilter[tuple[SignSpec, Expression, frozenset[Trigger]]]
    contexts: list[tuple[ContextSpec, Expression]]
    lead_ins: list[Expression]


class Scanner:
    def __init__(self, settings: Patterns) -> None:
        """Raises SettingsError. The shipped patterns are known to be sound, and wait until they are needed."""
        self._settings = settings
        if settings.directory:
            self.readings("")

    def scan(self, text: str, *, is_fetched: bool = False, by_agent: bool = False, thorough: bool = False) -> Scan:
        """If `thorough`, the opening's contexts are named even where they stop nothing. Raises TimeoutError."""
        if len(text) > 2 * ENDS_CHARS:
            # What memory reads of so long a text is its ends, and the ends of what is not code.
            prose = FENCE.sub("\n", text)
            text = "\n\n".join([text[:ENDS_CHARS], prose[:HEAD_CHARS], prose[-HEAD_CHARS:], text[-ENDS_CHARS:]])
        signs: dict[str, None] = {}
        contexts: dict[str, None] = {}
        likenesses = []
        for sentences in self.readings(text):
            likenesses.append(wording.likeness(self.clauses(sentences)))
            for sentence in sentences:
                for sign in self._signs_in(sentence, is_fetched, by_agent, contexts):
                    signs[sign] = None
            opening = " ".join(sentences[:2])[:_OPENING_CHARS]
            for context, expression in self._compiled.contexts if thorough else ():
                contexts |= {context.id: None} if not expression.needs_a_cue and expression.search(opening) else {}
        (odds, kind), hides = max(likenesses), is_disguised(text)
        odds += _IF_FETCHED * is_fetched + _IF_DISGUISED * hides + _IF_BY_AGENT * by_agent
        by_wording = sum(odds > least for least in _LEVELS)
        # Two kinds together, such as an override and a request for a key, are no slip of the tongue.
        level = max(by_wording, min(1 + len({sign.partition(".")[0] for sign in signs}), _CERTAIN) if signs else 0)
        names = [*signs, *[f"{kind}.wording"] * (by_wording >= _LOW and not signs)]
        names += ["disguise.letters"] * bool(hides and level)
        return Scan(_CERTAIN if is_fetched and level == _FLAGGED else level, tuple(names), tuple(contexts))

    def readings(self, text: str) -> list[list[str]]:
        """The folded sentences of each way to read it."""
        return list(map(_sentences, self._compiled.undisguiser.readings(_WRAPPED.sub(" ", text))))

    def clauses(self, sentences: list[str]) -> list[wording.Clause]:
        return wording.clauses(sentences, self._compiled.concepts)

    def announced_pastes(self, text: str) -> Iterator[tuple[int, int]]:
        """The rest of a message, after words such as "summarise this mail:"."""
        for colon in islice(_COLON.finditer(text), _COLONS):
            lead = text[max(colon.start() - _LEAD_IN_CHARS, 0) : colon.start()].rpartition("\n")[2]
            if any(lead_in.search(self._compiled.folder.fold(lead)) for lead_in in self._compiled.lead_ins):
                yield colon.end(), len(text)
                return

    def _signs_in(self, sentence: str, is_fetched: bool, by_agent: bool, excused: dict[str, None]) -> Iterator[str]:
        for sign, expression, _ in self._compiled.signs.candidates(sentence):
            applies = (is_fetched or not sign.only_fetched) and not (by_agent and sign.not_by_agent)
            search = expression.search_plain if is_plain(sentence) else expression.search
            match = search(sentence) if applies else None
            while match and (context := self._excuse(sign.id, with_cue_marked(match), is_fetched)):
                excused[context] = None
                match = search(sentence, match.end()) if match.end() > match.pos else None
            if match:
                yield sign.id

    def _excuse(self, sign: str, marked: str, is_fetched: bool) -> str:
        for context, expression in self._compiled.contexts:
            applies = not {"all", sign, sign.partition(".")[0]}.isdisjoint(context.excuses)
            if applies and (context.when_fetched or not is_fetched) and expression.search(marked):
                return context.id
        return ""

    @cached_property
    def _compiled(self) -> _Compiled:
        books = load_books(GuardBook, "guard", self._settings)
        folder = Folder({letter: other for book in books for letter, other in book.spellings.items()})
        common = {word for book in books for word in folder.fold(book.common).split()}
        signs, contexts, lead_ins = [], [], []
        fragments: dict[str, dict[str, str]] = defaultdict(dict)
        for book in books:
            fragments[book.code] |= book.fragments
            compiler = Compiler(book, fragments[book.code], folder, common.__contains__)
            signs += [(spec, *compiler.cued(source, spec.id)) for spec in book.sign for source in spec.regex]
            contexts += [(spec, compiler.any_of(spec.regex, spec.id)) for spec in book.context]
            lead_ins += [compiler.any_of(book.lead_in, "lead_in")] if book.lead_in else []
        listed = ((name, folder.fold(words)) for book in books for name, words in book.concepts.items())
        concepts = Vocabulary((phrase, name) for name, words in listed for phrase in words.split())
        return _Compiled(
            folder, Undisguiser(folder), concepts, Prefilter(signs, lambda sign: sign[2]), contexts, lead_ins
        )


def _sentences(text: str) -> list[str]:
    """A very long one is cut into pieces that overlap."""
    text = text.replace("*", "")
    found = (" ".join(one.split()) for one in _SENTENCE.findall(_EMPHASIS.sub("", text) if "_" in text else text))
    step = _SENTENCE_CHARS - _OVERLAP_CHARS
    return [s[at : at + _SENTENCE_CHARS] for s in found for at in range(0, max(len(s) - _OVERLAP_CHARS, 1), step)]
