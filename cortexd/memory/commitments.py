"""Commitments: promises that reach past this turn. Whether one is overdue is worked out on reading."""

from datetime import timedelta

from cortexd.memory import evidence, matching, repeats
from cortexd.memory.scorer import LIKELY, Question
from cortexd.memory.turn import Turn
from cortexd.model.items import CLAIMED, Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.model.times import HOUR, end_of, to_datetime
from cortexd.text import dates
from cortexd.text.lexicon import Lexicon
from cortexd.text.phrases import shorten
from cortexd.text.values import has_another, values_in
from cortexd.text.variation import variation

_LONG_SENTENCE = 120
_NIGHT = timedelta(hours=4)
"""Until then, "tomorrow" still means the day that is about to dawn."""


def hear(turn: Turn, sentence: Sentence) -> None:
    sort = sentence.sort_of(Act.PROMISE)
    if sort and (sentence.does(Act.DUE) or (sort == "will" and turn.by_person and not evidence.is_hands_on(turn))):
        _promise(turn, sentence)
    elif sentence.does(Act.KEPT, Act.CLOSE) and not sentence.does(Act.PENDING):
        for commitment in _open_about(turn, sentence.terms):
            if commitment.sources[-1] != turn.seq and _is_kept(turn, sentence, commitment):
                turn.update(commitment, status=Status.CLOSED)
                break


def _promise(turn: Turn, sentence: Sentence) -> None:
    signal, thread = sentence.signals[Act.PROMISE], matching.concerned(turn, sentence.terms)
    text = (
        sentence.text[signal.start :]
        if len(sentence.text) > _LONG_SENTENCE and signal.label == "will"
        else sentence.text
    )
    terms = turn.lexicon.terms(text)
    if len(terms) < 2 and (earlier := turn.with_lead_up(sentence)) != sentence.text:
        text, terms = earlier, turn.lexicon.terms(earlier)
    if len(terms) < 2 and thread:
        text = f"{text.rstrip('.!')} ({thread.text})"
    role, when = turn.event.role, sentence.sort_of(Act.DUE) or "never"
    features = [*evidence.own(turn, sentence), role, f"{role}.promise:{signal.label}", f"when.{when}"]
    features.append(f"{role}.{'vague' if when in ('later', 'never') else 'dated'}")
    features += [f"hands_on.{features[-1]}"] * evidence.is_hands_on(turn)
    confidence = turn.judge(Question.PROMISES, features, text)
    if confidence < LIKELY or not (terms or thread):
        return
    due = due_of(turn, sentence)
    for known in _open_about(turn, terms):
        if known.who == turn.event.speaker and _is_a_sibling(turn, sentence, text, known):
            continue
        # Said again, perhaps for another day or amount; or the assistant's echo of the person's promise.
        if matching.shared(turn.lexicon, terms, known.terms) >= max(0.6 * min(len(terms), len(known.terms)), 1):
            is_changed = due not in (0, known.due) or has_another(values_in(known.text), values_in(text))
            # Its terms stay, so that the same report closes it.
            if known.who == turn.event.speaker and (is_changed or repeats.spells_out(turn, text, known)):
                turn.update(known, text=text, due=due or known.due)
            elif known.who == turn.event.speaker and turn.by_person:
                turn.update(known)
            return
    # A person's errand has nothing to do with finished work just because it is mentioned next.
    is_apart = thread and turn.by_person and CLAIMED in thread.marks and not matching.fit(turn, terms, thread)
    thread_id = thread.id if thread and not is_apart else ""
    turn.create(
        Kind.COMMITMENT,
        sentence.index,
        text,
        signal.pattern,
        terms=terms,
        due=due,
        detail=shorten(turn.event.text, 400),
        thread=thread_id,
        confidence=confidence,
    )


def _is_a_sibling(turn: Turn, sentence: Sentence, text: str, known: Item) -> bool:
    """Whether it is the same errand for someone or something else: one term or number has given way to another."""
    lexicon, terms = turn.lexicon, turn.lexicon.terms(text)
    names, known_names = _numbered(lexicon, text), _numbered(lexicon, known.text)
    is_one_more = variation(lexicon, known.text, text).is_addition and repeats.goes_beyond(turn, text, known)
    if is_one_more or any(known_names.get(word, number) != number for word, number in names.items()):
        return not lexicon.admits_a_slip(turn.event.text) and not sentence.does(Act.CHANGE, Act.REVERSE)
    mine, theirs = (tuple(t for t in one if not lexicon.is_a_value(t)) for one in (terms, known.terms))
    return len(mine) == len(theirs) and mine[:1] == theirs[:1] and matching.swaps(lexicon, mine, theirs)


def _numbered(lexicon: Lexicon, text: str) -> dict[str, str]:
    """Such as "invoice 4711". In "by 5", "March 5" and "order 5 chairs" the number names nothing."""
    words = lexicon.words(text)
    return {
        word: number
        for word, number, following in zip(words, words[1:], [*words[2:], ""], strict=False)
        if number[0].isdigit() and lexicon.terms(word) and not lexicon.is_a_value(lexicon.root(word))
        if not following or lexicon.is_stop_word(following) or lexicon.values(following)
    }


def due_of(turn: Turn, sentence: Sentence) -> int:
    """The end of the day that the sentence names, in the user's time zone; 0 if it names none."""
    if (signal := sentence.signals.get(Act.DUE)) is None:
        return 0
    zone = turn.settings.zone
    clock = to_datetime(turn.event.at, zone).replace(tzinfo=None)
    today = (clock - _NIGHT * (signal.label == "tomorrow")).date()
    day = dates.resolve(signal.label, signal.subject, today, turn.lexicon)
    return end_of(day, zone) if day and day.year < 2200 else 0


def _open_about(turn: Turn, terms: tuple[str, ...]) -> list[Item]:
    found = turn.notes.sharing(Kind.COMMITMENT, terms, turn.event.audience, 8)
    return [item for item in found if item.status is Status.OPEN and not turn.is_older_than(item)]


def _is_kept(turn: Turn, sentence: Sentence, commitment: Item) -> bool:
    common = matching.shared(turn.lexicon, sentence.terms, commitment.terms)
    is_owner = commitment.who == turn.event.speaker
    if not is_owner and not (turn.by_person and sentence.does(Act.CLOSE)):
        return False
    # Right after a promise for another day, a report is about something else.
    too_soon = turn.seq - commitment.sources[0] < 3 and turn.event.at - commitment.created < HOUR
    return common >= (1.8 if too_soon or commitment.thread not in turn.dialogue.recent else 1) or common >= 0.8 * len(
        commitment.terms
    )
