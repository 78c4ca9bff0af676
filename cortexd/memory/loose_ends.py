"""What a session would leave hanging if it ended now: a step that was announced, and a question."""

from cortexd.memory import evidence
from cortexd.memory.turn import Turn
from cortexd.model.items import TEXT_CHARS
from cortexd.model.signals import Act, Sentence
from cortexd.text.phrases import shorten

_EXCLAIMED = 3


def hear(turn: Turn, *, has_moved_on: bool = False) -> None:
    """A person's "go on" leaves the announced step standing, and "let me think" the question."""
    dialogue, sentences = turn.dialogue, evidence.ends(turn.sentences)
    # A question that its speaker talks past is rhetorical, unless it is a person's and is built as one.
    asked = [s for s in sentences if turn.by_person and s.does(Act.QUESTION) and len(s.text.split()) > _EXCLAIMED]
    asked += [s for s in sentences[-1 if turn.by_person else -2 :] if s.text.endswith("?")]
    asked = [s for s in asked if not s.does(Act.CHATTER) and not s.heading]
    question = _whole(turn, asked[-1]) if asked else ""
    if turn.lexicon.terms(question):
        dialogue.question, dialogue.asker = shorten(question, TEXT_CHARS), turn.event.speaker
    elif not (turn.event.role == dialogue.last_role or (turn.by_person and turn.does(Act.DEFER))):
        dialogue.question = dialogue.asker = ""
    if ahead := [s for s in sentences if s.does(Act.ATTEMPT) and not s.text.endswith("?")]:
        dialogue.attempt = shorten(_whole(turn, ahead[-1]), TEXT_CHARS)
    elif not turn.by_person or has_moved_on or turn.does(Act.REJECT, Act.CLOSE, Act.DROP):
        dialogue.attempt = ""


def _whole(turn: Turn, sentence: Sentence) -> str:
    """ "Shall I do that?" needs the sentence before it."""
    return sentence.text if sentence.terms else turn.with_lead_up(sentence)
