"""How a browser gets in: a link that works once, and then a pass that is signed with the daemon's token.

A pass needs no record, so it outlasts a restart, and ends when that token is changed.
"""

import hmac
import secrets

from cortexd.model import times

DATA, FILES = "data", "files"
"""What a pass is for. That for the page's own files is a cookie, which other ports of the host can see."""
_LINK_LASTS, _PASS_LASTS = 10 * times.MINUTE, 7 * times.DAY


class SignIn:
    def __init__(self, token: str) -> None:
        self._token = token
        self._codes: dict[str, int] = {}

    def new_code(self) -> str:
        self._codes = {code: until for code, until in self._codes.items() if until > times.now()}
        self._codes[code := secrets.token_urlsafe(24)] = times.now() + _LINK_LASTS
        return code

    def knows(self, code: str) -> bool:
        return self._codes.get(code, 0) > times.now()

    def redeem(self, code: str) -> bool:
        return self._codes.pop(code, 0) > times.now()

    def new_pass(self, purpose: str) -> str:
        return self._signed(purpose, str(times.now() + _PASS_LASTS))

    def is_pass(self, given: str, purpose: str) -> bool:
        until = given.partition(".")[0]
        return _is_same(given, self._signed(purpose, until)) and int(until) > times.now()

    def is_token(self, given: str) -> bool:
        return _is_same(given, self._token)

    def _signed(self, purpose: str, until: str) -> str:
        signature = hmac.new(self._token.encode(), f"{purpose} {until}".encode(errors="replace"), "sha256")
        return f"{until}.{signature.hexdigest()}"


def _is_same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))
