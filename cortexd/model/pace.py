"""Keeps a chore that is done again and again to a share of one core."""

import math
from typing import NamedTuple


class Pace(NamedTuple):
    share: float
    shortest: float = 0
    longest: float = math.inf

    def gap(self, cost: float) -> float:
        """The seconds to wait after a round that took `cost` seconds."""
        return min(max(cost / self.share, self.shortest), self.longest)
