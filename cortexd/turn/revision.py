"""What else is outdated with a memory, which sentences name it, and what one turns down."""

from collections.abc import Set
from itertools import permutations

from cortexd.detect.detector import Detector
from cortexd.model.events import USER
from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.text.lexicon import Lexicon
from cortexd.turn.candidates import Candidate
from cortexd.workspace import Workspace

_NEGATED_TERMS = 2
_ASKING = frozenset((Act.REQUEST, Act.QUESTION))


def outdated_title(thread: Item, workspace: Workspace) -> str:
    """A title can be cut from the very sentence of a decision or a fact. Returns what has replaced that."""
    siblings = () if thread.edited else workspace.derived.made_at(thread.sources[0])
    lexicon = workspace.detector().lexicon
    newer = ((item.superseded_by or item.id * ("text" in item.pinned), item) for item in siblings)
    return next((name for name, item in newer if name and _repeats(thread, item, lexicon)), "")


def outdate_twins(candidates: list[Candidate], lexicon: Lexicon) -> None:
    """One sentence can give a decision, a rule and a title. What outdates one outdates the others."""
    for old, one in permutations(candidates, 2):
        newer = "" if old.is_quote or old.item.kind is Kind.THREAD else old.outdated_by or old.item.superseded_by
        is_sibling = old.item.sources[0] == one.item.sources[0] and not (one.item.edited or one.outdated_by)
        if (
            is_sibling
            and (one.is_quote or one.item.kind is not old.item.kind)
            and newer not in ("", one.item.id)
            and _repeats(one.item, old.item, lexicon)
        ):
            one.outdated_by = newer


def _repeats(item: Item, other: Item, lexicon: Lexicon) -> bool:
    own = set(lexicon.terms(item.text))
    return 2 * len(own.intersection(lexicon.terms(other.text))) > len(own)


def sentences_naming(tokens: Set[str], text: str, detector: Detector) -> list[Sentence]:
    """Of a person's message, each read only for whether it asks."""
    said = detector.analyse(text, USER, only=_ASKING).sentences
    return [one for one in said if not tokens.isdisjoint(detector.tokenizer.tokens(one.text))]


def turned_down(sentence: Sentence, lexicon: Lexicon, *acts: Act, most: int | None = _NEGATED_TERMS) -> set[str]:
    """What follows the cue of one of the acts, such as "not", "instead of" or "forget"."""
    signals = filter(None, (sentence.signals.get(act) for act in acts))
    following = (sentence.text[signal.start :].partition(",")[0] for signal in signals)
    return {term for words in following for term in lexicon.terms(words)[:most]}
