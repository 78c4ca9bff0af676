"""What one session has on its mind."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Dialogue:
    """Its values are replaced, never changed in place, so that a shallow copy can restore it."""

    focus: str = ""
    """The thread under discussion."""
    moods: dict[str, float] = field(default_factory=dict)
    spoken: bool = False
    undo: dict[str, Any] | None = None
    """How things stood before the last message, while that may still prove to be narration."""

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}
