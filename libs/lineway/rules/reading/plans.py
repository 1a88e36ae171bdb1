"""Chooses the schemas that a variant's script is analysed with: those that held when it last ran."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from lineway.rules.lineage.evidence import Column, Profile
from lineway.rules.lineage.facts import NOTHING
from lineway.rules.producers.recognition import Producer
from lineway.rules.reading.locating import Located
from lineway.rules.reading.questions import Question
from lineway.rules.reading.scripts import VIEW_JOB, RunScript
from lineway.rules.reading.timelines import TableSchemas
from lineway.rules.sql.results import Analysis, Name, Schema, TablesNamed

_NOTHING_KNOWN = TableSchemas([], [], frozenset())
_A_TABLE = Schema((), complete=False)


@dataclass(slots=True)
class Plan:
    question: Question
    states: dict[int, int]  # For each address, this gives the state in which its schemas were used.
    reads: set[int]  # The result columns of other SQL count for these addresses.
    makes: dict[Name, int]
    adds_columns: bool  # The tables that it makes get more columns than its SQL shows.
    settled: bool  # A later run would be given the same schemas.

    def results(self, analysis: Analysis) -> dict[int, Profile]:
        """Describes each table that the script makes by its result columns."""
        found = {}
        for write in analysis.writes:
            if write.table in self.makes and (names := [name for name in write.columns if name]):
                whole = write.complete and not self.adds_columns
                profile = Profile(list(map(Column, names))) if whole else Profile(mapped_columns=names)
                found[self.makes[write.table]] = profile
        return found


def made_from(
    script: RunScript, named: TablesNamed, located: Located, assets: Mapping[int, int]
) -> set[tuple[int, int]]:
    """Pairs each asset whose result columns count for the script with each asset that the script makes."""
    reads, makes = _roles(script, named, located)
    return {(assets[a], assets[b]) for a in reads & assets.keys() for b in assets.keys() & makes.values()}


def plan_analysis(
    script: RunScript,
    named: TablesNamed,
    located: Located,
    times: tuple[datetime, datetime],
    assets: Mapping[int, int],
    schemas: Mapping[int, TableSchemas],
    profiles: Mapping[int, Profile],
) -> Plan:
    """`times` are those of the variant's first and last run. An address that has no asset yet has no schema."""
    (first_seen, last_seen), (reads, makes) = times, _roles(script, named, located)
    made = {assets.get(address) for address in makes.values()}
    given, states, settled = [], {}, True
    for name in sorted(located.tables.keys() & {*named.schemas_wanted, *named.maybe_temporary, located.target}):
        address = located.tables[name].id
        known = schemas.get(assets.get(address, NOTHING), _NOTHING_KNOWN)
        if address not in reads:
            timeline, states[address] = known.without_results, known.state_without_results
        elif known.cycle.isdisjoint(made):
            timeline, states[address] = known.timeline, known.state
        else:
            timeline, states[address] = known.before(first_seen), known.state_in_cycle
        settled &= last_seen >= timeline.changes[-1][0]
        own = profiles.get(script.own_schemas.get(address, NOTHING)) if name != located.target else None
        given.append((name, _best(timeline.at(last_seen) or _A_TABLE, own, script.producer)))
    question = Question(script.texts, script.dialect, tuple(given), located.target)
    return Plan(question, states, reads, makes, script.job_type == "SNAPSHOT", settled)


def _roles(script: RunScript, named: TablesNamed, located: Located) -> tuple[set[int], dict[Name, int]]:
    made = set(named.makes)
    if located.target and (script.producer == Producer.DBT or script.job_type == VIEW_JOB):
        made.add(located.target)
    read = {*named.reads, *named.maybe_temporary, *(old for old, _ in named.renames), *(set(named.writes) - made)}
    tables = located.tables
    return {tables[name].id for name in read & tables.keys()}, {name: tables[name].id for name in made & tables.keys()}


def _best(known: Schema, own: Profile | None, producer: Producer) -> Schema:
    """Airflow reads an input's schema from the database as the task runs, so nothing is better.

    dbt's typed one is from catalog.json, which may be old, or from a YAML file, which may list only some columns.
    """
    if not own or not own.columns or not any(column.type for column in own.columns):
        return known
    names = tuple(column.name for column in own.columns)
    knows_more = known.complete or not {name.lower() for name in names}.issuperset(map(str.lower, known.columns))
    return known if producer == Producer.DBT and knows_more else Schema(names, complete=True)
