"""Verifies the ingest tokens of an outside issuer: OpenMetadata's bots, or the clients of a sign-in provider.

Its keys are held in memory and in Postgres and refreshed in the background, so its outage stops no producer.
"""

import asyncio
import time
from contextlib import aclosing, suppress
from math import inf
from typing import Any

import httpx2
import jwt
import msgspec
import structlog
from cachetools import LRUCache

from lineway.auth.callers import Caller
from lineway.auth.refreshing import Refreshes
from lineway.auth.trust import Trust, is_safe_from_tampering
from lineway.base.errors import UnauthorizedError, UnavailableError
from lineway.base.tasks import Worker
from lineway.rules.naming.ids import token_number
from lineway.store.database import DATABASE_ERRORS, connect

_log = structlog.get_logger()
_ALGORITHMS = {"RSA": ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"], "EC": ["ES256", "ES384", "ES512"]}
# PyJWT refuses OpenMetadata's `"exp": null`, so the expiry is checked here, on every use.
_OPTIONS: Any = {"verify_exp": False, "verify_iat": False, "verify_aud": False}
REFRESH_SECONDS = 60.0
_MIN_REFRESH_GAP = 1.0
_WAIT_FOR_REFRESH = 2.5
_FETCH_SECONDS = 10
# A bot's token keeps a good signature after OpenMetadata has revoked or replaced it, so only OpenMetadata can tell.
_OPENMETADATA_KEYS, _OPENMETADATA_USER = "/system/config/jwks", "/users/loggedInUser"
_OPENMETADATA_REVOKED = b"does not match the current bot"
_REVOCATION_SECONDS = 1.0


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


class _Discovery(msgspec.Struct):
    issuer: str
    jwks_uri: str


class OutsideIssuer:
    def __init__(self, dsn: str, trust: Trust) -> None:
        self._dsn, self._trust, self._url, self._issuer = dsn, trust, trust.url, trust.issuer
        self._keys: list[jwt.PyJWK] = []
        self._document = self._stored = b""
        self._verified: LRUCache[str, tuple[Caller, float]] = LRUCache(4096)
        self._revoked: LRUCache[str, bool] = LRUCache(4096)
        self._refreshes = Refreshes()
        # A proxy from the environment would carry plain http off this machine.
        self._http = httpx2.AsyncClient(timeout=_FETCH_SECONDS, trust_env=trust.url.startswith("https://"))
        self._outage: str | None = None

    async def __call__(self, token: str) -> Caller:
        caller, expires_at = self._verified.get(token) or await self._verify(token)
        if time.time() >= expires_at:
            raise UnauthorizedError(f"The token has expired; get another from {self._issuer}")
        if self._revoked.get(token):
            raise UnauthorizedError(f"The token has been revoked; get another from {self._issuer}")
        return caller

    async def _verify(self, token: str) -> tuple[Caller, float]:
        claims = jwt.decode(token, options={"verify_signature": False})
        if claims.get("sub") not in self._trust.subjects:
            raise UnauthorizedError(f"The token's subject is not in {self._trust.subjects_setting}")
        if audience := self._trust.audience:
            checks: Any = {"verify_signature": False, "verify_aud": True, "require": ["exp"]}
            jwt.decode(token, options=checks, audience=audience)
        expires_at = inf if claims.get("exp") is None else claims["exp"]
        if not isinstance(expires_at, int | float):
            raise UnauthorizedError("The token's `exp` is not a number")
        # A new key can come under the old key's id, so any failure asks for a refresh.
        if not self._is_signed(token):
            refreshed = await self._refreshes.ask(_WAIT_FOR_REFRESH) and self._outage is None
            if not self._is_signed(token):
                if refreshed:
                    raise UnauthorizedError(f"The token is not signed by any key of {self._issuer}")
                raise UnavailableError(f"The token's key is not known here, and {self._issuer} cannot be asked")
        await self._check_revocation(token, _REVOCATION_SECONDS)
        caller = Caller(claims["sub"], frozenset({"ingest"}), token=token_number(claims["sub"]))
        self._verified[token] = verified = caller, expires_at
        return verified

    def _is_signed(self, token: str) -> bool:
        key_id = jwt.get_unverified_header(token).get("kid")
        for key in self._keys:
            if key_id is None or key.key_id in (None, key_id):
                with suppress(jwt.InvalidSignatureError, jwt.InvalidAlgorithmError, jwt.InvalidKeyError):
                    jwt.decode(token, key.key, _ALGORITHMS[key.key_type or ""], _OPTIONS)
                    return True
        return False

    async def _check_revocation(self, token: str, seconds: float) -> None:
        """The token goes only to the server whose key signed it. Without a clear answer, the last answer stands."""
        if self._url.endswith(_OPENMETADATA_KEYS):
            url = self._url.removesuffix(_OPENMETADATA_KEYS) + _OPENMETADATA_USER
            with suppress(httpx2.HTTPError, httpx2.InvalidURL, TimeoutError):
                async with asyncio.timeout(seconds):
                    reply = await self._http.get(url, headers={"Authorization": f"Bearer {token}"})
                if reply.is_success or (reply.status_code == 401 and _OPENMETADATA_REVOKED in reply.content):
                    self._revoked[token] = not reply.is_success

    async def keep_fresh(self, worker: Worker) -> None:
        checked_at = time.monotonic()
        async with aclosing(self._http):
            while not worker.stopping:
                refreshed = self._refreshes.begin()
                if not self._document:
                    await self._load()
                await self._fetch()
                refreshed.set()
                if self._document != self._stored:
                    await self._store()
                if self._outage is None and time.monotonic() - checked_at >= REFRESH_SECONDS:
                    checked_at = time.monotonic()
                    await asyncio.gather(*(self._check_revocation(token, _FETCH_SECONDS) for token in self._verified))
                await self._refreshes.rest(_MIN_REFRESH_GAP, REFRESH_SECONDS)

    async def _fetch(self) -> None:
        try:
            async with asyncio.timeout(_FETCH_SECONDS):
                document = await self._get(await self._discover() if self._trust.audience else self._url)
            self._use(document)
            self._outage = None
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, ValueError, msgspec.DecodeError) as error:
            outage = f"{type(error).__name__}: {error}"
            if outage != self._outage:
                _log.warning("cannot read the outside issuer's keys", error=outage, known_keys=len(self._keys))
            self._outage = outage

    async def _discover(self) -> str:
        found = msgspec.json.decode(await self._get(self._url), type=_Discovery)
        if found.issuer != self._issuer or not is_safe_from_tampering(found.jwks_uri):
            raise ValueError("its discovery document names another issuer, or keys that are not behind https")
        return found.jwks_uri

    async def _get(self, url: str) -> bytes:
        reply = await self._http.get(url)
        if not reply.is_success:
            raise ValueError(f"it answered {reply.status_code}")
        return reply.content

    def _use(self, document: bytes) -> None:
        if document == self._document and document:
            return
        keys = []
        for key in msgspec.json.decode(document, type=_KeySet).keys:
            # A shared secret, or a key that is published with its private half, would let anyone sign.
            if key.get("kty") in tuple(_ALGORITHMS) and key.get("use") != "enc" and "d" not in key:
                with suppress(jwt.PyJWTError, ValueError, TypeError):
                    keys.append(jwt.PyJWK(key))
        self._keys, self._document = keys, document
        self._verified.clear()

    async def _load(self) -> None:
        with suppress(*DATABASE_ERRORS):
            async with connect(self._dsn, command_timeout=3) as connection:
                if stored := await connection.fetchval("SELECT document FROM outside_keys WHERE url = $1", self._url):
                    self._use(stored)
                    self._stored = stored

    async def _store(self) -> None:
        with suppress(*DATABASE_ERRORS):
            async with connect(self._dsn, command_timeout=3) as connection:
                await connection.execute(
                    "INSERT INTO outside_keys VALUES ($1, $2) ON CONFLICT (url) DO UPDATE SET document = $2",
                    *(self._url, self._document),
                )
            self._stored = self._document
