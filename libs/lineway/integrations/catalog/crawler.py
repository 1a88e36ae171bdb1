"""Reads the tables of a live database. Its password goes to that database and into no result or message."""

import asyncio
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from sqlalchemy import URL, Connection, NullPool, create_engine, inspect, make_url
from sqlalchemy.exc import ArgumentError, SAWarning
from sqlalchemy.ext.asyncio import create_async_engine

from lineway.base.errors import LinewayError
from lineway.integrations.catalog.reflection import schema_tables
from lineway.integrations.catalog.tables import DEFAULT_PART, SYSTEM_SCHEMAS, Table
from lineway.rules.naming import fqn
from lineway.rules.naming.namespaces import parse_namespace
from lineway.store.connecting import open_connection

CONNECT_SECONDS = 10
_EXAMPLE_URL = "postgresql://user@host:5432/database"
_DRIVERS = {
    "postgres": "postgresql+asyncpg",
    "postgresql": "postgresql+asyncpg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_PARAMETERS = re.compile(r"(?=\?\w+=)")


class Database:
    def __init__(self, url: str, password: str | None = None) -> None:
        """`url` is SQLAlchemy's or JDBC's. `password` is used if the URL holds none."""
        try:
            parsed = make_url(_escape_at_signs(url.removeprefix("jdbc:")))
        except (ArgumentError, ValueError):
            raise LinewayError(f"That is not a database URL; write it like {_EXAMPLE_URL}") from None
        if not parsed.host:
            raise LinewayError(f"The URL needs the database's host, as jobs name it: {_EXAMPLE_URL}")
        self._url = _for_driver(parsed, password)
        address = URL.create(parsed.get_backend_name(), host=parsed.host, port=parsed.port)
        namespace = parse_namespace(address.render_as_string())
        self.namespace, self._platform = namespace.text, namespace.platform
        self.places_read: list[str] = []  # `tables` lists here, by FQN, the database or schemas that it read whole.

    def tables(self, service: str, schemas: Sequence[str], on_schema: Callable[[str], None]) -> list[Table]:
        """Return the tables and views of `schemas`, or of all but the system schemas."""

        def read(connection: Connection) -> list[Table]:
            with warnings.catch_warnings(action="ignore", category=SAWarning):  # SQLAlchemy warns of unknown types.
                return self._read(connection, service, schemas, on_schema)

        try:
            options = {"poolclass": NullPool, **_connect_options(self._url)}
            if self._url.get_dialect().is_async:
                return asyncio.run(_read_async(self._url, options, read))
            with create_engine(self._url, **options).connect() as connection:
                return read(connection)
        except LinewayError:
            raise
        except (ImportError, ArgumentError) as error:
            raise LinewayError(
                f"Install a SQLAlchemy driver for {self._url.drivername} beside Lineway: {error}"
            ) from None
        except Exception as error:  # Each driver has errors of its own.
            cause = str(getattr(error, "orig", error)) or type(error).__name__
            cause = cause.replace(self._url.password, "***") if self._url.password else cause
            raise LinewayError(f"Cannot read {self.namespace}: {cause}") from None

    def _read(
        self, connection: Connection, service: str, schemas: Sequence[str], on_schema: Callable[[str], None]
    ) -> list[Table]:
        existing = inspect(connection).get_schema_names()
        database = (self._url.database or DEFAULT_PART).partition("/")[0]
        if connection.dialect.name == "postgresql":
            database = connection.exec_driver_sql("SELECT current_database()").scalar_one()
        elif not self._platform.has_schemas:
            database, schemas = DEFAULT_PART, schemas or ([self._url.database] if self._url.database else [])
        if missing := [schema for schema in schemas if schema not in existing]:
            raise LinewayError(f"{self.namespace} has no schema {missing[0]!r}; it has {', '.join(existing)}")
        self.places_read = [fqn.join([service, database, schema]) for schema in schemas] or [
            fqn.join([service, database])
        ]
        tables = []
        for schema in schemas or [schema for schema in existing if schema.lower() not in SYSTEM_SCHEMAS]:
            on_schema(schema)
            tables += schema_tables(connection, service, database, schema)
        return tables


def _escape_at_signs(url: str) -> str:
    """People seldom escape an @ in a password, and what follows it must not be taken for the host."""
    address, *parameters = _PARAMETERS.split(url, maxsplit=1)
    login, at, host = address.rpartition("@")
    return login.replace("@", "%40") + at + host + "".join(parameters).replace("@", "%40")


def _for_driver(url: URL, password: str | None) -> URL:
    query = dict(url.query)
    user, given = query.pop("user", url.username), query.pop("password", url.password) or password
    driver = _DRIVERS.get(url.drivername, url.drivername)
    return url.set(
        drivername=driver, username=str(user) if user else None, password=str(given) if given else None, query=query
    )


def _connect_options(url: URL) -> dict[str, Any]:
    if url.get_driver_name() != "asyncpg":
        return {"connect_args": {"connect_timeout": CONNECT_SECONDS} if url.get_driver_name() == "pymysql" else {}}
    # SQLAlchemy would take each of libpq's parameters for an argument of asyncpg.
    query = urlencode(url.query, doseq=True, quote_via=quote)
    address = url.set(drivername="postgresql", query={}).render_as_string(hide_password=False)
    return {"async_creator": partial(open_connection, f"{address}?{query}", timeout=CONNECT_SECONDS)}


async def _read_async(url: URL, options: dict[str, Any], read: Callable[[Connection], list[Table]]) -> list[Table]:
    async with create_async_engine(url, **options).connect() as connection:
        return await connection.run_sync(read)
