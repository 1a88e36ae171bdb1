"""Holds the habits of Great Expectations' action, which is in `openlineage/common/provider/great_expectations/`."""

from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.facets import Facets, Shape, read


class _Expectation(Shape):
    expectation_type: str | None = None
    success: bool | None = None
    column: str | None = None


class _Expectations(Shape):
    assertions: list[_Expectation | None] | None = None


def checks(facets: Facets) -> list[shapes.Check | None]:
    """The action reports assertions in a facet of its own."""
    facet = read(facets, "greatExpectations_assertions", _Expectations)
    found = (facet.assertions or ()) if facet else ()
    return [shapes.Check(each.expectation_type, each.success, each.column) for each in found if each]


def namespace_with_database(table: Address, dataset_facets: Facets) -> str | None:
    """The action names a table `schema.table`. Only the connection's URL, in `dataSource`, has the database."""
    source = read(dataset_facets, "dataSource", shapes.DataSource) if table.kind == "table" else None
    if not source or source.deleted or not source.uri:
        return None
    connection, parts = parse_namespace(source.uri), fqn.split(table.name)
    # A name that starts with the database has it already, as Spark's `database.table` does.
    lacks_database = len(parts) == 1 or (len(parts) == 2 and parts[0].lower() != connection.database.lower())
    return source.uri if connection.database and connection.text == table.namespace and lacks_database else None
