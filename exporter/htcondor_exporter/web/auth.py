"""HTTP basic authentication against bcrypt hashes."""

import asyncio
import base64
import hmac
import secrets
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakValueDictionary

_BCRYPT_PASSWORD_BYTES = 72  # bcrypt ignores the rest, and the library refuses it


class BasicAuth:
    """Checks passwords, without letting wrong guesses slow down a scraper.

    bcrypt is slow on purpose, so a password that has matched once is remembered and passes at once. All others are
    checked on one thread, where each client address can have only one check waiting.
    """

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        self._accepted: dict[str, bytes] = {}  # by user: a digest of the hash and password that last matched
        self._client_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._thread = ThreadPoolExecutor(1, "bcrypt")

    async def allows(self, users: Mapping[str, str], authorization: str, client: str) -> bool:
        credentials = _credentials(authorization)
        if credentials is None:
            return False
        user, password = credentials
        hashed = (users.get(user) or self._decoy(users, user)).encode()
        digest = self._digest(hashed + password)
        if user in users and hmac.compare_digest(self._accepted.get(user, b""), digest):
            return True
        async with self._client_locks.setdefault(client, asyncio.Lock()):
            matches = await asyncio.get_running_loop().run_in_executor(self._thread, _matches, password, hashed)
        if matches and user in users:
            self._accepted[user] = digest
            return True
        return False

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _decoy(self, users: Mapping[str, str], user: str) -> str:
        """The hash to check an unknown user against, so that the refusal takes as long as for a known user.

        It is one of the real hashes, and always the same one for one name.
        """
        return list(users.values())[int.from_bytes(self._digest(user.encode())) % len(users)]

    def _digest(self, data: bytes) -> bytes:
        return hmac.digest(self._key, data, "sha256")


def _credentials(authorization: str) -> tuple[str, bytes] | None:
    scheme, _, encoded = authorization.partition(" ")
    try:
        user, colon, password = base64.b64decode(encoded.strip(), validate=True).partition(b":")
        return (user.decode(), password[:_BCRYPT_PASSWORD_BYTES]) if colon and scheme.lower() == "basic" else None
    except ValueError:
        return None


def _matches(password: bytes, hashed: bytes) -> bool:
    import bcrypt  # imported here, so that sites without passwords never load it

    return bcrypt.checkpw(password, hashed)
