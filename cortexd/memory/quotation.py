"""The sentence that a model's finding rests on, and whether it settles anything."""

import re
from collections.abc import Callable
from dataclasses import replace

from cortexd.model.findings import Finding, Sort
from cortexd.model.signals import Act, Analysis, Sentence
from cortexd.text.lexicon import Lexicon

_SETTLING = {
    Sort.DECISION: (Act.DECISION, Act.ASSIGN),
    Sort.CLOSURE: (Act.CLOSE, Act.CLAIM, Act.ARRIVE, Act.KEPT, Act.DROP),
    Sort.COMMITMENT: (Act.PROMISE,),
    Sort.WAIT: (Act.WAIT,),
    Sort.RULE: (Act.RULE,),
    Sort.FACT: (Act.FACT,),
}
"""If a pattern for one of these acts was vetoed in the sentence, as in "we haven't decided", so is the finding."""
_CLAUSE_END = re.compile(r"[,;] ")
_TAG_WORDS = 2


def quoted_sentence(
    finding: Finding, said: Analysis, lexicon: Lexicon, analyse: Callable[[str], Analysis]
) -> Sentence | None:
    """The one that the quotation is taken from, or most of it. None if that leaves the matter open."""
    words = set(lexicon.words(finding.quote))

    def likeness(sentence: Sentence) -> tuple[int, int]:
        return len(words.intersection(lexicon.words(sentence.text))), -len(sentence.text)

    sentence = max(said.sentences, key=likeness, default=None)
    if sentence is None:
        return None
    clause = _before_the_question(sentence.text, words, lexicon) if finding.sort in (Sort.FACT, Sort.RULE) else ""
    if clause and (stated := analyse(clause).sentences):
        sentence = replace(stated[0], index=sentence.index, line=sentence.line)
    return sentence if settles(sentence, finding.sort) else None


def settles(sentence: Sentence, sort: Sort) -> bool:
    if (acts := _SETTLING.get(sort)) is None or sentence.does(*acts):
        return True
    is_question = sentence.text.endswith("?") or sentence.does(Act.QUESTION)
    # "Again" and "today" mark a passing state, but not in a sentence that announces a change.
    is_vetoed = any(signal.vetoed_by and signal.act in acts for signal in sentence.trace)
    return not is_question and (not is_vetoed or (sort is Sort.FACT and sentence.does(Act.CHANGE)))


def _before_the_question(text: str, quoted: set[str], lexicon: Lexicon) -> str:
    """People state something, and after a comma ask something else. "…, right?" and "…, or is it …?" ask the same."""
    for end in _CLAUSE_END.finditer(text) if text.endswith("?") else ():
        statement, question = text[: end.start()], text[end.start() :]
        if quoted.issubset(lexicon.words(statement)):
            asks_the_same = len(lexicon.words(question)) <= _TAG_WORDS or not lexicon.alternatives(question)[0]
            return "" if asks_the_same else statement
    return ""
