"""Keeps the people who have signed in, and asks the provider again and again whether they still have their groups."""

import asyncio
from datetime import datetime, timedelta

import structlog
from asyncpg import Record
from pydantic import Field

from lineway.auth.callers import Role
from lineway.auth.provider import Identity, Provider, RefusedError
from lineway.auth.roles import role_of
from lineway.base.config import Config, OidcConfig
from lineway.base.errors import LinewayError, NotFoundError
from lineway.base.models import Model
from lineway.base.tasks import Worker
from lineway.store import audit
from lineway.store.database import Connection, connect, load_queries

_SQL = load_queries(__file__)
_log = structlog.get_logger()
PROVIDER_ACTOR = "(sign-in provider)"
REFRESH_EVERY = timedelta(minutes=5)
# An outage of the provider that is shorter than this signs nobody out.
CONFIRMED_FOR = timedelta(hours=1)
POLL_SECONDS = 5.0
_AT_ONCE = 10


class Person(Model):
    id: int
    name: str
    subject: str = Field(description="The provider's id of the person.")
    groups: list[str]
    role: Role | None
    signed_in_at: datetime
    confirmed: bool = Field(description="If it is false, their tokens do not work until they sign in again.")
    sessions: int
    tokens: int


async def admit(connection: Connection, config: OidcConfig, identity: Identity) -> Record:
    """Record that a person has signed in, and return their row."""
    # With no refresh token nobody can ask the provider again, so its word holds for as long as a session.
    confirmed_for = CONFIRMED_FOR if identity.refresh_token else timedelta(hours=config.session_hours)
    async with connection.transaction():
        await connection.execute(
            "SELECT pg_advisory_xact_lock(hashtext('lineway.person'), hashtext($1))", identity.name
        )
        is_taken = await connection.fetchval(_SQL["is_name_taken"], identity.issuer, identity.subject, identity.name)
        name = f"{identity.name} ({identity.subject} at {identity.issuer})" if is_taken else identity.name
        (person,) = await connection.fetch(
            _SQL["admit"],
            *(identity.issuer, identity.subject, name, identity.groups),
            *(identity.refresh_token, confirmed_for, REFRESH_EVERY),
        )
        role = role_of(config, identity.issuer, identity.groups)
        await audit.record(connection, name, "person.sign-in", subject=identity.subject, role=role)
    return person


async def list_people(connection: Connection, config: OidcConfig, only: int | None = None) -> list[Person]:
    rows = await connection.fetch(_SQL["list"], only)
    return [Person(**row, role=role_of(config, row["issuer"], row["groups"])) for row in rows]


async def sign_out(
    connection: Connection, config: OidcConfig, person_id: int, revoke_tokens: bool, actor: str
) -> Person:
    """End all of a person's sessions."""
    async with connection.transaction():
        await connection.execute(_SQL["end_sessions"], person_id)
        if revoke_tokens:
            await connection.execute(_SQL["revoke_tokens"], person_id)
        if not (found := await list_people(connection, config, person_id)):
            raise NotFoundError(f"No person has the id {person_id}; `lineway people list` shows them")
        await audit.record(connection, actor, "person.sign-out", name=found[0].name, revoke_tokens=revoke_tokens)
    return found[0]


async def confirm_forever(config: Config, provider: Provider, worker: Worker) -> None:
    """Refresh the groups of everyone who has a session or a personal token. Several processes can share the work."""
    async with connect(config.dsn, command_timeout=30) as connection:
        while not worker.stopping:
            due = await connection.fetch(_SQL["take_due"], config.oidc.issuer, REFRESH_EVERY, _AT_ONCE)
            answers = await asyncio.gather(*(_ask(provider, person) for person in due))
            for person, answer in zip(due, answers, strict=True):
                await _apply(connection, person, *answer)
            worker.beat()
            if not due:
                await asyncio.sleep(POLL_SECONDS)


async def _ask(provider: Provider, person: Record) -> tuple[str, Identity | LinewayError]:
    """Returns the refresh token to use next, with the answer. A new one must be kept even if a later step fails."""
    tokens = {"refresh_token": person["refresh_token"]}
    try:
        tokens = await provider.refresh(person["refresh_token"])
        return tokens["refresh_token"], await provider.identify_again(person["subject"], tokens)
    except LinewayError as error:
        return tokens["refresh_token"], error


async def _apply(connection: Connection, person: Record, refresh_token: str, answer: Identity | LinewayError) -> None:
    # No update applies if the person has signed in again since, and so has another refresh token.
    asked, name = (person["id"], person["refresh_token"]), person["name"]
    async with connection.transaction():
        if isinstance(answer, Identity):
            is_applied = await connection.fetchval(_SQL["confirm"], *asked, refresh_token, answer.groups, CONFIRMED_FOR)
            if is_applied and answer.groups != person["groups"]:
                await audit.record(connection, PROVIDER_ACTOR, "person.groups", name=name, groups=answer.groups)
        elif isinstance(answer, RefusedError) and answer.code == "invalid_grant":
            if await connection.fetchval(_SQL["unconfirm"], *asked):
                await connection.execute(_SQL["end_sessions"], person["id"])
                await audit.record(connection, PROVIDER_ACTOR, "person.sign-out", name=name)
        else:
            await connection.execute(_SQL["keep_token"], *asked, refresh_token)
            _log.warning("cannot refresh a person's groups", person=name, error=str(answer))
