"""The mood of a session: mainly the person's, weighted to the last turns, and gone after a night."""

from cortexd.memory.turn import Turn
from cortexd.model.signals import Act
from cortexd.model.times import HOUR

FADES_AFTER = 12 * HOUR
_KEPT_PER_TURN = 0.6
_ASSISTANT_WEIGHT = 0.15
_NOTICEABLE = 0.3


def feel(turn: Turn) -> str:
    """Update the session's mood and return it."""
    kept, weight = (_KEPT_PER_TURN, 1.0) if turn.by_person else (1.0, _ASSISTANT_WEIGHT)
    if turn.event.at - turn.dialogue.last_at > FADES_AFTER:
        kept = 0
    scores = {mood: round(score * kept, 3) for mood, score in turn.dialogue.moods.items() if score > 0.05}
    for mood in dict.fromkeys(s.signals[Act.MOOD].label for s in turn.sentences if Act.MOOD in s.signals):
        scores[mood] = scores.pop(mood, 0) + weight
    turn.dialogue.moods = scores
    return prevailing(scores)


def prevailing(scores: dict[str, float]) -> str:
    strongest = max(reversed(scores), key=scores.__getitem__, default="")
    return strongest if strongest and scores[strongest] >= _NOTICEABLE else "neutral"
