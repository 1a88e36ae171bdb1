"""Defines a reading: the analysis of a variant's SQL, with the address that each name in it stands for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from lineway.rules.lineage.evidence import JobSql, Report
from lineway.rules.producers.dbt import STATEMENT_JOB
from lineway.rules.sql.results import Analysis, Name


class Locations(Struct, frozen=True, omit_defaults=True):
    """A name of the script that is in none of these fields is no dataset: a system table, say."""

    tables: tuple[tuple[Name, int], ...] = ()
    unknown: tuple[Name, ...] = ()  # These are tables, but nothing shows in which service or schema.
    absent: tuple[int, ...] = ()  # The run listed these addresses, and its SQL shows that they are no tables.
    unfed: tuple[int, ...] = ()  # The run listed these outputs, and its SQL only drops or alters them.


class Findings(Struct, frozen=True, omit_defaults=True):
    analysis: Analysis = Analysis()
    names: tuple[str, ...] = ()  # If some statement could not be read, these are all the names in the script's text.


class Reading(NamedTuple):
    findings: Findings
    locations: Locations

    def addresses(self) -> Iterator[int]:
        yield from (address for _, address in self.locations.tables)
        yield from (*self.locations.absent, *self.locations.unfed)


class RunSql(NamedTuple):
    """Holds what is known so far of a variant's SQL."""

    waiting: bool
    reading: Reading | None  # While the SQL waits, this may be the reading of the variant that the run had before.


def sql_of(reports: Sequence[Report]) -> list[JobSql]:
    """Gives the statements that a run is to be judged by.

    An event with no datasets may not show its dialect, and Airflow's first may hold a template, so those that have
    datasets come first. One of dbt's statements counts for its node's run, and not for its own.
    """
    given = [(report, report.sql) for report in reports if report.sql]
    if given and any(sql.step for _, sql in given):
        is_statement = any(report.job_type == STATEMENT_JOB for report in reports)
        return [] if is_statement else [sql for _, sql in given if sql.step]
    return [sql for report, sql in given if report.inputs or report.outputs] or [sql for _, sql in given]
