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
from lineway.auth.roles import person_as_caller
from lineway.auth.tokens import ALGORITHM, ISSUER
from lineway.base.config import OidcConfig
from lineway.base.errors import UnauthorizedError, UnavailableError
from lineway.base.tasks import Worker
from lineway.rules.naming.ids import token_number
from lineway.rules.naming.patterns import FqnPatterns
from lineway.rules.naming.settings import NamingRules
from lineway.store.database import connect, load_queries
from lineway.store.settings import load_rules

_SQL = load_queries(__file__)
_REFRESH_SECONDS = 1.0
_MIN_REFRESH_GAP = 0.05
_WAIT_FOR_REFRESH = 2.0


class _Key(NamedTuple):
    caller: Caller
    public_key: bytes
    expires_at: float
    revoked_at: float
    confirmed_until: float = inf  # A personal token works only while the provider vouches for its person.


_patterns = lru_cache(maxsize=4096)(FqnPatterns)  # Keys are read again every second.


def _key(row: Record, person: Record | None, oidc: OidcConfig) -> _Key:
    expires_at, revoked_at = (row[name].timestamp() if row[name] else inf for name in ("expires_at", "revoked_at"))
    if person:
        caller = person_as_caller(oidc, person, row["scopes"], token_number(row["id"]))
        return _Key(caller, row["public_key"], expires_at, revoked_at, person["confirmed_until"].timestamp())
    namespaces = row["namespaces"] and frozenset(row["namespaces"])
    datasets = _patterns(tuple(row["datasets"])) if row["datasets"] else None
    scopes, groups = frozenset(row["scopes"]), frozenset(row["groups"])
    caller = Caller(row["name"], scopes, namespaces, token_number(row["id"]), datasets, groups)
    return _Key(caller, row["public_key"], expires_at, revoked_at)


def _advice(key: _Key | None) -> str:
    if key and key.caller.person:
        return "get another with `lineway login`"
    return "an admin can make another with `lineway token create`"


class Keyring:
    def __init__(self, dsn: str, oidc: OidcConfig) -> None:
        self._dsn, self.oidc = dsn, oidc
        self._keys: dict[str, _Key] = {}
        self._verified: LRUCache[str, str] = LRUCache(4096)  # This maps a token to its key's id.
        self._refreshes = Refreshes()
        self.loaded = False
        self.ingest_enabled = True
        self.naming_rules = NamingRules()  # These are kept fresh only while some token is confined to datasets.
        # Each of these verifies the tokens of the issuer that is its key.
        self.outside_issuers: dict[str, Callable[[str], Awaitable[Caller]]] = {}

    async def authenticate(self, authorization: str | None) -> Caller:
        # Airflow copies the key with its prefix, and Spark's client adds another.
        *prefixes, token = (authorization or "").split() or [""]
        if not prefixes or any(prefix.lower() != "bearer" for prefix in prefixes):
            raise UnauthorizedError("Send a token in the header `Authorization: Bearer TOKEN`")
        key_id = self._verified.get(token)
        if key_id is None:
            try:
                unverified = jwt.decode_complete(token, options={"verify_signature": False})
                if (issuer := str(unverified["payload"].get("iss"))) in self.outside_issuers:
                    return await self.outside_issuers[issuer](token)
                if issuer != ISSUER and self.outside_issuers:
                    raise UnauthorizedError(
                        "The token was issued neither by this Lineway nor by an issuer that it trusts"
                    )
                key_id = await self._verify(token, unverified["header"].get("kid", ""))
            except jwt.DecodeError:
                raise UnauthorizedError("The token is cut short or altered, or is no token; copy it again") from None
            except jwt.InvalidTokenError as error:
                raise UnauthorizedError(f"The token is not valid: {error}") from None
        return self._caller(key_id)

    async def caller_of_token(self, token_id: str) -> Caller:
        """Return the caller of a token that has been verified before, perhaps by another process."""
        if token_id not in self._keys:
            await self.refresh()
        return self._caller(token_id)

    def _caller(self, key_id: str) -> Caller:
        key, now = self._keys.get(key_id), time.time()
        if key is None or now >= key.revoked_at:
            raise UnauthorizedError(f"The token has been revoked; {_advice(key)}")
        if now >= key.expires_at:
            raise UnauthorizedError(f"The token has expired; {_advice(key)}")
        if now >= key.confirmed_until:
            raise UnauthorizedError(
                f"The token works only once {key.caller.name} has signed in again (`lineway login`)"
            )
        return key.caller

    async def _verify(self, token: str, key_id: str) -> str:
        if key_id not in self._keys:
            await self.refresh()
        if key_id not in self._keys:
            raise UnauthorizedError("The token was not issued by this Lineway, or ended long ago")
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
                rows = await connection.fetch(_SQL["tokens"])
                owners = {row["person"] for row in rows} - {None}
                people = {row["id"]: row for row in await connection.fetch(_SQL["people"], owners)} if owners else {}
                (settings,) = await connection.fetch(_SQL["settings"])
                self.ingest_enabled = settings["enabled"]
                if settings["version"] != rules_version and any(row["datasets"] for row in rows):
                    self.naming_rules, rules_version = await load_rules(connection), settings["version"]
                self._keys = {row["id"]: _key(row, people.get(row["person"]), self.oidc) for row in rows}
                self.loaded = True
                refreshed.set()
                worker.beat()
                await self._refreshes.rest(_MIN_REFRESH_GAP, _REFRESH_SECONDS)
