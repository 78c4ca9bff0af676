"""Applies journal events, one after another. The result depends on nothing but their order."""

from cortexd.detect.detector import Detector
from cortexd.memory import decisions, imports, mood, threads
from cortexd.memory.dialogue import Dialogue
from cortexd.memory.notes import Archive, Notes
from cortexd.memory.turn import Turn
from cortexd.model.events import Event, EventType
from cortexd.model.items import MOODS, Item, Overview
from cortexd.model.signals import Act
from cortexd.model.times import HOUR
from cortexd.settings import Settings

_SNAPSHOT_REASONS = {
    EventType.BEFORE_COMPACTION: "compaction",
    EventType.AFTER_COMPACTION: "compaction",
    EventType.RESET: "reset",
    EventType.SESSION_END: "session end",
    EventType.SNAPSHOT: "request",
}


class Memory:
    def __init__(self, archive: Archive, overview: Overview, detector: Detector, settings: Settings) -> None:
        self.notes = Notes(archive)
        self.overview = overview
        self.dialogues: dict[str, Dialogue] = {}
        """Those in use since the last commit."""
        self._detector = detector
        self._dedupe_window = settings.decision_tracker.dedupe_window_hours * HOUR

    def apply(self, seq: int, event: Event) -> None:
        turn = Turn(seq, event, self._dialogue(event.session), self.notes, self._detector.lexicon)
        if event.type is EventType.MESSAGE:
            self._message(turn)
        elif event.type is EventType.NARRATION:
            self._take_back(turn)
        elif event.type is EventType.IMPORT:
            imports.adopt(turn)
            if not self.overview.messages and event.data["mood"] in MOODS:
                self.overview.mood = event.data["mood"]
        elif event.type in _SNAPSHOT_REASONS:
            self._mark_snapshot(turn)
        if event.type is not EventType.SNAPSHOT and event.at >= self.overview.last_event_at:
            self.overview.last_event_at, self.overview.feed = event.at, event.feed

    def _message(self, turn: Turn) -> None:
        event, dialogue, overview = turn.event, turn.dialogue, self.overview
        dialogue.undo, dialogue.spoken = None, True
        overview.messages += 1
        is_newest = event.at >= overview.last_message_at
        if is_newest:
            overview.last_message_at, overview.session = event.at, event.session
        if event.narration:
            return
        # Holding such a message back would delay every final reply; so it counts, and can be taken back.
        before = dialogue.to_json() if event.narration is None else None
        self.notes.undo = {} if before else None
        felt = self._understand(turn)
        if is_newest and turn.by_person:
            overview.mood = felt
        if self.notes.undo is not None:
            items = [item._asdict() for item in self.notes.undo.values()]
            dialogue.undo, self.notes.undo = {"seq": turn.seq, "dialogue": before, "items": items}, None

    def _understand(self, turn: Turn) -> str:
        analysis = self._detector.analyse(turn.event.text, turn.event.role)
        for sentence in analysis.sentences:
            if topic := sentence.signals.get(Act.TOPIC):
                threads.turn_to(turn, sentence, topic)
            if Act.DECISION in sentence.signals:
                decisions.record(turn, sentence, self._dedupe_window)
            if Act.WAIT in sentence.signals:
                threads.wait(turn, sentence)
            elif Act.CLOSE in sentence.signals:
                threads.close(turn, sentence)
        felt = mood.feel(turn, analysis)
        if (thread := turn.focus) and turn.by_person and thread.mood != felt:
            turn.update(thread, mood=felt)
        return felt

    def _take_back(self, turn: Turn) -> None:
        if undo := turn.dialogue.undo:
            for before in map(Item.from_json, undo["items"]):
                # What another session has built on since then stays.
                if (item := self.notes.get(before.id)) and item.sources[-1] == undo["seq"]:
                    self.notes.put(before)
            self.dialogues[turn.event.session] = Dialogue(**undo["dialogue"])

    def _mark_snapshot(self, turn: Turn) -> None:
        event, overview = turn.event, self.overview
        # Hosts name a session one way in its messages and another in its life-cycle events.
        follows_talk = event.type is EventType.SNAPSHOT or abs(event.at - overview.last_message_at) < HOUR
        session = event.session if turn.dialogue.spoken else overview.session if follows_talk else ""
        if session and event.at >= overview.snapshot_at:
            overview.snapshot_seq, overview.snapshot_at = turn.seq, event.at
            overview.snapshot_session, overview.snapshot_reason = session, _SNAPSHOT_REASONS[event.type]

    def _dialogue(self, session: str) -> Dialogue:
        if session not in self.dialogues:
            self.dialogues[session] = Dialogue(**self.notes.archive.dialogue(session) or {})
        return self.dialogues[session]
