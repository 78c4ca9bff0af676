"""The model proposes, and this decides.

A finding has been checked against what the model was shown. Here it meets memory as it stands, which
may be well past that message: it may add an item or improve one, but it deletes nothing, and what a
person has said since outranks it. It has the authority of the message that it quotes, and no more.
"""

from collections.abc import Callable
from datetime import date

from cortexd.memory import facts, matching, repeats, replacing, threads
from cortexd.memory.decisions import NEGATIVE
from cortexd.memory.quotation import settles
from cortexd.memory.turn import Turn, higher, impact
from cortexd.model.events import USER
from cortexd.model.findings import STATEMENTS, Finding, Sort
from cortexd.model.items import (
    BY_ITS_WORDING,
    BY_THE_MODEL,
    IMPORTED,
    LASTING,
    SHOWN,
    Item,
    Kind,
    Overview,
    Scope,
    Status,
)
from cortexd.model.signals import Act, Sentence
from cortexd.model.times import end_of
from cortexd.text.phrases import shorten
from cortexd.text.variation import variation

_CONFIDENCE = 0.6
_ALIKE = 0.6


class Adoption:
    def __init__(self, turn: Turn, finding: Finding, number: int, seen_upto: int, overview: Overview) -> None:
        """`turn` is that of the quoted message, and `seen_upto` the last position that the model read."""
        self._turn, self._finding, self._seen_upto, self._overview = turn, finding, seen_upto, overview
        # The patterns' items are anchored at their sentences, which count from 0.
        self._position = -1 - number
        self._terms = turn.lexicon.terms(finding.text)

    def apply(self, sentence: Sentence) -> None:
        """`sentence` is the quoted one."""
        steps: dict[Sort, Callable[[Sentence], None]] = {
            Sort.THREAD: self._thread,
            Sort.DECISION: self._decision,
            Sort.WAIT: self._wait,
            Sort.COMMITMENT: self._commitment,
            Sort.RULE: self._rule,
            Sort.FACT: self._fact,
            Sort.CLOSURE: self._closure,
            Sort.MOOD: self._mood,
        }
        if not (self._finding.sort in STATEMENTS and self._was_corrected(sentence)):
            steps[self._finding.sort](sentence)

    def _was_corrected(self, sentence: Sentence) -> bool:
        """Whether a person has dismissed or reworded what the patterns made of that sentence, under whatever kind."""
        notes, seq = self._turn.notes, self._turn.seq
        made = (item for kind in LASTING for item in notes.resting_on(kind, seq))
        corrected = (item for item in made if item.status is Status.DISMISSED or "text" in item.pinned)
        return any(notes.archive.anchor(item.id) == (seq, sentence.index) for item in corrected)

    def _thread(self, sentence: Sentence) -> None:
        turn, finding = self._turn, self._finding
        thread = self._target(Kind.THREAD) or self._known(Kind.THREAD)
        if thread:
            self._improve(thread)
        elif finding.target or not turn.by_person or not self._terms or _is_no_work(sentence):
            return
        else:
            thread = self._create(
                Kind.THREAD, sentence, subject=self._terms, detail=finding.detail, marks=(BY_THE_MODEL,)
            )
            # It may be found again by name, but does not take the conversation's focus from another thread.
            recent = turn.dialogue.recent
            turn.dialogue.recent = [*recent[:1], thread.id, *recent[1:]][: threads.RECENT_THREADS]
        if finding.label == Status.CLOSED and settles(sentence, Sort.CLOSURE):
            self._close(thread, sentence)

    def _improve(self, thread: Item) -> None:
        turn, finding, changes = self._turn, self._finding, {}
        if not self._is_about(thread) or thread.status not in SHOWN:
            return
        # A title is replaced once, so that it does not change with every call; and never one that a person named.
        is_cut_from_talk = (
            BY_THE_MODEL not in thread.marks
            and thread.made_by != IMPORTED
            and not thread.edited
            and len(thread.text.split()) > 3
        )
        is_a_title = len(self._terms) > 1 and matching.shared(turn.lexicon, self._terms, thread.terms) > 0
        if is_cut_from_talk and is_a_title and finding.text not in turn.event.text:
            terms = tuple(dict.fromkeys((*self._terms, *thread.terms)))
            changes = {
                "text": finding.text,
                "subject": self._terms,
                "terms": terms,
                "marks": (*thread.marks, BY_THE_MODEL),
            }
        if finding.detail and thread.sources[-1] <= self._seen_upto and not turn.is_older_than(thread):
            changes["detail"] = finding.detail
        if changes:
            turn.update(thread, **changes)

    def _decision(self, sentence: Sentence) -> None:
        turn, finding = self._turn, self._finding
        old, marks = self._outdated(Kind.DECISION), (NEGATIVE,) * sentence.does(Act.NEGATION)
        # A complaint decides nothing, but a change is often told with the trouble that led to it.
        chooses = sentence.does(Act.DECISION, Act.CHOOSE, Act.ACCEPT, Act.REVERSE) or (old and self._revises(old))
        complains = sentence.does(Act.FAULT) and not chooses
        if complains or sentence.does(Act.DEFER) or (not turn.by_person and sentence.does(Act.PROPOSE, Act.NARRATE)):
            return
        decision = self._known(Kind.DECISION, but=old)
        if decision and finding.detail and not decision.detail and not decision.edited:
            decision = turn.update(decision, detail=finding.detail)
        if decision is None:
            thread = self._own_thread()
            decision = self._create(
                Kind.DECISION,
                sentence,
                detail=finding.detail,
                marks=marks,
                thread=thread.id if thread else "",
                # How much it matters is the model's guess, so it cannot alone make anything critical.
                priority=higher(impact(sentence), finding.label.replace("critical", "high") or "medium"),
            )
            self._yield_to_newer(decision)
        self._hint(decision)
        self._renew(decision, sentence)
        self._replace(old, decision)

    def _wait(self, sentence: Sentence) -> None:
        turn, thread = self._turn, self._target(Kind.THREAD) or self._own_thread()
        if self._known(Kind.WAIT) or sentence.does(Act.ARRIVE, Act.CLOSE):
            return
        if thread is None:
            title = turn.lexicon.title(self._finding.text) or self._finding.text
            thread = self._create(Kind.THREAD, sentence, text=title, subject=self._terms)
        if thread.status is Status.OPEN:
            self._create(Kind.WAIT, sentence, text=self._finding.text.replace("; ", ", "), thread=thread.id)

    def _commitment(self, sentence: Sentence) -> None:
        turn, day = self._turn, self._finding.label
        if sentence.does(Act.CLAIM, Act.CLOSE) or (sentence.does(Act.NARRATE) and not sentence.does(Act.DUE)):
            return
        if not self._known(Kind.COMMITMENT):
            due = end_of(date.fromisoformat(day), turn.settings.zone) if day else 0
            thread, message = self._own_thread(), shorten(turn.event.text, 400)
            self._create(Kind.COMMITMENT, sentence, due=due, detail=message, thread=thread.id if thread else "")

    def _rule(self, sentence: Sentence) -> None:
        turn = self._turn
        if not turn.by_person or turn.event.owner is False or sentence.does(Act.ONCE):
            return
        old = self._outdated(Kind.RULE)
        if (rule := self._known(Kind.RULE, but=old)) is None:
            marks = (NEGATIVE,) * sentence.does(Act.NEGATION)
            sort = self._finding.label or "preference"
            self._yield_to_newer(rule := self._create(Kind.RULE, sentence, detail=sort, marks=marks))
        elif rule.status is Status.DOUBTFUL:
            turn.update(rule, status=Status.OPEN, confidence=_CONFIDENCE)
        self._hint(rule)
        self._renew(rule, sentence)
        self._replace(old, rule)

    def _fact(self, sentence: Sentence) -> None:
        # People state a fact, and go on to propose something.
        stating = sentence.text.find(self._finding.quote.rstrip("…"))
        cues = (sentence.signals[act].start for act in (Act.PROPOSE, Act.NARRATE) if sentence.does(act))
        if any(stating < 0 or cue < stating + len(self._finding.quote) for cue in cues):
            return
        turn, finding, old = self._turn, self._finding, self._outdated(Kind.FACT)
        fields = facts.describe(turn.lexicon, finding.text, sentence, finding.detail)
        if (fact := self._known(Kind.FACT, but=old)) is None:
            fields |= {"scope": Scope.PROJECT, "place": turn.event.cwd} if turn.event.cwd else {}
            fact = self._create(Kind.FACT, sentence, finding.text, **fields)
            self._yield_to_newer(fact)
            if turn.current(fact).status is Status.OPEN:
                facts.replace_older(turn, fact, announced=turn.does(Act.CHANGE, Act.REVERSE))
        elif fact.made_by == BY_ITS_WORDING and fact.sources[0] == turn.seq and not fact.edited:
            # That is a whole sentence with a guessed subject, and may hold a second fact, or a request.
            fact = turn.notes.put(fact._replace(text=finding.text, terms=self._terms, made_by=BY_THE_MODEL, **fields))
        self._hint(fact)
        self._renew(fact, sentence)
        self._replace(old, fact)

    def _outdated(self, kind: Kind) -> Item | None:
        """What the finding says that it replaces. The agent's words replace nothing."""
        old = self._target(kind)
        return old if old and self._turn.by_person and old.sources[0] != self._turn.seq else None

    def _replace(self, old: Item | None, new: Item) -> None:
        turn = self._turn
        # The new one may have been replaced in its turn while the model was reading.
        is_sound = turn.current(new).status in (Status.OPEN, Status.SUPERSEDED)
        if old and is_sound and self._may_change(old) and (self._is_about(old) or self._revises(old)):
            for item in (old, *filter(self._may_change, replacing.twins(turn, old))):
                turn.supersede(item, new)

    def _revises(self, old: Item) -> bool:
        """Whether the finding says something new of the item's matter. A bare "take the 400" does not name that."""
        lexicon, finding = self._turn.lexicon, self._finding
        common = matching.shared(lexicon, self._terms, old.terms)
        tie = matching.tie(lexicon, f"{finding.text} {finding.hints}", old)
        return (common >= 1 or tie >= matching.ONE_MATTER) and common < len(self._terms)

    def _renew(self, item: Item, sentence: Sentence) -> None:
        """Its end goes by what was said. The model may have joined "this week" to the wrong words."""
        turn, item = self._turn, self._turn.current(item)
        is_new = item.sources[0] == turn.seq
        if item.until and not is_new and (due := repeats.end_after(turn, sentence.text, item)) != item.due:
            turn.update(item, due=due)
        elif item.until and is_new and item.made_by == BY_THE_MODEL and not item.edited:
            turn.notes.put(item._replace(due=turn.holds_until(sentence.text)))

    def _hint(self, item: Item) -> None:
        if self._finding.hints and not (item := self._turn.current(item)).hints:
            self._turn.notes.put(item._replace(hints=self._finding.hints))

    def _closure(self, sentence: Sentence) -> None:
        if item := self._target(Kind.THREAD) or self._target(Kind.WAIT) or self._target(Kind.COMMITMENT):
            self._close(item, sentence)

    def _close(self, item: Item, sentence: Sentence) -> None:
        turn = self._turn
        is_open_ended = sentence.does(Act.REOPEN, Act.PENDING, Act.WAIT, Act.PROMISE, Act.PROPOSE, Act.NARRATE)
        is_open_ended = is_open_ended or (sentence.does(Act.FAULT, Act.REQUEST) and not sentence.does(Act.CLOSE))
        if is_open_ended or not self._may_change(item) or not self._is_about(item):
            return
        if item.kind is Kind.THREAD:
            threads.advance(turn, item, threads.Cause.CONFIRMED if turn.by_person else threads.Cause.CLAIM)
        elif item.kind is Kind.WAIT or turn.by_person or item.who == turn.event.speaker:
            turn.update(item, status=Status.CLOSED)

    def _mood(self, sentence: Sentence) -> None:
        """Only where the patterns felt nothing, and nothing has been said since."""
        overview = self._overview
        is_current = overview.session == self._turn.event.session and overview.last_message_seq <= self._seen_upto
        if self._turn.by_person and is_current and overview.mood == "neutral":
            overview.mood = self._finding.label

    def _create(self, kind: Kind, sentence: Sentence, text: str = "", **fields: object) -> Item:
        turn, finding = self._turn, self._finding
        fields.setdefault("priority", impact(sentence))
        item = turn.create(kind, self._position, text or finding.text, BY_THE_MODEL, confidence=_CONFIDENCE, **fields)
        return turn.notes.put(item._replace(who=finding.who)) if finding.who and turn.by_person else item

    def _target(self, kind: Kind) -> Item | None:
        item = self._turn.notes.resolve(self._finding.target)
        return item if item and item.kind is kind and self._is_visible(item) else None

    def _known(self, kind: Kind, but: Item | None = None) -> Item | None:
        """What already stands for this finding, whatever has become of it."""
        turn, terms = self._turn, self._terms
        quoted = turn.lexicon.terms(self._finding.quote)
        candidates = (*turn.notes.resting_on(kind, turn.seq), *turn.notes.sharing(kind, terms, turn.event.audience, 8))
        for item in candidates:
            # To go back to what was given up is a new choice.
            is_old = but and (item.id == but.id or (item.superseded_by and item.sources[0] < turn.seq - 1))
            if not self._is_visible(item) or is_old or self._has_just_replaced(item):
                continue
            # The patterns keep a whole sentence, but each of the model's findings only its own part.
            is_apart = item.sources[0] < turn.seq - 1 or (item.sources[0], item.made_by) == (turn.seq, BY_THE_MODEL)
            if kind in LASTING and is_apart and self._adds_to(item):
                continue
            is_elsewhere = item.place not in ("", turn.event.cwd, turn.event.session)
            if is_elsewhere and item.status is not Status.DISMISSED and abs(item.sources[0] - turn.seq) > 1:
                continue
            own = item.subject if kind is Kind.THREAD else item.terms
            common = matching.shared(turn.lexicon, terms, own)
            # A prompt and its reply are one exchange, and either may be quoted for what it settled.
            if any(abs(seq - turn.seq) < 2 for seq in item.sources):
                if item.sources[0] == turn.seq and (kind is Kind.THREAD or not quoted):
                    return item
                if common >= min(len(terms), len(own)) / 3 > 0:
                    return item
                if item.sources[0] == turn.seq and matching.shared(turn.lexicon, quoted, own) >= len(quoted) / 2:
                    return item
            elif common >= _ALIKE * max(min(len(terms), len(own)), 2) and _numbers(terms) <= set(item.terms):
                return item
        return None

    def _adds_to(self, item: Item) -> bool:
        """Whether the quotation and the finding both have a word or a value that the item lacks.

        A second allergy is worded much like the first, and to note a thing twice does less harm than to lose one.
        """
        lexicon, finding = self._turn.lexicon, self._finding
        said = tuple(set(self._terms).intersection(lexicon.terms(finding.quote)))
        varies = all(variation(lexicon, item.text, text).says_more for text in (finding.text, finding.quote))
        return varies or any(not matching.shared(lexicon, (term,), item.terms) for term in said)

    def _has_just_replaced(self, item: Item) -> bool:
        """The quoted exchange is among the sources of what it replaced, too."""
        seq, newer = self._turn.seq, self._turn.notes.get(item.superseded_by)
        return (
            item.status is Status.SUPERSEDED
            and item.sources[0] < seq - 1
            and bool(newer and abs(newer.sources[0] - seq) < 2)
        )

    def _own_thread(self) -> Item | None:
        """The thread that was under discussion at the quoted message, which need not be so now."""
        turn = self._turn
        had_begun = (t for t in map(turn.notes.get, turn.dialogue.recent) if t and t.sources[0] <= turn.seq)
        found = (*turn.notes.resting_on(Kind.THREAD, turn.seq), *(t for t in had_begun if self._is_named(t)))
        return next(filter(self._is_visible, found), None)

    def _yield_to_newer(self, item: Item) -> None:
        """What was settled later on the same matter, while the model was reading, stands in its place."""
        turn = self._turn
        later = [one for one in turn.notes.latest(item.kind, 50) if one.sources[0] > turn.seq]
        # Only facts are compared closely enough to look through all of history.
        akin = turn.notes.sharing(item.kind, item.terms, item.audience, 8) if item.kind is Kind.FACT else ()
        later += (one for one in akin if one.created > item.created and turn.is_older_than(one))
        for newer in later:
            if newer.status is Status.OPEN and self._is_visible(newer):
                is_beside = newer.thread == item.thread != ""
                common = matching.shared(turn.lexicon, item.terms, newer.terms)
                passed_over = matching.shared(turn.lexicon, item.terms, newer.context)
                same_subject = bool(newer.subject) and set(newer.subject) <= set(item.terms)
                is_outdated = same_subject or bool(passed_over and (common or is_beside))
                if facts.conflict(turn.lexicon, item, newer, announced=True) if item.kind is Kind.FACT else is_outdated:
                    turn.update(item, status=Status.SUPERSEDED, superseded_by=newer.id)
                    return

    def _may_change(self, item: Item) -> bool:
        """Whether the item stood before the quoted message, and no person has come back to it or corrected it since."""
        turn, item = self._turn, self._turn.current(item)
        if item.status is not Status.OPEN or max(item.sources[0], item.edited) >= turn.seq or turn.is_older_than(item):
            return False
        later = (turn.notes.archive.event(seq) for seq in item.sources if seq > turn.seq)
        return not any(event.role == USER and turn.lexicon.terms(event.text) for event in later)

    def _is_about(self, item: Item) -> bool:
        """Whether the quoted message can be about the item: it names it, or was said within its thread."""
        thread = self._turn.notes.get(item.thread) or item
        is_within = self._turn.seq in thread.sources or thread.id == self._turn.dialogue.focus
        return is_within or self._is_named(item) or self._turn.seq - item.sources[-1] in range(3)

    def _is_named(self, item: Item) -> bool:
        said = tuple(term for sentence in self._turn.sentences for term in sentence.terms)
        return matching.shared(self._turn.lexicon, said, (*item.terms, *self._turn.lexicon.terms(item.hints))) > 0

    def _is_visible(self, item: Item) -> bool:
        return item.audience == self._turn.event.audience and item.status is not Status.RETRACTED


def _is_no_work(sentence: Sentence) -> bool:
    is_aside = sentence.does(Act.CHATTER, Act.THANKS, Act.RULE) or sentence.sort_of(Act.QUESTION) == "trivia"
    return not sentence.terms or (is_aside and not sentence.does(Act.FAULT, Act.REQUEST))


def _numbers(terms: tuple[str, ...]) -> set[str]:
    return {term for term in terms if any(character.isdigit() for character in term)}
