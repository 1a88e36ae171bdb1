"""Finds the address that each name in a script stands for. It guesses no service and no schema."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from lineway.rules.lineage.readings import Locations
from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address, address_of, catalog_address, leaf_of, location_of
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.naming.tables import final_name, is_discarded_build
from lineway.rules.producers.internals import is_internal, is_temporary
from lineway.rules.producers.recognition import ENGINES, PARSING, Producer
from lineway.rules.reading.scripts import RunScript
from lineway.rules.sql.dialects import SPARK, dialect_of
from lineway.rules.sql.results import Analysis, Name, TablesNamed

MAX_NEW_TABLES = 2000
TARGET = Name(location="output")  # This stands for the table that a bare query makes.
_METASTORE_DIALECTS = SPARK | {"hive", "generic"}
_SESSION_CATALOG = "spark_catalog"


class Home(NamedTuple):
    """Says where the tables are that a session names."""

    namespace: str
    scope: str
    registered: bool


class Located(NamedTuple):
    tables: dict[Name, Address]
    unknown: list[Name]
    target: Name | None  # See `Script.analyse`.


def leaves_to_look_up(script: RunScript, named: TablesNamed, addresses: Mapping[int, Address]) -> set[int]:
    """A run that lists no table shows no service, so its names are sought among those that its job namespace lists."""
    if any(addresses[each].kind == "table" for each in (*script.inputs.values(), *script.outputs.values())):
        return set()
    return {leaf_of(final_name("", name.parts[-1])) for name in _lasting(named) if name.parts}


def locate(
    script: RunScript, named: TablesNamed, addresses: Mapping[int, Address], looked_up: Iterable[Address]
) -> Located:
    """`looked_up` are the tables with the leaves that `leaves_to_look_up` gave."""
    inputs, outputs = (_Tables(_spellings(side, addresses)) for side in (script.inputs, script.outputs))
    others = _Tables((each, each) for each in looked_up if _suits(each, script))
    written = {*named.writes, *(new for _, new in named.renames)}
    tables: dict[Name, Address] = {}
    for name in _lasting(named):
        sides = (outputs, inputs, others) if name in written else (inputs, outputs, others)
        if found := next(filter(None, (side.find(name) for side in sides)), None):
            tables[name] = found
    tables |= {name: found for name in named.maybe_temporary if (found := inputs.find(name))}

    listed = [each for each in (*outputs.all, *inputs.all) if each.kind == "table" and _suits(each, script)]
    namer, unknown = _Namer(script, tables, listed), []
    for count, name in enumerate(sorted(_lasting(named) - tables.keys())):
        if script.producer == Producer.TRINO and not any(name in pair for pair in named.renames):
            continue  # Trino lists all the tables of a query that it could plan, so this one does not exist.
        if (address := namer.address(name) if count < MAX_NEW_TABLES else None) is None:
            unknown.append(name)
        elif not (is_internal(address) or is_temporary(address) or is_discarded_build(address.name, "RENAME")):
            tables[name] = address
    if script.confined:  # The gateway has checked only the outputs that the event lists.
        refused = [name for name in written & tables.keys() if tables[name] not in outputs.all]
        tables, unknown = {name: each for name, each in tables.items() if name not in refused}, unknown + refused

    target = None
    if len(outputs.all) == 1 and not written and _query_makes_output(script, outputs.all, inputs.all):
        target = TARGET
        (tables[target],) = outputs.all
    return Located(tables, sorted(unknown), target)


def locations_of(
    script: RunScript, named: TablesNamed, located: Located, analysis: Analysis, addresses: Mapping[int, Address]
) -> Locations:
    """A table that only the analysis has come upon, as it may in a statement that it cannot finish, is unknown."""
    met = {name for each in analysis.writes if each.mode != "drop" for name in (each.table, *each.sources)}
    unforeseen = met.difference(_lasting(named), located.tables)
    listed = _Tables(_spellings(script.inputs | script.outputs, addresses))
    lasting = set(located.tables.values())
    absent = {found for name in analysis.temporary if (found := listed.find(name))}
    if not analysis.problems and script.producer == Producer.DBT:
        absent |= _misnamed_sources({addresses[each] for each in script.inputs.values()}, lasting, listed.all)
    unfed = set[Address]()
    if not analysis.problems and script.producer in PARSING:
        outputs = _Tables(_spellings(script.outputs, addresses))
        unfed = {found for name in (*named.drops, *named.alters) if (found := outputs.find(name))}
        unfed.difference_update(located.tables.get(each.table) for each in analysis.writes if each.mode != "drop")
        if script.producer == Producer.AIRFLOW:  # Its inputs are what a parser took for tables.
            absent |= {found for name in named.ctes if (found := listed.find(name))} - outputs.all
    if script.confined:
        absent = {each for each in absent if each.id in script.outputs.values()}
    return Locations(
        tuple(sorted((name, address.id) for name, address in located.tables.items())),
        tuple(sorted({*located.unknown, *unforeseen})),
        tuple(sorted(each.id for each in absent - lasting)),
        tuple(sorted(each.id for each in unfed)),
    )


def _query_makes_output(script: RunScript, outputs: set[Address], inputs: set[Address]) -> bool:
    """Spark's query may be only the first step of a DataFrame, and an Airflow task may run one to check something."""
    if script.producer == Producer.AIRFLOW:
        return script.has_column_lineage or {each.namespace for each in outputs}.isdisjoint(
            each.namespace for each in inputs
        )
    return script.producer not in ENGINES and not script.in_steps


def _misnamed_sources(inputs: set[Address], named: set[Address], listed: set[Address]) -> set[Address]:
    """dbt lists a source by its `name`, while the SQL has its `identifier` (`node_to_dataset` in processor.py).

    So an input that the SQL lacks is no table if the SQL has a table in that schema that the inputs lack.
    """
    schemas = {_parts(each)[:-1] for each in named - listed}
    return {each for each in inputs - named if _parts(each)[:-1] in schemas}


def _lasting(named: TablesNamed) -> set[Name]:
    return {*named.reads, *named.writes, *(name for pair in named.renames for name in pair)}


def _spellings(side: Mapping[int, int], addresses: Mapping[int, Address]) -> list[tuple[Address, Address]]:
    return [(addresses[each], addresses[table]) for address, table in side.items() for each in {address, table}]


def _parts(address: Address) -> tuple[str, ...]:
    return tuple(fqn.split(address.name.lower()))


def _suits(table: Address, script: RunScript) -> bool:
    """Spark's names are a metastore's, whatever it reads through JDBC. Other SQL runs on a platform of its dialect."""
    platform = dialect_of(namespace=table.namespace)
    if script.dialect in SPARK:
        return platform in _METASTORE_DIALECTS
    return table.registered or "generic" in (platform, script.dialect) or platform == script.dialect


class _Tables:
    """Finds the one dataset whose name agrees with a name as far as both go."""

    def __init__(self, spellings: Iterable[tuple[Address, Address]]) -> None:
        """Each pair is an address with the table that it stands for."""
        self.all: set[Address] = set()
        self._by_leaf: dict[str, list[tuple[Address, Address]]] = defaultdict(list)
        self._paths: dict[tuple[str, str], Address] = {}
        for address, table in spellings:
            self.all.add(table)
            if address.kind == "table":
                self._by_leaf[_parts(address)[-1]].append((address, table))
            else:
                self._paths[address.namespace, address.name] = table

    def find(self, name: Name) -> Address | None:
        if name.location:
            path = location_of(name.location)
            return path and self._paths.get((path.namespace, path.name))
        wanted = tuple(part.lower() for part in name.parts)
        found = {
            table
            for address, table in self._by_leaf.get(wanted[-1], ())
            if all(ours == theirs for ours, theirs in zip(wanted[::-1], _parts(address)[::-1], strict=False))
        }
        return found.pop() if len(found) == 1 else None


class _Namer:
    """Makes an address for a name that is no listed dataset, after the pattern of the run's other tables."""

    def __init__(self, script: RunScript, found: Mapping[Name, Address], listed: Sequence[Address]) -> None:
        self._job_namespace = script.job_namespace
        examples = {name: address for name, address in found.items() if address.kind == "table" and name.parts}
        peers = list(examples.values()) or listed
        homes = {Home(each.namespace, each.scope, each.registered) for each in peers}
        self._home = homes.pop() if len(homes) == 1 else None
        self._peers = [fqn.split(each.name) for each in peers]
        # A name that the text gives in one part shows the session's schema.
        self._in_default_schema = [fqn.split(each.name) for name, each in examples.items() if len(name.parts) == 1]
        self._implicit = {_SESSION_CATALOG} | {
            name.parts[0].lower() for name, each in examples.items() if len(name.parts) > len(_parts(each))
        }

    def address(self, name: Name) -> Address | None:
        if name.location:
            path = location_of(name.location)
            return path and address_of(path.namespace, path.name, self._job_namespace)
        if (home := self._home) is None or (parts := self._completed(name.parts, home)) is None:
            return None
        if home.registered:
            return catalog_address("table", home.namespace, fqn.join(parts)) if len(parts) == 3 else None
        return address_of(home.namespace, fqn.join(parts), home.scope or self._job_namespace, table=True)

    def _completed(self, parts: tuple[str, ...], home: Home) -> tuple[str, ...] | None:
        if len(parts) == 3 and parts[0].lower() in self._implicit and all(len(each) < 3 for each in self._peers):
            return parts[1:]
        if len(parts) > 2:
            return parts
        peers = self._peers if len(parts) == 2 else self._in_default_schema
        prefixes = {tuple(each[: -len(parts)]) for each in peers}
        if len(parts) == 2 and parse_namespace(home.namespace).platform.default_schema:
            prefixes = {tuple(each[:1]) for each in peers if len(each) > 1}  # Here two parts are database and table.
        return (*prefixes.pop(), *parts) if len(prefixes) == 1 else None
