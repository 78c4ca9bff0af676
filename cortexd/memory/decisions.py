"""Records decisions: once each, with their reasons, and in place of those that they reverse."""

from cortexd.memory import evidence, matching, repeats, threads
from cortexd.memory.choices import Choice
from cortexd.memory.scorer import LIKELY, Question
from cortexd.memory.turn import Turn, higher, impact, made_by
from cortexd.model.items import Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.model.times import DAY, HOUR
from cortexd.text.variation import variation

NEGATIVE = "negative"


def hear_assistant(turn: Turn, sentence: Sentence) -> None:
    """It may report a decision. But mostly it repeats one, and right after the person's, any likeness shows that."""
    if sentence.does(Act.DECISION) and sentence.terms:
        known = turn.notes.sharing(Kind.DECISION, sentence.terms, turn.event.audience)
        enough = 0 if turn.dialogue.decided else len(sentence.terms) / 2
        if not any(len(set(sentence.terms) & set(item.terms)) > enough for item in known):
            record(turn, sentence, Choice(sentence.text, 0.7))


def record(turn: Turn, sentence: Sentence, choice: Choice) -> None:
    lexicon, thread = turn.lexicon, matching.concerned(turn, sentence.terms)
    terms, assign = lexicon.terms(choice.what), sentence.signals.get(Act.ASSIGN)
    subject = lexicon.terms(assign.subject) if assign else ()
    passed_over = [offer.text for offer in turn.dialogue.offers if offer is not choice.offer]
    contrast = sentence.signals.get(Act.REVERSE)
    if contrast and contrast.subject and choice.what == sentence.text:
        # "Postgres instead of MySQL" is no decision for MySQL.
        passed_over.append(contrast.subject)
        terms = tuple(term for term in terms if term not in lexicon.terms(contrast.subject)[:1]) or terms
    marks = (NEGATIVE,) if sentence.does(Act.NEGATION) and not choice.offer else ()
    known = turn.notes.sharing(Kind.DECISION, terms, turn.event.audience, 8)
    known = [item for item in known if item.status is Status.OPEN]
    reason = _reason(turn, sentence, choice)
    if same := next((item for item in known if _restates(turn, choice.what, terms, marks, item)), None):
        by_agent = same.by_agent and not turn.by_person
        was_a_guests, sources = turn.is_a_guests(same), (*same.sources[:11], turn.seq)
        renewed = same._replace(sources=sources, due=repeats.end_after(turn, choice.what, same))
        same = turn.notes.put(renewed._replace(detail=same.detail or reason, by_agent=by_agent))
        if was_a_guests:
            _replace_older(turn, sentence, same, [item for item in known if item.id != same.id])
        return
    what = choice.what
    # "A rollator instead of the stick" says what it is about, and the thread in focus may be about anything.
    is_bare = _is_bare(turn, what) and not (contrast and contrast.subject and what == sentence.text)
    if thread and is_bare and not sentence.does(Act.DECISION):
        if _corrects_an_aside(turn, sentence, thread):
            return
        what = f"{thread.text}: {what}"
    decision = turn.create(
        Kind.DECISION,
        sentence.index,
        what,
        made_by(sentence, Act.DECISION, Act.PICK, Act.ACCEPT, Act.ASSIGN, Act.REVERSE, Act.CHOOSE),
        terms=terms,
        subject=subject,
        context=tuple(term for term in lexicon.terms(" ".join(passed_over)) if term not in terms)[:30],
        marks=marks,
        detail=reason,
        confidence=choice.confidence,
        priority=higher(impact(sentence), "high" if thread and thread.priority == "critical" else "medium"),
        thread=thread.id if thread else "",
    )
    _replace_older(turn, sentence, decision, known)


def _replace_older(turn: Turn, sentence: Sentence, decision: Item, known: list[Item]) -> None:
    old = _replaced(turn, sentence, decision, known) if turn.by_person else None
    if old and turn.supersede(old, decision) and (undone := turn.notes.get(old.thread)):
        threads.advance(turn, undone, threads.Cause.RELAPSE)


def _is_bare(turn: Turn, what: str) -> bool:
    """A weekday is no term, but "the choir, on Fridays instead" says enough."""
    return not turn.lexicon.terms(what) or len(turn.lexicon.named(what)) < 2


def _corrects_an_aside(turn: Turn, sentence: Sentence, thread: Item) -> bool:
    """ "No wait, 11.30" is about the person's last words, and those may have had nothing to do with the thread."""
    lexicon, dialogue = turn.lexicon, turn.dialogue
    is_a_slip = lexicon.admits_a_slip(sentence.text) and all(map(lexicon.is_a_value, sentence.terms))
    if not (is_a_slip and sentence.terms and dialogue.exchange) or dialogue.decided:
        return False
    before = turn.notes.archive.event(dialogue.exchange[0])
    named = tuple(term for term in lexicon.terms(before.text) if not lexicon.is_a_value(term))
    could_be_meant = before.speaker == turn.event.speaker and named and lexicon.values(before.text)
    return bool(could_be_meant) and not matching.shared(lexicon, named, thread.subject)


def _reason(turn: Turn, sentence: Sentence, choice: Choice) -> str:
    for near in turn.sentences[sentence.index : sentence.index + 2]:
        if reason := near.signals.get(Act.REASON):
            return reason.subject
    # What follows a bare pick is why it was picked: "option 2, we have had enough of workarounds".
    rest = sentence.text.partition(", ")[2]
    return rest if sentence.does(Act.PICK) and choice.offer and len(turn.lexicon.terms(rest)) > 0 else ""


def _restates(turn: Turn, what: str, terms: tuple[str, ...], marks: tuple[str, ...], known: Item) -> bool:
    if marks != known.marks:
        return False
    is_recent = abs(turn.event.at - known.updated) < turn.settings.decision_tracker.dedupe_window_hours * HOUR
    if new := [term for term in terms if term not in known.terms]:
        changes = turn.does(Act.REVERSE) or any(character.isdigit() for term in new for character in term)
        is_alike = is_recent and not changes and len(new) < len(terms) / 3
    else:
        is_alike = len(terms) > 1 or is_recent or len(known.terms) == 1
    # The agent echoes a decision in words of its own.
    if not is_alike or not turn.by_person:
        return is_alike
    lexicon = turn.lexicon
    if not known.by_agent and repeats.goes_beyond(turn, what, known):
        return False
    return not matching.swaps(lexicon, terms, known.terms) and not variation(lexicon, known.text, what).says_more


def _replaced(turn: Turn, sentence: Sentence, new: Item, similar: list[Item]) -> Item | None:
    """The decision on the same subject that this one reverses."""
    thread = turn.notes.get(new.thread)
    beside = [item for item in (turn.notes.linked(thread, Kind.DECISION) if thread else []) if item.id != new.id]
    said = tuple(dict.fromkeys(term for other in turn.sentences for term in other.terms))
    contrast = sentence.signals.get(Act.REVERSE)
    is_whole = sentence.does(Act.NEGATION) and len(sentence.terms) > 2  # "not X any more, Y instead"
    names_the_old = bool(contrast and (turn.lexicon.terms(contrast.subject) or is_whole))
    best, best_confidence = None, LIKELY - 0.001
    for old in {item.id: item for item in (*beside[:-4:-1], *similar)}.values():
        if old.sources[0] == turn.seq or turn.is_older_than(old):
            continue
        if old.subject and new.subject and not set(old.subject) & set(new.subject):
            continue
        is_opposite = old.marks != new.marks and set(new.terms) == set(old.terms)
        is_revised = matching.revises(turn.lexicon, old, new)
        if is_opposite or is_revised or (old.subject and old.subject == new.subject):
            return old
        turned_to = matching.shared(turn.lexicon, new.terms, old.context)
        mentioned = matching.shared(turn.lexicon, said, old.terms)
        # A bare "scrap that" cannot mean what was settled days ago.
        if (names_the_old or turn.event.at - old.updated > DAY) and not (mentioned or turned_to):
            continue
        reverses = turn.does(Act.REVERSE)
        objects = turn.does(Act.NEGATION, Act.REJECT, Act.FAULT, Act.CHOOSE, Act.DECISION) and (mentioned or turned_to)
        if not ((reverses or objects) if old in beside else (reverses and mentioned >= max(1.5, 0.4 * len(old.terms)))):
            continue
        features = [*evidence.acts([sentence]), *(f"message.{act}" for act in evidence.acts(turn.sentences))]
        features += evidence.grade("mentioned", mentioned, 0.5, 1.5) + evidence.grade("turned_to", turned_to, 0.5, 1.5)
        features += evidence.grade("distance", turn.seq - old.sources[0], 3, 5, 9)
        features += ["same_thread"] * (old in beside) + ["latest"] * (old in beside[-1:])
        features += ["both_numbers"] * all(any(c.isdigit() for c in item.text) for item in (old, new))
        features += [f"reply.{act}" for act in evidence.reply_acts(turn.reply)] if turn.reply else []
        if (confidence := turn.judge(Question.REPLACES, features, old.text)) > best_confidence:
            best, best_confidence = old, confidence
    return best
