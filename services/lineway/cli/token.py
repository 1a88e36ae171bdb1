"""`lineway token`: works on the database if LINEWAY_DATABASE_URL is set, as for the first token, else on the API."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar, get_args
from urllib.parse import quote

import click
from pydantic import TypeAdapter, ValidationError

from lineway.auth import tokens
from lineway.auth.callers import Scope
from lineway.auth.tokens import IssuedToken, TokenInfo, TokenRequest
from lineway.base.errors import LinewayError, UnavailableError
from lineway.cli.terminal import print_table
from lineway.client import Lineway
from lineway.serving.process import fields_at_fault
from lineway.store.database import DATABASE_ERRORS, Connection, connect
from lineway.store.migrate import require_current_tables

T = TypeVar("T")


def _do(direct: Callable[[Connection], Awaitable[T]], reply: type[T], method: str, path: str, **options: Any) -> T:
    """Run `direct` on the database, or make the request that does the same."""

    async def in_database(dsn: str) -> T:
        try:
            async with connect(dsn) as connection:
                await require_current_tables(connection)
                return await direct(connection)
        except DATABASE_ERRORS as error:
            raise UnavailableError(f"The database at LINEWAY_DATABASE_URL failed: {error!r}") from error

    if dsn := os.environ.get("LINEWAY_DATABASE_URL"):
        return asyncio.run(in_database(dsn))
    return TypeAdapter(reply).validate_python(Lineway().call(method, f"/api/v1/tokens{path}", **options))


def _show(issued: IssuedToken) -> None:
    click.echo(f"Token {issued.id} ({', '.join(issued.scopes)}). It is shown only this once:", err=True)
    click.echo(issued.token)


@click.group()
def token() -> None:
    """Create, list, rotate and revoke tokens."""


@token.command()
@click.argument("name")
@click.option("--scope", "scopes", multiple=True, type=click.Choice(get_args(Scope)), default=["ingest"])
@click.option("--namespace", "namespaces", multiple=True, help="Confine an ingest token to this job namespace.")
@click.option("--dataset", "datasets", multiple=True, help="Let an ingest token write only FQNs like this, with *.")
@click.option("--group", "groups", multiple=True, help="Count the token as a member of this group.")
@click.option("--days", type=float, help="Expire after this long.  [default: never]")
def create(
    name: str, scopes: list[Scope], namespaces: list[str], datasets: list[str], groups: list[str], days: float | None
) -> None:
    """Print a new token. Options other than --days can be repeated."""
    try:
        request = TokenRequest(
            name=name,
            scopes=list(scopes),
            namespaces=list(namespaces) or None,
            datasets=list(datasets) or None,
            groups=list(groups),
            days=days,
        )
    except ValidationError as error:
        raise LinewayError(fields_at_fault(error.errors()).removeprefix(": ")) from None
    _show(_do(lambda db: tokens.create_token(db, request), IssuedToken, "POST", "", json=request.model_dump()))


@token.command("list")
def list_() -> None:
    """List tokens, without their secrets."""
    rows = []
    for each in _do(tokens.list_tokens, list[TokenInfo], "GET", ""):
        times = (time and f"{time:%Y-%m-%d %H:%M}" for time in (each.created_at, each.expires_at, each.revoked_at))
        rights = (" ".join(names or ()) for names in (each.scopes, each.namespaces, each.datasets, each.groups))
        rows.append((each.id, each.name, each.person, *rights, *times))
    print_table(
        ("Id", "Name", "Person", "Scopes", "Namespaces", "Datasets", "Groups", "Created (UTC)", "Expires", "Revoked"),
        rows,
    )


@token.command()
@click.argument("token_id", metavar="ID")
@click.option("--grace-hours", type=click.FloatRange(0, 8760), default=24, help="How long the old token still works.")
def rotate(token_id: str, grace_hours: float) -> None:
    """Print a token with a new signing key and the same rights."""
    direct = partial(tokens.rotate_token, token_id=token_id, grace=timedelta(hours=grace_hours))
    _show(_do(direct, IssuedToken, "POST", f"/{quote(token_id, safe='')}/rotate", params={"graceHours": grace_hours}))


@token.command()
@click.argument("token_id", metavar="ID")
def revoke(token_id: str) -> None:
    """Revoke a token. Running processes refuse it within seconds."""
    revoked = _do(lambda db: tokens.revoke_token(db, token_id), TokenInfo, "DELETE", f"/{quote(token_id, safe='')}")
    click.echo(f"Revoked {revoked.id}.")
