"""A value that is put right without the statement being said again: "sorry, I meant 120", or "9443, not 8443".

A wrong guess would put words in the person's mouth, so it must be plain which value is meant.
"""

import re

from cortexd.memory import commitments, matching
from cortexd.memory.turn import Turn
from cortexd.model.events import USER
from cortexd.model.items import BY_ITS_PLACE, LASTING, PUT_RIGHT, Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.model.times import HOUR
from cortexd.text.lexicon import Lexicon
from cortexd.text.particulars import WEEKDAY, Particular, replaced, sole_particular, take_apart
from cortexd.text.values import VALUE, has_another, values_in

_BARE = 1
"""In terms."""
_A_NOD = 3
"""In words."""
_AN_EXCHANGE = 2
_OPENING = 3
"""In sentences."""
_SHORT, _LONGEST = 100, 2000
"""In characters, of such words and of the exchange before them. In a longer one, they could mean too much."""
_STARRED = re.compile(r"\*[^*\s][^*]*|[^*]*[^*\s]\*")


def hear(turn: Turn) -> Sentence | None:
    """Returns the sentence that puts one right, or that means to and says nothing else."""
    lexicon, opening = turn.lexicon, turn.sentences[:_OPENING]
    if not any(one.does(Act.NEGATION) for one in opening) and not _admits_a_slip(turn):
        return None
    # Before the value, nothing but "oh" and "sorry" may stand.
    sentence = next((one for one in opening if not lexicon.signs["slips"].issuperset(lexicon.words(one.text))), None)
    if sentence is None or len(sentence.text) > _SHORT or sentence.text.endswith("?"):
        return None
    named, words = take_apart(sentence.text, lexicon)
    if not named:
        return None
    rest = set(words) - lexicon.signs["slips"] - lexicon.pointers
    if "ends_asking" not in turn.dialogue.heard and (
        _of_the_last_words(turn, sentence, named, rest) or _of_an_older_fact(turn, sentence)
    ):
        return sentence
    # Recall offers it beside what it may correct. By itself it is no thread, decision or promise.
    return sentence if _is_own(turn) and not lexicon.terms(" ".join(rest)) else None


def _of_the_last_words(turn: Turn, sentence: Sentence, named: list[Particular], rest: set[str]) -> bool:
    """`rest` has the sentence's words that are no value and no apology."""
    if not turn.dialogue.exchange:
        return False
    seq, (before, *replies) = turn.dialogue.exchange[0], map(turn.notes.archive.event, turn.dialogue.exchange)
    reply = " ".join(one.text for one in replies)
    if before.speaker != turn.event.speaker or turn.event.at - before.at > HOUR or len(before.text + reply) > _LONGEST:
        return False
    items = [item for kind in Kind for item in turn.notes.resting_on(kind, seq) if may_change(turn, item)]
    # An item's text stands in for a message that has aged out.
    said = before.text or max((item.text for item in items), key=len, default="")
    swap = _swap(turn, sentence, named, rest, said)
    if not swap or _may_answer(turn, reply, said, *swap):
        return False
    return sum(_put_right(turn, sentence, item, *swap) for item in items) > 0


def _swap(
    turn: Turn, sentence: Sentence, named: list[Particular], rest: set[str], said: str
) -> tuple[Particular, Particular] | None:
    """The old value and the new one, if the sentence says nothing else."""
    lexicon, known = turn.lexicon, take_apart(said, turn.lexicon)[1]
    refused = take_apart(_refusal(sentence, lexicon), lexicon)[0][:1]
    wanted = [one for one in named if one not in refused]
    old = sole_particular(said, sentence.text, wanted[0], lexicon) if len(wanted) == 1 else None
    if old is None or old.is_the_same(wanted[0]):
        return None
    if refused:
        # After "never port 80", an "8080, not 80" says the same again.
        is_against = any(one.does(Act.NEGATION, Act.DROP) for one in turn.detector.analyse(said, USER).sentences)
        is_bare = not lexicon.terms(" ".join(rest.difference(known)))
        is_plain = is_bare and old.is_the_same(refused[0]) and not is_against and not lexicon.denies(said)
    else:
        is_plain = _admits_a_slip(turn) and rest.issubset(known)
    return (old, wanted[0]) if is_plain else None


def _may_answer(turn: Turn, reply: str, said: str, old: Particular, new: Particular) -> bool:
    """Whether it may as well be the reply that is answered or put right."""
    values, words = take_apart(reply, turn.lexicon)
    if any(new.could_be_meant_for(one) and not old.is_the_same(one) for one in values):
        return True
    only_takes_note = len(words) <= _A_NOD or set(turn.lexicon.terms(reply)) <= set(turn.lexicon.terms(said))
    return not only_takes_note and not _is_own(turn)


def _admits_a_slip(turn: Turn) -> bool:
    opening = " ".join(one.text for one in turn.sentences[:_OPENING])
    return turn.lexicon.admits_a_slip(opening) or turn.does(Act.REVERSE) or bool(_STARRED.fullmatch(turn.event.text))


def _is_own(turn: Turn) -> bool:
    """Whether the person says that the mistake was theirs."""
    words = (word for one in turn.sentences[:_OPENING] for word in turn.lexicon.words(one.text))
    return not turn.lexicon.own_slips.isdisjoint(words) or bool(_STARRED.fullmatch(turn.event.text))


def _refusal(sentence: Sentence, lexicon: Lexicon) -> str:
    """The sentence from its "not" or "instead of" on. The "no" of "no, 120" refuses something else."""
    words = sentence.text.split() if sentence.does(Act.NEGATION) else []
    if places := [at for at, word in enumerate(words) if lexicon.denies(word) and not lexicon.admits_a_slip(word)]:
        return " ".join(words[places[0] :])
    contrast = sentence.signals.get(Act.REVERSE)
    return sentence.text[contrast.start :] if contrast and contrast.subject else ""


def _put_right(turn: Turn, sentence: Sentence, item: Item, old: Particular, new: Particular) -> bool:
    text, detail = replaced(item.text, old, new), replaced(item.detail, old, new)
    if text == item.text and (detail == item.detail or item.kind is not Kind.THREAD):
        return False
    if "text" in item.pinned and item.kind not in LASTING:
        return False
    if item.kind in LASTING:
        kept = {name: getattr(item, name) for name in ("thread", "marks", "priority", "detail", "context")}
        replace(turn, item, text, sentence.index, PUT_RIGHT, **kept)
    elif item.kind is Kind.COMMITMENT:
        dated = (commitments.due_of(turn, one) for one in turn.detector.analyse(text, turn.event.role).sentences)
        due = next(filter(None, dated), item.due)
        if old.sort == WEEKDAY and due == item.due != 0:
            return False  # other words set the day, as in "tomorrow, Tuesday"
        turn.update(item, text=text, due=due)
    else:
        turn.update(item, text=text, detail=detail)
    return True


def _of_an_older_fact(turn: Turn, sentence: Sentence) -> bool:
    """It means the one fact that has the refused value. A small number is often shared by chance."""
    lexicon, values = turn.lexicon, values_in(sentence.text)
    old = VALUE.search(_refusal(sentence, lexicon)) if len(values) == 2 else None
    if not old or len(old[0]) < 3 or len(lexicon.terms(VALUE.sub("", sentence.text))) > _BARE:
        return False
    known = turn.notes.sharing(Kind.FACT, lexicon.terms(old[0]), turn.event.audience)
    holders = [fact for fact in known if may_change(turn, fact) and old[0] in values_in(fact.text)]
    if len(holders) != 1 or matching.is_of_another_person(lexicon, holders[0], holders[0].text, turn.event.speaker):
        return False
    is_meant = lexicon.admits_a_slip(sentence.text) or turn.seq - holders[0].sources[-1] <= _AN_EXCHANGE
    return is_meant and any(revalue(turn, holders[0], new) for new in values - {old[0]})


def revalue(turn: Turn, fact: Item, value: str) -> bool:
    """Replaces it by the same words with the new value, if just one of its values is of that sort."""
    values = [match for match in VALUE.finditer(fact.text) if match[0] != value]
    rivals = [match for match in values if has_another({match[0]}, {value})]
    # A rent of 940 can become one of 1010.
    rivals = rivals or [match for match in values if match[0].isdigit() and value.isdigit()]
    if len(rivals) != 1 or value in values_in(fact.text):
        return False
    replace(turn, fact, fact.text[: rivals[0].start()] + value + fact.text[rivals[0].end() :])
    return True


def replace(
    turn: Turn, item: Item, text: str, position: int = 0, made_by: str = BY_ITS_PLACE, **fields: object
) -> None:
    kept = {name: getattr(item, name) for name in ("subject", "tags", "scope", "place", "hints")}
    kept |= {} if item.kind is Kind.DECISION else {"detail": item.detail, "context": item.context}
    new = turn.create(item.kind, position, text, made_by, confidence=0.8, **kept | fields)
    turn.supersede(item, new)


def may_change(turn: Turn, item: Item) -> bool:
    is_here = item.place in ("", turn.event.cwd, turn.event.session)
    return item.status is Status.OPEN and is_here and not turn.is_older_than(item)
