"""`lineway status`."""

import json

import click
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from lineway.base.errors import LinewayError
from lineway.cli.client import Client
from lineway.cli.terminal import printable
from lineway.cli.wording import Json


@click.command()
@click.option("--wait", type=click.FloatRange(0), metavar="SECONDS", help="Until nothing is pending; else exit with 1.")
@click.option("--json", "as_json", is_flag=True)
def status(wait: float | None, as_json: bool) -> None:
    """Show what is pending, dead-lettered and unresolved."""
    client = Client()
    reply = Retrying(
        retry=retry_if_result(lambda reply: reply["pending"]),
        wait=wait_fixed(0.2),
        stop=stop_after_delay(wait or 0),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )(client.call, "GET", "/api/v1/status")
    if as_json:
        click.echo(json.dumps(reply, indent=2))
    else:
        click.echo(f"Lineway at {printable(client.url)}, {'with' if reply['kafka'] else 'without'} Kafka")
        click.echo("\n".join(_counts(reply)))
    if wait is not None and reply["pending"]:
        raise LinewayError(f"Still pending after {wait:g} s")


def what_is_held(client: Client) -> list[str]:
    """A line for each thing that may keep an event from the graph."""
    return [line for line, count in _counts(client.call("GET", "/api/v1/status")).items() if count]


def _counts(reply: Json) -> dict[str, int]:
    return {
        f"{label:<14}{count:,}" + (f"  ({hint})" if count else ""): count
        for label, count, hint in (
            ("Pending", reply["pending"], ", ".join(f"{stage} {lag:,}" for stage, lag in reply["lag"].items() if lag)),
            ("Dead letters", reply["deadLetters"], "see `lineway dead-letters list`"),
            ("Unresolved", reply["unresolved"], "see `lineway explain --unresolved`"),
        )
    }
