"""Scores a person's messages by their own words and those of the turns around them."""

from cortexd.model.events import USER
from cortexd.store.index import SPEAKER, Index
from cortexd.turn.candidates import Fit
from cortexd.turn.relevance import Scale

_SHARES = {-2: 0.3, -1: 0.5, 1: 0.65}
"""What a word counts for, by how many turns away it was said."""
_USUAL_WORDS = 400
"""In characters of tokens. A longer message shares words with anything, and counts for less."""


def fit_exchanges(
    runs: list[tuple[int, list[int]]], index: Index, scale: Scale, by_meaning: dict[int, float]
) -> dict[int, Fit]:
    """Each run is the position of a message that matched, and those of the turns around it."""
    words = index.words("message_words", {seq for _, run in runs for seq in run})
    evidence = {seq: scale.evidence(text, min(_USUAL_WORDS / len(text), 1)) for seq, text in words.items()}
    persons = {seq for seq, text in words.items() if f" {SPEAKER}{USER} " in text}
    fits: dict[int, Fit] = {}
    for seed, around in runs:
        run = [seq for seq in around if seq in words]
        for seq in run[max(run.index(seed) - 1, 0) : run.index(seed) + 3] if seed in run else ():
            if seq in persons and seq not in fits:
                shares = _shares(seq, run, persons)
                heard = ([share * value for value in evidence[turn]] for turn, share in shares.items())
                meaning = max(by_meaning.get(turn, 0) * share for turn, share in shares.items())
                fits[seq] = Fit(sum(map(max, zip(*heard, strict=True))), meaning)
    return fits


def _shares(seq: int, run: list[int], persons: set[int]) -> dict[int, float]:
    place = run.index(seq)
    near = {run[place + step]: share for step, share in _SHARES.items() if 0 <= place + step < len(run)}
    # The person's next words are no answer to these, and often change the subject.
    return {seq: 1.0} | {turn: share for turn, share in near.items() if turn < seq or turn not in persons}
