"""Passes lineage through the tables that one run makes and uses up, so that only their sources remain."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from msgspec.structs import replace

from lineway.rules.lineage.evidence import ColumnLink, Output

MAX_JOINED_LINKS = 500_000  # Links multiply at each table. Past this, a run gets table edges without columns.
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
    room = MAX_JOINED_LINKS
    for table in temporary:
        inputs.discard(table)
        made_from = {source: own for source, own in links.pop(table).items() if source != table}
        readers = [target for target, sources in links.items() if table in sources]
        if not readers and not made_from:
            continue
        # As for any dataset, what column lineage does not mention connects to all on the other side.
        for target in readers or [target for target, sources in links.items() if sources]:
            uses: dict[str, list[ColumnLink]] = defaultdict(list)
            for link in links[target].pop(table, []):
                uses[link.source_column.lower()].append(link)
            for source, earlier in (made_from or {source: [] for source in inputs}).items():
                joined = earlier if renamed_to.get(table) == target else list(islice(_joined(earlier, uses), room))
                if (room := max(room - len(joined), 0)) == 0:
                    links[target][source] = []
                    continue
                links[target][source] = list(dict.fromkeys([*links[target].get(source, ()), *joined]))


def _joined(earlier: list[ColumnLink], uses: Mapping[str, list[ColumnLink]]) -> Iterator[ColumnLink]:
    """A column that goes no further still bears on the target, since the run fails without it."""
    for first in earlier if uses else ():
        if first.target_column and (seconds := uses.get(first.target_column.lower())):
            yield from (_in_sequence(first, second) for second in seconds)
        else:
            yield replace(first, target_column=None, direct=False, subtypes=() if first.direct else first.subtypes)


def _in_sequence(first: ColumnLink, second: ColumnLink) -> ColumnLink:
    direct = first.direct and second.direct
    subtypes = {subtype for link in (first, second) if link.direct == direct for subtype in link.subtypes}
    shown = tuple(sorted(subtypes - {"IDENTITY"} or subtypes))
    return ColumnLink(
        first.source, first.source_column, second.target_column, direct, shown, first.masking or second.masking
    )
