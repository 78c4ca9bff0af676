"""The one hash behind identities. Stores hold its results, so it can never change."""

from hashlib import blake2b


def digest(*parts: object) -> bytes:
    joined = "\x1f".join(map(str, parts))
    return blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=12).digest()


def short_digest(*parts: object) -> str:
    return digest(*parts).hex()[:12]
