"""Memory for AI agents. `Cortex` and `CortexError` are the library; every other module is internal."""

from cortexd.model.errors import CortexError

TYPE_CHECKING = False  # even `typing` is too slow an import for the hook
if TYPE_CHECKING:
    from typing import Any

    from cortexd.cortex import Cortex

__all__ = ["Cortex", "CortexError"]


def __getattr__(name: str) -> "Any":
    # Imported on first use, so that commands which need no store start quickly.
    if name == "Cortex":
        from cortexd.cortex import Cortex

        return Cortex
    raise AttributeError(f"module 'cortexd' has no attribute {name!r}")
