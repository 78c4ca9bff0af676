"""Takes off what gateways and cortexd itself wrap around a person's or an assistant's words.

Wrappers stack, and stand in front of machine text too, so they all come off before the rest is judged.
"""

import json
import re
from dataclasses import dataclass

from cortexd.formats.fields import Fields, read_fields
from cortexd.model.errors import RecordError
from cortexd.text.digest import short_digest
from cortexd.text.spans import cut_spans

_OWN_BLOCKS = (
    (re.compile(r"(?<!`)<!-- cortexd:begin\b"), re.compile("<!-- cortexd:end -->")),
    (re.compile(r"(?<!`)<cortexd(?:[-_]\w+)?[\s>]"), re.compile(r"</cortexd(?:[-_]\w+)?>")),
)
_THINKING = re.compile("(?<!`)<think(?:ing)?>"), re.compile("</think(?:ing)?>")
_QUOTED_REPLY = re.compile(r"(?m)^\[Replying to [^\]\n]{0,200}\]\n"), re.compile(r"\[/Replying\]")
_METADATA = re.compile(
    r"^([^\n]{0,120}(?:\(untrusted[^\n]{0,60}\):|⟦openclaw:ctx⟧:?))[ \t]*\n```json\n(.*?)(?:\n```[ \t]*$|\Z)",
    re.M | re.S,
)
_STAMP = r"(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,30}"
_CHANNELS = "WhatsApp|Telegram|Discord|Signal|Slack|iMessage|Matrix|WebChat|Web|Teams|Google Chat|IRC|LINE"
_PREFIX = re.compile(
    rf"^(?:\[[A-Z][a-z]{{2}} \d{{4}}-\d\d-\d\d \d\d:\d\d[^\]\n]{{0,30}}\] ?"
    rf"|\[(?:{_CHANNELS}) [^\]\n]{{0,200}}?{_STAMP}\] ?)+",
    re.M,
)
# In a group the sender's name and id may stand between the wrappers and the words.
_SENDER_LABEL = re.compile(r"(?m)^[^\n():]{1,60} \((?:id:)?[+@\d-][\w@.-]{4,40}\): ")
_WRAPPER_LINE = re.compile(
    rf"^(?:System(?: \(untrusted\))?: \[{_STAMP}\].*(?:\nSystem(?: \(untrusted\))?:.*)*"
    r"|\[(?:media attached|Queued messages|Queue overflow)[^\n]*"
    r"|To send an image back, prefer.*|(?:---\n)?Queued #\d+.*|<media:\w+>.*)$"
    r"|\[message_id: [^\]\n]{0,200}\]",
    re.M,
)
_ATTACHED = re.compile(
    r"^<file name=.*?(?:</file>|\Z)|^Untrusted context \(.*"
    r"|<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_\w+>>>|\Z)"
    r"|^\[Chat messages since your last reply.*?(?:^\[Current message[^\]\n]*\]|\Z)",
    re.M | re.S,
)
_NEW_SESSION = r"A new session was started(?: via /|\.|$)"
_MACHINE_PROMPT = re.compile(
    r"Read HEARTBEAT\.md|\[OpenClaw heartbeat|\[cron:|A scheduled reminder has been triggered"
    r"|\[Subagent Context\]|\[System Message\]|OpenClaw runtime context|Pre-compaction memory flush"
    rf"|{_NEW_SESSION}|An async command you ran earlier|A (?:background|subagent) task \""
)
_RESET = re.compile(rf"{_NEW_SESSION}|/(?:new|reset)(?:@\w+)?$")
_COMMAND = re.compile(r"/[a-z][\w:-]*(?:@\w+)?$|/compact |/(?:model|think|verbose|reasoning|queue|status) \S+$")
_REPLY_WRAPPER = re.compile(
    r"</?final>"
    r"|\[\[ ?(?:reply_to|audio_as_voice)[^\]\n]{0,200}\]\]|^MEDIA:\S+$",
    re.M | re.S,
)
_NO_REPLY = re.compile(
    r"\W{0,4}(?:HEARTBEAT_OK|NO_REPLY\W{0,4}$|ANNOUNCE_SKIP|REPLY_SKIP)"
    r"|↪\ufe0f? Model Fallback|⚙\ufe0f? (?:Compact|Agent was)|🧹 (?:Auto-c|C)ompact|✅ New session started|🦞 OpenClaw"
    r"|⚠\ufe0f? Agent failed"
)


@dataclass(slots=True)
class Prompt:
    text: str = ""
    """The person's words, if there are any."""
    from_machine: bool = False
    resets: bool = False
    sender: str = ""
    room: str | None = None
    """"" for a direct chat; None where the envelope does not say."""


def cut_own_blocks(text: str) -> str:
    for marks in _OWN_BLOCKS if "cortexd" in text else ():
        text = cut_spans(text, *marks)
    return text


def unwrap_prompt(text: str) -> Prompt:
    prompt = Prompt()

    def take_metadata(block: re.Match[str]) -> str:
        _read_metadata(block[1], block[2], prompt)
        return ""

    if "```json" in text:
        text = _METADATA.sub(take_metadata, text)
        text = _SENDER_LABEL.sub("", text)
    system_notice = text.lstrip().startswith("System")
    if "[" in text or "<" in text or "Untrusted context" in text:
        text, prefixes = _PREFIX.subn("", _ATTACHED.sub("", cut_spans(text, *_QUOTED_REPLY)))
        text = _WRAPPER_LINE.sub("", _SENDER_LABEL.sub("", text) if prefixes else text)
    text = text.strip()
    prompt.resets = bool(_RESET.match(text))
    prompt.from_machine = bool(_MACHINE_PROMPT.match(text)) or (system_notice and not text)
    if not prompt.from_machine and not _COMMAND.match(text):
        prompt.text = text
    return prompt


def unwrap_reply(text: str) -> str:
    if "<" in text or "[[" in text or "MEDIA:" in text:
        text = _REPLY_WRAPPER.sub("", cut_spans(text, *_THINKING))
    text = text.strip()
    if _NO_REPLY.match(text) or text.rstrip("*`.").endswith("HEARTBEAT_OK"):
        return ""
    return text.removesuffix("\nNO_REPLY").rstrip()


def _read_metadata(label: str, body: str, prompt: Prompt) -> None:
    try:
        metadata = read_fields(json.loads(body))
    except (ValueError, RecursionError, RecordError):
        metadata = Fields()
    if label.startswith("Sender"):
        prompt.sender = display_name(metadata.text("name", "username")) or prompt.sender
    elif label.startswith("Conversation info"):
        prompt.sender = prompt.sender or display_name(metadata.text("sender"))
        group = metadata.text("conversationlabel", "groupsubject").rpartition(" id:")[2]
        prompt.room = short_digest(group) if metadata.flag("isgroupchat") else ""


def display_name(sender: str) -> str:
    """A gateway's name for a sender, unless it is a phone number or a chat id."""
    return "" if re.search(r"\d{5}", re.sub(r"[ ()/-]", "", sender)) else sender
