"""Decisions. Most are replies, whose content is on the table; a few say outright what they settle."""

from dataclasses import dataclass

from cortexd.memory import evidence, matching, offers, threads
from cortexd.memory.dialogue import Offer
from cortexd.memory.scorer import LIKELY, OUTRIGHT, Question
from cortexd.memory.turn import Turn, higher, impact, made_by
from cortexd.model.items import Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.model.times import HOUR

NEGATIVE = "negative"
_TERSE_WORDS, _TERSE_SENTENCES = 14, 4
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
        picks = how == "picked" and not sentence.does(Act.QUESTION, Act.DEFER, Act.REJECT) and "?" not in sentence.text
        if (picks and len(sentence.terms) < 5 and sentence.sort_of(Act.REQUEST) != "ask") or _is_outright(
            turn, sentence
        ):
            certain[sentence.index] = Choice(what, OUTRIGHT, offer)
        elif _could_settle(turn, sentence):
            found = [*features[sentence.index], how, *_on_the_table(turn, sentence)]
            confidence = turn.judge(Question.DECIDES, found + ["opens"] * (sentence.index in openers), what)
            weighed[sentence.index] = Choice(what, confidence, offer)
    best = max(weighed, key=lambda index: weighed[index].confidence, default=None)
    return certain or ({best: weighed[best]} if best is not None and weighed[best].confidence >= LIKELY else {})


def hear_assistant(turn: Turn, sentence: Sentence) -> None:
    """It may report a decision; but what it says after the person has decided is an echo."""
    if sentence.does(Act.DECISION) and sentence.terms and not turn.dialogue.decided:
        known = turn.notes.sharing(Kind.DECISION, sentence.terms, turn.event.audience)
        if not any(2 * len(set(sentence.terms) & set(item.terms)) > len(sentence.terms) for item in known):
            record(turn, sentence, Choice(sentence.text, 0.7))


def record(turn: Turn, sentence: Sentence, choice: Choice) -> None:
    lexicon, thread = turn.lexicon, matching.concerned(turn, sentence.terms)
    terms, assign = lexicon.terms(choice.what), sentence.signals.get(Act.ASSIGN)
    subject = lexicon.terms(assign.subject) if assign else ()
    marks = (NEGATIVE,) if sentence.does(Act.NEGATION) and not choice.offer else ()
    known = turn.notes.sharing(Kind.DECISION, terms, turn.event.audience, 8)
    known = [item for item in known if item.status is Status.OPEN]
    reason = _reason(turn, sentence, choice)
    if same := next((item for item in known if _restates(turn, terms, marks, item)), None):
        turn.notes.put(same._replace(sources=(*same.sources[:11], turn.seq), detail=same.detail or reason))
        return
    passed_over = (offer.text for offer in turn.dialogue.offers if offer is not choice.offer)
    what = (
        choice.what
        if len(terms) >= 2 or thread is None or sentence.does(Act.DECISION)
        else f"{thread.text}: {choice.what}"
    )
    decision = turn.create(
        Kind.DECISION,
        sentence.index,
        what,
        made_by(sentence, Act.DECISION, Act.PICK, Act.ACCEPT, Act.ASSIGN, Act.REVERSE, Act.CHOOSE),
        terms=terms,
        subject=subject,
        context=tuple(term for term in lexicon.terms(" ".join(passed_over)) if term not in terms)[:30],
        marks=marks,
        detail=reason,
        confidence=choice.confidence,
        priority=higher(impact(sentence), "high" if thread and thread.priority == "critical" else "medium"),
        thread=thread.id if thread else "",
    )
    if turn.by_person and (old := _replaced(turn, sentence, decision, known)):
        turn.update(old, status=Status.SUPERSEDED, superseded_by=decision.id)
        if undone := turn.notes.get(old.thread):
            threads.advance(turn, undone, threads.Cause.RELAPSE)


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
    agrees = sentence.sort_of(Act.ACCEPT) == "strong"
    if sentence.does(Act.THANKS) and not agrees and not sentence.does(Act.CHOOSE):
        return False
    is_terse = sentence.text.count(" ") < _TERSE_WORDS and len(turn.sentences) <= _TERSE_SENTENCES
    if evidence.is_hands_on(turn):
        # Here a plain order is the next step and not a choice, unless the assistant has put one.
        if agrees or sentence.does(Act.FAULT) or sentence.sort_of(Act.REQUEST) == "routine":
            return agrees
        if sentence.sort_of(Act.CHOOSE) == "plain" or sentence.sort_of(Act.REVERSE) == "" or sentence.does(Act.DROP):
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
    """ "1. yes 2. no", or a lone "b. c is too much"."""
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
    offer, score = offers.echoed(turn, sentence)
    offer = offer if offers.is_open_question(turn) else None
    agrees = sentence.sort_of(Act.ACCEPT) == "strong" or (sentence.does(Act.ACCEPT) and not sentence.terms)
    agrees = (
        agrees and not offer and len(sentence.terms) < _STANDS_ALONE and not sentence.does(Act.NEGATION, Act.REJECT)
    )
    if agrees and (proposed := offers.proposal(turn, firmly=sentence.sort_of(Act.ACCEPT) == "strong")):
        said = f" ({sentence.text.rstrip('.!')})" if len(sentence.terms) > 1 else ""
        return proposed.text + said, proposed, f"accepted:{proposed.sort}"
    if not sentence.terms:
        return "", None, ""
    is_against = sentence.does(Act.NEGATION, Act.REJECT)
    if sentence.does(Act.DECISION, Act.ASSIGN):
        return sentence.text, None, "own_words"
    if (
        offer
        and len(sentence.terms) <= _STANDS_ALONE
        and 2 * score >= 0.8 * len(sentence.terms)
        and sentence.text.count(" ") < 6
        and not is_against
    ):
        return (
            offer.text if len(sentence.terms) < 2 else f"{sentence.text.rstrip('.!')} ({offer.text})",
            offer,
            "echoed",
        )
    # "Not that. This instead." is one decision.
    following = turn.sentences[sentence.index + 1 : sentence.index + 2]
    goes_on = (
        following
        and following[0].terms
        and not following[0].does(Act.QUESTION, Act.SHIFT, Act.RULE, Act.PROMISE, Act.WAIT)
    )
    if goes_on and (is_against or sentence.does(Act.REVERSE) or len(sentence.terms) < 2):
        return f"{sentence.text} {following[0].text}", None, "own_words"
    return turn.with_lead_up(sentence, 0), None, "own_words"


def _on_the_table(turn: Turn, sentence: Sentence) -> list[str]:
    """An act means something else when it answers a proposal, and a linear model must be told so."""
    proposed = any(not offer.age and offer.sort != "listed" for offer in turn.dialogue.offers)
    return [f"on_table.{act}" for act in evidence.acts([sentence])] if proposed else []


def _reason(turn: Turn, sentence: Sentence, choice: Choice) -> str:
    for near in turn.sentences[sentence.index : sentence.index + 2]:
        if reason := near.signals.get(Act.REASON):
            return reason.subject
    # What follows a bare pick is why it was picked: "option 2, we have had enough of workarounds".
    rest = sentence.text.partition(", ")[2]
    return rest if sentence.does(Act.PICK) and choice.offer and len(turn.lexicon.terms(rest)) > 0 else ""


def _restates(turn: Turn, terms: tuple[str, ...], marks: tuple[str, ...], known: Item) -> bool:
    if marks != known.marks:
        return False
    is_recent = abs(turn.event.at - known.updated) < turn.settings.decision_tracker.dedupe_window_hours * HOUR
    new = [term for term in terms if term not in known.terms]
    if not new:
        return len(terms) > 1 or is_recent or len(known.terms) == 1
    changes = turn.does(Act.REVERSE) or any(character.isdigit() for term in new for character in term)
    return is_recent and not changes and len(new) < len(terms) / 3


def _replaced(turn: Turn, sentence: Sentence, new: Item, similar: list[Item]) -> Item | None:
    """The decision on the same subject that this one reverses."""
    thread = turn.notes.get(new.thread)
    beside = [item for item in (turn.notes.linked(thread, Kind.DECISION) if thread else []) if item.id != new.id]
    said = tuple(dict.fromkeys(term for other in turn.sentences for term in other.terms))
    best, best_confidence = None, LIKELY - 0.001
    for old in {item.id: item for item in (*beside[:-4:-1], *similar)}.values():
        if old.sources[0] == turn.seq or turn.is_older_than(old):
            continue
        common = set(old.terms) & set(new.terms)
        if old.subject and new.subject and not set(old.subject) & set(new.subject):
            continue
        if (old.subject and old.subject == new.subject) or (
            old.marks != new.marks and common == set(new.terms) == set(old.terms)
        ):
            return old
        turned_to = matching.shared(turn.lexicon, new.terms, old.context)
        mentioned = matching.shared(turn.lexicon, said, old.terms)
        reverses = turn.does(Act.REVERSE)
        objects = turn.does(Act.NEGATION, Act.REJECT, Act.FAULT, Act.CHOOSE) and (mentioned or turned_to)
        if not ((reverses or objects) if old in beside else (reverses and mentioned >= max(1.5, 0.4 * len(old.terms)))):
            continue
        features = [*evidence.acts([sentence]), *(f"message.{act}" for act in evidence.acts(turn.sentences))]
        features += evidence.grade("mentioned", mentioned, 0.5, 1.5) + evidence.grade("turned_to", turned_to, 0.5, 1.5)
        features += evidence.grade("distance", turn.seq - old.sources[0], 3, 5, 9)
        features += ["same_thread"] * (old in beside) + ["latest"] * (old in beside[-1:])
        features += ["both_numbers"] * all(any(c.isdigit() for c in item.text) for item in (old, new))
        features += [f"reply.{act}" for act in evidence.reply_acts(turn.reply)] if turn.reply else []
        if (confidence := turn.judge(Question.REPLACES, features, old.text)) > best_confidence:
            best, best_confidence = old, confidence
    return best
