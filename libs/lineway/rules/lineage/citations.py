"""Finds the asset that a run means by an address."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from lineway.rules.lineage.evidence import Report
from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address, is_complete


class Bound(Struct, frozen=True, gc=False):
    """Gives an address with the asset that it is bound to."""

    address: Address
    asset: int
    waiting: bool
    catalog_columns: Mapping[str, str]  # See `columns.spellings`.


class Citations:
    """Decides which of a run's datasets an address in its column lineage means."""

    def __init__(self, reports: Sequence[Report], bound: Mapping[int, Bound]) -> None:
        self._bound = bound
        self._inputs = {item for report in reports for item in report.inputs}
        read = {item.address for item in self._inputs}
        only_written = [item[:2] for report in reports for item in report.outputs if item.address not in read]
        self._meanings: dict[int, dict[int, Bound]] = defaultdict(dict)
        for address, table in (*self._inputs, *only_written):
            end = bound[table]
            self._meanings[address][end.asset] = end

    def meaning(self, address: int) -> Bound | None:
        """Returns None where the address could mean two of the run's datasets."""
        if not (found := self._meanings.get(address)):
            end = self._bound[address]
            found = self._endings.get(_spelling(end.address)) or {end.asset: end}
        return next(iter(found.values())) if len(found) == 1 else None

    def is_table(self, address: int) -> bool:
        """A short name that ends no input's name is a CTE, an alias or a struct, whatever the catalog holds."""
        cited = self._bound[address].address
        return address in self._meanings or is_complete(cited) or _spelling(cited) in self._endings

    @cached_property
    def _endings(self) -> dict[tuple[str, ...], dict[int, Bound]]:
        """dbt cites `schema.table` for the input `database.schema.table`. An input's whole name comes first."""
        whole: dict[tuple[str, ...], dict[int, Bound]] = {}
        shorter: dict[tuple[str, ...], dict[int, Bound]] = defaultdict(dict)
        for address, table in self._inputs:
            end = self._bound[table]
            for spelling in filter(None, (_spelling(self._bound[address].address), _spelling(end.address))):
                whole[spelling] = {}
                for length in range(1, len(spelling) - 1):
                    shorter[spelling[0], *spelling[-length:]][end.asset] = end
        return shorter | whole


def _spelling(address: Address) -> tuple[str, ...]:
    return (address.namespace, *fqn.split(address.name.lower())) if address.kind == "table" else ()
