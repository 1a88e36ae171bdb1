"""Encrypts channels' URLs and signing secrets, so that the database and its backups do not give them away."""

from base64 import urlsafe_b64encode
from contextlib import suppress
from hashlib import scrypt

from cryptography.fernet import Fernet, InvalidToken
from pydantic import SecretStr

from lineway.base.errors import LinewayError

PREFIX = "fernet "  # No URL or signing secret holds a space.


class Cipher:
    """With no key, it leaves texts as they are."""

    def __init__(self, key: SecretStr | None) -> None:
        self._fernet = None
        if key:
            # The key may be a password, so guessing it from a backup must be slow.
            derived = scrypt(key.get_secret_value().strip().encode(), salt=b"lineway", n=1 << 14, r=8, p=1, dklen=32)
            self._fernet = Fernet(urlsafe_b64encode(derived))

    def encrypt(self, text: str | None) -> str | None:
        return PREFIX + self._fernet.encrypt(text.encode()).decode() if text and self._fernet else text

    def decrypt(self, stored: str) -> str:
        if not stored.startswith(PREFIX):
            return stored
        with suppress(InvalidToken):
            if self._fernet:
                return self._fernet.decrypt(stored.removeprefix(PREFIX)).decode()
        raise LinewayError(
            "The channel's URL was encrypted with another LINEWAY_SECRET_KEY. Restore that key, or give the URL again "
            "with `lineway channel add --replace`"
        )
