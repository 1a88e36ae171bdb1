"""Dry runs of changes that only write to the database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Query

from lineway.store.database import Connection

OnlyTry = Annotated[bool, Query(alias="dryRun", description="Change nothing; give the reply or refusal that it would.")]


@asynccontextmanager
async def taken_back(connection: Connection) -> AsyncIterator[None]:
    transaction = connection.transaction()
    await transaction.start()
    try:
        yield
    finally:
        await transaction.rollback()
