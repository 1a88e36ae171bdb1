"""Tables on their way to the catalog route, whichever source they come from."""

from msgspec import Struct

SYSTEM_SCHEMAS = frozenset({"information_schema", "pg_catalog", "pg_toast", "performance_schema", "mysql", "sys"})
# What an FQN holds in place of a database or schema that the platform does not have.
DEFAULT_PART = "default"


class Column(Struct, omit_defaults=True, gc=False):
    name: str
    type: str | None = None
    description: str | None = None


class Table(Struct, omit_defaults=True):
    fqn: str
    columns: list[Column] = []
    location: str | None = None
    description: str | None = None
