"""Waits: what work is blocked on, until that arrives or its thread closes."""

from cortexd.memory import evidence, matching, repeats, threads
from cortexd.memory.scorer import LIKELY, OUTRIGHT, Question
from cortexd.memory.turn import Turn
from cortexd.model.items import TEXT_CHARS, Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.text.variation import variation

EXPLICIT = "explicit"


def hear(turn: Turn, sentence: Sentence) -> None:
    is_an_option = not turn.by_person and (sentence.label.strip("-") or sentence.sort_of(Act.PROPOSE) == "option")
    if sentence.does(Act.WAIT) and not is_an_option:
        _begin(turn, sentence)
    elif sentence.does(Act.ARRIVE) and (wait := _ended_by(turn, sentence)):
        turn.update(wait, status=Status.CLOSED)


def _begin(turn: Turn, sentence: Sentence) -> None:
    signal = sentence.signals[Act.WAIT]
    explicit = signal.label == EXPLICIT
    text = (signal.subject if turn.lexicon.terms(signal.subject) else turn.with_lead_up(sentence, 5)).rstrip(".!")
    text, terms = text.replace("; ", ", "), turn.lexicon.terms(text)
    # With no thread under discussion, the whole message has to say which one is meant.
    said = sentence.terms if turn.focus else tuple(term for other in turn.sentences for term in other.terms)
    thread = matching.concerned(turn, said)
    standing = turn.notes.linked(thread, Kind.WAIT) if thread else []
    if not terms or (thread and turn.is_older_than(thread)):
        return
    # People say in many ways that they are still waiting. Only a plain "waiting for" names a second thing.
    if standing and (not explicit or any(_is_same(turn, sentence, text, wait) for wait in standing)):
        known = max(standing, key=lambda wait: matching.shared(turn.lexicon, terms, wait.terms))
        # Whom one waits for and what that holds up are often a sentence apart.
        goes_on = (
            turn.seq - known.sources[0] < 2
            and EXPLICIT not in known.marks
            and not set(sentence.terms) <= set(known.terms)
        )
        longer = f"{known.text}. {sentence.text.rstrip('.!').replace('; ', ', ')}"
        says_more = explicit and repeats.spells_out(turn, text, known)
        text = longer if goes_on and len(longer) <= TEXT_CHARS else text[:TEXT_CHARS] if says_more else known.text
        turn.update(known, text=text, terms=tuple(dict.fromkeys((*known.terms, *terms)))[:20])
        return
    features = [*evidence.own(turn, sentence), turn.event.role, f"{turn.event.role}.wait:{signal.label}"]
    features += ["hands_on", f"hands_on.wait:{signal.label}"] * evidence.is_hands_on(turn)
    features += ["no_thread"] * (thread is None) + ["closed"] * bool(thread and thread.status is Status.CLOSED)
    confidence = OUTRIGHT if explicit and not sentence.does(Act.NARRATE) else turn.judge(Question.WAITS, features, text)
    if confidence < LIKELY:
        return
    if thread is None or (thread.status is Status.CLOSED and explicit and not matching.fit(turn, terms, thread)):
        thread = threads.start(turn, sentence, turn.lexicon.title(text) or text, confidence)
        threads.turn_to(turn, thread)
    thread = threads.advance(turn, thread, threads.Cause.RELAPSE)
    turn.update(thread, terms=tuple(dict.fromkeys((*thread.terms, *terms[:6]))))
    marks = (EXPLICIT,) * explicit
    turn.create(Kind.WAIT, sentence.index, text, signal.pattern, thread=thread.id, confidence=confidence, marks=marks)


def _is_same(turn: Turn, sentence: Sentence, text: str, wait: Item) -> bool:
    """Not if it is worded alike, with another name or amount in one place. But who "still" waits means the same."""
    lexicon, terms = turn.lexicon, turn.lexicon.terms(text)
    if EXPLICIT not in wait.marks:
        return True
    is_a_second = variation(lexicon, wait.text, text).places == 1 and matching.swaps(lexicon, terms, wait.terms)
    is_a_second = is_a_second and lexicon.ongoing.isdisjoint(lexicon.words(sentence.text))
    is_a_second = is_a_second and repeats.goes_beyond(turn, text, wait)
    return not is_a_second and matching.shared(lexicon, terms, wait.terms) > 0


def _ended_by(turn: Turn, sentence: Sentence) -> Item | None:
    thread = matching.concerned(turn, sentence.terms)
    standing = turn.notes.linked(thread, Kind.WAIT) if thread else []
    named = turn.notes.sharing(Kind.WAIT, sentence.terms, turn.event.audience, 6)
    best, best_score = None, 0.0
    for wait in (*standing, *named):
        if wait.status is Status.OPEN and wait.sources[-1] != turn.seq and not turn.is_older_than(wait):
            score = matching.shared(turn.lexicon, sentence.terms, wait.terms)
            score += (0.6 + 0.5 * (turn.by_person and len(sentence.terms) < 4)) * (wait in standing)
            score -= 0 if wait.thread in turn.dialogue.recent or wait in standing else 0.2 * len(sentence.terms)
            if score >= 1 and score > best_score:
                best, best_score = wait, score
    return best
