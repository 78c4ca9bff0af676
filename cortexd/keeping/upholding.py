"""Keeps `forget` from undoing a correction.

An item goes with its first message, and its corrections with it. If it was said again elsewhere, it is then derived
anew from there, as it stood before anyone corrected it. So is one that goes for words that only an edit gave it.
"""

from collections.abc import Iterable, Set
from typing import Any

from cortexd.keeping.corrections import journal_edit
from cortexd.memory import matching
from cortexd.memory.edits import copy_of
from cortexd.memory.memory import Memory
from cortexd.memory.statements import is_at_odds
from cortexd.model.events import GAP
from cortexd.model.items import LASTING, SHOWN, Item, Status
from cortexd.workspace import Workspace

_ALIKE = 0.8


def uphold_corrections(workspace: Workspace, memory: Memory, forgotten: Iterable[Item], known: Set[str]) -> None:
    """Inside the transaction that has derived memory afresh. `known` are the ids that were to stay."""
    derived, corrected = workspace.derived, [old for old in forgotten if _action(old)]
    fresh = [one for one in derived.everything() if one.id not in known] if corrected else []
    for old in corrected:
        if new := _derived_anew(old, fresh, workspace):
            fresh.remove(new)
            data: dict[str, Any] = {"action": _action(old), "item": copy_of(new)}
            if data["action"] == "dismiss":
                data["replaced"] = [one.id for one in derived.replaced_by(new) if old.status is Status.DISMISSED]
            journal_edit(workspace, memory, data)
            derived.save(memory)
    # One that stays may have been edited to the words that went.
    for item in derived.open_with_text(GAP):
        journal_edit(workspace, memory, {"action": "dismiss", "item": copy_of(item), "replaced": []})
    derived.save(memory)


def uphold_merges(workspace: Workspace, memory: Memory, merged: Iterable[Item]) -> None:
    """Where both of two `merged` items are there again."""
    for old in merged:
        item, other = map(workspace.derived.item, (old.id, old.superseded_by))
        if item and other and item.status in SHOWN and other.status not in (Status.RETRACTED, Status.MERGED):
            data = {"action": "merge", "item": copy_of(item), "into": other.id, "other": copy_of(other)}
            journal_edit(workspace, memory, data)
            workspace.derived.save(memory)


def _derived_anew(old: Item, fresh: list[Item], workspace: Workspace) -> Item | None:
    """What the correction was made to. What was said after it stands, and so does what an edit only reworded."""
    lexicon = workspace.detector().lexicon

    def share(one: Item) -> float:
        return matching.shared(lexicon, one.terms, old.terms) / (len(one.terms) or 1)

    def is_it(one: Item) -> bool:
        # A mere repeat is not always among the sources.
        if one.sources[0] not in old.sources and share(one) < _ALIKE:
            return False
        is_wrong = old.status in (Status.DISMISSED, Status.CLOSED) or is_at_odds(lexicon, one, old)
        return is_wrong and workspace.derived.last_said(one) < (old.edited or old.amended)

    akin = (one for one in fresh if (one.kind, one.audience, one.status) == (old.kind, old.audience, Status.OPEN))
    return max(filter(is_it, akin), key=share, default=None)


def _action(old: Item) -> str:
    """The edited words are among what goes. The words that they corrected must not come back in their place."""
    if old.status is Status.DISMISSED or (old.kind in LASTING and "text" in old.pinned):
        return "dismiss"
    return "close" if old.status is Status.CLOSED and old.edited else ""
