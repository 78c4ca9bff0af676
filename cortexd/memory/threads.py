"""The life of a thread.

A thread is open, claimed (the assistant says it is done) or closed. Only a person closes one: by saying
so, by dropping it, or by moving on from a claim. Old history that arrives late moves nothing.
"""

from enum import Enum, auto

from cortexd.memory import evidence, facts, matching
from cortexd.memory.scorer import LIKELY, OUTRIGHT, Question
from cortexd.memory.turn import Turn, higher, impact, made_by
from cortexd.model.items import CLAIMED, TEXT_CHARS, Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.text.phrases import shorten
from cortexd.text.redact import REDACTED

_ABOUT_THE_PAST = (
    Act.ACCEPT,
    Act.REJECT,
    Act.PICK,
    Act.CHOOSE,
    Act.THANKS,
    Act.CLOSE,
    Act.DROP,
    Act.RULE,
    Act.ANAPHORA,
)
_CALLS_FOR_WORK = (Act.FAULT, Act.REQUEST, Act.QUESTION)
_SHORT_REPLY = 4
_A_FEW_TERMS = 3
RECENT_THREADS = 8
_TERMS_KEPT = 30
_CONTEXT_KEPT = 70


class Cause(Enum):
    CLAIM = auto()
    DISCUSSED = auto()
    RELAPSE = auto()
    """It is broken again, taken up again by name, blocked, or what was decided is reversed."""
    CONFIRMED = auto()
    """Or dropped."""
    MOVED_ON = auto()


_TRANSITIONS = {
    ("open", Cause.CLAIM): CLAIMED,
    ("open", Cause.CONFIRMED): "closed",
    (CLAIMED, Cause.DISCUSSED): "open",
    (CLAIMED, Cause.RELAPSE): "open",
    (CLAIMED, Cause.CONFIRMED): "closed",
    (CLAIMED, Cause.MOVED_ON): "closed",
    ("closed", Cause.RELAPSE): "open",
}


def advance(turn: Turn, thread: Item, cause: Cause, summary: str = "") -> Item:
    thread = turn.current(thread)
    stage = _TRANSITIONS.get((CLAIMED if CLAIMED in thread.marks else thread.status.value, cause))
    if stage is None or turn.is_older_than(thread):
        return thread
    if stage == "closed":
        for wait in turn.notes.linked(thread, Kind.WAIT):
            turn.update(wait, status=Status.CLOSED)
    return turn.update(
        thread,
        status=Status.CLOSED if stage == "closed" else Status.OPEN,
        marks=(*(mark for mark in thread.marks if mark != CLAIMED), *[CLAIMED] * (stage == CLAIMED)),
        detail=shorten(summary, TEXT_CHARS) or thread.detail,
        next_step="" if stage == "closed" else thread.next_step,
    )


def title_for(turn: Turn, sentence: Sentence) -> str:
    if topic := sentence.signals.get(Act.TOPIC):
        return turn.lexicon.title(topic.subject or sentence.text, 1)
    if sentence.sort_of(Act.REVERSE) == "retraction":
        return turn.lexicon.title(sentence.signals[Act.REVERSE].subject)
    # People name a subject in one short sentence and say what is the matter with it in the next.
    before, after = (
        turn.sentences[sentence.index - 1 : sentence.index],
        turn.sentences[sentence.index + 1 : sentence.index + 2],
    )
    text = sentence.text
    if (
        before
        and 0 < len(before[0].terms) < 3
        and not before[0].does(*_ABOUT_THE_PAST)
        and not sentence.does(Act.SHIFT)
    ):
        text = f"{before[0].text.rstrip('.!?:')}: {text}"
    elif after and 0 < len(sentence.terms) < 3 and after[0].terms:
        text = f"{text.rstrip('.!?:')}: {after[0].text}"
    title = turn.lexicon.title(text) if sentence.terms else ""
    # Unannounced, a lone word names work only where people are terse.
    return "" if len(turn.lexicon.terms(title)) < 2 and evidence.is_hands_on(turn) else title


def find_openers(turn: Turn, features: dict[int, list[str]]) -> dict[int, float]:
    """The sentences that start a piece of work: the likeliest, and another only if it changes the subject."""
    scored = {
        sentence.index: turn.judge(Question.OPENS, features[sentence.index], title)
        for sentence in turn.sentences
        if sentence.index in features and _could_open(turn, sentence) and (title := title_for(turn, sentence))
    }
    likely = [index for index, confidence in scored.items() if confidence >= LIKELY]
    topic = next((sentence.index for sentence in turn.sentences if sentence.does(Act.TOPIC)), None)
    ranked = [turn.sentences[index] for index in sorted(likely, key=lambda index: -scored[index])]
    first = _opener_of(turn, ranked).index if topic is None and ranked else topic
    return {i: scored[i] for i in likely if i == first or (turn.sentences[i].does(Act.SHIFT) and i > (first or 0))}


def _could_open(turn: Turn, sentence: Sentence) -> bool:
    """A named topic needs no weighing. Who announces a wait, a fact, a rule or a decision is not asking for work."""
    if sentence.does(Act.TOPIC) or (
        sentence.sort_of(Act.QUESTION) == "trivia" and not sentence.does(Act.FAULT, Act.REQUEST)
    ):
        return False
    if sentence.sort_of(Act.QUESTION) == "status" and len(sentence.terms) < 2 and evidence.is_work_open(turn):
        return False
    if sentence.sort_of(Act.REQUEST) == "routine" and len(sentence.terms) < 3:
        return False
    if sentence.does(Act.DECISION) or matching.best_other(turn, sentence.terms)[1] > max(
        0.7 * len(sentence.terms), 0.7
    ):
        return False
    is_a_bare_value = sentence.terms and all(map(turn.lexicon.is_a_value, sentence.terms))
    if _only_informs(turn) or (is_a_bare_value and not sentence.does(*_CALLS_FOR_WORK)):
        return False
    announces = sentence.does(Act.CLOSE) or sentence.sort_of(Act.WAIT) == "explicit"
    announces = announces or sentence.sort_of(Act.RULE) in ("standing", "lesson")
    announces = announces or (sentence.does(Act.PROMISE) and sentence.does(Act.DUE))
    return not announces or sentence.does(Act.FAULT) or sentence.sort_of(Act.SHIFT) == "strong"


def _opener_of(turn: Turn, ranked: list[Sentence]) -> Sentence:
    """The likeliest. But "we use nginx" is only the background of a request that names its work in full."""
    best = ranked[0]
    asking = (one for one in ranked if one.does(*_CALLS_FOR_WORK) and not one.does(Act.ANAPHORA))
    request = next((one for one in asking if len(one.terms) >= _A_FEW_TERMS), best)
    is_background = request is not best and not best.does(*_CALLS_FOR_WORK) and facts.is_worded_as_one(turn, best)
    return request if is_background else best


def _only_informs(turn: Turn) -> bool:
    """ "The lag is 40,000" reads like a fact too. Only the reply shows that it was a call for help."""
    telling = (said for said in turn.sentences if said.terms and REDACTED not in said.text)
    stating = (facts.is_stated(said) or facts.is_worded_as_one(turn, said) for said in telling)
    if turn.does(*_CALLS_FOR_WORK) or not all(stating):
        return False
    replied = turn.reply.sentences if turn.reply else []
    added = {term for said in replied for term in said.terms}.difference(*(said.terms for said in turn.sentences))
    is_a_nod = len(added) <= _A_FEW_TERMS or (len(replied) < 3 and replied[0].does(Act.NOTED))
    return is_a_nod and not any(said.does(Act.NARRATE, Act.PROPOSE) for said in replied)


def follow(turn: Turn, sentence: Sentence, opens: float | None) -> None:
    """Move the focus to the thread that a person's sentence opens or returns to, if it does either."""
    if sentence.does(Act.TOPIC) and (title := title_for(turn, sentence)):
        terms, focus = turn.lexicon.terms(title), turn.focus
        enough = min(0.4 * len(terms) + 0.1, 1.2)
        known = matching.named_in(turn, terms, enough)
        known = known or (focus if focus and matching.fit(turn, terms, focus) >= enough else None)
        turn_to(turn, advance(turn, known, Cause.RELAPSE) if known else start(turn, sentence, title, OUTRIGHT))
    elif opens:
        thread = start(turn, sentence, title_for(turn, sentence), opens)
        # Work that is put off in the same breath is noted, but not turned to.
        if not (turn.focus and any(other.sort_of(Act.DEFER) == "later" for other in turn.sentences)):
            turn_to(turn, thread)
    elif not sentence.does(Act.CLOSE, Act.DROP) and (
        known := matching.named_in(turn, sentence.terms, 0.9 if sentence.index else 0.65)
    ):
        turn_to(turn, known)


def start(turn: Turn, sentence: Sentence, title: str, confidence: float) -> Item:
    origin = [f"origin.{act}" for act in evidence.acts([sentence]) if act.startswith(("fault", "request", "question"))]
    more = [s.text for s in turn.sentences[sentence.index + 1 :][:1] if len(s.terms) > 2 and s.text[:20] not in title]
    return turn.create(
        Kind.THREAD,
        sentence.index,
        title,
        made_by(sentence, Act.TOPIC, Act.FAULT, Act.REQUEST, Act.QUESTION, Act.WAIT),
        subject=turn.lexicon.terms(title),
        priority=impact(sentence),
        confidence=confidence,
        marks=tuple(origin),
        detail=shorten("".join(more), TEXT_CHARS),
    )


def turn_to(turn: Turn, thread: Item) -> None:
    dialogue = turn.dialogue
    if thread.id != dialogue.focus:
        left = turn.focus or turn.notes.get(dialogue.left_behind)
        if left and left.id != thread.id and left.audience == thread.audience and turn.by_person:
            consider_finished(turn, left, leaving=True)
        dialogue.recent = [thread.id, *(other for other in dialogue.recent if other != thread.id)][:RECENT_THREADS]
        dialogue.turns_on_it = 0


def consider_finished(turn: Turn, thread: Item, *, leaving: bool) -> None:
    """People seldom confirm a claim. Whether what they say next amounts to that is weighed."""
    if CLAIMED not in thread.marks or any(turn.notes.linked(thread, kind) for kind in (Kind.WAIT, Kind.COMMITMENT)):
        return
    features = [*thread.marks, *(f"now.{act}" for act in evidence.acts(turn.sentences)), *["leaving"] * leaving]
    said = tuple(term for sentence in turn.sentences for term in sentence.terms)
    features += [] if leaving else evidence.grade("still_on_it", matching.fit(turn, said, thread), 0.3, 1)
    features += evidence.grade("decisions", len(turn.notes.linked(thread, Kind.DECISION)), 1, 2)
    features += ["hands_on"] * evidence.is_hands_on(turn) + ["another_session"] * (turn.focus is None)
    if turn.judge(Question.FINISHED, features, thread.text) >= LIKELY:
        advance(turn, thread, Cause.MOVED_ON)


def hear_verdict(turn: Turn, sentence: Sentence) -> None:
    """A person says that work is done, dropped or broken again."""
    if sentence.does(Act.REOPEN) or (sentence.does(Act.FAULT) and not sentence.does(Act.CLOSE, Act.RULE)):
        if thread := turn.focus:
            related = sentence.does(Act.REOPEN) or matching.fit(turn, sentence.terms, thread) >= 0.4
            if related and thread.sources[0] != turn.seq:
                advance(turn, thread, Cause.RELAPSE, sentence.text)
        return
    is_verdict = sentence.does(Act.CLOSE, Act.DROP) and not sentence.does(Act.WAIT)
    if is_verdict and (thread := matching.concerned(turn, sentence.terms)) and thread.sources[0] != turn.seq:
        is_telling = len(sentence.terms) > 1 or sentence.does(Act.DROP) or not thread.detail
        advance(turn, thread, Cause.CONFIRMED, sentence.text if is_telling else "")


def _first_and_latest(terms: tuple[str, ...], limit: int) -> tuple[str, ...]:
    """The distinct terms. Past the limit the middle goes: the first name the matter, the latest its state."""
    terms = tuple(dict.fromkeys(terms))
    return terms if len(terms) <= limit else (*terms[: limit // 2], *terms[-limit // 2 :])


def absorb(turn: Turn, sentence: Sentence) -> None:
    """Let the thread in focus learn a person's words for it."""
    if (thread := turn.focus) and (thread.status is Status.OPEN or thread.sources[-1] == turn.seq):
        terms = _first_and_latest((*thread.terms, *sentence.terms[:8]), _TERMS_KEPT)
        turn.update(thread, terms=terms, priority=higher(thread.priority, impact(sentence)))


def hear_report(turn: Turn, heard: list[str], terms: list[str]) -> None:
    """The assistant's reply says where a thread stands and what comes next."""
    lead = turn.sentences[0] if turn.sentences else None
    thread = matching.concerned(turn, lead.terms) if lead and lead.sort_of(Act.CLAIM) == "done" else turn.focus
    if thread is None or thread.status is Status.CLOSED or turn.is_older_than(thread):
        return
    telling = [
        s
        for s in turn.sentences
        if len(s.terms) > 1 and (s.text[-1] in ".!?" or not s.label) and not s.heading and not s.text.endswith(":")
    ]
    telling = [s for s in telling if not s.does(Act.NARRATE, Act.NOTED, Act.WAIT, Act.PROMISE)]
    ahead = [s for s in telling if s.does(Act.PENDING, Act.PROPOSE) or s.text.endswith("?")]
    stands = [s for s in telling if s not in ahead]
    state = next((s for s in stands if s.does(Act.CLAIM) and not s.label), stands[0] if stands else None)
    context = _first_and_latest((*thread.context, *terms[:16]), _CONTEXT_KEPT)
    kept = tuple(mark for mark in thread.marks if not mark.startswith("last."))
    is_aside = Act.NOTED in heard and Act.CLAIM not in heard
    thread = turn.update(
        thread,
        context=context,
        marks=thread.marks if is_aside else (*kept, *(f"last.{act}" for act in heard)),
        detail=shorten(state.text, TEXT_CHARS) if state and not is_aside else thread.detail,
        next_step=shorten(turn.with_lead_up(ahead[-1]), TEXT_CHARS) if ahead else "" if state else thread.next_step,
    )
    # A long reply mentions something finished almost by chance. It claims only what it leads with.
    is_long = len(turn.sentences) > _SHORT_REPLY
    if claim := next((s for s in turn.sentences[: 2 if is_long else None] if s.does(Act.CLAIM)), None):
        advance(turn, thread, Cause.CLAIM, "" if state else claim.text)
    elif is_long:
        advance(turn, thread, Cause.DISCUSSED)
