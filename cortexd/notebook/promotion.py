"""What deserves a place in MEMORY.md, and that file's block. A promotion is journaled, and outlives `rebuild`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import tzinfo
from typing import NamedTuple

from cortexd.detect.detector import NOTE
from cortexd.formats.notes import read_note
from cortexd.keeping.corrections import find_item, journal_edit
from cortexd.memory.edits import copy_of
from cortexd.memory.scorer import OUTRIGHT
from cortexd.model.errors import CortexError
from cortexd.model.events import USER
from cortexd.model.items import Item, Kind, Scope, Status
from cortexd.model.signals import Act
from cortexd.model.times import MINUTE, day
from cortexd.notebook.gating import read_gate
from cortexd.turn.revision import turned_down
from cortexd.views import lines
from cortexd.views.escape import markdown
from cortexd.workspace import Workspace

NAME = "MEMORY.md"
_LOOKED_AT, _MAX_BYTES = 500, 2 * 1024 * 1024
_COVERED = 0.8
_AROUND_THE_WORDING = re.compile(
    r"^\[\w+\] (?:GP-\d+\. Trigger: .*? Action: )?| Failure: .*|\(?\d{4}-\d\d-\d\d[^)]*\)|\d{4}-\d\d-\d\d"
)
_ANSWERED_WITHIN = 10 * MINUTE
_HEADINGS = {Kind.RULE: "Rules and lessons", Kind.DECISION: "Lasting decisions", Kind.FACT: "Facts"}


class Candidate(NamedTuple):
    item: Item
    reason: str
    """standing, repeated or confirmed."""


class Promotions:
    """For one pass, in which the file is read once. The caller holds a transaction, except for `record`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._derived, self._detector = workspace, workspace.derived, workspace.detector()
        self._theirs: list[tuple[str, set[str]]] = []
        with suppress(OSError):
            if (path := workspace.path / NAME).is_file() and path.stat().st_size <= _MAX_BYTES:
                terms = self._detector.lexicon.terms
                self._theirs = [
                    (line.text, set(terms(line.text))) for line in read_note(path.read_bytes(), with_copies=True)
                ]

    def candidates(self) -> list[Candidate]:
        """Oldest first."""
        derived, shown = self._derived, {item.id for item, _ in self._entries()}
        decisions = derived.active(Kind.DECISION, Status.OPEN, 0, _LOOKED_AT, ranked=True)
        weighty = [item for item in decisions if item.priority in ("high", "critical")]
        items = sorted((*derived.active(Kind.RULE, Status.OPEN, 0, _LOOKED_AT), *weighty), key=lambda i: i.sources[0])
        lasting = (item for item in items if not item.until and not _unfit(item))
        fresh = (item for item in lasting if item.promoted is None and item.id not in shown)
        return [Candidate(item, why) for item in fresh if (why := self._merit(item)) and not self.is_said(item)]

    def is_settled(self, item: Item, as_of: int) -> bool:
        """A message is heard again with its reply, which may take the item back."""
        is_answered = any(seq > item.sources[-1] for seq, _ in self._derived.journal.around(item.sources[-1], 1))
        return is_answered or as_of - item.updated > _ANSWERED_WITHIN

    def is_said(self, item: Item) -> bool:
        """Whether the user's own part of the file says it."""
        own = self._substance(item.text)
        alike = (text for text, terms in self._theirs if len(own & terms) >= _COVERED * len(own) > 0)
        return any(self._stance(text) == self._stance(item.text) for text in alike)

    def record(self, ids: list[str], role: str = USER, *, undo: bool = False) -> tuple[list[Item], list[Item]]:
        """Returns those that have changed, and those that the file says already. All or none; raises CortexError."""
        changed, skipped = list[Item](), list[Item]()
        with self._workspace.writing() as memory:
            promoted = self._derived.promoted()
            last = max((item.policy for item in promoted), default=0)
            for item in {item.id: item for item in (find_item(self._workspace, name) for name in ids)}.values():
                heirs = [old for old in promoted if old.promoted and self._derived.latest(old).id == item.id]
                if not undo and (reason := _unfit(item)):
                    raise CortexError(f"{item.id} cannot be promoted: {reason}")
                if not undo and (heirs or self.is_said(item)):
                    skipped.append(item)
                    continue
                is_new_policy = not undo and not item.policy and self._has_failure(item)
                last += is_new_policy
                for one in {one.id: one for one in (*heirs, item)}.values():
                    data = {"promoted": not undo, "policy": last if is_new_policy else one.policy}
                    journal_edit(self._workspace, memory, {"action": "promote", "item": copy_of(one), **data}, role)
                changed.append(item)
        return changed, skipped

    def render(self, zone: tzinfo) -> list[str]:
        sections: dict[str, list[str]] = {heading: [] for heading in ("Gating policies", *_HEADINGS.values())}
        for item, number in sorted(self._entries(), key=lambda entry: (entry[1], entry[0].sources[0])):
            if self.is_said(item):
                continue
            until = f" until {day(item.until, zone)}" if item.until else ""
            when = f"({day(item.created, zone)}{until}, {markdown(item.who)})"
            if number:
                gate = read_gate(item, self._derived, self._detector)
                failure = gate.failure or "no longer on record"
                text = f"GP-{number}. Trigger: {gate.trigger}. Action: {gate.action}. Failure: {failure}."
            else:
                has_reason = item.kind is Kind.DECISION and item.detail not in item.text
                text = f"{item.text} Why: {item.detail}" if has_reason else item.text
            heading = "Gating policies" if number else _HEADINGS[item.kind]
            sections[heading].append(f"- [{markdown(item.id)}] {markdown(text)} {when}")
        return "\n\n".join(filter(None, (lines.section(*section) for section in sections.items()))).splitlines()

    def _entries(self) -> Iterator[tuple[Item, int]]:
        """Each with its number as a policy. What has replaced a promoted item takes its place."""
        found: dict[str, tuple[Item, int]] = {}
        for first in (item for item in self._derived.promoted() if item.promoted):
            if not _unfit(item := self._derived.latest(first)) and item.promoted is not False:
                number = item.policy or first.policy * self._has_failure(item)
                found[item.id] = item, number
        return iter(found.values())

    def _merit(self, item: Item) -> str:
        if item.edited:
            return "confirmed"
        if len(item.sources) > 1:
            return "repeated"
        if item.kind is Kind.DECISION:
            sorts = (s.sort_of(Act.RULE) for s in self._detector.analyse(item.text, USER).sentences)
            return "standing" * (not item.by_agent and any(sort in ("standing", "general") for sort in sorts))
        if item.detail == "lesson" or item.confidence >= OUTRIGHT:
            return "standing"
        said = self._detector.analyse(item.text, USER).sentences
        if any(sentence.sort_of(Act.RULE) in ("standing", "general") for sentence in said):
            return "standing"
        after = (seq for seq, _ in self._derived.journal.around(item.sources[0], 1) if seq > item.sources[0])
        replies = (self._detector.analyse(e.text, e.role) for e in map(self._derived.event, after) if e.role != USER)
        answers = {sentence.sort_of(Act.NOTED) for reply in replies for sentence in reply.sentences[:3]} - {None}
        # An agent says "noted" to all sorts of things.
        return "confirmed" * ("standing" in answers or (bool(answers) and any(s.does(Act.RULE) for s in said)))

    def _has_failure(self, item: Item) -> bool:
        return item.kind is Kind.RULE and bool(read_gate(item, self._derived, self._detector).failure)

    def _substance(self, text: str) -> frozenset[str]:
        """Without the words that only mark it as a rule, a lesson or a decision."""
        terms = self._detector.lexicon.terms
        sentences = self._detector.analyse(text, NOTE, only=frozenset([Act.FILED])).sentences if self._theirs else ()
        labels = (signal.matched for sentence in sentences for signal in sentence.signals.values())
        return frozenset(terms(text)).difference(*map(terms, labels))

    def _stance(self, text: str) -> tuple[set[str], set[str]]:
        """What tells "tabs, not spaces" from its opposite, and Mondays from Fridays."""
        lexicon, acts = self._detector.lexicon, (Act.NEGATION, Act.REVERSE)
        said = self._detector.analyse(_AROUND_THE_WORDING.sub("", text), USER, only=frozenset(acts)).sentences
        refused = {term for sentence in said for term in turned_down(sentence, lexicon, *acts)}
        return refused, lexicon.values(" ".join(sentence.text for sentence in said))


def _unfit(item: Item) -> str:
    if item.kind not in _HEADINGS:
        return f"it is a {item.kind}, and only rules, decisions and facts last"
    if item.status is not Status.OPEN:
        return f"it is {item.status}"
    if item.audience:
        return f"it was said {lines.ELSEWHERE}"
    return "it holds for one session only" * (item.scope is Scope.SESSION)
