"""Tables on their way to the catalog route, whichever source they come from."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, json

SYSTEM_SCHEMAS = frozenset({"information_schema", "pg_catalog", "pg_toast", "performance_schema", "mysql", "sys"})
# An FQN holds this in place of a database or schema that the platform does not have.
DEFAULT_PART = "default"
ENTRY_PARTS = ("columns", "description", "owners", "tags", "location")


class Column(Struct, omit_defaults=True, gc=False):
    name: str
    type: str | None = None
    description: str | None = None


class View(Struct):
    sql: str
    dialect: str


class Table(Struct, omit_defaults=True):
    fqn: str
    columns: list[Column] = []
    location: str | None = None
    description: str | None = None
    view: View | None = None


class PackedTables:
    """Tables held as the JSON in which they will be sent."""

    def __init__(self, tables: Iterable[Table] = ()) -> None:
        self.columns = 0
        self.absent_parts = list(ENTRY_PARTS)  # No table has these parts, so the catalog keeps its own.
        self._encoded: list[bytes] = []
        for table in tables:
            self.add(table)

    def __len__(self) -> int:
        return len(self._encoded)

    def __iter__(self) -> Iterator[Table]:
        return map(json.Decoder(Table).decode, self._encoded)

    def add(self, table: Table) -> None:
        self.columns += len(table.columns)
        self.absent_parts = [part for part in self.absent_parts if not getattr(table, part, None)]
        self._encoded.append(json.encode(table))

    def batches(self, most_tables: int, most_bytes: int) -> Iterator[list[bytes]]:
        batch: list[bytes] = []
        size = 0
        for encoded in self._encoded:
            if batch and (len(batch) == most_tables or size + len(encoded) > most_bytes):
                yield batch
                batch, size = [], 0
            batch.append(encoded)
            size += len(encoded)
        yield batch
