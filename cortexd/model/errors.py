"""Errors whose message is fit to show a user: one line that names the cause."""


class CortexError(Exception):
    """Base of every error that cortexd raises on purpose."""


class SettingsError(CortexError):
    """A setting or a pattern pack is wrong."""


class RecordError(CortexError):
    """One input record is unusable. The message never quotes conversation text."""


class MissingError(CortexError):
    """There is no such item or agent."""


class StoreError(CortexError):
    """The store cannot be opened or written. Nothing of the failed batch was stored."""


class RefusedError(StoreError):
    """Some agents' stores took nothing of a batch. The other agents' events are stored, and the cursor is not."""

    def __init__(self, cause: str, agents: frozenset[str], stored: int = 0) -> None:
        super().__init__(cause)
        self.agents = agents
        self.stored = stored
        """How many of the other agents' messages were new."""


class DamagedError(StoreError):
    def __init__(self, path: object, cause: str) -> None:
        self.finding = f"{path} is damaged: {cause}"
        super().__init__(f"{self.finding}; `cortexd backup restore` sets it aside and recovers memory")


class NoMemoryError(CortexError):
    def __init__(self, workspace: object) -> None:
        super().__init__(f"there is no memory in {workspace} yet")
