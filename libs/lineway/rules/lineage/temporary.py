"""Passes lineage through the tables that one run makes and uses up, so that only their sources remain."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from lineway.rules.lineage.evidence import ColumnLink, Output

Sources = dict[int, list[ColumnLink]]  # This holds the links from each asset that is named as a source of one target.


def with_drafts_marked(outputs: list[Output]) -> list[Output]:
    """A table that is written and then renamed is temporary. One that is written after it was set aside lasts."""
    written: set[int] = set()
    drafts: set[int | None] = set()
    for output in outputs:
        if output.previous in written and output.previous != output.address:
            drafts.add(output.previous)
        drafts.discard(output.address)
        written.add(output.address)
    return [output._replace(temporary=True) if output.address in drafts else output for output in outputs]


def pass_through(
    temporary: Iterable[int], links: dict[int, Sources], inputs: set[int], renamed_to: Mapping[int, int]
) -> None:
    """Takes each of the assets `temporary` out of `links` and `inputs`, and connects its sources to its readers."""
    for table in temporary:
        inputs.discard(table)
        made_from = {source: own for source, own in links.pop(table).items() if source != table}
        readers = [target for target, sources in links.items() if table in sources]
        if not readers and not made_from:
            continue
        # As for any dataset, what column lineage does not mention connects to all on the other side.
        for target in readers or [target for target, sources in links.items() if sources]:
            onward = links[target].pop(table, [])
            for source, earlier in (made_from or {source: [] for source in inputs}).items():
                joined = earlier if renamed_to.get(table) == target else _joined(earlier, onward)
                links[target][source] = list(dict.fromkeys([*links[target].get(source, ()), *joined]))


def _joined(earlier: list[ColumnLink], onward: list[ColumnLink]) -> list[ColumnLink]:
    """A column that goes no further still bears on the target, since the run fails without it."""
    if not onward:
        return []
    uses: dict[str, list[ColumnLink]] = defaultdict(list)
    for link in onward:
        uses[link.source_column.lower()].append(link)
    joined = []
    for first in earlier:
        seconds = uses.get(first.target_column.lower(), []) if first.target_column else []
        joined += [_in_sequence(first, second) for second in seconds] or [
            replace(first, target_column=None, direct=False, subtypes=() if first.direct else first.subtypes)
        ]
    return joined


def _in_sequence(first: ColumnLink, second: ColumnLink) -> ColumnLink:
    direct = first.direct and second.direct
    subtypes = {subtype for link in (first, second) if link.direct == direct for subtype in link.subtypes}
    shown = tuple(sorted(subtypes - {"IDENTITY"} or subtypes))
    return ColumnLink(
        first.source, first.source_column, second.target_column, direct, shown, first.masking or second.masking
    )
