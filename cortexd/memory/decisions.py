"""Records decisions, once each."""

from cortexd.memory import threads
from cortexd.memory.turn import TEXT_CHARS, Turn, impact
from cortexd.model.items import Kind
from cortexd.model.signals import Act, Sentence
from cortexd.text.phrases import shorten


def record(turn: Turn, sentence: Sentence, dedupe_window: int) -> None:
    terms = turn.lexicon.terms(sentence.text)
    if not terms:
        return
    for known in turn.notes.sharing(Kind.DECISION, terms, turn.event.audience):
        if set(terms) <= set(known.terms) and turn.event.at - known.updated < dedupe_window:
            return
    thread, reason = threads.concerned(turn, sentence), sentence.signals.get(Act.REASON)
    turn.create(
        Kind.DECISION,
        sentence.index,
        shorten(sentence.text, TEXT_CHARS),
        sentence.signals[Act.DECISION].pattern,
        detail=reason.subject if reason else "",
        priority=impact(sentence),
        thread=thread.id if thread else "",
    )
