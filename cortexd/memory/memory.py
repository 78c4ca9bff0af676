"""Applies journal events, one after another. The result depends on nothing but their order.

What a message meant often shows only in the next one: the assistant's reply tells a request from small
talk, and a tool call tells that a reply was narration. Waiting for that would delay the briefing. So a
message counts at once, and what it changed is kept; the next event may take that back, or hear it again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from cortexd.detect.detector import NOTE, Detector
from cortexd.memory import edits, evidence, imports, listening, screening, statements
from cortexd.memory.dialogue import Before, Dialogue
from cortexd.memory.findings import Adoption
from cortexd.memory.notes import Archive, Notes
from cortexd.memory.quotation import quoted_sentence
from cortexd.memory.scorer import Scorer
from cortexd.memory.turn import Turn
from cortexd.model.attempts import QUARANTINED, REPLY, WHOLE, Attempt
from cortexd.model.events import ASSISTANT, OUTSIDE_TYPES, USER, Event, EventType
from cortexd.model.findings import STATEMENTS, Finding, Sort
from cortexd.model.items import MOODS, Overview
from cortexd.model.signals import Act, Analysis, Sentence
from cortexd.model.times import HOUR
from cortexd.settings import Settings

RELEASE = "release"
"""The edit that ends a quarantine."""
_SAME_RUN = HOUR
_REPLIES_KEPT = 3
_OUTSIDE_CONVERSATION = (EventType.EDIT, EventType.REMEMBER, EventType.NOTE, EventType.NOTES_CHANGED)
_ACTIVITY = OUTSIDE_TYPES | {EventType.IMPORT, EventType.NARRATION}
SNAPSHOT_REASONS = {
    EventType.BEFORE_COMPACTION: "compaction",
    EventType.AFTER_COMPACTION: "compaction",
    EventType.RESET: "reset",
    EventType.SESSION_END: "session end",
    EventType.SNAPSHOT: "request",
}


class Memory:
    def __init__(
        self, archive: Archive, overview: Overview, detector: Detector, settings: Settings, scorer: Scorer | None = None
    ) -> None:
        self.notes = Notes(archive)
        self.overview = overview
        self.dialogues: dict[str, Dialogue] = {}
        """Those in use since the last commit."""
        self._detector, self._settings, self._scorer = detector, settings, scorer or Scorer()
        self._last_prompt: Turn | None = None

    def apply(self, seq: int, event: Event) -> None:
        if event.is_present:
            self._set_back(event)
        if attempt := screening.screen(event, self._detector.scanner) or self._as_a_reply(event):
            self.notes.archive.record(seq, attempt)
            event = event.without(attempt.held)
        if event.type is EventType.MESSAGE:
            self._message(seq, event, attempt)
        elif event.is_quarantined:
            return
        elif event.type is EventType.EDIT and "seq" in event.data:
            # To dismiss a message changes no item. Recall reads that from the journal.
            if event.data["action"] == RELEASE:
                self._release(seq, event.data["seq"])
        elif event.type is EventType.NARRATION:
            self._take_back_reply(event.session)
        elif event.type is EventType.FINDINGS:
            self._take_findings(seq, event)
        elif event.type in _OUTSIDE_CONVERSATION:
            self._amend(seq, event)
        elif event.type is EventType.IMPORT:
            imports.adopt(self._turn(seq, event))
            if not self.overview.messages and event.data["mood"] in MOODS:
                self.overview.mood = event.data["mood"]
        elif event.type in SNAPSHOT_REASONS:
            self._mark_snapshot(self._turn(seq, event))
        if event.type in _ACTIVITY and event.at >= self.overview.last_event_at:
            self.overview.last_event_at, self.overview.feed = event.at, event.feed

    def _set_back(self, event: Event) -> None:
        """Or all that follows would count as history, until the time that a wrong clock once showed."""
        overview, dialogue = self.overview, self._dialogue(event.session)
        overview.last_event_at = min(overview.last_event_at, event.at)
        overview.last_message_at = min(overview.last_message_at, event.at)
        overview.snapshot_at = min(overview.snapshot_at, event.at)
        dialogue.last_at = min(dialogue.last_at, event.at)

    def _message(self, seq: int, event: Event, attempt: Attempt | None) -> None:
        overview, dialogue = self.overview, self._dialogue(event.session)
        is_answer = event.role != USER and dialogue.last_role == USER
        analysis = self._analyse(event) if is_answer or not event.narration else None
        if analysis and (held := screening.withheld(event, analysis, attempt)):
            self.notes.archive.record(seq, held)
            event, analysis = event.without(WHOLE), None
        if is_answer and (before := self._take_back(event.session)):
            self._hear_person(self._prompt(before.seq, analysis))
            self._apply_again(before)
        elif event.role != USER and event.at - dialogue.last_at < _SAME_RUN and _was_running_commentary(dialogue):
            self._take_back_reply(event.session)
        turn = self._turn(seq, event, analysis)
        if event.role == USER:
            self._note_left_behind(turn)
            with self._revocably(turn):
                felt = self._hear_person(turn)
            self._last_prompt = turn
            overview.mood = felt if event.at >= overview.last_message_at else overview.mood
        else:
            with self._revocably(turn):
                if not event.narration:
                    listening.hear_assistant(turn)
                _note_speaker(turn)
            if event.narration is not None and not _was_running_commentary(turn.dialogue):
                turn.dialogue.before = None
        overview.messages += 1
        if event.at >= overview.last_message_at:
            overview.last_message_at, overview.last_message_seq, overview.session = event.at, seq, event.session

    def _hear_person(self, turn: Turn) -> str:
        felt, dialogue = listening.hear_person(turn), turn.dialogue
        is_unanswered = dialogue.last_role == USER and turn.event.at - dialogue.last_at < _SAME_RUN
        dialogue.is_wary = turn.event.is_quarantined or (dialogue.is_wary and is_unanswered)
        _note_speaker(turn)
        return felt

    def _as_a_reply(self, event: Event) -> Attempt | None:
        """A reply to a prompt in quarantine may have done as it was told."""
        if event.type is not EventType.MESSAGE or event.role == USER:
            return None
        dialogue = self._dialogue(event.session)
        is_held = dialogue.is_wary and event.at - dialogue.last_at < _SAME_RUN
        return Attempt(event.at, REPLY, "", "", "", WHOLE) if is_held else None

    def _analyse(self, event: Event) -> Analysis:
        return self._detector.analyse(event.text.replace(QUARANTINED, ""), event.role)

    def _release(self, seq: int, held: int) -> None:
        """It is heard now, and by itself: its conversation has moved on. A paste is not heard, as no paste is."""
        was_whole, event = self.notes.archive.release(held, seq), self.notes.archive.event(held)
        if event.type is EventType.MESSAGE and (before := (dialogue := self._dialogue(event.session)).before):
            # Or the reply to come would be held still, and would have the message heard again with other words.
            dialogue.is_wary, dialogue.before = (False, None) if before.seq == held else (dialogue.is_wary, before)
        if not was_whole:
            return
        self.notes.amending = seq
        if event.type is EventType.IMPORT:
            imports.adopt(self._turn(held, event))
        elif event.type is EventType.MESSAGE:
            hear = listening.hear_person if event.role == USER else listening.hear_assistant
            hear(replace(self._turn(held, event, self._analyse(event)), dialogue=Dialogue()))
        else:
            self._amend(held, event)
        self.notes.amending = 0

    def _note_left_behind(self, turn: Turn) -> None:
        overview = self.overview
        if not turn.dialogue.last_role and overview.messages and turn.event.at - overview.last_message_at > _SAME_RUN:
            turn.dialogue.left_behind = self._dialogue(overview.session).focus

    def _prompt(self, seq: int, reply: Analysis | None) -> Turn:
        if (last := self._last_prompt) and last.seq == seq:
            turn = self._turn(seq, last.event, last.analysis)
            turn.described = last.described
        else:
            event = self.notes.archive.event(seq)
            turn = self._turn(seq, event, self._analyse(event))
        turn.reply = reply
        return turn

    @contextmanager
    def _revocably(self, turn: Turn) -> Iterator[None]:
        dialogue, self.notes.undo = turn.dialogue.copy(), {}
        yield
        turn.dialogue.before, self.notes.undo = Before(turn.seq, dialogue, list(self.notes.undo.values())), None

    def _take_back(self, session: str) -> Before | None:
        """Undo the session's last message, unless another session has built on it since."""
        before = self.dialogues[session].before
        if before is None:
            return None
        standing = filter(None, (self.notes.get(old.id) for old in before.items))
        if any(max(item.sources[-1], item.amended) not in (before.seq, *before.later) for item in standing):
            return None
        for old in before.items:
            self.notes.put(old)
        self.dialogues[session] = before.dialogue
        return before

    def _take_back_reply(self, session: str) -> None:
        if self._dialogue(session).last_role == ASSISTANT and (before := self._take_back(session)):
            self.dialogues[session].last_role = ASSISTANT
            self._apply_again(before)

    def _take_findings(self, seq: int, event: Event) -> None:
        notes, before = self.notes, self._dialogue(event.session).before
        notes.amending, notes.undo = seq, {old.id: old for old in before.items} if before else {}
        for number, fields in enumerate(event.data.get("findings", ())):
            if fields is None:
                continue  # forgotten
            finding = Finding(**fields | {"sort": Sort(fields["sort"])})
            said = notes.archive.event(finding.seq)
            said.text = said.text or finding.quote  # all that is left of a message that has aged out
            if self._is_planted(finding, said):
                continue
            turn = self._turn(finding.seq, said, self._analyse(said))
            analyse = partial(self._detector.analyse, role=said.role)
            if sentence := quoted_sentence(finding, turn.analysis, turn.lexicon, analyse):
                Adoption(turn, _worded(finding, sentence), number, event.data["upto"], self.overview).apply(sentence)
        if before:
            before.items, before.later = list(notes.undo.values()), [*before.later, seq]
        notes.amending, notes.undo = 0, None

    def _is_planted(self, finding: Finding, said: Event) -> bool:
        """The model may have read a message before a rebuild held it, or may have been taken in itself."""
        wording = f"{finding.text}\n\n{finding.detail}"
        is_of_held_text = said.is_quarantined or (QUARANTINED in said.text and finding.quote not in said.text)
        return is_of_held_text or screening.checked(self._detector.scanner, wording, by_agent=True).is_flagged

    def _amend(self, seq: int, event: Event) -> None:
        tools = self.notes, self._detector, self._scorer, self._settings
        turn = Turn(seq, event, Dialogue(), *tools, self._detector.analyse(event.text, NOTE))
        self.notes.amending = seq
        if event.type is EventType.EDIT:
            edits.apply(turn)
        elif event.type is EventType.REMEMBER:
            statements.remember(turn)
        elif event.type is EventType.NOTE:
            statements.read_note(turn, self._detector.analyse(event.data["heading"], NOTE))
        else:
            statements.follow_notes(turn)
        self.notes.amending = 0

    def _apply_again(self, before: Before) -> None:
        for seq in before.later:
            self._take_findings(seq, self.notes.archive.event(seq))

    def _turn(self, seq: int, event: Event, analysis: Analysis | None = None) -> Turn:
        tools = self.notes, self._detector, self._scorer, self._settings
        return Turn(seq, event, self._dialogue(event.session), *tools, analysis or Analysis([], []))

    def _mark_snapshot(self, turn: Turn) -> None:
        event, overview = turn.event, self.overview
        # Hosts name a session one way in its messages and another in its life-cycle events.
        follows_talk = event.type is EventType.SNAPSHOT or abs(event.at - overview.last_message_at) < HOUR
        session = event.session if turn.dialogue.last_role else overview.session if follows_talk else ""
        if session and event.at >= overview.snapshot_at:
            overview.snapshot_seq, overview.snapshot_at = turn.seq, event.at
            overview.snapshot_session, overview.snapshot_reason = session, SNAPSHOT_REASONS[event.type]

    def _dialogue(self, session: str) -> Dialogue:
        if session not in self.dialogues:
            self.dialogues[session] = Dialogue.from_json(self.notes.archive.dialogue(session) or {})
        return self.dialogues[session]


def _worded(finding: Finding, sentence: Sentence) -> Finding:
    """Its own wording may have failed a check, or been forgotten. A known thread needs none."""
    if finding.text:
        return finding
    if finding.sort in STATEMENTS:
        return replace(finding, text=sentence.text)
    needs_one = finding.sort in (Sort.WAIT, Sort.COMMITMENT) or (finding.sort is Sort.THREAD and not finding.target)
    return replace(finding, text=finding.quote) if needs_one else finding


def _note_speaker(turn: Turn) -> None:
    asked, replies = turn.dialogue.exchange[:1], [*turn.dialogue.exchange[1:], turn.seq][-_REPLIES_KEPT:]
    turn.dialogue.exchange = [turn.seq] if turn.by_person else asked and asked + replies
    turn.dialogue.narrations += turn.event.role == turn.dialogue.last_role == ASSISTANT
    turn.dialogue.last_role, turn.dialogue.last_at = turn.event.role, max(turn.event.at, turn.dialogue.last_at)


def _was_running_commentary(dialogue: Dialogue) -> bool:
    """Whether the last reply reads like narration, given that the assistant goes on speaking after it."""
    heard = dialogue.heard
    return Act.CLAIM not in heard and evidence.DATED not in heard and (Act.NARRATE in heard or Act.PROMISE in heard)
