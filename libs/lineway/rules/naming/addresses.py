"""Addresses: what evidence names. They depend on no setting, so they never have to be rewritten."""

from functools import lru_cache
from typing import NamedTuple

from lineway.rules.naming import fqn
from lineway.rules.naming.ids import name_id, storable
from lineway.rules.naming.namespaces import Namespace, parse_namespace
from lineway.rules.naming.paths import dataset_path
from lineway.rules.naming.platforms import GLUE, Kind


class Address(NamedTuple):
    id: int
    kind: Kind
    namespace: str
    name: str  # a table's parts as in an FQN, a topic's name, or a path
    scope: str  # the job's namespace, where `namespace` names no real host
    registered: bool  # made by the catalog: a table's or topic's `namespace` is its service
    leaf: int  # groups the tables that one catalog entry could match


@lru_cache(maxsize=8192)
def address_of(namespace: str, name: str, job_namespace: str = "", table: bool = False) -> Address | None:
    """None if the name is empty. `table` is for symlinks, where a storage namespace is a warehouse."""
    place, name = parse_namespace(storable(namespace)), storable(name)
    kind = _kind(place, name, table)
    if kind == "path":
        if ":/" in name and (whole := parse_namespace(name)).scheme == place.scheme:
            place, name = whole, ""
        return _address(kind, place.server, dataset_path(f"{place.path}/{name}"), place, job_namespace)
    if kind == "topic":
        return _address(kind, place.text, name, place, job_namespace) if name else None
    parts = _table_parts(place, name.strip())
    return _address(kind, place.text, fqn.join(parts), place, job_namespace, leaf_of(parts[-1])) if parts else None


def in_database_of(table: Address, cited: Address) -> Address:
    """For a name in the query that makes `table`: on Postgres, `a.b` is a table of the same database."""
    place, parts, own = parse_namespace(table.namespace), fqn.split(cited.name), fqn.split(table.name)
    if place.platform.default_schema and cited.namespace == table.namespace and (len(parts), len(own)) == (2, 3):
        return _address("table", table.namespace, fqn.join([own[0], *parts]), place, cited.scope, cited.leaf)
    return cited


def location_of(location: str) -> Address | None:
    """The address of a whole URI, or of a local path."""
    address = address_of("file", location) if location.startswith("/") else address_of(location, "/")
    return address if address and address.kind == "path" and parse_namespace(address.namespace).scheme else None


def catalog_address(kind: Kind, namespace: str, name: str) -> Address:
    leaf = leaf_of(fqn.split(name)[-1]) if kind == "table" else 0
    return Address(name_id("catalog", kind, namespace, name), kind, namespace, name, "", True, leaf)


def leaf_of(table: str) -> int:
    return name_id(table.lower())


def _address(kind: Kind, namespace: str, name: str, place: Namespace, job_namespace: str, leaf: int = 0) -> Address:
    scope = storable(job_namespace) if place.local else ""
    return Address(name_id(kind, namespace, name, scope), kind, namespace, name, scope, False, leaf)


def _kind(place: Namespace, name: str, table: bool) -> Kind:
    kind = place.platform.kind
    if kind is None or (kind == "path" and table):
        return "path" if "/" in name else "table"
    return kind


def _table_parts(place: Namespace, name: str) -> list[str]:
    platform = place.platform
    if platform.slashed_names and "/" in name:
        parts = [part for segment in name.split("/") if (part := segment.strip('`"'))]
        # Glue's table/db/t and Cosmos DB's colls/t start with the kind of thing they name.
        labelled = len(parts) == 3 if place.scheme == GLUE else len(parts) == 2 and parts[0] == "colls"
        return parts[1:] if labelled else parts
    parts = fqn.split_sql(name)
    if place.scheme == "bigquery" and len(parts) == 1:
        parts = fqn.split_sql(parts[0])  # one pair of backticks may enclose the whole name
    if not platform.has_schemas:
        # A third part is the connection's database, put in front of a name that had its own.
        return [place.database, *parts] if place.database and len(parts) == 1 else parts[-2:]
    if place.database and (len(parts) == 1 or (len(parts) == 2 and place.scheme not in ("hive", "hive2"))):
        parts.insert(0, place.database)
    # An Oracle service or a BigQuery project may itself hold dots.
    return [".".join(parts[:-2]), *parts[-2:]] if len(parts) > 3 else parts
