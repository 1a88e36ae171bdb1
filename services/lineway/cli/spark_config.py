"""`lineway spark-config`: prints the settings for a Spark job."""

from typing import Any

import click

from lineway.client.discovery import server_url
from lineway.integrations.spark.formats import FORMATS
from lineway.integrations.spark.settings import NEWEST_LISTENER, SPARK_2_LISTENER, TOKEN_PLACEHOLDER, SparkSetup


@click.command()
@click.option("--format", "form", type=click.Choice(list(FORMATS)), default="pyspark", help="How Spark is started.")
@click.option("--url", envvar="LINEWAY_URL", show_envvar=True, help="Lineway's address, as the Spark driver sees it.")
@click.option(
    "--token",
    envvar="LINEWAY_SPARK_TOKEN",
    show_envvar=True,
    help="An ingest token. LINEWAY_TOKEN is not used, since it is often an admin's.",
)
@click.option("--namespace", default=SparkSetup.namespace, help="Groups jobs, as by team or cluster.")
@click.option("--pipeline", help="The pipeline's name, in place of the application's.")
@click.option("--spark", metavar="VERSION", help="2.4, 3.x or 4.x. By default 3.x, but `pyspark` detects 3 or 4.")
@click.option("--scala", type=click.Choice(["2.12", "2.13"]), help="By default 2.12, or 2.13 for Spark 4.")
@click.option("--listener", metavar="VERSION", help=f"By default {NEWEST_LISTENER}; {SPARK_2_LISTENER} for Spark 2.4.")
@click.option("--jar", metavar="PATH", help="Load the listener from this JAR, not from Maven Central.")
@click.option("--openmetadata-url", metavar="URL", help="Send every event to this OpenMetadata as well.")
@click.option("--openmetadata-token", help="That OpenMetadata's bot token.")
def spark_config(form: str, url: str | None, **choices: Any) -> None:
    """Print the settings that point a Spark job at Lineway. Needs no running server.

    \b
    lineway spark-config --token TOKEN --namespace finance
    lineway spark-config --format spark-submit --spark 4.0 > submit.sh   # then: sh submit.sh job.py
    """
    given = {name: value for name, value in choices.items() if value is not None}
    if "openmetadata_token" in given and "openmetadata_url" not in given:
        raise click.UsageError("--openmetadata-token needs --openmetadata-url")
    setup = SparkSetup(url=url or server_url(), **given)
    text = FORMATS[form](setup)
    click.echo(text, nl=False)
    if TOKEN_PLACEHOLDER in text:
        click.echo(f"\nReplace {setup.token} with one from `lineway token create spark`, or pass --token.", err=True)
    if setup.is_spark_2 and form == "properties":
        click.echo("Spark 2.4 also needs the file that `--format openlineage-yml` prints.", err=True)
    if form == "glue" and not setup.jar:
        click.echo(f"Upload the JAR of {setup.coordinate} to S3, and pass its address as --jar.", err=True)
