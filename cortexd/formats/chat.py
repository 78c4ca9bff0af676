"""A whole conversation in one record: `{"messages": [...]}`.

Request logs repeat the history on every line. Each message is therefore named after everything that
led up to it, and the repeats fall away as duplicates.
"""

from cortexd.formats.fields import Fields
from cortexd.text.digest import short_digest


def is_conversation(record: Fields) -> bool:
    return "content" not in record and bool(record.children("messages"))


def parts(record: Fields) -> list[Fields]:
    """The conversation as records of their own."""
    shared = {key: record[key] for key in ("agent", "session", "chat", "channel", "cwd") if key in record}
    history, found = "", []
    for message in record.children("messages"):
        if message.word("role") in ("system", "developer"):
            found.append(message)
            continue
        history = short_digest(history, message.word("role"), message.prose("content"), message.get("toolcalls"))
        shared.setdefault("session", f"chat-{history}")
        found.append(Fields(shared | {"id": history} | message))
    return found
