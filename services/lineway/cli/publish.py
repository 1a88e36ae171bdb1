"""`lineway publish`: keeps an OpenMetadata server's lineage in step with the graph."""

from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial

import click
import uvloop

from lineway.base.config import Config, load_config
from lineway.base.errors import LinewayError
from lineway.base.logs import configure_logging
from lineway.cli import serve
from lineway.cli.progress import counting
from lineway.cli.terminal import printable
from lineway.integrations.openmetadata.ledger import Change
from lineway.integrations.openmetadata.publisher import Options, publish_once
from lineway.publisher.service import configured_server, publisher_service
from lineway.store.database import DATABASE_ERRORS


@click.command()
@click.option("--once", is_flag=True, help="Publish what has changed, and stop.")
@click.option("--dry-run", is_flag=True, help="List the changes, make none, and stop.")
@click.option("--adopt", is_flag=True, help="Take over the edges that OpenMetadata's own OpenLineage endpoint made.")
@click.option("--recheck", is_flag=True, help="First compare every edge with OpenMetadata, as after a restore there.")
@click.option("--interval", type=click.FloatRange(0.05, 86_400), default=10, help="Seconds between checks for changes.")
@click.option("--patience", type=click.FloatRange(0), default=300, help="Seconds that --once waits out an outage.")
def publish(once: bool, dry_run: bool, adopt: bool, recheck: bool, interval: float, patience: float) -> None:
    """Keep an OpenMetadata server's lineage in step with the graph.

    Reads LINEWAY_DATABASE_URL, LINEWAY_OPENMETADATA_URL and LINEWAY_OPENMETADATA_TOKEN.
    """
    if once or dry_run:
        uvloop.run(_once(load_config(), Options(adopt, dry_run, recheck, patience=patience)))
    else:
        serve.run(partial(publisher_service, Options(adopt, recheck=recheck, interval=interval)))


async def _once(config: Config, options: Options) -> None:
    configure_logging(config.log_level)
    counts: Counter[str] = Counter()

    def show(batch: Sequence[Change], done: int, total: int) -> None:
        show_count("edge", done, total)
        for change in batch:
            counts.update([change.action or "none", "problem" if change.problem else "none"])
            if options.dry_run and (change.action or change.problem):
                click.echo(printable(_line(change)))

    with counting("Comparing" if options.dry_run else "Publishing", animated=not options.dry_run) as show_count:
        async with aclosing(configured_server(config)) as server:
            try:
                await publish_once(config.dsn, server, options, show)
            except BrokenPipeError:  # It comes from `| head`, although it is among the database's errors.
                raise
            except DATABASE_ERRORS as error:
                raise LinewayError(f"The database at LINEWAY_DATABASE_URL failed: {error}") from None
    summary = "{add:,} added, {update:,} updated, {remove:,} removed; {problem:,} not published in full"
    click.echo(("Dry run: " if options.dry_run else "Edges: ") + summary.format_map(counts))


def _line(change: Change) -> str:
    line = f"{change.action or 'skip':<6} {change.source} -> {change.target}"
    if change.action and change.lineage:
        pipelines = ", ".join(f"{namespace}-{job}" for namespace, job in change.lineage.pipelines)
        line += f" ({pipelines}; column pairs: {len(change.lineage.column_pairs)})"
    return f"{line}: {change.problem.message}" if change.problem else line
