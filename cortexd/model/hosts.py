"""The programs that run an agent."""

from enum import StrEnum


class Host(StrEnum):
    OPENCLAW = "openclaw"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
