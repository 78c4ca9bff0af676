"""Checks a correction against memory as it stands, and journals it."""

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from cortexd.memory.edits import copy_of
from cortexd.memory.memory import RELEASE, Memory
from cortexd.memory.screening import words_of
from cortexd.model import times
from cortexd.model.errors import CortexError, MissingError
from cortexd.model.events import ASSISTANT, USER, Batch, Event, EventType
from cortexd.model.items import LASTING, MESSAGE, PRIORITIES, REMEMBERED, SHOWN, TEXT_CHARS, Item, Kind, Scope, Status
from cortexd.settings import Settings
from cortexd.store.derived import as_item
from cortexd.store.index import Filter
from cortexd.text.clean import clean_text
from cortexd.text.timestamps import parse_timestamp
from cortexd.text.values import values_in
from cortexd.views.hosted import audience_of
from cortexd.workspace import Workspace

_KINDS_TO_REMEMBER = (Kind.FACT, Kind.DECISION, Kind.RULE, Kind.COMMITMENT, Kind.THREAD)
_CLOSABLE = (Kind.THREAD, Kind.COMMITMENT, Kind.WAIT)
_ASIDE = (Status.DISMISSED, Status.SUPERSEDED, Status.DOUBTFUL, Status.RETIRED)
_DETAILS = {Kind.THREAD: "summary", Kind.DECISION: "why", Kind.FACT: "subject"}
_RULE_KINDS = {USER: "preference", ASSISTANT: "lesson"}
_MOST_TAGS = 12
_MESSAGE_ID = re.compile(rf"{MESSAGE}([0-9]{{1,15}})")


def find_item(workspace: Workspace, item_id: str, *, follow: bool = True) -> Item:
    """The caller holds a transaction. With `follow`, an alias leads to its item."""
    item = workspace.derived.item(item_id.strip("[] "))
    while follow and item and item.status is Status.MERGED and (other := workspace.derived.item(item.superseded_by)):
        item = other
    if item is None or item.status is Status.RETRACTED:
        was_forgotten = workspace.erasure.buried_at(item_id)
        raise MissingError(f"{item_id} was forgotten" if was_forgotten else f"there is no item {item_id!r}")
    return item


def twins_of(workspace: Workspace, item: Item) -> list[Item]:
    """One sentence can give a decision, a rule and a fact. These say what the item does, and no more."""

    def gist(text: str) -> set[str]:
        return {*workspace.detector().lexicon.terms(text), *values_in(text)} or {text}

    beside = workspace.derived.made_at(item.sources[0]) if item.kind in LASTING else ()
    in_force = (one for one in beside if one.kind in LASTING and one.status is Status.OPEN)
    return [one for one in in_force if one.kind is not item.kind and gist(one.text) == gist(item.text)]


def message_position(workspace: Workspace, name: str) -> int | None:
    """The position that a message's id stands for; None if `name` is no such id. The caller holds a transaction.

    A note or a statement has such an id while it is in quarantine.
    """
    if (match := _MESSAGE_ID.fullmatch(name)) is None or workspace.derived.item(name):
        return None
    event = dict(workspace.journal.after(int(match[1]) - 1, 1)).get(int(match[1]))
    if event is None or not (event.type is EventType.MESSAGE or event.is_quarantined):
        is_erased = event is not None and event.type is EventType.ERASED
        raise MissingError(f"there is no message {name}" + ": it was forgotten, or has aged out" * is_erased)
    return int(match[1])


def journal_edit(workspace: Workspace, memory: Memory, data: dict[str, Any], role: str = USER) -> None:
    """The caller holds a transaction."""
    _journal(workspace, memory, Event(EventType.EDIT, role, data=data))


def _journal(workspace: Workspace, memory: Memory, event: Event) -> int:
    event = replace(event, id=uuid.uuid4().hex, at=times.now(), feed="command")
    [(seq, _)] = workspace.journal.append(Batch("command", ""), [event])
    memory.apply(seq, event)
    return seq


class Corrections:
    """Each method is one transaction and returns the item as it then stands. All raise CortexError."""

    def __init__(self, workspace: Workspace, settings: Settings, role: str = USER) -> None:
        """`role` says whose corrections they are."""
        self._workspace, self._zone, self._role = workspace, settings.zone, role

    def remember(
        self, text: str, kind: str, subject: str, tags: Sequence[str], scope: Scope, place: str, sender: str = ""
    ) -> Item:
        if kind not in _KINDS_TO_REMEMBER:
            raise CortexError(f"the kind must be one of {', '.join(_KINDS_TO_REMEMBER)}")
        text, workspace = _text(text), self._workspace
        data = {"kind": kind, "by": REMEMBERED, "scope": scope.value, "place": clean_text(place), "tags": _tags(tags)}
        data |= {"subject": clean_text(subject)[:80], "detail": _RULE_KINDS[self._role] * (kind == Kind.RULE)}
        with workspace.writing() as memory:
            # Recall gives a group's session nothing but that group's items.
            group = audience_of(workspace.derived, clean_text(place)) if scope is Scope.SESSION else ""
            words = [[token] for token in workspace.detector().tokenizer.tokens(text)[:20]]
            rows = workspace.index.rows("item_words", words, Filter(kinds=(kind,)), 20) if words else []
            for known in workspace.index.items(rows).values() if self._role == USER else ():
                is_same = known.text.casefold().rstrip(".") == text.casefold().rstrip(".") and known.audience == group
                # "Until Friday" means another day by now.
                is_in_force = known.status is Status.OPEN and not known.has_ended(times.now())
                if is_same and is_in_force and (known.scope, known.place) == (scope, data["place"]):
                    # An edit that changes nothing affirms it, which one of its tags alone would not.
                    for changes in [{}, {"tags": data["tags"]}][: 1 + bool(tags)]:
                        journal_edit(workspace, memory, {"action": "edit", "item": copy_of(known), "changes": changes})
                    return memory.notes.changed[known.id]
            statement = Event(EventType.REMEMBER, self._role, sender, text, data=data)
            seq = _journal(workspace, memory, replace(statement, chat="group", room=group) if group else statement)
            # An agent's statement may have joined an item that says the same.
            made = next((item for item in memory.notes.changed.values() if seq in item.sources), None)
        if made is None:
            raise CortexError(
                f"that reads like an injection, and is in quarantine as {MESSAGE}{seq} for a person to see"
            )
        return made

    def edit(self, item_id: str, given: dict[str, Any]) -> Item:
        def changes(item: Item) -> dict[str, Any]:
            return {"changes": dict(self._change(item, name, value) for name, value in given.items())}

        return self._correct("edit", item_id, changes)

    def close(self, item_id: str) -> Item:
        return self._correct("close", item_id, lambda item: _require(item, _CLOSABLE, SHOWN, "closed"))

    def reopen(self, item_id: str) -> Item:
        return self._correct("reopen", item_id, lambda item: _require(item, _CLOSABLE, SHOWN, "reopened"))

    def merge(self, item_id: str, into: str) -> Item:
        def target(item: Item) -> dict[str, Any]:
            other = find_item(self._workspace, into)
            if other.id == item.id:
                raise CortexError(f"{item_id} and {into} are one item already")
            if (other.kind, other.audience) != (item.kind, item.audience):
                raise CortexError("only items of one kind and one audience can be merged")
            _require(other, tuple(Kind), (Status.OPEN, Status.CLOSED), "merged into")
            return {"into": other.id, "other": copy_of(other)}

        merged = self._correct("merge", item_id, target)
        with self._workspace.reading():
            return find_item(self._workspace, merged.id)

    def hand_over(self, item_id: str, global_id: str) -> Item:
        return self._correct("merge", item_id, lambda item: {"into": global_id})

    def dismiss(self, item_id: str) -> Item:
        if (seq := self._position(item_id)) is not None:
            return self._dismiss_message(seq)

        def replaced(item: Item) -> dict[str, Any]:
            _require(item, tuple(Kind), (*SHOWN, Status.DOUBTFUL, Status.RETIRED), "dismissed")
            derived = self._workspace.derived
            names = item, *derived.aliases_of(item)
            older = (old for one in names for old in derived.replaced_by(one, (Status.SUPERSEDED, Status.DISMISSED)))
            return {"replaced": [old.id for old in older]}

        return self._correct("dismiss", item_id, replaced)

    def reinstate(self, item_id: str) -> Item:
        if (seq := self._position(item_id)) is not None:
            return self._reinstate_message(seq)

        def is_aside(item: Item) -> dict[str, Any]:
            # Recall can hold back what is in force, for later words that it takes for a change.
            held_back = (Status.OPEN,) * (item.kind in LASTING)
            return _require(item, tuple(Kind), (*_ASIDE, *held_back), "reinstated")

        return self._correct("reinstate", item_id, is_aside)

    def _position(self, name: str) -> int | None:
        with self._workspace.reading():
            return message_position(self._workspace, name)

    def _dismiss_message(self, seq: int) -> Item:
        """This and the next return the message, shaped as an item."""
        workspace, name = self._workspace, f"{MESSAGE}{seq}"
        with workspace.writing() as memory:
            said = workspace.derived.event(seq)
            if self._role != USER:
                raise CortexError("only a person can dismiss a message")
            if said.is_quarantined:
                raise CortexError(f"recall never quotes {name}, since it is in quarantine")
            if workspace.journal.is_dismissed(seq):
                raise CortexError(f"{name} is dismissed already")
            journal_edit(workspace, memory, {"action": "dismiss", "seq": seq})
            return as_item(seq, said, said.text)._replace(status=Status.DISMISSED, by_agent=said.role != USER)

    def _reinstate_message(self, seq: int) -> Item:
        workspace, name = self._workspace, f"{MESSAGE}{seq}"
        with workspace.writing() as memory:
            if workspace.journal.is_dismissed(seq):
                journal_edit(workspace, memory, {"action": "reinstate", "seq": seq}, self._role)
            elif seq in workspace.derived.attempts.held():
                journal_edit(workspace, memory, {"action": RELEASE, "seq": seq}, self._role)
                workspace.vectors.drop([name])  # it was passed over while it was held, and so were its replies
            else:
                raise CortexError(f"{name} is not in quarantine, or only as a reply; see `cortexd guard --report`")
            said = workspace.derived.event(seq)
            return as_item(seq, said, words_of(said))._replace(by_agent=said.role != USER)

    def _correct(self, action: str, item_id: str, details: Callable[[Item], dict[str, Any]]) -> Item:
        with self._workspace.writing() as memory:
            if message_position(self._workspace, item_id) is not None:
                raise CortexError(f"{item_id} is a message, which can only be dismissed, reinstated or forgotten")
            item = find_item(self._workspace, item_id)
            is_binding = item.edited or (item.kind is Kind.RULE and not item.by_agent)
            if self._role == ASSISTANT and action == "dismiss" and is_binding:
                raise CortexError(f"a person set {item.id}, so only a person can dismiss it")
            data = {"action": action, "item": copy_of(item), **details(item)}
            journal_edit(self._workspace, memory, data, self._role)
            if (changed := memory.notes.changed[item.id]).text != item.text:
                self._workspace.vectors.outdate(item.id)
                for twin in twins_of(self._workspace, item):
                    reworded = {"action": "edit", "item": copy_of(twin), "changes": {"text": changed.text}}
                    journal_edit(self._workspace, memory, reworded, self._role)
                    self._workspace.vectors.outdate(twin.id)
            return changed

    def _change(self, item: Item, name: str, value: Any) -> tuple[str, Any]:
        if name == "text":
            return name, _text(value)
        if name == "tags":
            return name, _tags(value)
        if name == "detail":
            if item.kind not in _DETAILS:
                raise CortexError("only a thread (its summary), a decision (why) or a fact (its subject) has a detail")
            return name, value and _text(value)
        if name == "priority":
            if value not in PRIORITIES:
                raise CortexError(f"the priority must be one of {', '.join(PRIORITIES)}")
            return name, value
        if item.kind not in (Kind.COMMITMENT, *LASTING):
            raise CortexError(f"{item.id} is a {item.kind}, which has no last day")
        if value and (at := parse_timestamp(value, self._zone)) is None:
            raise CortexError(f"{value!r} is not a day; write it like 2026-03-02")
        day = value and times.to_datetime(at or 0, self._zone).date()
        return name, times.end_of(day, self._zone) if day else 0


def _require(item: Item, kinds: tuple[Kind, ...], statuses: tuple[Status, ...], done: str) -> dict[str, Any]:
    if item.kind not in kinds:
        raise CortexError(f"{item.id} is a {item.kind}, which cannot be {done}; see dismiss, reinstate and forget")
    if item.status not in statuses:
        raise CortexError(f"{item.id} is {item.status}, so it cannot be {done}")
    return {}


def _text(text: str) -> str:
    text = " ".join(clean_text(text).split())
    if not text:
        raise CortexError("the text is empty")
    if len(text) > TEXT_CHARS:
        raise CortexError(f"the text has {len(text):,} characters, and an item holds {TEXT_CHARS}; split it up")
    return text


def _tags(tags: Sequence[str]) -> list[str]:
    cleaned = (" ".join(clean_text(tag).split())[:40] for tag in ([tags] if isinstance(tags, str) else tags))
    return list(dict.fromkeys(filter(None, cleaned)))[:_MOST_TAGS]
