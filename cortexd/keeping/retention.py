"""Ages out message text and keeps the items.

A second copy of the derived tables, the checkpoint, is brought up to the last message that is to go. From then on
`rebuild` starts there, and needs nothing before it.
"""

from collections.abc import Callable
from functools import partial
from itertools import takewhile

from cortexd import aging
from cortexd.model import times
from cortexd.model.events import EventType
from cortexd.model.items import Item, Kind
from cortexd.settings import Settings
from cortexd.turn.doubts import Doubts
from cortexd.workspace import Workspace


def age_out(workspace: Workspace, settings: Settings, now: int) -> bool:
    """One short step. Returns whether there may be more. Messages go by whole days, in the order they were stored."""
    day = times.to_datetime(now - settings.retention.days * times.DAY, settings.zone).date()
    cutoff, journal = times.start_of(day, settings.zone), workspace.journal
    with workspace.reading():
        if not journal.dated(0, cutoff - 1, 1) and not journal.counter("aging"):
            return False
    with workspace.writing(keep_cache=False):
        events = aging.next_events(workspace)
        old = list(takewhile(lambda entry: entry[1].type is not EventType.MESSAGE or entry[1].at < cutoff, events))
        has_more = len(old) == aging.STEP
        if (
            not has_more
            and not any(event.type is EventType.MESSAGE for _, event in old)
            and not journal.counter("aging")
        ):
            return False
        # Recall will not be able to read these words.
        doubts = Doubts(workspace, settings).raised_by(old)
        aging.age_out(workspace, old)
        for item_id, seq in doubts.items():
            _change(workspace, item_id, partial(Item._replace, doubted=seq))
        journal.set_counter("aging", has_more)
        if not has_more:
            _hush_threads(workspace)
            workspace.index.relist_compounds()
            workspace.mark_erased()
    return has_more


def _hush_threads(workspace: Workspace) -> None:
    """Those in which nothing has been said since. One that goes on still needs its stems."""
    hushed, upto = partial(aging.hushed, lexicon=workspace.detector().lexicon), workspace.journal.counter("checkpoint")
    for thread in workspace.checkpoint.last_written(Kind.THREAD, -1):
        if hushed(thread) != thread and (workspace.derived.item(thread.id) or thread).sources[-1] <= upto:
            _change(workspace, thread.id, hushed)


def _change(workspace: Workspace, item_id: str, change: Callable[[Item], Item]) -> None:
    if aged := workspace.checkpoint.item(item_id):
        workspace.erasure.change_checkpoint(change(aged))
    if live := workspace.derived.item(item_id):
        workspace.erasure.change_live(change(live))
