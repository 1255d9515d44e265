"""The dashboard's logins. Each is signed with the token, so nothing is stored and a new token ends them all.

A login has two halves. A browser sends a cookie to every port of a host, so a server that the model started
could collect that half. The other is in the page's own storage, which no other port can read.
"""

import hmac
import secrets
import time

LIFETIME_SECONDS = 30 * 86400


class Sessions:
    def __init__(self, token: str) -> None:
        self._token = token

    def open(self, given: str) -> tuple[str, str] | None:
        """Return the cookie and the page's proof, or None for a wrong token."""
        if not _same(given.strip(), self._token):
            return None
        cookie = f"{int(time.time()) + LIFETIME_SECONDS}.{secrets.token_hex(16)}"
        return cookie, self._proof(cookie)

    def is_open(self, cookie: str, proof: str) -> bool:
        return _same(proof, self._proof(cookie)) and int(cookie.partition(".")[0]) > time.time()

    def _proof(self, cookie: str) -> str:
        return hmac.new(self._token.encode(), f"dashboard {cookie}".encode(), "sha256").hexdigest()


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode("utf-8", "replace"), other.encode())
