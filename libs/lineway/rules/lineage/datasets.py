"""Reads what an event says of one dataset. Later events and runs tend to repeat it, so the result is remembered."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Raw

from lineway.rules.lineage.caveats import untraced_columns
from lineway.rules.lineage.column_maps import column_map
from lineway.rules.lineage.evidence import Assertion, Column, Consumer, Declaration, Input, Label, Output, encode
from lineway.rules.lineage.facts import NOTHING, Content, Sighting
from lineway.rules.lineage.memo import key_of, memo
from lineway.rules.lineage.profiles import exposure_profile, profile_content, read_assertions, read_profile
from lineway.rules.naming.addresses import Address, address_of, dashboard_address, in_database_of
from lineway.rules.naming.ids import content_id
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.naming.tables import is_discarded_build
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.events import NO_NAME, Dataset, InvalidEventError
from lineway.rules.openlineage.facets import Facets, by_name, read
from lineway.rules.producers import dbt, great_expectations, spark, trino
from lineway.rules.producers.internals import is_internal, is_temporary
from lineway.rules.producers.recognition import Producer

MAX_ADDRESSES = 10_000  # So many take about a second to resolve and store, while the events behind them wait.
ONLY_READ_FACET = "lineway_onlyRead"  # The gateway adds it to an input that the sender's token may not describe.
_NAMING_FACETS = ("catalog", "dataSource")


class TooManyAddressesError(InvalidEventError):
    def __init__(self) -> None:
        super().__init__(
            f"The event names over {MAX_ADDRESSES:,} distinct datasets, counting symlinks and the sources of columns"
        )


@dataclass(slots=True, eq=False)
class Mentions:
    """Collects the addresses and contents that some facets name, so that they are stored with the event."""

    job_namespace: str
    addresses: dict[int, Address] = field(default_factory=dict)
    contents: list[Content] = field(default_factory=list)
    query_of: Address | None = None  # If set, names are spelled as in the query that makes this table.
    passed_over: bool = field(default=False, init=False)  # Some source could not be located, or is not data.
    producer: Producer = Producer.UNKNOWN

    @property
    def size(self) -> int:
        """Estimates the bytes of memory that this takes, with the object that holds it."""
        contents = sum(
            200 + len(content.body) + len(content.column_names or "") + len(content.words or "")
            for content in self.contents
        )
        return 900 + contents + sum(150 + len(address.name) for address in self.addresses.values())

    def address(self, named: shapes.Named | None, table: bool = False) -> Address | None:
        if not named or named.namespace is None or named.name is None or named.type == "JOB":
            return None
        address = _data_address(named.namespace, named.name, self.job_namespace, self.producer, table)
        return address and self.add(in_database_of(self.query_of, address) if self.query_of else address)

    def add(self, address: Address) -> Address:
        self.addresses[address.id] = address
        if len(self.addresses) > MAX_ADDRESSES:
            raise TooManyAddressesError
        return address

    def locate(self, named: shapes.Named | None) -> int | None:
        if address := self.address(named):
            return address.id
        self.passed_over = True
        return None

    def column_map(
        self, fields: Mapping[str, shapes.ColumnSources | None] | None, whole_table: list[shapes.Source | None] | None
    ) -> int | None:
        links = column_map(fields or {}, whole_table or (), self.locate)
        if not links:
            return None
        body = encode(links)
        self.contents.append(Content(content_id(body), body))
        return self.contents[-1].id

    def declaration(
        self, target: int, entry: shapes.LineageEntry | shapes.Lineage, schema: list[Column] | None
    ) -> Declaration:
        cited = [*(entry.inputs or ())]
        cited += [source for sources in (entry.fields or {}).values() if sources for source in sources.inputs or ()]
        sources = {address for source in cited if (address := self.locate(source)) is not None}
        untraced = untraced_columns(schema, entry.fields, empty_is_constant=True) if entry.fields else None
        return Declaration(target, sorted(sources), self.column_map(entry.fields, entry.inputs), untraced)


class Habits(NamedTuple):
    """Says how a producer means the facets of a dataset."""

    cites_sql: bool = False  # Its column lineage spells tables as its query does.
    appends: bool = False  # A write is an append unless its lifecycle says otherwise.
    producer: Producer = Producer.UNKNOWN
    model_tags: tuple[Label, ...] | None = None  # The run gave these tags for the dataset.


NO_HABITS = Habits()


@dataclass(slots=True, eq=False)
class ParsedDataset:
    mentions: Mentions
    as_input: Input
    as_output: Output
    sightings: list[Sighting]
    assertions: list[Assertion]
    declaration: Declaration | None
    only_read: bool  # The event says nothing of it but that the job read it.
    is_data: bool
    consumers: list[Consumer]
    dashboards: list[Sighting]
    version: str | None
    columns_read: tuple[str, ...] | None
    fetched: tuple[str, ...] | None
    drops_reads: bool


def parse_dataset(dataset: Dataset, job_namespace: str, habits: Habits = NO_HABITS) -> ParsedDataset | None:
    """Returns None for a dataset with no name, and for one that is not data."""
    address = _data_address(dataset.namespace, dataset.name, job_namespace, habits.producer)
    if address is None or dataset.name == NO_NAME:
        return None
    key = key_of(address.id, job_namespace, habits, dataset.facets)
    parsed_dataset: ParsedDataset | None = memo.get(key)
    if parsed_dataset is None:
        parsed_dataset = _read_dataset(address, dataset.facets, job_namespace, habits)
        memo.put(key, parsed_dataset, parsed_dataset.mentions.size + 200 * len(parsed_dataset.assertions))
    return parsed_dataset if parsed_dataset.is_data else None


def _data_address(
    namespace: str, name: str, job_namespace: str, producer: Producer, table: bool = False
) -> Address | None:
    if producer is Producer.SPARK:
        name = spark.without_connection_database(namespace, name)
    address = address_of(namespace, name, job_namespace, table)
    return None if address is None or is_internal(address) else address


def _read_dataset(address: Address, raw: Raw, job_namespace: str, habits: Habits) -> ParsedDataset:
    facets = by_name(raw)
    if only_read := ONLY_READ_FACET in facets:
        # A path's symlink still shows which table this job read, but links the two for no one else.
        kept = (*_NAMING_FACETS, "symlinks") if address.kind == "path" else _NAMING_FACETS
        facets = {name: facets[name] for name in kept if name in facets}
    mentions = Mentions(job_namespace, {address.id: address}, producer=habits.producer)
    table, symlinks = _symlinks(address, facets, mentions)
    if table == address.id and (connection := great_expectations.namespace_with_database(address, facets)):
        table = mentions.locate(shapes.Named(connection, address.name)) or table
        symlinks = [(location, table) for location, _ in symlinks if location != address.id]

    change = read(facets, "lifecycleStateChange", shapes.Lifecycle)
    lifecycle = (change.lifecycle_state_change or "").upper() if change and not change.deleted else ""
    previous = mentions.locate(change.previous_identifier) if change and lifecycle == "RENAME" else None

    columns = read(facets, "columnLineage", shapes.ColumnLineage, salvage=True)
    if columns and columns.deleted:
        columns = None
    if change and previous is not None and not columns:
        columns = _carried_over(change, facets)
    mentions.query_of = address if habits.cites_sql else None
    map_id = mentions.column_map(columns.fields, columns.dataset) if columns else None

    mapped = list(columns.fields) if columns and columns.fields else None
    appended = habits.appends and lifecycle in ("", "CREATE")  # Spark reports CREATE for an append through JDBC.
    dropped = lifecycle == "DROP" if lifecycle else None
    described = read_profile(facets, dropped, mapped, appended, habits.model_tags)
    schema = described.columns
    from_spark, from_trino = habits.producer is Producer.SPARK, habits.producer is Producer.TRINO
    untraced = None
    if columns and not mentions.passed_over:
        untraced = untraced_columns(schema, columns.fields or {}, empty_is_constant=not from_trino)
    profile = profile_content(described)
    if profile:
        mentions.contents.append(profile)
    # The profile shares a row with the first symlink, which points at `table`, so there is one row less to update.
    location, _ = symlinks.pop(0) if symlinks else (NOTHING, table)
    sightings = [Sighting(table, location, profile.id if profile else NOTHING)]
    sightings += [Sighting(linked_table, location, NOTHING) for location, linked_table in symlinks]

    lineage = read(facets, "lineage", shapes.Lineage, salvage=True)
    temporary = is_temporary(address) or "temporary" in (described.type or "").split()
    dashboards, version = _dashboards(facets, mentions), read(facets, "version", shapes.Version)
    declared = lineage and not lineage.deleted and (lineage.inputs is not None or lineage.fields)
    return ParsedDataset(
        mentions,
        Input(address.id, table),
        Output(address.id, table, lifecycle, previous, map_id, temporary, untraced),
        [Sighting(table, NOTHING, NOTHING)] if only_read else sightings,
        read_assertions(facets),
        mentions.declaration(address.id, lineage, schema) if lineage and declared else None,
        only_read,
        not dbt.is_no_table(facets) and not is_discarded_build(address.name, lifecycle),
        [Consumer(table, each.subject) for each in dashboards],
        dashboards,
        str(version.dataset_version) if version and version.dataset_version not in (None, "") else None,
        trino.columns_read((each.name, each.type) for each in schema) if schema and from_trino else None,
        spark.columns_fetched(address, (each.name for each in schema)) if schema and from_spark else None,
        from_spark and spark.drops_reads(described.storage),
    )


def _carried_over(rename: shapes.Lifecycle, facets: Facets) -> shapes.ColumnLineage:
    """A rename carries every column over, although producers send no column lineage for it."""
    old, copied = rename.previous_identifier or shapes.Named(), shapes.Transformation("DIRECT", "IDENTITY")
    return shapes.ColumnLineage(
        fields={
            column.name: shapes.ColumnSources([shapes.Source(old.namespace, old.name, None, column.name, [copied])])
            for column in read_profile(facets).columns or ()
        }
    )


def _dashboards(facets: Facets, mentions: Mentions) -> list[Sighting]:
    sightings = []
    for exposure in dbt.exposures(facets):
        address = mentions.add(dashboard_address(mentions.job_namespace, exposure.parts))
        if profile := profile_content(exposure_profile(exposure)):
            mentions.contents.append(profile)
        sightings.append(Sighting(address.id, NOTHING, profile.id if profile else NOTHING))
    return sightings


def _symlinks(address: Address, facets: Facets, mentions: Mentions) -> tuple[int, list[tuple[int, int]]]:
    """Returns the table that the dataset is, and each pair of location and table that the facet links."""
    facet = read(facets, "symlinks", shapes.Symlinks)
    if facet is None or address.kind == "topic":
        return address.id, []
    if facet.deleted:
        return address.id, [(address.id, address.id)]
    links = [
        linked
        for link in facet.identifiers or ()
        if link and (linked := mentions.address(link, table=(link.type or "").upper() != "LOCATION"))
    ]
    tables = sorted({link for link in links if link.kind == "table"} - {address}, key=_preference, reverse=True)
    # The name without its warehouse stays linked too, since settings, catalogs and older listeners use it.
    if tables and address.kind == "path" and (name := spark.name_in_warehouse(tables[0], facets)):
        tables.insert(0, mentions.address(shapes.Named(tables[0].namespace, name)) or tables[0])
    table = tables[0] if tables else address
    if table.kind != "table":
        return address.id, []
    symlinks = [(address.id, each.id) for each in tables]
    return table.id, symlinks + [(link.id, table.id) for link in links if link.kind == "path" and link != address]


def _preference(table: Address) -> tuple[bool, str, str]:
    return parse_namespace(table.namespace).platform.kind != "path", table.namespace, table.name
