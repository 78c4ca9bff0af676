"""Describes a sentence and its place in the dialogue as features for the scorer."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cache

from cortexd.memory import matching, offers
from cortexd.memory.turn import Turn
from cortexd.model.events import USER
from cortexd.model.items import Kind, Status
from cortexd.model.signals import Act, Analysis, Sentence
from cortexd.model.times import HOUR

DATED = "dated"
_WORDY_CHARS = 200
_END_SENTENCES = 4
_NOT_OF_DIALOGUE = frozenset((Act.FACT, Act.CHANGE, Act.ATTEMPT))
_UNLABELLED = (Act.DUE, Act.IMPACT, Act.PICK)


def grade(name: str, value: float, *steps: float) -> list[str]:
    """One feature for each step that `value` has reached, so that neighbouring values share weights."""
    return _grades(name, steps)[: bisect_right(steps, value)]


@cache
def _grades(name: str, steps: tuple[float, ...]) -> list[str]:
    return [f"{name}>={step}" for step in steps]


def acts(sentences: Iterable[Sentence]) -> list[str]:
    found: dict[str, None] = {}
    for sentence in sentences:
        for act, signal in sentence.signals.items():
            if act in _NOT_OF_DIALOGUE:
                continue
            found[act] = None
            if signal.label and act not in _UNLABELLED:
                found[f"{act}:{signal.label}"] = None
    return list(found)


def ends(sentences: list[Sentence]) -> list[Sentence]:
    """Of a long message, the start and the end: where it reports, and where it asks."""
    return sentences[:_END_SENTENCES] + sentences[_END_SENTENCES:][-_END_SENTENCES:]


def reply_acts(reply: Analysis) -> list[str]:
    """What an assistant's message does. A long one does everything somewhere, so only its ends count."""
    sentences = reply.sentences
    found = acts(ends(sentences))
    if sum(sentence.label not in ("", "-") for sentence in sentences) > 1 or reply.rows:
        found.append("list")
    if any(sentence.sort_of(Act.DUE) not in (None, "later") for sentence in sentences):
        found.append(DATED)
    if sentences and sentences[-1].text.endswith("?"):
        found.append("ends_asking")
    found += [f"starts_{act}" for act in (Act.CLAIM, Act.NARRATE, Act.NOTED) if sentences and sentences[0].does(act)]
    return found + grade("sentences", len(sentences), 2, 4)


def is_hands_on(turn: Turn) -> bool:
    """Steering an agent through code is its own way of talking: wordy, and most orders are mere steps."""
    return turn.dialogue.narrations > 1 or len(turn.event.text) > _WORDY_CHARS * (1 if turn.by_person else 2)


def own(turn: Turn, sentence: Sentence) -> list[str]:
    """What can be seen in the message itself."""
    sentences, index = turn.sentences, sentence.index
    return [
        *acts([sentence]),
        *(f"before.{act}" for act in acts(sentences[max(index - 2, 0) : index])),
        *(f"after.{act}" for act in acts(sentences[index + 1 : index + 3])),
        *grade("terms", len(sentence.terms), 1, 2, 3, 5, 8),
        *grade("words", sentence.text.count(" ") + 1, 3, 6, 12),
        *grade("index", index, 1, 2),
        *grade("terms_before", sum(len(earlier.terms) for earlier in sentences[:index]), 1, 3),
        *grade("following", len(sentences) - index - 1, 1, 3),
        *(["number"] if any(map(str.isdigit, sentence.text)) else []),
        *(["listed"] if sentence.label else []),
    ]


def in_context(turn: Turn, sentences: list[Sentence]) -> dict[int, list[str]]:
    """A person's sentences against what came before them and, once it is known, the reply."""
    features = {sentence.index: _before_the_reply(turn, sentence) for sentence in sentences}
    if turn.reply is None:
        return {index: [*found, "unanswered"] for index, found in features.items()}
    answer = tuple(dict.fromkeys([term for said in turn.reply.sentences for term in said.terms]))
    of_reply = [f"reply.{act}" for act in reply_acts(turn.reply)]
    if answer and (focus := turn.focus):
        of_reply += grade("reply_on_focus", matching.fit(turn, answer[:30], focus) / len(answer[:30]), 0.04, 0.1, 0.2)
    return {s.index: features[s.index] + of_reply + _overlap(turn, "taken_up", s.terms, answer) for s in sentences}


def _before_the_reply(turn: Turn, sentence: Sentence) -> list[str]:
    dialogue, focus, terms = turn.dialogue, turn.focus, sentence.terms
    if sentence.index not in turn.described:
        turn.described[sentence.index] = own(turn, sentence) + _as_a_response(turn, sentence)
    other_thread = grade("other_thread", matching.best_other(turn, terms)[1], 0.35, 0.65, 0.95, 1.5)
    features = turn.described[sentence.index] + other_thread
    if focus is None:
        features += ["no_focus", "work_is_open"] if is_work_open(turn) else ["no_focus", "nothing_is_open"]
    else:
        fit = matching.fit(turn, terms, focus)
        features += grade("focus_fit", fit, 0.3, 0.65, 1, 1.8) + grade("focus_share", fit / (len(terms) or 1), 0.2, 0.4)
        own_words = matching.shared(turn.lexicon, terms, focus.subject)
        features += grade("title_fit", own_words, 0.5, 1.5)
        if sentence.does(Act.REQUEST, Act.FAULT) and sentence.sort_of(Act.REQUEST) != "routine" and len(terms) > 1:
            done = focus.status is Status.CLOSED or Act.CLAIM in dialogue.heard
            features += ["new_work"] * (own_words < 1) + ["new_work_after_claim"] * (own_words < 1 and done)
        features += grade("turns_on_it", dialogue.turns_on_it, 2, 3, 5)
        features += ["focus_closed"] if focus.status is Status.CLOSED else []
        features += [f"focus_has.{item.kind}" for item in map(turn.notes.get, focus.links[-4:]) if item]
    if not dialogue.last_role or turn.event.at - dialogue.last_at > 2 * HOUR:
        features.append("after_a_pause")
    # A linear model cannot see for itself that these mean more together than apart.
    unprompted = not turn.does(Act.SHIFT)
    if any(s.sort_of(Act.REVERSE) == "" for s in turn.sentences) and "focus_has.decision" in features:
        features += ["takes_back", *(["takes_back.last"] if sentence is turn.sentences[-1] else [])]
    features += ["ends_with_verdict"] * any(s.does(Act.CLOSE, Act.DROP) for s in turn.sentences[sentence.index :])
    features += ["about_a_wait"] * (unprompted and turn.does(Act.WAIT))
    features += ["new_words"] * (len(terms) > 1 and "focus_fit>=0.3" not in features and "echo>=0.5" not in features)
    features += ["twice_in_a_row"] * (dialogue.last_role == USER) + ["just_decided"] * dialogue.decided
    if is_hands_on(turn):
        features += [
            "hands_on",
            *(f"hands_on.{feature}" for feature in features if "." not in feature.partition(">")[0]),
        ]
    return features


def _as_a_response(turn: Turn, sentence: Sentence) -> list[str]:
    """To the assistant's last reply, and to what is on the table."""
    dialogue = turn.dialogue
    features = [f"heard.{act}" for act in dialogue.heard]
    features += _overlap(turn, "echo", sentence.terms, tuple(dialogue.heard_terms))
    fresh, (offer, echo) = [offer for offer in dialogue.offers if not offer.age], offers.echoed(turn, sentence)
    features += [*(f"table.{offer.sort}" for offer in fresh), *grade("offers", len(fresh), 1, 2)]
    features += [f"echoes.{offer.sort}", *grade("offer_echo", echo, 0.5, 1.5)] if offer else []
    return features


def is_work_open(turn: Turn) -> bool:
    return any(thread.status is Status.OPEN for thread in turn.notes.latest(Kind.THREAD, 5))


def _overlap(turn: Turn, name: str, terms: tuple[str, ...], others: tuple[str, ...]) -> list[str]:
    count = matching.shared(turn.lexicon, terms, others)
    return grade(name, count, 0.5, 1.5) + grade(f"{name}_share", count / (len(terms) or 1), 0.3, 0.6)
