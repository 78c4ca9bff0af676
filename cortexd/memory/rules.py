"""Rules: a person's standing preferences, corrections and lessons."""

from cortexd.memory import evidence, facts, matching, repeats
from cortexd.memory.decisions import NEGATIVE
from cortexd.memory.scorer import LIKELY, OUTRIGHT, Question
from cortexd.memory.turn import Turn, made_by
from cortexd.model.items import Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.text.parts import left_untouched
from cortexd.text.refusal import takes_its_place, turned_down
from cortexd.text.values import values_in
from cortexd.text.variation import variation

_PLAIN = ("standing", "lesson", "repeal")
_ESSAY_SENTENCES, _ESSAY_CHARS = 5, 320
_REPEATED = 0.7
_A_WORD_OR_TWO = 2


def hear(turn: Turn, features: dict[int, list[str]]) -> set[int]:
    """Record what the message lays down. Returns the sentences that do."""
    if turn.event.owner is False:
        return set()
    answers = {sentence.sort_of(Act.NOTED) for sentence in turn.reply.sentences[:3]} - {None} if turn.reply else set()
    noted, is_taken_up = bool(answers), "standing" in answers
    # In an essay, "always" and "never" mostly describe how something works.
    is_essay = len(turn.sentences) > _ESSAY_SENTENCES or len(turn.event.text) > _ESSAY_CHARS
    # Where no sentence looks like a rule, the assistant's "understood" may still show that one was.
    unmarked = noted and not evidence.is_hands_on(turn) and not turn.does(Act.RULE)
    weighed: list[tuple[float, Sentence, str]] = []
    for sentence in turn.sentences:
        could_be_one = unmarked and not sentence.does(Act.PROMISE, Act.WAIT, Act.DECISION)
        if sentence.index not in features or _gives_a_value(sentence) or not (could_be_one or sentence.does(Act.RULE)):
            continue
        text = _wording(turn, sentence)
        if len(turn.lexicon.terms(text)) < 1 or (sentence.does(Act.QUESTION) and not sentence.does(Act.RULE)):
            continue
        plain = sentence.sort_of(Act.RULE) in _PLAIN and not sentence.does(Act.QUESTION, Act.PROMISE)
        if is_essay and not plain and sentence.sort_of(Act.REQUEST) != "order":
            continue
        confidence = OUTRIGHT if plain else turn.judge(Question.LAYS_DOWN, features[sentence.index], text)
        # A correction that the assistant promises to keep to has been understood as a rule.
        if is_taken_up and sentence.sort_of(Act.RULE) == "correction" and not sentence.does(Act.ONCE, Act.QUESTION):
            confidence = max(confidence, _REPEATED)
        weighed.append((confidence, sentence, text))
    if not weighed:
        return set()
    chosen = [entry for entry in weighed if entry[0] == OUTRIGHT and len(entry[1].terms) > 1]
    found = set()
    for confidence, sentence, text in chosen or [max(weighed, key=lambda entry: entry[0])]:
        if _record(turn, sentence, text, confidence):
            found |= {other.index for other in turn.sentences if other.text in text}
    return found


def _gives_a_value(sentence: Sentence) -> bool:
    """ "Remember that the gateway is 10.8.0.1" states a fact, which goes stale sooner than a preference does."""
    is_about_conduct = sentence.does(Act.CHANGE, Act.NEGATION) or sentence.sort_of(Act.RULE) not in (None, "standing")
    return facts.is_stated(sentence) and bool(values_in(sentence.text)) and not is_about_conduct


def _wording(turn: Turn, sentence: Sentence) -> str:
    """ "That goes for all of them" needs the sentence before it; "Rule:" the one after."""
    index = sentence.index
    follows_a_fact = index and facts.is_stated(turn.sentences[index - 1])
    text, following = turn.with_lead_up(sentence, 1 if follows_a_fact else 3), turn.sentences[index + 1 : index + 2]
    is_bare = len(turn.lexicon.terms(text)) < 3
    return f"{text} {following[0].text}" if is_bare and following and not following[0].does(Act.SHIFT) else text


def _record(turn: Turn, sentence: Sentence, text: str, confidence: float) -> bool:
    sort, terms = sentence.sort_of(Act.RULE), turn.lexicon.terms(text)
    if confidence < LIKELY and (sort != "correction" or sentence.does(Act.ONCE)):
        return False
    marks = (NEGATIVE,) if sentence.does(Act.NEGATION) else ()
    known = turn.notes.sharing(Kind.RULE, terms, turn.event.audience, 8)
    known = [rule for rule in known if rule.status in (Status.OPEN, Status.DOUBTFUL) and rule.sources[-1] != turn.seq]
    known = [rule for rule in known if not matching.is_of_another_person(turn.lexicon, rule, text, turn.event.speaker)]
    replaced = (rule for rule in known if rule.status is Status.OPEN and _replaces(turn, text, marks, rule))
    old = next(replaced, None)
    if same := None if old else next((rule for rule in known if _repeats(turn, text, rule)), None):
        # A correction that has to be made twice is a rule, however it was put.
        better = text if confidence > same.confidence else same.text
        turn.update(
            same,
            status=Status.OPEN,
            text=better,
            confidence=max(confidence, same.confidence, _REPEATED),
            by_agent=False,
            due=repeats.end_after(turn, text, same),
        )
        return True
    corrects = (
        sort == "correction"
        or turn.does(Act.REJECT)
        or any(s.sort_of(Act.RULE) == "correction" for s in turn.sentences)
    )
    rule = turn.create(
        Kind.RULE,
        sentence.index,
        text,
        made_by(sentence, Act.RULE),
        status=Status.OPEN if confidence >= LIKELY else Status.DOUBTFUL,
        detail="lesson" if sort == "lesson" else "correction" if corrects else "preference",
        confidence=confidence,
        marks=marks,
    )
    if old and rule.status is Status.OPEN:
        alike = [one for one in replaced if not matching.swaps(turn.lexicon, one.terms, old.terms)]
        for one in dict.fromkeys((old, *alike, *(one for one in known if _falls_with(turn, one, old, rule)))):
            if not left_untouched(turn.lexicon, one.text, text):
                turn.supersede(one, rule)
    return rule.status is Status.OPEN


def _falls_with(turn: Turn, other: Item, old: Item, new: Item) -> bool:
    """A reminder that added a word or two goes with its rule. But a narrower ban outlasts the lifting of a wider."""
    is_fuller = set(old.terms) <= set(other.terms) and not variation(turn.lexicon, old.text, other.text).says_more
    is_in_force = other.status is Status.OPEN and not turn.is_older_than(other) and not other.edited
    is_alike = other.marks == old.marks and len(other.terms) <= len(old.terms) + _A_WORD_OR_TWO
    return is_fuller and is_in_force and is_alike and not (other.marks and not new.marks)


def _repeats(turn: Turn, text: str, rule: Item) -> bool:
    lexicon, terms = turn.lexicon, turn.lexicon.terms(text)
    common, fewer = matching.shared(lexicon, terms, rule.terms), min(len(terms), len(rule.terms))
    if rule.status is Status.OPEN:
        # One word in common is chance, unless the new rule has no other.
        is_alike = common >= 0.8 * max(fewer, min(len(terms), 2)) and not matching.swaps(lexicon, terms, rule.terms)
        is_alike = is_alike and not repeats.goes_beyond(turn, text, rule)
    else:
        is_alike = common >= 0.25 * (len(terms) + len(rule.terms))
    return is_alike and not variation(lexicon, rule.text, text).says_more and not turned_down(lexicon, rule.text, text)


def _replaces(turn: Turn, text: str, marks: tuple[str, ...], rule: Item) -> bool:
    terms, lexicon = turn.lexicon.terms(text), turn.lexicon
    common, (fewer, more) = matching.shared(lexicon, terms, rule.terms), sorted((len(terms), len(rule.terms)))
    if turn.is_older_than(rule):
        return False
    if common >= 1 and any(s.sort_of(Act.RULE) == "repeal" and s.text in text for s in turn.sentences):
        return True
    if takes_its_place(lexicon, rule.text, text):
        return True
    reverses = turn.does(Act.REVERSE)
    # One word in common is chance, unless both are short.
    if reverses and common >= max(0.34 * fewer, min(0.34 * more, 1.5)) and not set(terms) <= set(rule.terms):
        return True
    if common < fewer - 2:  # too unlike to be worth comparing word by word
        return False
    varied, values, old_values = variation(lexicon, rule.text, text), lexicon.values(text), lexicon.values(rule.text)
    if varied.reverses:
        return True
    # "Never on Fridays" and "never on Mondays" hold side by side.
    is_exclusive = reverses or not (marks or rule.marks or varied.is_addition)
    if varied.has_other_value or (values and old_values and values.isdisjoint(old_values)):
        is_alike = varied.keeps_the_terms or set(terms) - values == set(rule.terms) - old_values
        return is_exclusive and is_alike and not varied.names_another and (reverses or varied.places < 2)
    return (marks != rule.marks and set(terms) == set(rule.terms)) or (is_exclusive and varied.revises)
