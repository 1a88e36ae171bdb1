"""`lineway check`: lists what changed SQL would affect, before it runs."""

from pathlib import Path

import click
import msgspec

from lineway.cli.gates import AFFECTED, CLEAR, INCOMPLETE, Gate
from lineway.cli.terminal import print_json, print_lines
from lineway.client import Lineway
from lineway.integrations.changed_files import changed_files
from lineway.rules.documents.check import check_markdown
from lineway.rules.sql.dialects import DIALECTS

_STATUSES = {"clear": CLEAR, "affected": AFFECTED, "incomplete": INCOMPLETE}


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(allow_dash=True, path_type=Path))
@click.option("--table", metavar="NAME", help="The table that a file with a lone query makes. By default, its name.")
@click.option("--dialect", type=click.Choice(DIALECTS), help="By default, dbt's, or that of the tables that it names.")
@click.option("--within", metavar="FQN", help="Seek tables only in this service, database or schema.")
@click.option("--format", "form", type=click.Choice(["markdown", "json"]), default="markdown")
def check(paths: tuple[Path, ...], table: str | None, dialect: str | None, within: str | None, form: str) -> None:
    """List the columns that the SQL in the files would drop, rename, retype or recompute, and what that reaches.

    With dbt's manifest.json, the other files are the project's changed paths; with none, every model is checked.
    It ends with 0 if the change is clear, 3 if anything is or may be affected, and 4 if there are only blind spots.

    \b
    lineway check migrations/0042_drop_fax.sql
    lineway check target/manifest.json models/staging/stg_orders.sql
    """
    files, adapter = changed_files(paths)
    if table:
        if len(files) != 1:
            raise click.UsageError("--table is for a single file")
        files[0]["table"] = table
    client = Lineway()
    gate = Gate(client)
    reply = msgspec.to_builtins(client.check(files, dialect=dialect or adapter, within=within))
    gate.confirm(status := _STATUSES[reply["verdict"]])
    if form == "json":
        print_json(reply)
    else:
        print_lines(check_markdown(reply))
    raise SystemExit(status)
