"""The parts of OpenMetadata's entities that Lineway reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from lineway.rules.catalog_entries import CatalogPath
from lineway.rules.lineage.profiles import MAX_FIELD_DEPTH
from lineway.rules.naming import fqn
from lineway.rules.naming.namespaces import parse_namespace


class Payload(Struct, rename="camel", omit_defaults=True):
    """Part of a request to OpenMetadata or of its reply, with camelCase keys."""


class EntityType(NamedTuple):
    name: str
    route: str
    fields: str  # These fields hold its columns, and come only when they are asked for.


ENTITY_TYPES = {
    "table": EntityType("table", "/tables", "columns"),
    "topic": EntityType("topic", "/topics", "messageSchema"),
    "path": EntityType("container", "/containers", "dataModel"),
}


class Reference(Payload):
    id: str
    type: str
    name: str | None = None
    fully_qualified_name: str | None = None


class TagLabel(Payload, rename={"tag_fqn": "tagFQN"}):
    tag_fqn: str


class Field(Payload):
    name: str
    fully_qualified_name: str | None = None
    data_type: str | None = None
    data_type_display: str | None = None
    description: str | None = None
    tags: list[TagLabel] | None = None
    children: "list[Field] | None" = None


class _MessageSchema(Payload):
    schema_fields: list[Field] | None = None


class _DataModel(Payload):
    columns: list[Field] | None = None


class Entity(Payload):
    """A table, topic, container, database or pipeline."""

    id: str
    name: str
    fully_qualified_name: str
    description: str | None = None
    owners: list[Reference] | None = None
    tags: list[TagLabel] | None = None
    columns: list[Field] | None = None
    message_schema: _MessageSchema | None = None
    data_model: _DataModel | None = None
    location_path: str | None = None
    full_path: str | None = None

    def flat_columns(self) -> Iterator[tuple[str, str, Field]]:
        """Yield each column's name in Lineway, its FQN in OpenMetadata, and the column."""
        fields = self.columns or (self.data_model.columns if self.data_model else None) or []
        parent = self.fully_qualified_name
        if self.message_schema and self.message_schema.schema_fields:
            fields = self.message_schema.schema_fields
            # The outermost record is the message's type, which producers do not name.
            if len(fields) == 1 and fields[0].data_type == "RECORD":
                parent, fields = f"{parent}.{fqn.quote(fields[0].name)}", fields[0].children or []
        return _flatten(fields, "", parent, MAX_FIELD_DEPTH)

    def container_uri(self) -> str | None:
        """Return the asset's URI, or None if the container has no path or is only a partition or part file."""
        if not self.full_path:
            return None
        try:
            uri = CatalogPath(uri=self.full_path).uri
        except ValueError:
            return None
        return uri if parse_namespace(uri).path == parse_namespace(self.full_path).path else None


def _flatten(fields: Sequence[Field], prefix: str, parent: str, depth: int) -> Iterator[tuple[str, str, Field]]:
    for field in fields:
        name, full_name = prefix + field.name, field.fully_qualified_name or f"{parent}.{fqn.quote(field.name)}"
        yield name, full_name, field
        if field.children and depth > 1:
            yield from _flatten(field.children, f"{name}.", full_name, depth - 1)
