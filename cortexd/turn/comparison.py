"""Measures on a memory and a later message, which tell whether the one changes the other."""

import math
import re
from collections.abc import Callable, Container
from typing import NamedTuple

from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.store.index import SPEAKER
from cortexd.text.lexicon import Lexicon
from cortexd.text.tokens import Tokenizer
from cortexd.turn.parallels import Outline, outline, parallels
from cortexd.turn.revision import turned_down
from cortexd.turn.situation import About

_GRAM = 5
"""In letters."""
_MOST_DIGITS = 20
_CLOSE = 0.5
"""Between two numbers' logarithms. A new rent is near the old one."""
_NUMBER = re.compile(r"([£$€]?)(\d+)((?:[.,:]\d+)*) ?([^\W\d_]{1,5}|[%€°])?")


class Statement(NamedTuple):
    """One side of a comparison."""

    tokens: list[str]
    telling: set[str]
    situations: About
    around: set[str]
    """The telling words of the reply and, for a bare answer, of what it answers."""


class Particulars(NamedTuple):
    values: set[str]
    sorts: set[tuple[str, object]]
    """Of those values, such as a number of four digits."""
    sizes: set[float]
    """The logarithms of the numbers."""


class Later(NamedTuple):
    """A later message, read once for all the memories that it is compared with."""

    sentences: list[tuple[Sentence, set[str], set[str]]]
    """Each with its tokens, and with what it turns down."""
    outlines: list[Outline]
    particulars: Particulars
    signs: dict[str, float]


class Earlier(NamedTuple):
    """A memory, read once for all that it is compared with."""

    item: Item
    statement: Statement
    outline: Outline
    particulars: Particulars


def read_earlier(item: Item, statement: Statement, lexicon: Lexicon) -> Earlier:
    return Earlier(item, statement, outline(statement.tokens, lexicon), _particulars_of(item.text, lexicon))


def compare(
    earlier: Earlier,
    new: Statement,
    later: Later,
    worth: Callable[[set[str]], float],
    asked: Container[str],
    lexicon: Lexicon,
) -> dict[str, float]:
    """`worth` tells how rare words are, and `asked` are those of the prompt."""
    measures = _likeness(earlier.statement, new, worth, lexicon) | parallels(earlier.outline, later.outlines, asked)
    measures |= _speech(earlier.item, earlier.statement, later)
    measures |= _by_values(earlier.particulars, later.particulars) | later.signs
    return measures | _by_sign(measures)


def read(sentences: list[Sentence], text: str, tokenizer: Tokenizer, lexicon: Lexicon) -> Later:
    """`sentences` are those of `text` that state something."""
    tokenized = [(one, tokenizer.tokens(one.text)) for one in sentences]
    words = lexicon.words(text)
    return Later(
        [(one, set(tokens), turned_down(one, lexicon, Act.REVERSE, Act.DROP)) for one, tokens in tokenized],
        [outline(tokens, lexicon) for _, tokens in tokenized],
        _particulars_of(text, lexicon),
        {name: 1.0 for name, signs in lexicon.signs.items() if not signs.isdisjoint(words)},
    )


def telling(tokens: list[str], lexicon: Lexicon) -> set[str]:
    """Two texts share a number by chance."""
    return {token for token in set(tokens) - lexicon.idle if token[0] != SPEAKER and not token.isdigit()}


def _likeness(old: Statement, new: Statement, worth: Callable[[set[str]], float], lexicon: Lexicon) -> dict[str, float]:
    common = old.telling & new.telling
    only_old, only_new = old.telling - common, new.telling - common
    related = {other for token in only_old for other in lexicon.related.get(token, ())}
    return {
        "words": worth(common) ** 0.5,
        "share of the memory": len(common) / (len(old.telling) or 1),
        "share of the later words": len(common) / (len(new.telling) or 1),
        "parts of words": min(len(_grams(only_old) & _grams(only_new)), 4) ** 0.5,
        "related words": min(len(related & only_new), 2),
        "words around the memory": worth(old.around & new.telling) ** 0.5,
        "words around the later one": worth(old.telling & new.around) ** 0.5,
        "situation": old.situations.cosine(new.situations),
        "length of the memory": math.log(len(old.telling) + 1),
        "length of the later words": math.log(len(new.telling) + 1),
    }


def could_correct(old: Statement, new: Statement, lexicon: Lexicon) -> bool:
    """Whether a person's next words are worth comparing. Most merely go on."""
    has_values = all(any(map(lexicon.is_a_value, one.tokens)) for one in (old, new))
    return has_values or not (old.telling.isdisjoint(new.telling) and lexicon.slips.isdisjoint(new.tokens))


def _speech(item: Item, old: Statement, later: Later) -> dict[str, float]:
    """What the later message does, and whether it names the memory in doing so."""
    measures: dict[str, float] = {}
    for sentence, tokens, refused in later.sentences:
        is_named = not old.telling.isdisjoint(tokens)
        for act, signal in sentence.signals.items():
            name = f"{act} {signal.label}".strip() if act is Act.CHANGE else act
            measures |= {name: 1, f"{name}, naming it": 1} if is_named else {name: 1}
        if not old.telling.isdisjoint(refused):
            measures["turns it down"] = 1
    if item.subject and item.kind is not Kind.THREAD:
        said = {term for sentence, _, _ in later.sentences for term in sentence.terms}
        measures["subject named"] = len(said.intersection(item.subject)) / len(item.subject) - 0.5
    return measures


def _by_sign(measures: dict[str, float]) -> dict[str, float]:
    """Likeness means one thing in words that announce a change, and another in words that do not."""
    is_announced = any(act in measures for act in (Act.CHANGE, Act.REVERSE, Act.DROP))
    sign = "announced" if is_announced else "with another value" if measures["another value"] else "with no sign"
    return {sign: 1, **{f"{name}, {sign}": measures[name] for name in ("words", "share of the memory", "situation")}}


def as_next_words(measures: dict[str, float]) -> dict[str, float]:
    """A person's next words often go on about the same thing, and a correction often does not name it."""
    names = (
        "slips",
        "announced",
        "words",
        "another value",
        "same sort of number",
        "same sort of weekday",
        "length of the later words",
    )
    return {"next words": 1, **{f"{name}, next": measures.get(name, 0) for name in names}}


def taken_up(old: Statement, new: Statement, measures: dict[str, float]) -> int:
    """How many of a memory's words the reply brings in by itself, where the person's words give no sign of a change."""
    signs = ("change", Act.REVERSE, Act.DROP, "slips", "restated", "same sort of")
    if any(
        value and name.startswith(signs) and not name.startswith("change faint") for name, value in measures.items()
    ):
        return 0
    return len(old.telling & new.around)


def _by_values(old: Particulars, new: Particulars) -> dict[str, float]:
    """Whether both give a value, of the same sort, and another one."""
    before, after, sorts = old.values, new.values, old.sorts & new.sorts
    distance = min((abs(one - other) for one in old.sizes for other in new.sizes - {one}), default=math.inf)
    return {
        "number close by": distance < _CLOSE,
        "number not far off": _CLOSE <= distance < 2 * _CLOSE,
        "value in one alone": bool(before) != bool(after),
        "same values": bool(before) and before == after,
        "another value": bool(before and after - before),
        "old value beside another": bool(before & after and after - before),
        **{f"same sort of {sort}": 1 for sort, _ in sorts if before != after},
    }


def _particulars_of(text: str, lexicon: Lexicon) -> Particulars:
    words, values = lexicon.words(text), lexicon.values(text)
    found: set[tuple[str, object]] = {("month", "")} if not lexicon.months.keys().isdisjoint(words) else set()
    found.update(("weekday", "") for value in values if not value[0].isdigit())
    sizes = set()
    for sign, digits, rest, unit in _NUMBER.findall(lexicon.fold(text)):
        sizes.add(math.log1p(float((digits + "".join(filter(str.isdigit, rest)))[:_MOST_DIGITS])))
        found.add(("number", (min(len(digits), 5), rest[:1])))
        found.update(("unit", name) for name in (sign, unit) if name and not lexicon.is_stop_word(name))
    return Particulars(values, found, sizes)


def _grams(tokens: set[str]) -> set[str]:
    return {token[at : at + _GRAM] for token in tokens for at in range(len(token) - _GRAM + 1)}
