"""`lineway catalog import --openmetadata`: copies OpenMetadata's catalog into Lineway's."""

import asyncio
import os
from contextlib import aclosing
from typing import Any

import click

from lineway.base.errors import LinewayError
from lineway.cli.progress import counting
from lineway.cli.terminal import counted, tell
from lineway.cli.uploads import retrying_for
from lineway.client import Lineway
from lineway.integrations.openmetadata.client import TOKEN_VARIABLE, OpenMetadata, OutageRetrier
from lineway.integrations.openmetadata.importing import CatalogImport

RETRY_SECONDS = 60


async def import_openmetadata(url: str, every: float | None, with_settings: bool, dry_run: bool) -> None:
    """Import once, or `every` so many seconds. A scheduled import that fails is reported, and the next goes ahead."""
    client = Lineway()
    async with aclosing(OpenMetadata(url, os.environ.get(TOKEN_VARIABLE, ""))) as source:
        while every:
            try:
                await _import(source, client, with_settings, dry_run)
            except LinewayError as error:
                tell(f"{error}. The next import is in {every:g} s.")
            await asyncio.sleep(every)
        await _import(source, client, with_settings, dry_run)


async def _import(source: OpenMetadata, client: Lineway, with_settings: bool, dry_run: bool) -> None:
    async def call(method: str, path: str, body: Any) -> Any:
        if dry_run and method != "GET":
            return None
        return await asyncio.to_thread(retrying_for(RETRY_SECONDS), client.call, method, f"/api/v1{path}", json=body)

    async def report(outage: str | None) -> None:
        if outage:
            tell(f"{outage}. Trying again for up to {RETRY_SECONDS} s.")

    with counting("Importing") as show_count:
        job = CatalogImport(source, OutageRetrier(RETRY_SECONDS, report), call, tell, show_count)
        counts = await job.run(with_settings)
    found = ", ".join(counted(count, noun) for noun, count in counts.items())
    click.echo(f"Dry run, nothing changed: {found} would be registered" if dry_run else f"Registered {found}")
