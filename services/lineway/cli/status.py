"""`lineway status`: shows what has not reached the graph."""

from datetime import timedelta

import click
from msgspec.structs import asdict
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from lineway.base.errors import LinewayError
from lineway.cli.terminal import print_json, printable
from lineway.cli.wording import AS_JSON
from lineway.client import Lineway
from lineway.client.replies import Status


@click.command()
@click.option("--wait", type=click.FloatRange(0), metavar="SECONDS", help="Wait until nothing is pending, or fail.")
@AS_JSON
def status(wait: float | None, as_json: bool) -> None:
    """Show what is pending, lost, dead-lettered and unresolved."""
    client = Lineway()
    reply = Retrying(
        retry=retry_if_result(lambda reply: reply.pending),
        wait=wait_fixed(0.2),
        stop=stop_after_delay(wait or 0),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )(client.status)
    if as_json:
        print_json(reply)
    else:
        click.echo(f"Lineway at {printable(client.url)}, {'with' if reply.kafka else 'without'} Kafka")
        click.echo("\n".join(_counts(reply)))
    if wait is not None and reply.pending:
        raise LinewayError(f"Still pending after {wait:g} s")
    if wait is not None and reply.lost:
        raise LinewayError("Nothing is pending, but events were lost: see `lineway losses list`")


def backlog_lines(client: Lineway) -> list[str]:
    """Return a line for each count above zero that may explain why an event is not in the graph."""
    return [line for line, count in _counts(client.status()).items() if count]


def _counts(reply: Status) -> dict[str, float]:
    """Returns each line of the status with its count, which is 0 where all is well."""
    stages = ", ".join(f"{stage} {lag:,}" for stage, lag in asdict(reply.lag).items() if lag)
    waited = reply.oldest_pending_seconds
    lines = {f"{'Problem':<14}{printable(problem)}": 1.0 for problem in reply.problems}
    for label, count, text, hint in (
        ("Pending", reply.pending, None, stages),
        ("Oldest", waited, str(timedelta(seconds=round(waited))), "how long it has been pending"),
        ("Lost", reply.lost, None, "see `lineway losses list`"),
        ("Dead letters", reply.dead_letters, None, "see `lineway dead-letters list`"),
        ("Unresolved", reply.unresolved, None, "see `lineway explain --unresolved`"),
    ):
        lines[f"{label:<14}{text or f'{count:,}'}" + (f"  ({hint})" if count else "")] = count
    if upgrade := reply.upgrade:
        failed = f", {upgrade.failed:,} failed" if upgrade.failed else ""
        lines[f"{'Upgrade':<14}{upgrade.percent}% of {upgrade.stage}{failed}  (it goes on by itself)"] = 0
    return lines
