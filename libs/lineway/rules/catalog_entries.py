"""An admin or an import registers tables, topics, paths and services in the catalog in these shapes."""

from typing import Annotated, Literal, NotRequired

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from lineway.base.models import Model, Text
from lineway.rules.lineage.evidence import Column, Label, Profile
from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address, catalog_address, location_of
from lineway.rules.naming.namespaces import parse_namespace, uri
from lineway.rules.naming.settings import ServiceName

MAX_ENTRIES = 5000
Part = Literal["columns", "description", "owners", "tags", "location"]


def _fqn_of(*patterns: str) -> AfterValidator:
    def check(name: str) -> str:
        parts = fqn.split(name)
        if all(len(parts) != len(pattern.split(".")) for pattern in patterns) or not all(parts):
            wanted = " or ".join(patterns)
            raise ValueError(f'{name!r} is not {wanted}; put a part that holds a dot in "double quotes"')
        return fqn.join(parts)

    return AfterValidator(check)


def _location(text: str) -> str:
    address = location_of(text)
    if address is None:
        raise ValueError("a location is a URI or an absolute path, such as s3://bucket/warehouse/orders")
    return uri(address.namespace, address.name or ("" if "://" in address.namespace else "/"))


def _label(tag: str, column: str | None) -> Label:
    key, _, value = tag.partition(":")
    return Label(key, value or None, column)


TableName = Annotated[Text, _fqn_of("service.database.schema.table")]
DatabaseOrSchema = Annotated[Text, _fqn_of("service.database", "service.database.schema")]
Location = Annotated[Text, AfterValidator(_location)]


class CatalogColumn(TypedDict):
    # This is a plain dict because an import can bring a million columns, and models would be slow.
    name: Annotated[Text, Field(min_length=1)]
    type: NotRequired[str | None]
    description: NotRequired[str | None]
    tags: NotRequired[list[Text] | None]


class CatalogEntry(Model):
    columns: list[CatalogColumn] | None = None
    description: str | None = None
    owners: list[str] | None = None
    tags: list[Text] | None = Field(None, description="Each is `name` or `name:value`. A column may have its own.")

    @property
    def address(self) -> Address:
        raise NotImplementedError

    def location_address(self) -> Address | None:
        return None

    def profile(self) -> Profile:
        columns = [Column(each["name"], each.get("type"), each.get("description")) for each in self.columns or ()]
        tagged = [(None, self.tags), *((each["name"], each["tags"]) for each in self.columns or () if "tags" in each)]
        labels = [_label(tag, column) for column, tags in tagged for tag in tags or ()]
        said = any(tags is not None for _, tags in tagged)
        return Profile(columns or None, self.description, self.owners, labels if said else None)


class ViewDefinition(Model):
    sql: str = Field(min_length=1, description="The view's query, or its whole CREATE VIEW statement.")
    dialect: Text | None = None


class CatalogTable(CatalogEntry):
    fqn: TableName
    location: Location | None = None
    view: ViewDefinition | None = Field(None, description="Lineway reads it for the view's lineage.")

    @property
    def address(self) -> Address:
        service, *parts = fqn.split(self.fqn)
        return catalog_address("table", service, fqn.join(parts))

    def location_address(self) -> Address | None:
        return location_of(self.location) if self.location else None


class CatalogTopic(CatalogEntry):
    fqn: Annotated[Text, _fqn_of("service.topic")]

    @property
    def address(self) -> Address:
        return catalog_address("topic", *fqn.split(self.fqn))


class CatalogPath(CatalogEntry):
    uri: Location

    @property
    def address(self) -> Address:
        place = parse_namespace(self.uri)
        return catalog_address("path", place.server, place.path)


class CatalogService(Model):
    name: ServiceName
    namespaces: list[Annotated[Text, AfterValidator(lambda namespace: parse_namespace(namespace).text)]] = Field(
        description="Its addresses, as events give them. Credentials are dropped."
    )
