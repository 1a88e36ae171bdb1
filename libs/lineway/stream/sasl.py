"""Logging in to Kafka: by password, by an OAuth or AWS token, or by Kerberos."""

import asyncio
import time
from functools import cache
from importlib.util import find_spec
from typing import Any
from urllib.parse import quote_plus

import httpx2
import msgspec
import structlog
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError
from cachetools.func import ttl_cache

from lineway.base.config import KafkaConfig
from lineway.base.errors import LinewayError

_log = structlog.get_logger()

_TOKEN_SECONDS = 10
_RENEW_AFTER = 0.5  # A token is used for this part of its life, so that none is nearly over at a login.


def sasl_options(config: KafkaConfig) -> dict[str, Any]:
    """Returns the options of an aiokafka client."""
    if config.sasl_mechanism == "GSSAPI":
        _require("gssapi", extra="kerberos")
        return {
            "sasl_mechanism": "GSSAPI",
            "sasl_kerberos_service_name": config.sasl_kerberos_service,
            "sasl_kerberos_domain_name": config.sasl_kerberos_host,
        }
    if config.sasl_mechanism == "AWS_MSK_IAM":
        _require("aws_msk_iam_sasl_signer", extra="msk")
        if not config.sasl_aws_region:
            raise LinewayError("AWS_MSK_IAM needs LINEWAY_KAFKA_SASL_AWS_REGION")
        return {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": _AwsTokens(config.sasl_aws_region)}
    if not (config.sasl_username and config.sasl_password):
        raise LinewayError("SASL needs LINEWAY_KAFKA_SASL_USERNAME and LINEWAY_KAFKA_SASL_PASSWORD")
    user, password = config.sasl_username, config.sasl_password.get_secret_value()
    if config.sasl_mechanism == "OAUTHBEARER":
        if not config.sasl_oauth_token_url:
            raise LinewayError("OAUTHBEARER needs LINEWAY_KAFKA_SASL_OAUTH_TOKEN_URL")
        tokens = _shared_tokens(
            config.sasl_oauth_token_url, user, password, config.sasl_oauth_scope, config.sasl_oauth_extensions
        )
        return {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": tokens}
    return {"sasl_mechanism": config.sasl_mechanism, "sasl_plain_username": user, "sasl_plain_password": password}


def _require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise LinewayError(f"This LINEWAY_KAFKA_SASL_MECHANISM needs Lineway installed with its `{extra}` extra")


@ttl_cache(ttl=60)  # A client tries again ten times a second.
def _log_once(cause: str) -> None:
    _log.error(cause)


def _no_token(cause: str) -> KafkaConnectionError:
    """Logs the cause, which aiokafka replaces with "Unable to bootstrap". Clients wait this error out, as an outage."""
    _log_once(cause)
    return KafkaConnectionError(cause)


class _TokenReply(msgspec.Struct):
    access_token: str
    expires_in: float = 120


class _OAuthTokens(AbstractTokenProvider):  # type: ignore[misc]
    """Gets tokens by OAuth's client credentials grant."""

    def __init__(self, url: str, client_id: str, secret: str, scope: str, extensions: str) -> None:
        self._url = url
        self._login = quote_plus(client_id), quote_plus(secret)  # RFC 6749 asks for this quoting.
        self._form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
        self._extensions = dict(pair.strip().split("=", 1) for pair in extensions.split(",") if pair)
        self._token, self._renew_at = "", 0.0

    def extensions(self) -> dict[str, str]:
        return self._extensions

    async def token(self) -> str:
        if time.monotonic() >= self._renew_at:
            try:
                reply = await self._request()
            except (httpx2.HTTPError, msgspec.DecodeError) as error:
                cause = (
                    f"HTTP {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else repr(error)
                )
                raise _no_token(f"LINEWAY_KAFKA_SASL_OAUTH_TOKEN_URL gave no token: {cause}") from None
            self._token, self._renew_at = reply.access_token, time.monotonic() + reply.expires_in * _RENEW_AFTER
        return self._token

    async def _request(self) -> _TokenReply:
        async with httpx2.AsyncClient(auth=self._login, timeout=_TOKEN_SECONDS) as http:
            reply = await http.post(self._url, data=self._form)
        return msgspec.json.decode(reply.raise_for_status().content, type=_TokenReply, strict=False)


_shared_tokens = cache(_OAuthTokens)  # All clients of a process share one token.


class _AwsTokens(AbstractTokenProvider):  # type: ignore[misc]
    """Signs tokens for Amazon MSK with the process's AWS credentials."""

    def __init__(self, region: str) -> None:
        self._region = region

    async def token(self) -> str:
        from aws_msk_iam_sasl_signer.MSKAuthTokenProvider import generate_auth_token

        try:
            token, _ = await asyncio.to_thread(generate_auth_token, self._region)
        except Exception as error:  # The library lets the errors of every credential source through.
            raise _no_token(f"No token for MSK could be signed: {error!r}") from None
        return str(token)
