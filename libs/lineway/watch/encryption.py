"""Encrypts channels' URLs and signing secrets, so that the database and its backups do not give them away."""

from base64 import urlsafe_b64encode
from hashlib import scrypt

from cryptography.fernet import Fernet, InvalidToken
from pydantic import SecretStr

from lineway.base.errors import ConflictError, LinewayError


class Cipher:
    """With no key it refuses to work, so that no secret is stored in clear."""

    def __init__(self, key: SecretStr | None) -> None:
        self._fernet = None
        if key:
            # The key may be a password, so guessing it from a backup must be slow.
            derived = scrypt(key.get_secret_value().strip().encode(), salt=b"lineway", n=1 << 14, r=8, p=1, dklen=32)
            self._fernet = Fernet(urlsafe_b64encode(derived))

    def encrypt(self, text: str) -> str:
        return self._required_fernet().encrypt(text.encode()).decode()

    def decrypt(self, stored: str) -> str:
        try:
            return self._required_fernet().decrypt(stored).decode()
        except InvalidToken:
            raise LinewayError(
                "The channel's URL was encrypted with another LINEWAY_SECRET_KEY. Restore that key, or give the URL "
                "again with `lineway channel add --replace`"
            ) from None

    def _required_fernet(self) -> Fernet:
        if self._fernet is None:
            raise ConflictError("The URLs of channels are stored encrypted, so the API needs a LINEWAY_SECRET_KEY")
        return self._fernet
