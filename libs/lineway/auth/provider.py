"""Talks to the OpenID Connect provider. Authlib makes the requests, and checks each ID token."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth, StarletteOAuth2App
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from pydantic import BaseModel, Field

from lineway.base.config import OidcConfig
from lineway.base.errors import LinewayError, UnauthorizedError, UnavailableError
from lineway.base.models import Model

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_SCOPES = ("openid", "profile", "email")
# Some providers give groups or a lasting refresh token only for these, and others refuse a request that names them.
_SCOPES_IF_SUPPORTED = ("groups", "offline_access")
_NAME_LENGTH = 200


class RefusedError(UnauthorizedError):
    """The provider refused a request, or its ID token failed a check. `code` is the name that OAuth has for it."""

    def __init__(self, code: str, description: str = "") -> None:
        super().__init__(f"Signing in failed: {code}" + (f" ({description})" if description else ""))
        self.code = code


@dataclass(frozen=True)
class Identity:
    """What the provider says of a person."""

    issuer: str
    subject: str
    name: str
    groups: list[str]
    refresh_token: str | None = field(repr=False)


class Attempt(BaseModel):
    """What must be remembered while a browser is away at the provider."""

    state: str
    nonce: str
    code_verifier: str


class DeviceCodes(Model):
    device_code: str = Field(description="The secret with which to ask for the token.")
    user_code: str
    verification_uri: str = Field(description="Where the person enters `userCode`.")
    verification_uri_complete: str | None = None
    expires_in: int
    interval: int = 5


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        raise RefusedError(error.error or "error", error.description or "") from error
    except (
        httpx2.HTTPError,
        httpx2.InvalidURL,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as error:
        # Authlib lets the built-in errors escape for a reply that is no JSON, or has the wrong shape.
        raise UnavailableError(
            f"The provider at LINEWAY_OIDC_ISSUER gives no usable answer ({type(error).__name__})"
        ) from error


class Provider:
    """Each method raises RefusedError, or UnavailableError if the provider gives no clear answer."""

    def __init__(self, config: OidcConfig) -> None:
        if not (config.issuer and config.client_id and config.client_secret):
            raise LinewayError(
                "Signing in needs LINEWAY_OIDC_ISSUER, LINEWAY_OIDC_CLIENT_ID and LINEWAY_OIDC_CLIENT_SECRET"
            )
        self._config, self._issuer = config, config.issuer
        self._app: StarletteOAuth2App = OAuth().register(
            "provider",
            client_id=config.client_id,
            client_secret=config.client_secret.get_secret_value(),
            issuer=config.issuer,
            server_metadata_url=config.discovery_url,
            client_kwargs={
                "code_challenge_method": "S256",
                "timeout": 10,
                "verify": httpx2.create_ssl_context(),  # Authlib makes a client for each request.
                # A proxy from the environment would carry plain http off this machine.
                "trust_env": config.issuer.startswith("https://"),
            },
        )

    async def begin(self, redirect_uri: str) -> tuple[str, Attempt]:
        """Return the provider's page to send a browser to."""
        with _plain_errors():
            started = await self._app.create_authorization_url(redirect_uri, scope=await self._scope())
            return started["url"], Attempt(**started)

    async def finish(self, redirect_uri: str, attempt: Attempt, code: str) -> Identity:
        with _plain_errors():
            tokens = await self._app.fetch_access_token(redirect_uri, code=code, code_verifier=attempt.code_verifier)
            return await self._identify(tokens, nonce=attempt.nonce)

    async def begin_on_device(self) -> DeviceCodes:
        """Start the device flow of RFC 8628. The server does this, since the CLI must not know the client's secret."""
        with _plain_errors():
            url = (await self._app.load_server_metadata()).get("device_authorization_endpoint")
            if not url:
                raise LinewayError("The provider has no device flow. Make a personal token on the web UI's page Tokens")
            verifier = secrets.token_urlsafe(48)  # Keycloak wants PKCE here too, if the client is set to require it.
            form = {"client_id": self._app.client_id, "scope": await self._scope(), "code_challenge_method": "S256"}
            form["code_challenge"] = create_s256_code_challenge(verifier)
            async with self._app.client_cls(
                self._app.client_id, self._app.client_secret, **self._app.client_kwargs
            ) as client:
                as_client: Any = client.client_auth("client_secret_basic")
                reply = await client.post(url, data=form, auth=as_client)
                codes = DeviceCodes(**client.parse_response_token(reply))
            return codes.model_copy(update={"device_code": f"{verifier}.{codes.device_code}"})

    async def finish_on_device(self, device_code: str) -> Identity:
        """Until the person has agreed, this is refused with the code `authorization_pending` or `slow_down`."""
        verifier, _, code = device_code.partition(".")
        with _plain_errors():
            tokens = await self._app.fetch_access_token(
                grant_type=_DEVICE_GRANT, device_code=code, code_verifier=verifier
            )
            return await self._identify(tokens)

    async def refresh(self, refresh_token: str) -> dict[str, Any]:
        """Return new tokens for `identify_again`. The provider may have used up the given refresh token."""
        with _plain_errors():
            tokens = await self._app.fetch_access_token(grant_type="refresh_token", refresh_token=refresh_token)
            return {**tokens, "refresh_token": str(tokens.get("refresh_token") or refresh_token)}

    async def identify_again(self, subject: str, tokens: Mapping[str, Any]) -> Identity:
        with _plain_errors():
            return await self._identify(tokens, subject=subject)

    async def _scope(self) -> str:
        supported = (await self._app.load_server_metadata()).get("scopes_supported") or ()
        scopes = self._config.scopes.split() or [*_SCOPES, *(s for s in _SCOPES_IF_SUPPORTED if s in supported)]
        return " ".join(dict.fromkeys(["openid", *scopes]))

    async def _identify(
        self, tokens: Mapping[str, Any], nonce: str | None = None, subject: str | None = None
    ) -> Identity:
        """Only the reply to a refresh, whose `subject` is known, may come without an ID token."""
        # Authlib would keep a key for good, even after the provider had replaced it under the same id.
        await self._app.fetch_jwk_set(force=True)
        claims = dict(await self._app.parse_id_token(tokens, nonce) or {})
        if not (subject := subject or claims.get("sub")):
            raise RefusedError("invalid_id_token", "the provider sent none")
        if claims.setdefault("sub", subject) != subject:
            raise RefusedError("invalid_id_token", "it names another person")
        if _claim(claims, self._config.groups_claim) is None and "userinfo_endpoint" in self._app.server_metadata:
            # Authlib refuses a reply whose `sub` differs from that under "userinfo".
            bearer = {"access_token": tokens["access_token"], "token_type": "Bearer", "userinfo": claims}
            claims = await self._app.userinfo(token=bearer) | claims
        groups = _claim(claims, self._config.groups_claim)
        names = (claims.get("preferred_username"), claims.get("email"), subject)
        return Identity(
            self._issuer,
            subject,
            str(next(filter(_is_name, names), "unnamed"))[:_NAME_LENGTH],
            sorted(set(filter(_is_name, groups if isinstance(groups, list) else [groups]))),
            tokens.get("refresh_token"),
        )


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value.isprintable()


def _claim(claims: Mapping[str, Any], name: str) -> Any:
    """A name with dots is a path, like `realm_access.roles`, unless some claim has the whole name, as a URL may."""
    head, _, rest = name.partition(".")
    if name not in claims and isinstance(claims.get(head), dict):
        return _claim(claims[head], rest)
    return claims.get(name)
