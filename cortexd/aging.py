"""Moves a store's checkpoint on, and erases the messages that it leaves behind."""

from cortexd.model import pulse
from cortexd.model.events import Event
from cortexd.model.items import MESSAGE, Item, Kind
from cortexd.text.lexicon import Lexicon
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


def hushed(item: Item, lexicon: Lexicon) -> Item:
    """A thread keeps stems of all that was said in it. This one has only those of the words that it shows."""
    if item.kind is not Kind.THREAD or not (item.context or set(item.terms).difference(item.subject)):
        return item
    shown = set(lexicon.terms(" ".join((item.text, item.detail, item.next_step))))
    terms, context = (tuple(filter(shown.__contains__, stems)) for stems in (item.terms, item.context))
    return item._replace(terms=terms, context=context)
