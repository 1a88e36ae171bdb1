"""The routes by which a browser signs in at the provider: the authorization code flow, with PKCE."""

import html
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import Field

from lineway.api.database import borrow
from lineway.api.sign_in.cookies import replace_session, set_cookie
from lineway.api.web import HEADERS, PAGES
from lineway.auth import people
from lineway.auth.provider import Attempt, Provider, RefusedError
from lineway.auth.sessions import start_session
from lineway.base.errors import LinewayError, NotFoundError, UnauthorizedError
from lineway.base.models import Model

router = APIRouter(tags=["sign-in"])
_CALLBACK = "/api/v1/callback"
_ATTEMPT_COOKIE = "lineway-sign-in-"  # The state ends the name, so that several tabs can sign in at once.
_ATTEMPT_LASTS = timedelta(minutes=10)
_MAX_ATTEMPTS = 3
_MAX_TARGET = 1500  # The cookies of all attempts must fit in a request's head.


class SignInWays(Model):
    single_sign_on: bool = Field(description="Whether people can sign in at a provider.")


class _Attempt(Attempt):
    target: str


def provider_of(request: Request) -> Provider:
    provider: Provider | None = request.app.state.provider
    if provider is None:
        raise NotFoundError("This Lineway has no single sign-on (LINEWAY_OIDC_ISSUER); ask an admin for a token")
    return provider


def _public_url(request: Request) -> str:
    """The request's own host is a safe default, since a provider returns only to the addresses registered with it."""
    return str(request.app.state.config.public_url or request.base_url).rstrip("/")


def _checked_target(target: str) -> str:
    page, _, query = target.partition("?")
    if page not in PAGES or not re.fullmatch(r"[!-~]*", query):
        raise LinewayError("`next` must be a page of Lineway, like /lineage?asset=NAME")
    return target if len(target) <= _MAX_TARGET else page


def _failure_page(request: Request, error: LinewayError) -> Response:
    link = f'<a href="{html.escape(_public_url(request))}/">Back to Lineway</a>'
    page = f"<!doctype html><title>Lineway</title><h1>You are not signed in</h1><p>{html.escape(str(error))}<p>{link}"
    return HTMLResponse(page, error.status, HEADERS)


@router.get("/sign-in/ways")
async def get_sign_in_ways(request: Request) -> SignInWays:
    return SignInWays(single_sign_on=request.app.state.provider is not None)


@router.get("/sign-in", status_code=303, response_class=RedirectResponse)
async def go_to_provider(
    request: Request, target: Annotated[str, Query(alias="next", description="The page to end on.")] = "/"
) -> Response:
    """Sends a browser to the provider."""
    try:
        target = _checked_target(target)
        url, attempt = await provider_of(request).begin(_public_url(request) + _CALLBACK)
    except LinewayError as error:
        return _failure_page(request, error)
    reply = RedirectResponse(url, 303)
    earlier = [name for name in request.cookies if re.fullmatch(rf"{_ATTEMPT_COOKIE}[A-Za-z0-9]+", name)]
    for name in earlier[: 1 - _MAX_ATTEMPTS]:
        set_cookie(request, reply, name, "", timedelta(), "lax")
    remembered = urlsafe_b64encode(_Attempt(**dict(attempt), target=target).model_dump_json().encode()).decode()
    # A strict cookie would not come back with the browser from the provider's site.
    set_cookie(request, reply, _ATTEMPT_COOKIE + attempt.state, remembered, _ATTEMPT_LASTS, "lax")
    return reply


def _attempt_of(request: Request, state: str) -> _Attempt:
    with suppress(KeyError, ValueError):
        attempt = _Attempt.model_validate_json(urlsafe_b64decode(request.cookies[_ATTEMPT_COOKIE + state]))
        if attempt.state == state and state.isalnum() and state.isascii():
            return attempt
    raise UnauthorizedError(
        f"This sign-in did not start in this browser at {_public_url(request)}, or took over 10 minutes. Try again."
    )


@router.get("/callback", status_code=303, response_class=RedirectResponse)
async def return_from_provider(
    request: Request, state: str = "", code: str = "", error: str = "", error_description: str = ""
) -> Response:
    """The redirect URI to register with the provider. It starts the session."""
    config = request.app.state.config.oidc
    lasts = timedelta(hours=config.session_hours)
    try:
        provider, attempt = provider_of(request), _attempt_of(request, state)
        if error or not code:
            raise RefusedError(error or "the provider sent no code", error_description)
        reply = RedirectResponse(_public_url(request) + _checked_target(attempt.target), 303, HEADERS)
        identity = await provider.finish(_public_url(request) + _CALLBACK, attempt, code)
        async with borrow(request.app.state.pool) as db:
            person = await people.admit(db, config, identity)
            await replace_session(db, request, reply, await start_session(db, lasts, person=person["id"]), lasts)
    except LinewayError as failure:
        return _failure_page(request, failure)
    set_cookie(request, reply, _ATTEMPT_COOKIE + state, "", timedelta(), "lax")
    return reply
