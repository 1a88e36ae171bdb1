"""Holds the habits of Spark's listener, whose source is in OpenLineage's `integration/spark`."""

from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.namespaces import parse_namespace, without_password
from lineway.rules.naming.tables import REST_SCHEMES
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.facets import Facets, read


def without_connection_database(namespace: str, name: str) -> str:
    """The listener puts a JDBC URL's database in front of `dbtable`, even where that names a database itself."""
    if parse_namespace(namespace).scheme == "mysql" and len(parts := fqn.split_sql(name)) == 3:
        return fqn.join(parts[1:])
    return name


def name_in_warehouse(table: Address, dataset_facets: Facets) -> str | None:
    """One Iceberg REST server can hold several warehouses, and the listener's symlink gives only the server.

    The `catalog` facet has the warehouse, which is the table's database. Other catalogs have one table of a name.
    """
    catalog = read(dataset_facets, "catalog", shapes.Catalog)
    if not catalog or catalog.deleted or (catalog.type or "").lower() != "rest":
        return None
    warehouse = parse_namespace(without_password(catalog.warehouse_uri or "")).text.strip("/")
    if not warehouse or parse_namespace(table.namespace).scheme not in REST_SCHEMES:
        return None
    return None if fqn.split(table.name)[:-2] == [warehouse] else f"{fqn.quote(warehouse)}.{table.name}"
