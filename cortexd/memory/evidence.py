"""Describes a sentence and its place in the dialogue as features for the scorer."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from cortexd.memory import matching, offers
from cortexd.memory.turn import Turn
from cortexd.model.events import USER
from cortexd.model.items import Status
from cortexd.model.signals import Act, Analysis, Sentence
from cortexd.model.times import HOUR

_UNLABELLED = (Act.DUE, Act.IMPACT, Act.PICK)


def grade(name: str, value: float, *steps: float) -> list[str]:
    """One feature for each step that `value` has reached, so that neighbouring values share weights."""
    return [f"{name}>={step}" for step in steps[: bisect_right(steps, value)]]


def acts(sentences: Iterable[Sentence]) -> list[str]:
    found: dict[str, None] = {}
    for sentence in sentences:
        for act, signal in sentence.signals.items():
            found[act] = None
            if signal.label and act not in _UNLABELLED:
                found[f"{act}:{signal.label}"] = None
    return list(found)


def reply_acts(reply: Analysis) -> list[str]:
    """What an assistant's message does as a whole."""
    sentences = reply.sentences
    found = acts(sentences)
    if sum(sentence.label not in ("", "-") for sentence in sentences) > 1 or reply.rows:
        found.append("list")
    if sentences and sentences[-1].text.endswith("?"):
        found.append("ends_asking")
    found += [f"starts_{act}" for act in (Act.CLAIM, Act.NARRATE, Act.NOTED) if sentences and sentences[0].does(act)]
    return found + grade("sentences", len(sentences), 2, 4)


def own(turn: Turn, sentence: Sentence) -> list[str]:
    """What can be seen in the message itself."""
    sentences, index = turn.sentences, sentence.index
    return [
        *acts([sentence]),
        *(f"before.{act}" for act in acts(sentences[:index])),
        *(f"after.{act}" for act in acts(sentences[index + 1 :])),
        *grade("terms", len(sentence.terms), 1, 2, 3, 5, 8),
        *grade("words", sentence.text.count(" ") + 1, 3, 6, 12),
        *grade("index", index, 1, 2),
        *grade("terms_before", sum(len(earlier.terms) for earlier in sentences[:index]), 1, 3),
        *grade("following", len(sentences) - index - 1, 1, 3),
        *(["number"] if any(character.isdigit() for character in sentence.text) else []),
        *(["listed"] if sentence.label else []),
    ]


def in_context(turn: Turn, sentence: Sentence) -> list[str]:
    """A person's sentence against what came before it and, once it is known, the reply."""
    dialogue, focus, terms = turn.dialogue, turn.focus, sentence.terms
    features = [*own(turn, sentence), *(f"heard.{act}" for act in dialogue.heard)]
    features += _overlap(turn, "echo", terms, tuple(dialogue.heard_terms))
    features += grade("other_thread", matching.best_other(turn, terms)[1], 0.35, 0.65, 0.95, 1.5)
    fresh, (offer, echo) = [offer for offer in dialogue.offers if not offer.age], offers.echoed(turn, sentence)
    features += [*(f"table.{offer.sort}" for offer in fresh), *grade("offers", len(fresh), 1, 2)]
    features += [f"echoes.{offer.sort}", *grade("offer_echo", echo, 0.5, 1.5)] if offer else []
    if focus is None:
        features.append("no_focus")
    else:
        fit = matching.fit(turn, terms, focus)
        features += grade("focus_fit", fit, 0.3, 0.65, 1, 1.8) + grade("focus_share", fit / (len(terms) or 1), 0.2, 0.4)
        features += grade("turns_on_it", dialogue.turns_on_it, 2, 3, 5)
        features += ["focus_closed"] if focus.status is Status.CLOSED else []
        features += [f"focus_has.{item.kind}" for item in map(turn.notes.get, focus.links[-4:]) if item]
    if not dialogue.last_role or turn.event.at - dialogue.last_at > 2 * HOUR:
        features.append("after_a_pause")
    features += ["twice_in_a_row"] * (dialogue.last_role == USER) + ["just_decided"] * dialogue.decided
    if turn.reply is None:
        return [*features, "unanswered"]
    answer = tuple(dict.fromkeys(term for said in turn.reply.sentences for term in said.terms))
    features += [f"reply.{act}" for act in reply_acts(turn.reply)] + _overlap(turn, "taken_up", terms, answer)
    if focus and answer:
        features += grade("reply_on_focus", matching.fit(turn, answer[:30], focus) / len(answer[:30]), 0.04, 0.1, 0.2)
    return features


def _overlap(turn: Turn, name: str, terms: Sequence[str], others: tuple[str, ...]) -> list[str]:
    count = matching.shared(turn.lexicon, terms, others)
    return grade(name, count, 0.5, 1.5) + grade(f"{name}_share", count / (len(terms) or 1), 0.3, 0.6)
