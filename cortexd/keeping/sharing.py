"""How an item moves to the shared store, and how `forget` follows it back."""

from pathlib import Path
from typing import Any

from cortexd.agents.roster import Roster
from cortexd.keeping import traces
from cortexd.keeping.corrections import Corrections, find_item
from cortexd.keeping.forgetting import Target
from cortexd.model.errors import CortexError, StoreError
from cortexd.model.items import Item, Kind, Scope, Status
from cortexd.workspace import Workspace


def require_in_force(store: Workspace, item_id: str) -> None:
    """A global item starts afresh, and would come back into force."""
    with store.reading():
        item = find_item(store, item_id)
    if item.status is not Status.OPEN:
        raise CortexError(f"{item.id} is {item.status}, so it cannot be made global")


def copy(item: dict[str, Any], shared: Corrections) -> Item:
    """What was said in a group keeps its speaker, or their "I" would be the owner's."""
    subject, sender = item["detail"] * (item["kind"] == Kind.FACT), item["who"] * bool(item["group"])
    return shared.remember(item["text"], item["kind"], subject, item["tags"], Scope.GLOBAL, "", sender)


def carried_over(item: dict[str, Any], moved: dict[str, Any]) -> dict[str, Any]:
    """The changes that give the global copy what `remember` does not take."""
    names = ("priority", "due", *["detail"] * (item["kind"] in (Kind.DECISION, Kind.THREAD)))
    return {name: item[name] or "" for name in names if (item[name] or name == "due") and item[name] != moved[name]}


def origins(roster: Roster, own: Path, item_id: str) -> tuple[list[tuple[Path, Target]], list[str]]:
    """One that was made global by `edit` has its sentences where it came from. Also says where it could not look."""
    with (shared := roster.workspace(roster.shared)).reading():
        item = find_item(shared, item_id)
        ids = {item.id, *(old.id for old in shared.derived.aliases_of(item))}
    found, unread = [], []
    for path in dict.fromkeys((own, *roster.known().values())):
        try:
            with (store := roster.workspace(path, create=False)).reading():
                found += [(path, Target(old.id)) for old in store.derived.made_global() if old.superseded_by in ids]
        except StoreError:
            unread.append(f"the memory of {path}, which cannot be read")
    return found, unread


def global_copies(shared: Workspace, target: Target, texts: list[str]) -> list[str]:
    """The ids of the global items that hold what was searched for, or say what the forgotten items said."""
    sought = filter(None, (target.search, *texts))
    tests = [traces.mentions(words, shared.detector(), exact=target.exact) for words in sought]
    with shared.reading():
        items = [item for item in shared.derived.everything() if item.status is not Status.RETRACTED]
    return [item.id for item in items if any(test(item.text) or test(item.who) for test in tests)]
