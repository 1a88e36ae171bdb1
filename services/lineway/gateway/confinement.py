"""Holds an event to the job namespaces and datasets that its token is confined to."""

from collections.abc import Iterator

import msgspec
from msgspec import Raw

from lineway.auth.callers import Caller
from lineway.base.errors import ForbiddenError
from lineway.ingest.stages import resolving
from lineway.rules.lineage.datasets import ONLY_READ_FACET, Mentions, parse_dataset
from lineway.rules.lineage.facts import NOTHING
from lineway.rules.lineage.memo import memo
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.identities import Namer
from lineway.rules.naming.patterns import FqnPatterns
from lineway.rules.naming.settings import NamingRules
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.events import Dataset, Envelope, Event, parse_event
from lineway.rules.openlineage.facets import ancestors, by_name, read

_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_array = msgspec.json.Decoder(list[Raw]).decode


def confine(event: Event, caller: Caller, rules: NamingRules) -> Event:
    """Raises ForbiddenError, or returns the event to store, in which inputs that it may not describe are marked."""
    if caller.namespaces is not None:
        _require_namespaces(event.envelope, caller.namespaces)
    if caller.datasets is None:
        return event
    with resolving:
        memo.trim()
        foreign_inputs = _check_datasets(event.envelope, caller.datasets, Namer(rules))
    return _mark_inputs(event, foreign_inputs) if foreign_inputs else event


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
    job_namespace = envelope.job.namespace if envelope.job else ""

    def first_outside(addresses: Iterator[Address]) -> str | None:
        return next(
            (each.fqn for each in map(namer.identify, addresses) if not patterns.match(each.fqn, each.kind)), None
        )

    written = (envelope.outputs or ()) if envelope.job else [envelope.dataset]
    for addresses in (*(_spoken_of(each, job_namespace) for each in written), _declared_targets(envelope)):
        if fqn := first_outside(addresses):
            raise ForbiddenError(f"The token may not write or describe {fqn!r}: it matches none of its `datasets`")
    inputs = (envelope.inputs or ()) if envelope.job else ()
    return [index for index, each in enumerate(inputs) if first_outside(_spoken_of(each, job_namespace))]


def _spoken_of(dataset: Dataset | None, job_namespace: str) -> Iterator[Address]:
    """Yields the dataset itself, all that its symlinks say it is, and what it was before a rename."""
    if parsed := dataset and parse_dataset(dataset, job_namespace):
        linked = (address for each in parsed.sightings for address in (each.subject, each.location))
        output = parsed.as_output
        for address in dict.fromkeys((output.address, output.table, output.previous or NOTHING, *linked)):
            if address != NOTHING:
                yield parsed.mentions.addresses[address]


def _declared_targets(envelope: Envelope) -> Iterator[Address]:
    if envelope.job and (lineage := read(by_name(envelope.job.facets), "lineage", shapes.Lineage, salvage=True)):
        yield from filter(None, map(Mentions(envelope.job.namespace).address, lineage.entries or ()))


def _mark_inputs(event: Event, indexes: list[int]) -> Event:
    """The mark is in the event itself, so that it holds in a replay too, whatever has become of the token."""
    document = _decode_object(event.body)
    inputs: list[object] = list(bodies := _decode_array(document["inputs"]))
    for index in indexes:
        dataset = _decode_object(bodies[index])
        facets = by_name(dataset.get("facets", Raw(b"null")))
        inputs[index] = dataset | {"facets": {**facets, ONLY_READ_FACET: {}}}
    return parse_event(msgspec.json.encode(document | {"inputs": inputs}), event.token)
