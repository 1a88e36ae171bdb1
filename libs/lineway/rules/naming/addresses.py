"""An address is a dataset's namespace and name in one spelling. No setting changes it, so it is never rewritten."""

from functools import lru_cache
from typing import NamedTuple

from lineway.rules.naming import fqn
from lineway.rules.naming.ids import name_id, storable
from lineway.rules.naming.namespaces import Namespace, parse_namespace
from lineway.rules.naming.paths import dataset_path
from lineway.rules.naming.platforms import GLUE, Kind
from lineway.rules.naming.tables import final_name, stable_name


class Address(NamedTuple):
    id: int
    kind: Kind
    namespace: str
    name: str  # This is a table's dotted name, a topic's name, or a path.
    scope: str  # The job's namespace tells apart datasets on localhost or with no host. For others it is empty.
    registered: bool  # The catalog made this address. For a table or topic, `namespace` then holds the service.
    leaf: int  # This hash of a table's `final_name` finds the catalog entries that could match it.


@lru_cache(maxsize=8192)
def address_of(namespace: str, name: str, job_namespace: str = "", table: bool = False) -> Address | None:
    """Return None if the name is empty. Set `table` for a symlink, whose storage namespace means a warehouse."""
    parsed, name = parse_namespace(storable(namespace)), storable(name)
    kind = _kind(parsed, name, table)
    if kind == "path":
        if ":/" in name and (whole := parse_namespace(name)).scheme == parsed.scheme:
            parsed, name = whole, ""
        return _address(kind, parsed.server, dataset_path(f"{parsed.path}/{name}"), parsed, job_namespace)
    if kind == "topic":
        return _address(kind, parsed.text, name, parsed, job_namespace) if name else None
    if not (parts := _table_parts(parsed, name.strip())):
        return None
    parts[-1] = stable_name(parsed.scheme, parts[-1])
    leaf = leaf_of(final_name(parsed.scheme, parts[-1]))
    return _address(kind, parsed.text, fqn.join(parts), parsed, job_namespace, leaf)


def dashboard_address(job_namespace: str, parts: list[str]) -> Address:
    namespace, name = storable(job_namespace), storable(fqn.join(parts))
    return Address(name_id("dashboard", namespace, name), "dashboard", namespace, name, "", False, 0)


def is_complete(address: Address) -> bool:
    """A shorter name than its platform needs may be a CTE, an alias or a struct, so it is no proof of a table."""
    if address.kind != "table":
        return True
    return len(fqn.split(address.name)) >= parse_namespace(address.namespace).platform.complete_parts


def in_database_of(table: Address, cited: Address) -> Address:
    """Complete a name that the query behind `table` cites. On Postgres, `a.b` is in the same database as `table`."""
    parsed, parts, own = parse_namespace(table.namespace), fqn.split(cited.name), fqn.split(table.name)
    if parsed.platform.default_schema and cited.namespace == table.namespace and (len(parts), len(own)) == (2, 3):
        return _address("table", table.namespace, fqn.join([own[0], *parts]), parsed, cited.scope, cited.leaf)
    return cited


def location_of(location: str) -> Address | None:
    """Return the address of a storage URI or an absolute local path, or None if the text is neither."""
    address = address_of("file", location) if location.startswith("/") else address_of(location, "/")
    return address if address and address.kind == "path" and parse_namespace(address.namespace).scheme else None


def catalog_address(kind: Kind, namespace: str, name: str) -> Address:
    leaf = leaf_of(fqn.split(name)[-1]) if kind == "table" else 0
    return Address(name_id("catalog", kind, namespace, name), kind, namespace, name, "", True, leaf)


def leaf_of(table: str) -> int:
    return name_id(table.lower())


def _address(kind: Kind, namespace: str, name: str, parsed: Namespace, job_namespace: str, leaf: int = 0) -> Address:
    scope = storable(job_namespace) if parsed.local else ""
    return Address(name_id(kind, namespace, name, scope), kind, namespace, name, scope, False, leaf)


def _kind(parsed: Namespace, name: str, table: bool) -> Kind:
    kind = parsed.platform.kind
    if kind is None or (kind == "path" and table):
        return "path" if "/" in name else "table"
    return kind


def _table_parts(parsed: Namespace, name: str) -> list[str]:
    platform = parsed.platform
    if platform.slashed_names and "/" in name:
        parts = [part for segment in name.split("/") if (part := segment.strip('`"'))]
        # Glue's table/db/t and Cosmos DB's colls/t start with the kind of thing they name.
        labelled = len(parts) == 3 if parsed.scheme == GLUE else len(parts) == 2 and parts[0] == "colls"
        return parts[1:] if labelled else parts
    parts = fqn.split_sql(name)
    if parsed.scheme == "bigquery" and len(parts) == 1:
        parts = fqn.split_sql(parts[0])  # One pair of backticks may enclose the whole name.
    if not platform.has_schemas:
        if parsed.database and len(parts) == 1:
            parts.insert(0, parsed.database)
        elif len(parts) == 3 and parts[0].lower() in (parts[1].lower(), parsed.database.lower()):
            del parts[0]  # JDBC puts the connection's database in front even of `db.table`.
    elif parsed.database and (len(parts) == 1 or (len(parts) == 2 and parsed.scheme not in ("hive", "hive2"))):
        parts.insert(0, parsed.database)
    # An Oracle service or a BigQuery project may itself hold dots.
    return [".".join(parts[:-2]), *parts[-2:]] if len(parts) > 3 else parts
