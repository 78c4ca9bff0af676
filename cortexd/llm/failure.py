"""Why a call gave no answer."""

from enum import Enum, auto

from cortexd.model.errors import CortexError


class Blame(Enum):
    SETUP = auto()
    """A wrong key, address or model, or no credit. Trying again soon will not help."""
    AWAY = auto()
    """No connection was made, so the call cost nothing."""
    SERVER = auto()
    """It is busy, whatever it is sent."""
    UNCLEAR = auto()
    """It may be the server, or it may be this batch."""
    SIZE = auto()
    """The batch or its answer was too long."""
    BUDGET = auto()


class CallError(CortexError):
    """Its message holds neither the key nor any conversation."""

    def __init__(self, blame: Blame, cause: str, fix: str = "", *, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.blame, self.fix, self.retry_after = blame, fix, retry_after
