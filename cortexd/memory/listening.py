"""The order in which a message is taken in: one way for a person's, one for the assistant's."""

from cortexd.memory import (
    checks,
    choices,
    commitments,
    decisions,
    evidence,
    facts,
    loose_ends,
    mood,
    offers,
    replacing,
    rules,
    threads,
    waits,
)
from cortexd.memory.scorer import OUTRIGHT
from cortexd.memory.turn import Turn
from cortexd.model.items import Status
from cortexd.model.signals import Act, Sentence
from cortexd.text.values import values_in

_FIRST_SENTENCES, _LAST_SENTENCES = 8, 3
_HEARD_TERMS = 60


def hear_person(turn: Turn) -> str:
    """Returns the session's mood."""
    dialogue, sentences, focus = turn.dialogue, turn.sentences, turn.dialogue.focus
    # In a long message, what matters stands at its start or its end.
    weighed = sentences[:_FIRST_SENTENCES] + sentences[_FIRST_SENTENCES:][-_LAST_SENTENCES:]
    checked = checks.hear(turn)
    lasting = [one for one in weighed if one is not checked and not _is_for_the_session(one)]
    features = evidence.in_context(turn, lasting)
    laid_down = rules.hear(turn, features)
    features = {index: found + ["lays_down"] * (index in laid_down) for index, found in features.items()}
    openers = threads.find_openers(turn, features)
    settled = choices.find(turn, features, openers)
    for sentence in (one for one in sentences if one is not checked):
        if sentence.index in features or sentence.does(Act.TOPIC):
            if sentence.index not in laid_down:
                threads.follow(turn, sentence, openers.get(sentence.index))
                threads.absorb(turn, sentence)
        elif sentence.does(Act.DECISION) and sentence.terms and not _is_for_the_session(sentence):
            settled[sentence.index] = choices.Choice(sentence.text, 0.9)
        if choice := settled.get(sentence.index):
            decisions.record(turn, sentence, choice)
        # What sounds like a rule may also give a known fact its new value.
        is_taken = sentence.index in laid_down or (choice and choice.confidence >= OUTRIGHT)
        if not is_taken or sentence.does(Act.CHANGE):
            facts.hear(turn, sentence, is_spoken_for=bool(is_taken or choice))
        waits.hear(turn, sentence)
        commitments.hear(turn, sentence)
        if sentence.index not in laid_down:
            threads.hear_verdict(turn, sentence)
    replacing.follow_through(turn)
    loose_ends.hear(turn, has_moved_on=dialogue.focus != focus)
    felt = mood.feel(turn)
    if thread := turn.focus:
        is_still_at_it = turn.does(Act.REOPEN, Act.FAULT, Act.REVERSE, Act.REJECT, Act.REQUEST, Act.QUESTION)
        if not settled and not is_still_at_it:
            threads.consider_finished(turn, thread, leaving=False)
        if thread.mood != felt and (thread.status is Status.OPEN or thread.sources[-1] == turn.seq):
            turn.update(thread, mood=felt)
    dialogue.decided, dialogue.turns_on_it = bool(settled), dialogue.turns_on_it + 1
    if settled or openers or turn.does(Act.REJECT):
        dialogue.offers = [offer._replace(age=1) for offer in dialogue.offers if offer.label and not openers]
    return felt


def _is_for_the_session(sentence: Sentence) -> bool:
    """Such a rule or setting makes no rule, decision or thread, since those hold in every session."""
    if sentence.sort_of(Act.ONCE) != facts.ONLY_THIS_SESSION or sentence.does(Act.FAULT, Act.TOPIC):
        return False
    is_a_setting = bool(values_in(sentence.text)) and not sentence.does(Act.REQUEST)
    return is_a_setting or sentence.does(Act.RULE, Act.FACT, Act.ASSIGN, Act.DECISION)


def hear_assistant(turn: Turn) -> None:
    dialogue, heard = turn.dialogue, evidence.reply_acts(turn.analysis)
    terms = list(dict.fromkeys([term for sentence in turn.sentences for term in sentence.terms]))
    threads.hear_report(turn, heard, terms)
    # The middle of a long reply explains how things work; its "until" and "once" block and promise nothing.
    telling = {sentence.index for sentence in evidence.ends(turn.sentences)}
    for sentence in turn.sentences:
        decisions.hear_assistant(turn, sentence)
        if sentence.index in telling or sentence.sort_of(Act.WAIT) == waits.EXPLICIT:
            waits.hear(turn, sentence)
        if sentence.index in telling or sentence.sort_of(Act.DUE) != "later":
            commitments.hear(turn, sentence)
    dialogue.offers = offers.lay_out(turn)
    terms += [term for row in turn.analysis.rows for term in turn.lexicon.terms(row)]
    dialogue.heard, dialogue.heard_terms = heard, terms[:_HEARD_TERMS]
    loose_ends.hear(turn)
    mood.feel(turn)
