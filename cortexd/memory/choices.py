"""Which sentence of a person's message settles something, and what. Mostly it is a reply to what is on the table."""

from dataclasses import dataclass

from cortexd.memory import evidence, offers
from cortexd.memory.dialogue import Offer
from cortexd.memory.scorer import LIKELY, OUTRIGHT, Question
from cortexd.memory.turn import Turn
from cortexd.model.signals import Act, Sentence

_TERSE_WORDS, _TERSE_SENTENCES = 14, 4
_ANOTHER_MATTER = (Act.QUESTION, Act.SHIFT, Act.RULE, Act.PROMISE, Act.WAIT)
_STANDS_ALONE = 3
"""Terms that a sentence needs to be understood without what it answers."""


@dataclass(frozen=True, slots=True)
class Choice:
    what: str
    confidence: float
    offer: Offer | None = None


def find(turn: Turn, features: dict[int, list[str]], openers: dict[int, float]) -> dict[int, Choice]:
    """What a person's message settles, by sentence: all that it says outright, or else its likeliest reply."""
    if answers := _numbered_answers(turn):
        return answers
    certain, weighed = {}, {}
    for sentence in turn.sentences:
        if sentence.index not in features or sentence.sort_of(Act.FAULT) == "pasted":
            continue
        what, offer, how = _compose(turn, sentence)
        if not what:
            continue
        if (how == "picked" and _is_plain_pick(sentence)) or _is_outright(turn, sentence):
            certain[sentence.index] = Choice(what, OUTRIGHT, offer)
        elif _could_settle(turn, sentence):
            found = [*features[sentence.index], how, *_on_the_table(turn, sentence)]
            confidence = turn.judge(Question.DECIDES, found + ["opens"] * (sentence.index in openers), what)
            weighed[sentence.index] = Choice(what, confidence, offer)
    best = max(weighed, key=lambda index: weighed[index].confidence, default=None)
    return certain or ({best: weighed[best]} if best is not None and weighed[best].confidence >= LIKELY else {})


def _is_plain_pick(sentence: Sentence) -> bool:
    """An option can also be named in order to ask about it, doubt it or turn it down."""
    is_asking = "?" in sentence.text or sentence.sort_of(Act.REQUEST) == "ask"
    return len(sentence.terms) < 5 and not is_asking and not sentence.does(Act.QUESTION, Act.DEFER, Act.REJECT)


def _is_outright(turn: Turn, sentence: Sentence) -> bool:
    if sentence.does(Act.DECISION):
        return bool(sentence.terms)
    is_other = sentence.does(Act.WAIT, Act.FAULT, Act.QUESTION, Act.THANKS, Act.DUE)
    if not sentence.does(Act.ASSIGN) or is_other or sentence.sort_of(Act.RULE) not in (None, "correction"):
        return False
    return 0 < len(turn.lexicon.terms(sentence.signals[Act.ASSIGN].subject)) < len(sentence.terms) < 5


def _could_settle(turn: Turn, sentence: Sentence) -> bool:
    """Questions, complaints and musings settle nothing, however well they fit the table."""
    if sentence.does(Act.QUESTION, Act.REOPEN) or sentence.text.endswith("?"):
        return False
    if sentence.does(Act.WAIT) and not turn.lexicon.ongoing.isdisjoint(turn.lexicon.words(sentence.text)):
        return False
    agrees = sentence.sort_of(Act.ACCEPT) == "strong"
    if sentence.does(Act.THANKS) and not agrees and not sentence.does(Act.CHOOSE):
        return False
    is_terse = sentence.text.count(" ") < _TERSE_WORDS and len(turn.sentences) <= _TERSE_SENTENCES
    if evidence.is_hands_on(turn):
        # Here a plain order is the next step and not a choice, unless the assistant has put one.
        if agrees or sentence.does(Act.FAULT) or sentence.sort_of(Act.REQUEST) == "routine":
            return agrees
        if (
            sentence.sort_of(Act.CHOOSE) == "plain"
            or sentence.sort_of(Act.REVERSE) in ("", "retraction")
            or sentence.does(Act.DROP)
        ):
            return True
        # A long reply and a long answer share words by chance, so it takes a short one.
        answers = sentence.does(Act.ACCEPT, Act.CHOOSE, Act.PICK) or offers.echoed(turn, sentence)[1] > 0
        is_short = sentence.index == 0 and sentence.text.count(" ") < _TERSE_WORDS
        return answers and is_short and offers.is_open_question(turn)
    if agrees or sentence.does(Act.CHOOSE, Act.REVERSE, Act.DROP, Act.PICK):
        return True
    if sentence.does(Act.FAULT, Act.DEFER) or turn.sentences[-1].sort_of(Act.FAULT) == "pasted":
        return False
    return is_terse or sentence.does(Act.REQUEST)


def _numbered_answers(turn: Turn) -> dict[int, Choice]:
    """Answers such as "1. yes 2. no", or a lone "b. the other is too much"."""
    if not turn.sentences or not turn.sentences[0].label.strip("-"):
        return {}
    heads = list({s.label: s for s in reversed(turn.sentences) if s.label.strip("-")}.values())
    found = {}
    for sentence in heads:
        offer = offers.by_label(turn.dialogue.offers, sentence.label)
        # A long numbered text is the person's own list, or a quotation of the assistant's.
        if offer is None or len(sentence.terms) > 7 or (len(heads) == 1 and sentence.does(Act.QUESTION)):
            continue
        if inner := offers.picked_under(turn, offer, sentence):
            found[sentence.index] = Choice(f"{offer.text}: {inner.text}", OUTRIGHT, inner)
        elif (len(heads) == 1 and offer.sort != "question") or (sentence.does(Act.ACCEPT) and not sentence.terms):
            found[sentence.index] = Choice(offer.text, OUTRIGHT, offer)
        elif sentence.terms and not sentence.does(Act.REJECT, Act.QUESTION, Act.DEFER):
            found[sentence.index] = Choice(f"{offer.text}: {sentence.text}", 0.7, offer)
    return found


def _compose(turn: Turn, sentence: Sentence) -> tuple[str, Offer | None, str]:
    """What the sentence would decide, worded to stand alone; the offer behind it; and how it took that."""
    if not sentence.label.isdigit() and (offer := offers.picked(turn, sentence)):
        return offer.text, offer, "picked"
    offer, score = offers.echoed(turn, sentence) if offers.is_open_question(turn) else (None, 0)
    count, words = len(sentence.terms), sentence.text.rstrip(".!")
    firmly, is_against = sentence.sort_of(Act.ACCEPT) == "strong", sentence.does(Act.NEGATION, Act.REJECT)
    agrees = sentence.does(Act.ACCEPT) and count < (_STANDS_ALONE if firmly else 1)
    if agrees and not offer and not is_against and (proposed := offers.proposal(turn, firmly=firmly)):
        return f"{proposed.text} ({words})" if count > 1 else proposed.text, proposed, f"accepted:{proposed.sort}"
    if not count or sentence.does(Act.DECISION, Act.ASSIGN):
        return sentence.text * bool(count), None, "own_words"
    only_names_it = count <= _STANDS_ALONE and score >= 0.4 * count and words.count(" ") < 6
    if offer and only_names_it and not is_against:
        return f"{words} ({offer.text})" if count > 1 else offer.text, offer, "echoed"
    # "Not that. This instead." is one decision.
    following = turn.sentences[sentence.index + 1 : sentence.index + 2]
    goes_on = following and following[0].terms and not following[0].does(*_ANOTHER_MATTER)
    if goes_on and (is_against or sentence.does(Act.REVERSE) or count < 2):
        return f"{sentence.text} {following[0].text}", None, "own_words"
    return turn.with_lead_up(sentence, 0), None, "own_words"


def _on_the_table(turn: Turn, sentence: Sentence) -> list[str]:
    """An act means something else when it answers a proposal, and a linear model must be told so."""
    proposed = any(not offer.age and offer.sort != "listed" for offer in turn.dialogue.offers)
    return [f"on_table.{act}" for act in evidence.acts([sentence])] if proposed else []
