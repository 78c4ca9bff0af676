"""Opens, finds and closes threads."""

from cortexd.memory.turn import TEXT_CHARS, Turn, higher, impact
from cortexd.model.items import Item, Kind, Status
from cortexd.model.signals import Act, Sentence, Signal
from cortexd.text.phrases import shorten


def named_in(turn: Turn, text: str) -> Item | None:
    terms = set(turn.lexicon.terms(text))

    def fit(thread: Item) -> float:
        shared = len(terms.intersection(thread.terms))
        return (
            shared / min(len(terms), len(thread.terms)) if shared > 1 or len(thread.terms) < 3 or len(terms) < 2 else 0
        )

    best = max(turn.notes.sharing(Kind.THREAD, terms, turn.event.audience), key=fit, default=None)
    return best if best and fit(best) >= 0.5 else None


def concerned(turn: Turn, sentence: Sentence) -> Item | None:
    """The thread that a sentence names, or else the one under discussion."""
    return named_in(turn, sentence.text) or turn.focus


def turn_to(turn: Turn, sentence: Sentence, signal: Signal) -> Item | None:
    title = turn.lexicon.title(signal.subject or sentence.text)
    if not title:
        return None
    if thread := named_in(turn, title):
        status = thread.status if turn.is_older_than(thread) else Status.OPEN
        thread = turn.update(thread, status=status, priority=higher(thread.priority, impact(sentence)))
    else:
        thread = turn.create(Kind.THREAD, sentence.index, title, signal.pattern, priority=impact(sentence))
    turn.dialogue.focus = thread.id
    return thread


def close(turn: Turn, sentence: Sentence) -> None:
    thread = concerned(turn, sentence)
    if thread and thread.status is Status.OPEN and not turn.is_older_than(thread):
        for wait in turn.notes.linked(thread, Kind.WAIT):
            turn.update(wait, status=Status.CLOSED)
        turn.update(thread, status=Status.CLOSED, detail=shorten(sentence.text, TEXT_CHARS))


def wait(turn: Turn, sentence: Sentence) -> None:
    signal = sentence.signals[Act.WAIT]
    thread = concerned(turn, sentence)
    if thread is None or thread.status is not Status.OPEN:
        thread = turn_to(turn, sentence, signal)
    text = shorten(signal.subject or sentence.text, TEXT_CHARS).rstrip(".!")
    terms = set(turn.lexicon.terms(text))
    if thread and terms and not any(terms & set(known.terms) for known in turn.notes.linked(thread, Kind.WAIT)):
        turn.create(Kind.WAIT, sentence.index, text, signal.pattern, thread=thread.id)
