"""`lineway impact`: lists what a change to some tables or columns would affect."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import click
from msgspec import to_builtins

from lineway.cli import documents
from lineway.cli.blind_spots import blind_spot_lines
from lineway.cli.documents import Branch, section
from lineway.cli.gates import AFFECTED, CLEAR, INCOMPLETE, Gate
from lineway.cli.joint_impact import joint_impact, subject
from lineway.cli.lineage import COLUMN, FORMAT, LIMIT
from lineway.cli.names import complete_asset_or_column, suggest_names
from lineway.cli.short_names import Names, print_with_short_names
from lineway.cli.terminal import print_json, tell
from lineway.cli.wording import format_time
from lineway.client import Lineway
from lineway.client.replies import AffectedAsset, AffectedJob, Impact, Masking
from lineway.rules.documents.impact import affected_columns, impact_csv, impact_markdown, impact_mermaid, summary


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True, shell_complete=suggest_names)
@COLUMN
@click.option("--depth", default=10_000, type=click.IntRange(1, 10_000), help="How many edges to follow downstream.")
@click.option("--since", metavar="TIME", help="Only edges and jobs seen since this ISO 8601 time.")
@click.option(
    "--fail-if-any",
    is_flag=True,
    help=f"End with status {AFFECTED} if anything is or may be affected, "
    f"and with {INCOMPLETE} if nothing is listed but there are blind spots.",
)
@LIMIT
@FORMAT
def impact(
    names: Sequence[str], column: str | None, depth: int, since: str | None, fail_if_any: bool, limit: int, form: str
) -> None:
    """List the assets and jobs downstream of each NAME: any unique ending of an asset's or column's name.

    Several names get one answer and one status.

    \b
    lineway impact sales.orders
    lineway impact customers.email customers.phone --fail-if-any --format markdown
    """
    client = Lineway()
    gate = Gate(client) if fail_if_any else None
    hits = [complete_asset_or_column(client, name, column) for name in names]
    asked = dict.fromkeys((hit.fqn, hit.column) for hit in hits)
    impacts = [client.impact(*each, depth=depth, since=since or None, limit=limit) for each in asked]
    answer = joint_impact(impacts)
    if gate:
        gate.confirm(_status(answer))
    if form == "tree":
        print_with_short_names(client, partial(_lines, impacts, answer))
    elif form == "json":
        print_json(answer if len(names) == 1 else to_builtins(answer) | {"impacts": impacts})
    elif form == "mermaid":
        every_path = {"asset": impacts[0].asset, "assets": [asset for each in impacts for asset in each.assets]}
        documents.write(impact_mermaid(to_builtins(answer) | to_builtins(every_path)))
    else:
        documents.write((impact_csv if form == "csv" else impact_markdown)(to_builtins(answer)))
    if answer.truncated:
        tell("The list was cut, so more is affected than this shows: raise --limit, which counts up to 50,000 edges.")
    if form in ("csv", "mermaid"):
        for line in list(blind_spot_lines(answer.blind_spots, Names()))[1:]:
            tell(line)
    if gate:
        raise SystemExit(_status(answer))


def _status(answer: Impact) -> int:
    if answer.assets or answer.jobs or answer.truncated:
        return AFFECTED
    return CLEAR if answer.complete else INCOMPLETE


def _lines(impacts: Sequence[Impact], answer: Impact, names: Names) -> Iterator[str]:
    for number, each in enumerate(impacts):
        removed = f"  (removed {format_time(each.removed_at)})" if each.removed_at and each is not answer else ""
        yield from [""] * bool(number)
        yield subject(each) + removed
        yield from _tree(each, names)
    jobs = (f"{job.name}  {_remarks(job, 'only reads' * job.read_only, names)}" for job in answer.jobs)
    yield from section("Jobs", jobs)
    yield from section("Masking", (_masking(each, names) for each in answer.masking))
    yield from blind_spot_lines(answer.blind_spots, names)
    yield from ("", summary(to_builtins(answer)))


def _tree(impact: Impact, names: Names) -> Iterator[str]:
    branches = defaultdict(list)
    for asset in sorted(impact.assets, key=lambda asset: asset.fqn):
        remarks = _remarks(asset, ", ".join(affected_columns(to_builtins(asset))), names)
        branches[asset.via].append(Branch(asset.fqn, names.reached_from(asset.via, asset.fqn), remarks))
    return documents.as_tree(impact.asset, branches)


def _remarks(item: AffectedAsset | AffectedJob, detail: str, names: Names) -> str:
    owners = f"owners: {', '.join(item.owners)}" if item.owners else ""
    doubt = "" if item.certainty == "affected" else "(may be affected)"
    return "  ".join(filter(None, [f"[{names.pipeline(item.pipeline)}]", detail, doubt, owners]))


def _masking(each: Masking, names: Names) -> str:
    source, target = names.asset(each.source, each.source_column), names.asset(each.target, each.target_column or "*")
    return f"{source} → {target}  [{names.pipeline(each.pipeline)}]"
