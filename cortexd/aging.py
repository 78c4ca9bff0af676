"""Moves a store's checkpoint on, and erases the messages that it leaves behind."""

from cortexd.model import pulse
from cortexd.model.events import Event
from cortexd.model.items import MESSAGE
from cortexd.workspace import Workspace

STEP = 1000


def next_events(store: Workspace) -> list[tuple[int, Event]]:
    return store.journal.after(store.journal.counter("checkpoint"), STEP)


def age_out(store: Workspace, events: list[tuple[int, Event]]) -> None:
    """Inside `writing(keep_cache=False)`. The events are the first of `next_events`."""
    memory = store.memory_over(store.checkpoint)
    for seq, event in events:
        memory.apply(seq, event)
    store.checkpoint.save(memory)
    upto = events[-1][0] if events else store.journal.counter("checkpoint")
    store.journal.set_counter("checkpoint", upto)
    store.erasure.age_out(upto)
    store.index.drop_messages(upto)
    store.vectors.drop(f"{MESSAGE}{seq}" for seq, _ in events)
    pulse.beat()
