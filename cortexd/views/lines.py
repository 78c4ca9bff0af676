"""How an item or a message reads as one entry of a Markdown list."""

import re
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from itertools import groupby

from cortexd.model.events import Event
from cortexd.model.items import CLAIMED, Item
from cortexd.model.times import day, to_datetime
from cortexd.text.phrases import head_and_tail, shorten
from cortexd.text.prose import FENCE
from cortexd.views.escape import list_entry, markdown, terminal
from cortexd.views.state import Thread

BEGIN = "<!-- cortexd:begin (generated; edits are overwritten) -->"
END = "<!-- cortexd:end -->"
ELSEWHERE = "in a group or a guest's chat"
_TEXT_CHARS, _WORTH_REPLACING = 400, 15
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")


def document(title: str, blocks: Iterable[str]) -> str:
    """The marks make the file ours to replace, and keep its text from being taken for conversation."""
    return "\n\n".join([f"{BEGIN}\n# {title}", *filter(None, blocks)]) + f"\n{END}\n"


def section(heading: str, lines: list[str]) -> str:
    return "\n".join([f"## {heading}", *lines]) if lines else ""


def moment(at: int, zone: tzinfo) -> str:
    return to_datetime(at, zone).strftime("%Y-%m-%d %H:%M %Z")


def item_line(item: Item, zone: tzinfo, *facts: str) -> str:
    priority = "" if item.priority == "medium" else item.priority
    until = f"until {day(item.until, zone)}" if item.until else ""
    about = ", ".join(
        filter(None, (day(item.updated, zone), priority, until, *map(_text, facts), item.audience and ELSEWHERE))
    )
    return f"- [{_text(item.id)}] {_text(item.text)} ({about})"


def summary(thread: Item, said: Iterable[str] = ()) -> str:
    """Where the work stands and what comes next, without what has been `said` elsewhere."""
    others, parts = list(map(_bare, (thread.text, *said))), (thread.detail, thread.next_step)
    stands, ahead = ("" if any(_repeats(_bare(part), other) for other in others) else part for part in parts)
    if stands and CLAIMED in thread.marks:
        stands = f"The agent reports: {stands}"
    return " ".join(filter(None, (stands, ahead and f"Next: {ahead}")))


def thread_entry(thread: Thread, zone: tzinfo, shown: Iterable[Item] = (), said: Sequence[str] = ()) -> str:
    """`shown` and `said` are what stands elsewhere in the same file."""
    item = thread.item
    item = item._replace(next_step="") if any(words and words in item.next_step for words in said) else item
    lines = [item_line(item, zone, "" if item.mood == "neutral" else item.mood)]
    from_the_same_messages = (other for other in shown if other.sources[0] in item.sources)
    others = (other.text for other in (*thread.waits, *from_the_same_messages))
    if text := terminal(summary(item, (*filter(None, said), *others))):
        lines.append(f"  {list_entry(text)}")
    lines += [f"  - Waiting for: {_text(wait.text)}" for wait in thread.waits]
    return "\n".join(lines)


def decision_entry(item: Item, zone: tzinfo) -> str:
    line = item_line(item, zone, item.who)
    return f"{line}\n  - Why: {_text(item.detail)}" if item.detail and item.detail not in item.text else line


def message_line(message: Event, zone: tzinfo, shown: Sequence[Item] = ()) -> str:
    """A sentence that says no more than one of the `shown` items gives way to that item's id."""
    wordings = [(item.id, _bare(item.text)) for item in shown]

    def unless_shown(sentence: str) -> str:
        if len(sentence) <= _WORTH_REPLACING:
            return sentence
        said = _bare(sentence)
        return next((f"(see [{name}])" for name, wording in wordings if _repeats(said, wording)), sentence)

    text = " ".join(FENCE.sub(" [code] ", head_and_tail(message.text, 4000, 4000)).split())
    text = " ".join(part for part, _ in groupby(map(unless_shown, _SENTENCE_END.split(text)))) if shown else text
    clock = to_datetime(message.at, zone).strftime("%H:%M")
    return f"- {clock} {_text(message.speaker)}: {markdown(head_and_tail(text, 260, 140))}"


def timeline_line(date: str, heading: str) -> str:
    return f"- {date}: {markdown(heading)}"


def _text(text: str) -> str:
    return markdown(shorten(text, _TEXT_CHARS))


def _bare(text: str) -> str:
    return text.casefold().rstrip(".!")


def _repeats(summary: str, other: str) -> bool:
    return summary in other or (other in summary and len(other) > 0.6 * len(summary))
