"""Holds an event to the job namespaces and datasets that its token is confined to."""

from collections.abc import Iterable

import msgspec
from msgspec import Raw

from lineway.auth.callers import Caller
from lineway.base.errors import ForbiddenError
from lineway.ingest.stages import resolving
from lineway.rules.lineage.datasets import ONLY_READ_FACET, ParsedDataset
from lineway.rules.lineage.evidence import Report, decode
from lineway.rules.lineage.reports import RunContext, parse_dataset_event, parse_report
from lineway.rules.lineage.resolve import read_run_facets
from lineway.rules.lineage.sql_evidence import CONFINED_FACET
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.identities import Namer
from lineway.rules.naming.patterns import FqnPatterns
from lineway.rules.naming.settings import NamingRules
from lineway.rules.openlineage.events import Envelope, Event, parse_event
from lineway.rules.openlineage.facets import ancestors, by_name

_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_array = msgspec.json.Decoder(list[Raw]).decode


def confine(event: Event, caller: Caller, rules: NamingRules) -> Event:
    """Raises ForbiddenError, or returns the event to store, in which what it may not describe is marked."""
    if caller.namespaces is not None:
        _require_namespaces(event.envelope, caller.namespaces)
    if caller.datasets is None:
        return event
    with resolving:
        foreign_inputs = _check_datasets(event.envelope, caller.datasets, Namer(rules))
    event = _mark_inputs(event, foreign_inputs) if foreign_inputs else event
    job = event.envelope.job
    return _mark_job(event) if job and "sql" in by_name(job.facets) else event


def _require_namespaces(envelope: Envelope, namespaces: frozenset[str]) -> None:
    job, run = envelope.job, envelope.run
    if job is None:
        raise ForbiddenError("A token that is confined to job namespaces cannot send dataset events")
    related = ancestors(by_name(run.facets)) if run else ()
    for namespace in (job.namespace, *(ancestor.namespace for ancestor in related if ancestor)):
        if namespace not in namespaces:
            raise ForbiddenError(f"The token does not cover the job namespace {namespace!r}")


def _check_datasets(envelope: Envelope, patterns: FqnPatterns, namer: Namer) -> list[int]:
    """Refuses an event that writes outside the patterns. Returns the indexes of the inputs that reach outside them."""

    def first_outside(addresses: Iterable[Address]) -> str | None:
        named = map(namer.identify, addresses)
        return next((each.fqn for each in named if not patterns.match(each.fqn, each.kind)), None)

    inputs, written = _read_and_written(envelope)
    if fqn := first_outside(written):
        raise ForbiddenError(f"The token may not write or describe {fqn!r}: it matches none of its `datasets`")
    return [index for index, each in enumerate(inputs) if first_outside(_spoken_of(each))]


def _read_and_written(envelope: Envelope) -> tuple[list[ParsedDataset | None], list[Address]]:
    """Reads the event as the resolver will, since what a name means depends on the producer."""
    if envelope.job is None:
        return [], _spoken_of(parse_dataset_event(envelope.dataset)[0] if envelope.dataset else None)
    context = read_run_facets(envelope.run.facets).context if envelope.run else RunContext()
    parsed = parse_report(envelope, envelope.job, context)
    own = parsed.mentions[0]
    report = next(decode(content.body, Report) for content in own.contents if content.id == parsed.report)
    written = [address for each in parsed.outputs for address in _spoken_of(each)]
    return parsed.inputs, written + [own.addresses[each.target] for each in report.declarations or ()]


def _spoken_of(dataset: ParsedDataset | None) -> list[Address]:
    """Lists the dataset itself, all that its symlinks say it is, and what it was before a rename."""
    if dataset is None:
        return []
    linked = (address for each in dataset.sightings for address in (each.subject, each.location))
    output = dataset.as_output
    named = dict.fromkeys((output.address, output.table, output.previous, *linked))
    return [dataset.mentions.addresses[address] for address in named if address]


def _mark_inputs(event: Event, indexes: list[int]) -> Event:
    """The mark is in the event itself, so that it holds in a replay too, whatever has become of the token."""
    document = _decode_object(event.body)
    inputs: list[object] = list(bodies := _decode_array(document["inputs"]))
    for index in indexes:
        dataset = _decode_object(bodies[index])
        facets = by_name(dataset.get("facets", Raw(b"null")))
        inputs[index] = dataset | {"facets": {**facets, ONLY_READ_FACET: {}}}
    return parse_event(msgspec.json.encode(document | {"inputs": inputs}), event.token)


def _mark_job(event: Event) -> Event:
    """SQL is read much later, and may name any table. The mark keeps it to the outputs that were checked here."""
    document = _decode_object(event.body)
    job = _decode_object(document["job"])
    marked = job | {"facets": {**by_name(job["facets"]), CONFINED_FACET: {}}}
    return parse_event(msgspec.json.encode(document | {"job": marked}), event.token)
