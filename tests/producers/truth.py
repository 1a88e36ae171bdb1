"""`captures()` gives each capture's events, with what its job truly does.

captures/JOB.truth.yaml belongs to every captures/SETUP/JOB.jsonl.gz. It is model-labelled from the job's code, so it
also holds what the producer leaves out. A table is named by the end of its FQN, and words are split as in a shell.

    tables      table: its columns. Views, topics and folders count. CTEs, temporary tables, ephemeral models and
                tables that one script both makes and renames do not: their sources feed their targets.
    gone        These tables were dropped or renamed before the job ended. No other table or column ever changed.
    edges       target: source: `a>b` if the value of b comes from a, or a bare `a` if the statement only joins,
                filters, groups, sorts or branches on a, or names it and does not use it.
    reads       table: columns that a statement names to feed no other table, as a test or a MERGE's target does.
    dashboards  dashboard: the tables that it shows.
    unused      table: columns of a table that is read, which no statement names and no `*` selects.

A column that only passes through a `*`, and is then left behind, is neither a dependency nor unused.
"""

import shlex
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.producers.graph import CAPTURES, read_capture


class Dependency(NamedTuple):
    source: str
    source_column: str
    target: str
    target_column: str | None  # It is None where the source column gives no value.


class Truth(NamedTuple):
    tables: dict[str, list[str]]
    gone: set[str]
    dependencies: set[Dependency]
    reads: set[tuple[str, str]]
    dashboards: dict[str, list[str]]
    unused: set[tuple[str, str]]

    @property
    def edges(self):
        return {(each.source, each.target) for each in self.dependencies}

    def table_of(self, fqn):
        """Return the table that an asset's FQN names, or None if it names no true table."""
        plain = fqn.replace('"', "")
        return max((name for name in self.tables if plain.endswith((f".{name}", f"/{name}"))), key=len, default=None)


class Capture(NamedTuple):
    name: str  # This is SETUP/JOB, which suits a test's id.
    path: Path

    @property
    def job(self):
        return self.name.rpartition("/")[2]

    def load(self):
        """Return (events, truth)."""
        return read_capture(self.path), read_truth(self.job)


def captures():
    paths = sorted(CAPTURES.rglob("*.jsonl.gz"))
    return [Capture(path.relative_to(CAPTURES).as_posix().removesuffix(".jsonl.gz"), path) for path in paths]


def read_truth(job):
    labels = yaml.safe_load((CAPTURES / f"{job}.truth.yaml").read_text())

    def columns(section):
        return {(table, column) for table, words in labels.get(section, {}).items() for column in shlex.split(words)}

    return Truth(
        tables={table: shlex.split(words) for table, words in labels["tables"].items()},
        gone=set(labels.get("gone", [])),
        dependencies={
            Dependency(source, source_column, target, target_column or None)
            for target, sources in labels["edges"].items()
            for source, words in sources.items()
            for source_column, _, target_column in (word.partition(">") for word in shlex.split(words))
        },
        reads=columns("reads"),
        dashboards=labels.get("dashboards", {}),
        unused=columns("unused"),
    )
