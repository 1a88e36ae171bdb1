"""The `lineway` command."""

import importlib
import sys

import click

from lineway.base.errors import LinewayError

# Each command has its module under lineway.cli and a summary. Modules load on use, so `--help` imports none of them.
COMMANDS = {
    "up": ("up", "Run everything on this machine, over its own Postgres."),
    "send": ("send", "Send OpenLineage events from files, folders or standard input."),
    "spark-config": ("spark_config", "Print the settings that point a Spark job at Lineway."),
    "search": ("show", "Find assets, columns and pipelines by name."),
    "show": ("show", "Show an asset's columns and runs, or a pipeline's jobs and runs."),
    "lineage": ("lineage", "Show where a table or column comes from and goes to."),
    "impact": ("impact", "List what a change to a table or column would affect."),
    "changes": ("changes", "List the columns and edges that came or went."),
    "tags": ("tags", "List everywhere that a tag, such as pii, has reached."),
    "tag": ("tags", "Give a column or asset a tag, or stop one."),
    "unused": ("unused", "List tables that nothing reads, and columns that nothing uses."),
    "why": ("why", "Show the evidence for an edge, or why it is missing."),
    "diagnose": ("diagnose", "Show whether an asset is stale, and the first cause upstream."),
    "watch": ("watch", "Have a channel told when something goes wrong."),
    "deadline": ("watch", "Declare when an asset must be written."),
    "channel": ("watch", "Add, list, test and remove the places that messages go to."),
    "sql": ("sql", "Show a script's column lineage, or list SQL that was not read."),
    "pipelines": ("runs", "List pipelines, or those that failed or went silent."),
    "run": ("runs", "Show a run's steps, and why it failed."),
    "export": ("export", "Write out the graph."),
    "explain": ("explain", "Show how a dataset's namespace and name become an asset."),
    "settings": ("settings", "Read and change mappings and other settings."),
    "catalog": ("catalog", "Register existing tables from files or live databases."),
    "correct": ("correct", "Retire or delete what is gone; add or suppress an edge."),
    "status": ("status", "Show what is pending, lost, dead-lettered and unresolved."),
    "dead-letters": ("dead_letters", "List, show, retry or discard events that failed."),
    "losses": ("losses", "List or acknowledge events that Kafka dropped unread."),
    "replay": ("replay", "Process past events again."),
    "archive": ("replay", "Write out past events as JSON Lines."),
    "login": ("login", "Sign in with your company account."),
    "logout": ("login", "Revoke and forget the token that `login` got."),
    "people": ("people", "List who has signed in, and sign them out."),
    "token": ("token", "Create, list, rotate and revoke tokens."),
    "restrictions": ("restrictions", "Keep assets from all but some groups."),
    "audit": ("audit", "List admin changes."),
    "migrate": ("migrate", "Create or upgrade the database's tables and the topics."),
    "gateway": ("serve", "Accept events over HTTP."),
    "resolver": ("serve", "Turn events into facts, and facts into the graph."),
    "binder": ("serve", "Turn stored facts into the graph."),
    "writer": ("serve", "Store facts in Postgres."),
    "api": ("serve", "Serve the REST API and the web UI."),
    "publish": ("publish", "Keep an OpenMetadata server's lineage in step with the graph."),
}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"lineway.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="lineway")
def cli() -> None:
    """Table and column lineage from OpenLineage events."""


def main() -> None:
    try:
        cli(prog_name="lineway")
    except LinewayError as error:
        sys.exit(f"Error: {error}")
