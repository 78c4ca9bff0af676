"""The table: what has been proposed, and which of it a reply takes."""

from itertools import takewhile

from cortexd.memory import matching
from cortexd.memory.dialogue import Offer
from cortexd.memory.turn import Turn
from cortexd.model.signals import Act, Sentence
from cortexd.text.phrases import shorten

_MOST, _MOST_ROWS = 40, 6
_OFFER_CHARS = 170
_LASTS_REPLIES = 3


def lay_out(turn: Turn) -> list[Offer]:
    """The table after the assistant's message. Numbered options stay on it through a few side questions."""
    offers: list[Offer] = []
    line = None
    for sentence in turn.sentences:
        pick = sentence.signals.get(Act.PICK)
        label = sentence.label.strip("-") or (pick.subject.lower() if pick and pick.start < 3 else "")
        starts_entry = (sentence.label or sentence.heading or label) and sentence.line != line
        asks = sentence.text.endswith("?")
        if starts_entry and sentence.terms and (label or not sentence.does(Act.PROPOSE)):
            offers.append(Offer(label, sentence.text, "question" if asks else "listed"))
        elif sentence.does(Act.PROPOSE) and not label:
            offers += _proposed(turn, sentence, offers)
        elif asks and not label:
            offers.append(Offer("", turn.with_lead_up(sentence), "question"))
        line = sentence.line
    is_numbered = any(offer.label for offer in offers)
    for number, row in enumerate(turn.analysis.rows[:_MOST_ROWS], 1):
        offers.append(Offer("" if is_numbered else str(number), row.removeprefix(f"{number}, "), "listed"))
    offers = [offer._replace(text=shorten(offer.text, _OFFER_CHARS).rstrip(".?:")) for offer in offers[-_MOST:]]
    if not any(offer.label for offer in offers):
        stay = (offer for offer in turn.dialogue.offers if offer.label and offer.age < _LASTS_REPLIES)
        offers += [offer._replace(age=offer.age + 1) for offer in stay]
    return offers


def _proposed(turn: Turn, sentence: Sentence, earlier: list[Offer]) -> list[Offer]:
    signal, pick = sentence.signals[Act.PROPOSE], sentence.signals.get(Act.PICK)
    if pick and (meant := by_label([*earlier, *turn.dialogue.offers], pick.label or pick.subject)):
        return [Offer("", meant.text, signal.label)]
    if signal.label == "introduction":
        return []
    text = signal.subject or sentence.text
    if len(turn.lexicon.terms(text)) < 2:
        # "Shall I do that?" asks about what stands before it.
        before = [offer.text for offer in earlier if offer.sort != "listed"]
        text = before[-1] if before else turn.with_lead_up(sentence)
        return [Offer("", text, signal.label)] if turn.lexicon.terms(text) else []
    parts = [part for part in turn.lexicon.alternatives(text) if turn.lexicon.terms(part)]
    return [Offer("", part, signal.label if len(parts) == 1 else "option") for part in parts]


def by_label(offers: list[Offer], label: str) -> Offer | None:
    """An option by its number or letter; where none has one, by its place."""
    label = label.lower()
    twin = "abcd"["1234".index(label)] if label in tuple("1234") else None
    labelled = [offer for offer in reversed(offers) if offer.label]
    if labelled:
        found = [offer for offer in labelled if offer.label == label] or [o for o in labelled if o.label == twin]
        # Of two lists that count from one, the later holds the options; among more there is no telling.
        return found[0] if 0 < len(found) < 3 else None
    options = [offer for offer in offers if offer.sort == "option"]
    return options[int(label) - 1] if label.isdigit() and 1 < len(options) >= int(label) > 0 else None


def picked(turn: Turn, sentence: Sentence) -> Offer | None:
    pick = sentence.signals.get(Act.PICK)
    return by_label(turn.dialogue.offers, pick.label or pick.subject) if pick else None


def picked_under(turn: Turn, question: Offer, sentence: Sentence) -> Offer | None:
    """ "2. a": the lettered option that stands under a numbered question."""
    pick, table = sentence.signals.get(Act.PICK), turn.dialogue.offers
    below = takewhile(lambda offer: not offer.label.isdigit(), table[table.index(question) + 1 :])
    return next((offer for offer in below if offer.label == pick.subject.lower()), None) if pick else None


def is_open_question(turn: Turn) -> bool:
    """Whether the assistant has left something to choose, and not merely listed things."""
    heard = turn.dialogue.heard
    return Act.PROPOSE in heard or "ends_asking" in heard or ("list" in heard and Act.CLAIM not in heard)


def proposal(turn: Turn, *, firmly: bool) -> Offer | None:
    """What a bare yes agrees to: a proposal, or else a list of steps as a whole. A mere "ok" needs a proposal."""
    if not firmly and Act.PROPOSE not in turn.dialogue.heard:
        return None
    fresh = [offer for offer in turn.dialogue.offers if not offer.age and not offer.label]
    for sort in ("recommendation", "question", "option"):
        if found := [offer for offer in fresh if offer.sort == sort]:
            return found[-1] if sort == "question" else found[0]
    steps = [offer.text for offer in turn.dialogue.offers if not offer.age]
    is_plan = (
        steps and f"{Act.PROPOSE}:introduction" not in turn.dialogue.heard and Act.CLAIM not in turn.dialogue.heard
    )
    return Offer("", ", ".join(steps), "plan") if is_plan else None


def echoed(turn: Turn, sentence: Sentence) -> tuple[Offer | None, float]:
    """The offer whose words a reply repeats most."""
    scored = [
        (matching.shared(turn.lexicon, sentence.terms, turn.lexicon.terms(offer.text)), offer)
        for offer in turn.dialogue.offers
        if sentence.terms
    ]
    score, offer = max(scored, key=lambda pair: pair[0], default=(0, None))
    return (offer, score) if score else (None, 0)
