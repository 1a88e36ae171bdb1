"""A plain model of the edges in docs/lineage-rules.md: one function for each rule, run by run, by brute force.

It imports nothing from Lineway. Tables are single words, and times are numbers, called ticks.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from math import inf as NEVER
from typing import NamedTuple

DAY = 144  # in ticks
BASES = ("assumed", "reported")
DIRECT = ("IDENTITY", "TRANSFORMATION", "AGGREGATION")


class Link(NamedTuple):
    """One entry of column lineage. With no `target`, it is listed under `dataset`."""

    table: str
    source: str
    target: str | None
    subtype: str = "IDENTITY"
    masking: bool = False


class Output(NamedTuple):
    table: str
    change: str | None = None  # OVERWRITE, RENAME and so on
    links: tuple[Link, ...] = ()
    previous: str | None = None
    schema: tuple[str, ...] | None = None


class Event(NamedTuple):
    run: str | None  # A job event has none.
    tick: int
    kind: str = "COMPLETE"
    inputs: tuple[str, ...] = ()
    outputs: tuple[Output, ...] = ()
    job: str = "load"
    parent: tuple[str, str] | None = None  # its job and its run
    spark: bool = False
    failed_extraction: bool = False


class Correction(NamedTuple):
    kind: str
    subject: str


@dataclass(eq=False)
class Run:
    """What a run reports adds up across its events."""

    events: list[Event]

    def __post_init__(self):
        self.job = self.events[0].job
        self.parent = next((event.parent for event in self.events if event.parent), None)
        self.pipeline = self.parent[0] if self.parent else self.job
        self.began, self.ended = min(e.tick for e in self.events), max(e.tick for e in self.events)
        self.outputs = [output for event in self.events for output in event.outputs]


def runs_of(events):
    """Job events that state the same lineage are one statement, which holds from the first of them to the last."""
    return [Run(own) for own in grouped((event.run or stated(event), event) for event in events).values()]


def stated(event):
    outputs = {
        output._replace(links=frozenset(whole_table_once(output.links)), schema=output.schema if output.links else None)
        for output in event.outputs
    }
    return event.job, event.spark, frozenset(event.inputs), frozenset(outputs)


def completed(run):
    """A run's state is the worst that it has reported, and a job event has none."""
    kinds = {event.kind for event in run.events if event.run}
    return "COMPLETE" in kinds and not kinds & {"FAIL", "ABORT"}


def failed_extraction(run):
    return any(event.failed_extraction for event in run.events)


def changes(run, target):
    return {output.change for output in run.outputs if output.table == target}


def targets(run):
    """There is no edge into an output that the run drops."""
    return {output.table for output in run.outputs if "DROP" not in changes(run, output.table)}


def mentioned(run, target):
    """These are the tables that the target's column lineage names, and its name before a rename."""
    own = [output for output in run.outputs if output.table == target]
    return {link.table for output in own for link in output.links} | {o.previous for o in own if o.previous}


def inputs(run):
    """A source that only column lineage or a rename names is an input too."""
    listed = {table for event in run.events for table in event.inputs}
    return listed.union(*(mentioned(run, output.table) for output in run.outputs))


def sources(run, target):
    """Column lineage connects what it mentions, the rest connects to all on the other side, and nothing to itself."""
    unmentioned = inputs(run).difference(*(mentioned(run, each) for each in targets(run)))
    return (mentioned(run, target) | unmentioned if mentioned(run, target) else inputs(run)) - {target}


def whole_table_once(links):
    """An INDIRECT source that is repeated under every column affects the whole table."""
    columns = {link.target for link in links if link.target}
    return [
        link._replace(target=None)
        if link.subtype not in DIRECT and all(link._replace(target=column) in links for column in columns)
        else link
        for link in links
    ]


def column_edges(run, source, target):
    """The result is {(source column, target column, type): (subtypes, masking)}."""
    found = grouped(
        ((link.source, link.target, "DIRECT" if link.subtype in DIRECT else "INDIRECT"), link)
        for output in run.outputs
        for link in whole_table_once(output.links)
        if (link.table, output.table) == (source, target)
    )
    return {key: ({link.subtype for link in own}, any(link.masking for link in own)) for key, own in found.items()}


def replaces(run, target):
    """Spark must say OVERWRITE. A write that reads its target, renames it or has no source replaces nothing."""
    if not completed(run) or target not in targets(run) or not sources(run, target) or failed_extraction(run):
        return False
    appends = any(event.spark for event in run.events) and "OVERWRITE" not in changes(run, target)
    return not appends and "RENAME" not in changes(run, target) and target not in inputs(run)


def untraced(run, target):
    """These columns have no source. The result is None unless an event gave both the schema and column lineage."""
    own = [output for output in run.outputs if output.table == target]
    if not (described := [output for output in own if output.schema and output.links]):
        return None
    listed = {name for each in described for name in each.schema if all(link.target != name for link in each.links)}
    return listed - {link.target for output in own for link in whole_table_once(output.links)}


def replaces_column(run, target, column):
    """A write leaves alone the edges of a column that it does not trace, unless its schema lacks the column."""
    traced = {key[1] for source in sources(run, target) for key in column_edges(run, source, target)}
    left_open = untraced(run, target) if traced else None
    return column in traced or (left_open is not None and column not in left_open)


def basis(run, source, target):
    """An edge is reported if column lineage or a rename names it, or if the run has one input and one output."""
    written = {output.table for output in run.outputs}
    lone = len(written) == 1 and len(inputs(run) - written) == 1
    return "reported" if lone or source in mentioned(run, target) else "assumed"


def attempt_began(run, runs):
    """An attempt is all of a job's runs under one parent run, or a lone run."""
    return min(o.began for o in runs if o is run or (run.parent and (o.job, o.parent) == (run.job, run.parent)))


def hidden(run, source, target, corrections, now):
    """A deletion hides what was reported until it was made. A suppression hides an edge for good."""
    deletions = {("delete-pipeline", run.pipeline), ("delete-asset", source), ("delete-asset", target)}
    return ("suppress-edge", f"{source}>{target}") in corrections or (run.ended < now and deletions & corrections)


def retired(run, corrections, now):
    """The edges of a retired job or pipeline end then, whatever it reports later."""
    return now if {("retire-job", run.job), ("retire-pipeline", run.pipeline)} & corrections else NEVER


def superseded(seen, replacing, runs, at):
    """Only the same job supersedes, in an attempt that began after the edge was last seen."""
    last_seen, job = min(at, max(run.ended for run in seen)), (seen[0].pipeline, seen[0].job)
    later = [run for run in replacing if (run.pipeline, run.job) == job and attempt_began(run, runs) > last_seen]
    return min((run.ended for run in later), default=NEVER)


def descriptions(by_job, source, target, key, at):
    """Each job's newest run describes a column edge, which is masked only if every job masks it.

    Lineway breaks a tie by content, so this gives every (subtypes, masking) that a tie allows.
    """
    newest = [
        [column_edges(run, source, target)[key] for run in seen if run.ended >= min(at, max(o.ended for o in seen))]
        for seen in by_job
    ]
    return {
        (tuple(sorted(set().union(*(subtypes for subtypes, _ in chosen)))), all(masking for _, masking in chosen))
        for chosen in product(*newest)
    }


def edges(events, corrections, now, at=NEVER):
    """The result is {(source, target, pipeline): edge}, as it stood at `at`. Corrections were made at `now`.

    A run counts from its first event to its last, with all that it reports in any of them.
    """
    runs = [run for run in runs_of(events) if run.began <= at]
    horizon = min(at, now + DAY)  # What is dated over a day ahead supersedes nothing yet.

    def edge(source, target, seen):
        replacing = [run for run in runs if replaces(run, target)]
        jobs = grouped((run.job, run) for run in seen)
        ends = {
            job: min(superseded(own, replacing, runs, at), retired(own[0], corrections, now))
            for job, own in jobs.items()
        }
        columns = {}
        for key, having in grouped((key, run) for run in seen for key in column_edges(run, source, target)).items():
            rewriting = [run for run in replacing if replaces_column(run, target, key[1])]
            copying = [
                own
                for job, own in grouped((run.job, run) for run in having).items()
                if min(ends[job], superseded(own, rewriting, runs, at)) > horizon
            ]
            if copying:
                columns[key] = descriptions(copying, source, target, key, at)
        # The strongest basis counts, among the runs that stand as long as the edge does.
        bases = [
            kind
            for (job, kind), own in grouped(((run.job, basis(run, source, target)), run) for run in seen).items()
            if (end := min(ends[job], superseded(own, replacing, runs, at))) > horizon or end == max(ends.values())
        ]
        return {
            "basis": max(bases, key=BASES.index),
            "firstSeen": min(run.began for run in seen),
            "lastSeen": min(at, max(run.ended for run in seen)),
            "supersededAt": max(ends.values()) if max(ends.values()) <= horizon else None,
            "columns": columns,
        }

    sightings = grouped(
        ((source, target, run.pipeline), run)
        for run in runs
        for target in targets(run)
        for source in sources(run, target)
        if not hidden(run, source, target, corrections, now)
    )
    return {key: edge(*key[:2], seen) for key, seen in sightings.items()}


def grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
