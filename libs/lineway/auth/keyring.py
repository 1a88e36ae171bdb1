"""Checks tokens against public keys held in memory, so that a database outage does not stop ingest."""

import time
from collections.abc import Awaitable, Callable
from functools import lru_cache
from math import inf
from typing import NamedTuple

import jwt
from asyncpg import Record
from cachetools import LRUCache
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from lineway.auth.callers import Caller
from lineway.auth.refreshing import Refreshes
from lineway.auth.tokens import ALGORITHM, ISSUER
from lineway.base.errors import UnauthorizedError, UnavailableError
from lineway.base.tasks import Worker
from lineway.rules.naming.ids import token_number
from lineway.rules.naming.patterns import FqnPatterns
from lineway.rules.naming.settings import NamingRules
from lineway.store.database import connect
from lineway.store.settings import load_rules

_REFRESH_SECONDS = 1.0
_MIN_REFRESH_GAP = 0.05
_WAIT_FOR_REFRESH = 2.0


class _Key(NamedTuple):
    caller: Caller
    public_key: bytes
    expires_at: float
    revoked_at: float


_patterns = lru_cache(maxsize=4096)(FqnPatterns)  # Keys are read again every second.


def _key(row: Record) -> _Key:
    namespaces = row["namespaces"] and frozenset(row["namespaces"])
    datasets = _patterns(tuple(row["datasets"])) if row["datasets"] else None
    scopes, groups = frozenset(row["scopes"]), frozenset(row["groups"])
    caller = Caller(row["name"], scopes, namespaces, token_number(row["id"]), datasets, groups)
    expires_at, revoked_at = (row[name].timestamp() if row[name] else inf for name in ("expires_at", "revoked_at"))
    return _Key(caller, row["public_key"], expires_at, revoked_at)


class Keyring:
    def __init__(self, dsn: str) -> None:
        self._dsn = dsn
        self._keys: dict[str, _Key] = {}
        self._verified: LRUCache[str, str] = LRUCache(4096)  # This maps a token to its key's id.
        self._refreshes = Refreshes()
        self.loaded = False
        self.ingest_enabled = True
        self.naming_rules = NamingRules()  # These are kept fresh only while some token is confined to datasets.
        # If it is set, this verifies the tokens of another issuer.
        self.outside_issuer: Callable[[str], Awaitable[Caller]] | None = None

    async def authenticate(self, authorization: str | None) -> Caller:
        # Airflow copies the key with its prefix, and Spark's client adds another.
        *prefixes, token = (authorization or "").split() or [""]
        if not prefixes or any(prefix.lower() != "bearer" for prefix in prefixes):
            raise UnauthorizedError("Send a token in the header `Authorization: Bearer TOKEN`")
        key_id = self._verified.get(token)
        if key_id is None:
            try:
                unverified = jwt.decode_complete(token, options={"verify_signature": False})
                if unverified["payload"].get("iss") != ISSUER and self.outside_issuer:
                    return await self.outside_issuer(token)
                key_id = await self._verify(token, unverified["header"].get("kid", ""))
            except jwt.InvalidTokenError as error:
                raise UnauthorizedError(f"The token is not valid: {error}") from None
        key, now = self._keys.get(key_id), time.time()
        if key is None or now >= key.revoked_at:
            raise UnauthorizedError("The token has been revoked; an admin can make another with `lineway token create`")
        if now >= key.expires_at:
            raise UnauthorizedError("The token has expired; an admin can make another with `lineway token create`")
        return key.caller

    async def _verify(self, token: str, key_id: str) -> str:
        if key_id not in self._keys:
            await self.refresh()
        if key_id not in self._keys:
            raise UnauthorizedError("The token was not issued by this Lineway")
        public_key = Ed25519PublicKey.from_public_bytes(self._keys[key_id].public_key)
        # The stored row decides the expiry, and a clock that is ahead must not make a new token invalid.
        jwt.decode(token, public_key, [ALGORITHM], {"verify_exp": False, "verify_iat": False}, issuer=ISSUER)
        self._verified[token] = key_id
        return key_id

    async def refresh(self) -> None:
        """Returns once keys and settings have been read after this call."""
        if not await self._refreshes.ask(_WAIT_FOR_REFRESH):
            raise UnavailableError("The token is not known here yet, and the database cannot be asked")

    async def check_ready(self) -> None:
        if not self.loaded:
            raise UnavailableError("Token keys have not been read from the database yet")

    async def keep_fresh(self, worker: Worker) -> None:
        async with connect(self._dsn, command_timeout=5) as connection:
            rules_version = None
            while not worker.stopping:
                refreshed = self._refreshes.begin()
                rows = await connection.fetch("SELECT * FROM token")
                (settings,) = await connection.fetch(
                    "SELECT version, value -> 'enabled' IS DISTINCT FROM 'false' AS enabled FROM settings"
                )
                self.ingest_enabled = settings["enabled"]
                if settings["version"] != rules_version and any(row["datasets"] for row in rows):
                    self.naming_rules, rules_version = await load_rules(connection), settings["version"]
                self._keys = {row["id"]: _key(row) for row in rows}
                self.loaded = True
                refreshed.set()
                worker.beat()
                await self._refreshes.rest(_MIN_REFRESH_GAP, _REFRESH_SECONDS)
