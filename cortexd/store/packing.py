"""How a vector is stored: a byte for each value, and apart from that a bit for its sign."""

from array import array
from collections.abc import Sequence


def sign_bytes(vector: Sequence[float]) -> bytes:
    return int("".join("1" if value > 0 else "0" for value in vector), 2).to_bytes((len(vector) + 7) // 8)


def value_bytes(vector: Sequence[float]) -> bytes:
    scale = 127 / (max(map(abs, vector)) or 1)
    return array("b", (round(value * scale) for value in vector)).tobytes()
