"""Which cortexd this is."""

from hashlib import blake2b
from pathlib import Path

VERSION = "0.1.0"


def build() -> str:
    """Tells apart two states of the code that have one version number."""
    digest = blake2b(digest_size=6)
    for path in sorted(Path(__file__).parent.glob("**/*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
