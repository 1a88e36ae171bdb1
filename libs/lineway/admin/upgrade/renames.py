"""Finds out which addresses a new rule has renamed, so that old names and corrections can lead to the new ones.

The old rules are gone, so this compares what they made of a run with what today's rules make of it. The pairs that it
finds never make an edge.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from lineway.admin.replay.rebuild import StoredRuns
from lineway.rules.lineage.evidence import Report, decode
from lineway.rules.lineage.facts import Facts
from lineway.rules.naming.addresses import Address, address_of
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.evidence_upgrade import UpgradeState
from lineway.store.work import Work, enqueue

_SQL = load_queries(__file__)
_DECORATION = re.compile(r"(__|[$@*0-9]).*", re.DOTALL)


async def note_renames(connection: Connection, stored: StoredRuns, facts: Facts) -> None:
    """`stored` has the runs as they were, and `facts` as they are about to be."""
    changes = {
        (tuple(stored[run.key]["reports"]), tuple(run.reports))
        for run in facts.runs
        if run.reports and run.key in stored and set(stored[run.key]["reports"]) != set(run.reports)
    }
    reports = await load_contents(connection, {report for old, _ in changes for report in old}, Report)
    wanted = {report for _, new in changes for report in new}
    reports |= {content.id: decode(content.body, Report) for content in facts.contents if content.id in wanted}
    differences = {
        (before - after, after - before)
        for old, new in changes
        for before, after in zip(_sides([reports[id] for id in old]), _sides([reports[id] for id in new]), strict=True)
    }
    rows = await connection.fetch(_SQL["addresses"], {address for gone, _ in differences for address in gone})
    addresses = {address.id: address for address in (*facts.addresses, *(Address(**row) for row in rows))}
    await _save(connection, {pair for gone, came in differences for pair in pair_up(gone, came, addresses)})


def _sides(reports: Sequence[Report]) -> list[frozenset[int]]:
    """Returns the addresses of the inputs, and those of the outputs."""
    inputs = frozenset(id for report in reports for each in report.inputs for id in (each.address, each.table))
    outputs = frozenset(id for report in reports for each in report.outputs for id in (each.address, each.table))
    return [inputs, outputs]


def pair_up(gone: frozenset[int], came: frozenset[int], addresses: Mapping[int, Address]) -> Iterator[tuple[int, int]]:
    """Pairs each address that went with the one that came and ends most like it. A tie gives no pair."""
    by_ending: dict[tuple[str, ...], list[int]] = {}
    for new in came:
        for ending in _endings(addresses[new]):
            by_ending.setdefault(ending, []).append(new)
    for old in gone:
        matches = next((by_ending[ending] for ending in _endings(addresses[old]) if ending in by_ending), [])
        if len(matches) == 1:
            yield old, matches[0]


def _endings(address: Address) -> list[tuple[str, ...]]:
    """Lists the endings of the name, longest first, and then the same without a suffix such as a date or `__tmp`."""
    parts = address.name.lower().split("/" if address.kind == "path" else ".")
    stem = _DECORATION.sub("", parts[-1])
    return [
        (address.kind, form, *parts[start:-1], last)
        for form, last in (("whole", parts[-1]), ("stem", stem))
        for start in range(max(len(parts) - 3, 0), len(parts))
        if last
    ]


async def name_addresses_again(
    connection: Connection, _: UpgradeState, start: tuple[int, int], stop: tuple[int, int]
) -> None:
    """Has the binder apply today's rules to these addresses, including those whose events have expired."""
    addresses = [Address(**row) for row in await connection.fetch(_SQL["addresses_on_pages"], start, stop)]
    await enqueue(connection, Work(addresses={address.id for address in addresses}), bulk=True)
    # Rules that need no facet can be applied to the address itself, which covers datasets that no run names.
    respelled = {
        old.id: new.id
        for old in addresses
        if not old.registered and (new := address_of(old.namespace, old.name, old.scope, old.kind == "table"))
        if new.id != old.id and new.kind == old.kind
    }
    known = {row["id"] for row in await connection.fetch(_SQL["addresses"], list(respelled.values()))}
    await _save(connection, {(old, new) for old, new in respelled.items() if new in known})


async def settle_former_names(
    connection: Connection, _: UpgradeState, start: tuple[int, int], stop: tuple[int, int]
) -> None:
    await connection.execute(_SQL["settle_former_names"], start, stop)


async def _save(connection: Connection, pairs: set[tuple[int, int]]) -> None:
    if pairs:
        await connection.execute(_SQL["save"], *zip(*pairs, strict=True))
