"""What a `forget` takes from the events that are no messages: corrections, notes, imports and a model's findings."""

from collections.abc import Iterator
from typing import Any

from cortexd.formats.notes import COPIED
from cortexd.keeping import traces
from cortexd.keeping.findings import FindingsLeft
from cortexd.keeping.plan import Plan
from cortexd.model.events import Event, EventType
from cortexd.model.items import Status
from cortexd.workspace import Workspace

_WORDY = ("entry", "item", "other", "changes", "heading", "subject", "tags", "source")
"""The parts of an event's data that can hold someone's words."""
_NOT_WORDS = ("id", "kind", "status", "scope", "priority", "made_by", "thread", "superseded_by", "audience")


class OtherEvents:
    """For a plan that knows its items and messages. The caller holds a transaction."""

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self._workspace, self._plan, self._detector = workspace, plan, workspace.detector()
        self._findings = FindingsLeft(workspace, plan)

    def add_to_the_plan(self) -> None:
        workspace, plan = self._workspace, self._plan
        for seq in sorted(set(workspace.erasure.positions(messages=False)) - plan.wipes.keys()):
            if self._carries_it(seq, event := workspace.journal.as_stored(seq)):
                plan.wipes[seq] = event
            elif (data := self._scrubbed_data(event)) != event.data:
                plan.scrubs[seq] = data
                plan.words += [entry for entry in self._given_by_command(seq, event) if entry not in plan.words]
                if heading := data.get("heading", "") != event.data.get("heading", "") and event.data["heading"]:
                    plan.headings[event.data["file"]] = heading

    def add_copied_lines(self) -> None:
        """A line of a daily note and its copy in MEMORY.md go together."""
        plan, journal = self._plan, self._workspace.journal
        lines = (one.data["line"].removesuffix(COPIED) for one in plan.wipes.values() if one.type is EventType.NOTE)
        for seq, note in filter(None, [journal.note(line + end) for line in lines for end in ("", COPIED)]):
            if note.type is EventType.NOTE:
                plan.wipes[seq] = note
                plan.scrubs.pop(seq, None)

    def _given_by_command(self, seq: int, event: Event) -> Iterator[tuple[str, str]]:
        """The words that go from a `remember` or a correction that stays, each with its item's id."""
        if event.type in (EventType.EDIT, EventType.REMEMBER):
            ids = [event.data["item"]["id"]] if "item" in event.data else []
            for name in ids or [item.id for item in self._workspace.derived.made_at(seq)]:
                given = _strings([part for key, part in event.data.items() if key in _WORDY])
                yield from ((name, text) for text in dict.fromkeys(given) if self._plan.is_about(text))

    def _carries_it(self, seq: int, event: Event) -> bool:
        """Whether an event other than a message has to go whole."""
        if event.type is EventType.EDIT:
            copies = (event.data[name] for name in ("item", "other") if name in event.data)
            return any(map(self._is_a_copy_of_it, copies))
        if event.type in (EventType.NOTE, EventType.REMEMBER, EventType.IMPORT):
            # What replaced an item is among its sources too.
            made = (one for one in self._workspace.derived.made_at(seq) if one.status is not Status.RETRACTED)
            is_a_source = any(seq in item.sources for item in self._plan.items.values())
            return (is_a_source and all(one.id in self._plan.items for one in made)) or self._plan.is_about(event.text)
        return False

    def _is_a_copy_of_it(self, copy: dict[str, Any]) -> bool:
        """An item that has been given other words since stays, with its corrections."""
        item = self._workspace.derived.item(copy["id"])
        is_reworded = item is not None and "text" in item.pinned and not self._plan.is_about(item.text)
        return copy["id"] in self._plan.items or (self._plan.is_about(copy["text"]) and not is_reworded)

    def _scrubbed_data(self, event: Event) -> dict[str, Any]:
        if event.type is EventType.FINDINGS:
            return event.data | {"findings": self._findings.of(event.data["findings"], event.data["upto"])}
        return {name: self._scrubbed_json(value) if name in _WORDY else value for name, value in event.data.items()}

    def _scrubbed_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: part if name in _NOT_WORDS else self._scrubbed_json(part) for name, part in value.items()}
        if isinstance(value, list):
            return list(map(self._scrubbed_json, value))
        return traces.cut_from(value, self._detector, self._plan.is_about) if isinstance(value, str) else value


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings([part for name, part in value.items() if name not in _NOT_WORDS])
    elif isinstance(value, list):
        for part in value:
            yield from _strings(part)
