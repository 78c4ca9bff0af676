"""Takes apart a sentence that states two facts, so that a change to one leaves the other standing."""

from dataclasses import replace

from cortexd.detect.detector import Detector
from cortexd.model.events import USER
from cortexd.model.signals import Act, Sentence
from cortexd.text.parts import clauses_of
from cortexd.text.values import VALUE, sort_of

_LONGEST_NAME = 3
"""In words."""


def facts_in(sentence: Sentence, detector: Detector) -> list[Sentence]:
    """A sentence for each clause, if all are facts about different things; else the sentence itself."""
    first, *others = clauses_of(detector.lexicon, sentence.text)
    if not others or detector.lexicon.alternatives(sentence.text)[1:] or not (lead := _by_itself(first, detector)):
        return [sentence]
    found = [lead, *filter(None, (_by_itself(other, detector) or _like(lead, other, detector) for other in others))]
    subjects = {detector.lexicon.terms(clause.signals[Act.FACT].subject) for clause in found}
    return found if len(subjects) == 1 + len(others) else [sentence]


def _by_itself(clause: str, detector: Detector) -> Sentence | None:
    for sentence in detector.analyse(clause, USER).sentences[:1]:
        if (signal := sentence.signals.get(Act.FACT)) and detector.lexicon.terms(signal.subject):
            return sentence
    return None


def _like(lead: Sentence, clause: str, detector: Detector) -> Sentence | None:
    """One that leaves out the verb, as "Postgres on port 5433" does after "Redis runs on port 6380"."""
    lexicon, signal = detector.lexicon, lead.signals[Act.FACT]
    value, model = VALUE.search(clause), VALUE.search(lead.text)
    if not value or not model or sort_of(value[0]) != sort_of(model[0]):
        return None
    if clause[value.end() :] != lead.text[model.end() :] or Act.STANDS in detector.analyse(clause, USER).acts:
        return None
    opening, _, rest = lead.text[: model.start()].partition(signal.subject.removesuffix(f" {model[0][0]}"))
    name, frame = clause[: value.start()].split(), rest.split()
    while name and frame and name[-1] == frame[-1]:
        name.pop(), frame.pop()
    # What is left of the frame is the verb. With more, the clause adds a detail, as in "at 10.0.0.5, port 5000".
    terms = lexicon.terms(subject := " ".join(name))
    is_a_name = terms and len(name) <= _LONGEST_NAME and lexicon.terms(name[-1]) and set(terms).isdisjoint(lead.terms)
    if not is_a_name or len(frame) > 1 + (len(frame) < len(rest.split())) or any(map(lexicon.is_a_value, terms)):
        return None
    text = clause if frame or lexicon.fold(name[0]) in lexicon.articles else opening + clause
    return replace(lead, text=text, terms=lexicon.terms(text), signals={Act.FACT: signal._replace(subject=subject)})
