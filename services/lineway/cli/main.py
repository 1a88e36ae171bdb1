"""The `lineway` command."""

import importlib
import keyword
import sys

import click
from click.shell_completion import CompletionItem

from lineway.base.errors import LinewayError
from lineway.cli.encoding import tolerate_any_locale

# Each command has its module under lineway.cli and a summary. Modules load on use, so `--help` imports none of them.
GROUPS = {
    "Get started": {
        "up": ("up", "Run everything on this machine, over its own Postgres."),
        "send": ("send", "Send OpenLineage events from files, folders or standard input."),
        "spark-config": ("spark_config", "Print the settings that point a Spark job at Lineway."),
        "import": ("importing", "Bring over a Marquez server's events, tags and descriptions."),
        "login": ("login", "Sign in with your company account."),
        "logout": ("login", "Revoke and forget the token that `login` got."),
        "completion": ("completion", "Print a script with which a shell completes commands."),
    },
    "Explore": {
        "search": ("show", "Find assets, columns and pipelines by name."),
        "show": ("show", "Show an asset's columns and runs, or a pipeline's jobs."),
        "lineage": ("lineage", "Show where a table or column comes from and goes to."),
        "why": ("why", "Show the evidence for an edge, or why it is missing."),
        "tags": ("tags", "List everywhere that a tag, such as pii, has reached."),
        "export": ("export", "Write out the graph."),
    },
    "Before a change": {
        "impact": ("impact", "List what a change to tables or columns would affect."),
        "check": ("check", "List what changed SQL or dbt models would affect."),
        "sql": ("sql", "Show a script's column lineage, or list SQL that was not read."),
        "unused": ("unused", "List tables that nothing reads, and columns that nothing uses."),
    },
    "When something is wrong": {
        "diagnose": ("diagnose", "Show whether an asset is stale, and the first cause upstream."),
        "changes": ("changes", "List the columns and edges that came or went."),
        "pipelines": ("runs", "List pipelines, or those that failed or went silent."),
        "run": ("runs", "Show a run's steps, and why it failed."),
        "watch": ("watch", "Have a channel told when something goes wrong."),
        "deadline": ("watch", "Declare when an asset must be written."),
        "channel": ("watch", "Add, list, test and remove the places that messages go to."),
    },
    "Shape the graph": {
        "explain": ("explain", "Show how a dataset's namespace and name become an asset."),
        "settings": ("settings", "Read and change mappings and other settings."),
        "catalog": ("catalog", "Register existing tables from files or live databases."),
        "correct": ("correct", "Retire or delete what is gone; add or suppress an edge."),
        "tag": ("tags", "Give a column or asset a tag, or stop one."),
    },
    "Access": {
        "token": ("token", "Create, list, rotate and revoke tokens."),
        "people": ("people", "List who has signed in, and sign them out."),
        "restrictions": ("restrictions", "Keep assets from all but some groups."),
        "audit": ("audit", "List admin changes."),
    },
    "Operate": {
        "status": ("status", "Show what is pending, lost, dead-lettered and unresolved."),
        "dead-letters": ("dead_letters", "List, show, retry or discard events that failed."),
        "losses": ("losses", "List or acknowledge events that Kafka dropped unread."),
        "replay": ("replay", "Process past events again."),
        "archive": ("replay", "Write out past events as JSON Lines."),
        "migrate": ("migrate", "Create or upgrade the database's tables and the topics."),
    },
    "Run a service": {
        "gateway": ("serve", "Accept events over HTTP."),
        "resolver": ("serve", "Turn events into facts, and facts into the graph."),
        "binder": ("serve", "Turn stored facts into the graph."),
        "writer": ("serve", "Store facts in Postgres."),
        "api": ("serve", "Serve the REST API and the web UI."),
        "mcp": ("mcp", "Serve read-only tools to an assistant."),
        "publish": ("publish", "Keep an OpenMetadata server's lineage in step with the graph."),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"lineway.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_") + "_" * keyword.iskeyword(cmd_name))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, group in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in group.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Click's own method would import every command."""
        commands = [CompletionItem(name, help=summary) for name, (_, summary) in COMMANDS.items()]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [each for each in commands if each.value.startswith(incomplete)] + options


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="lineway")
@click.option(
    "--whole-names", is_flag=True, envvar="LINEWAY_WHOLE_NAMES", help="Show whole names, and not their endings."
)
def cli(whole_names: bool) -> None:
    """Table and column lineage from OpenLineage events."""
    tolerate_any_locale()


def main() -> None:
    try:
        cli(prog_name="lineway")
    except LinewayError as error:
        sys.exit(f"Error: {error}")
