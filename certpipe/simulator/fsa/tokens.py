"""Anonymous sessions: JWTs that live for eight hours."""

from base64 import urlsafe_b64encode
from datetime import datetime
from random import Random

import orjson

_LIFETIME = 8 * 3600


def _segment(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")


class Tokens:
    def __init__(self, rng: Random) -> None:
        self.issued: list[str] = []
        self._rng = rng
        self._expiry: dict[str, int] = {}

    def issue(self, now: datetime) -> str:
        """A whole `Authorization` value."""
        issued_at = int(now.timestamp())
        claims = {"iss": "simulator", "sub": "anonymous", "exp": issued_at + _LIFETIME, "iat": issued_at}
        token = ".".join(map(_segment, (b'{"alg":"EdDSA"}', orjson.dumps(claims), self._rng.randbytes(64))))
        self.issued.append(token)
        self._expiry[f"Bearer {token}"] = issued_at + _LIFETIME
        return f"Bearer {token}"

    def accepts(self, header: str, now: datetime) -> bool:
        return now.timestamp() < self._expiry.get(header, 0)

    def expire(self) -> None:
        self._expiry.clear()
