"""Ages out message text and keeps the items.

A second copy of the derived tables, the checkpoint, is brought up to the last message that is to go. From then on
`rebuild` starts there, and needs nothing before it.
"""

from datetime import datetime, time
from itertools import takewhile

from cortexd.detect.detector import Detector
from cortexd.memory.memory import Memory
from cortexd.model import times
from cortexd.model.events import EventType
from cortexd.model.items import MESSAGE
from cortexd.settings import Settings
from cortexd.workspace import Workspace

_STEP = 1000


def age_out(workspace: Workspace, settings: Settings, detector: Detector, now: int) -> bool:
    """One short step. Returns whether there may be more. Messages go by whole days, in the order they were stored."""
    day = times.to_datetime(now - settings.retention.days * times.DAY, settings.zone).date()
    cutoff, journal = times.from_datetime(datetime.combine(day, time.min, settings.zone)), workspace.journal
    with workspace.reading():
        if not journal.dated(0, cutoff - 1, 1) and not journal.counter("aging"):
            return False
    with workspace.writing(keep_cache=False):
        events = journal.after(journal.counter("checkpoint"), _STEP)
        old = list(takewhile(lambda entry: entry[1].type is not EventType.MESSAGE or entry[1].at < cutoff, events))
        has_more = len(old) == _STEP
        if (
            not has_more
            and not any(event.type is EventType.MESSAGE for _, event in old)
            and not journal.counter("aging")
        ):
            return False
        memory = Memory(workspace.checkpoint, workspace.checkpoint.overview(), detector, settings)
        for seq, event in old:
            memory.apply(seq, event)
        workspace.checkpoint.save(memory)
        upto = old[-1][0] if old else journal.counter("checkpoint")
        journal.set_counter("checkpoint", upto)
        journal.set_counter("aging", has_more)
        workspace.erasure.age_out(upto)
        workspace.index.drop_messages(upto)
        workspace.vectors.drop(f"{MESSAGE}{seq}" for seq, _ in old)
        if not has_more:
            workspace.index.relist_compounds()
            workspace.mark_erased()
    return has_more
