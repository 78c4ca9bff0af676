"""What an OpenClaw session key, `agent:<id>:<rest>`, says. The plugin's sessions.js must agree."""

from dataclasses import dataclass

from cortexd.text.digest import short_digest


@dataclass(frozen=True, slots=True)
class SessionKey:
    agent: str
    is_machine: bool
    """A scheduled job, a subagent or a webhook: no conversation, and its output may go anywhere."""
    is_group: bool
    is_peer: bool
    """A direct chat that has a session of its own, so that the other side need not be the owner."""
    room: str


def read_key(key: str) -> SessionKey:
    scheme, agent, *rest = [*key.split(":"), ""]
    parts = set(rest) if scheme == "agent" else set()
    return SessionKey(
        agent if scheme == "agent" else "",
        bool({"cron", "subagent"} & parts) or (bool(parts) and rest[0] == "hook"),
        bool({"group", "channel"} & parts),
        bool({"direct", "dm"} & parts),
        short_digest(key),
    )
