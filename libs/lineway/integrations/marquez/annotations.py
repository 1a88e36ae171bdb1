"""Brings over the tags and descriptions that people set in Marquez, which no event holds.

A description goes in as a dataset or job event, so that it follows its asset through later mappings. A catalog entry
would also vouch for the asset's service, and so could close a blind spot that is real.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from lineway.base.errors import LinewayError, NotFoundError
from lineway.client import Lineway
from lineway.client.replies import AssetDetail, PipelineDetail
from lineway.integrations.marquez.api import Described
from lineway.rules.lineage.tags import tag_name

_PRODUCER = "urn:lineway:marquez-import"
_SCHEMA_URL = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
Json = dict[str, Any]


@dataclass
class Annotator:
    """It adds only what Lineway lacks, so a second import changes nothing."""

    client: Lineway
    on_left_out: Callable[[Described, str], None]
    brought: Counter[str] = field(default_factory=Counter)

    def annotate_dataset(self, dataset: Described) -> None:
        columns = dataset.fields or []
        if not (dataset.description or dataset.tags or any(each.description or each.tags for each in columns)):
            return None
        if not (asset := self._asset_of(dataset)):
            return self.on_left_out(dataset, "no run event names it")
        self._tag(dataset, asset)
        facets: Json = {}
        if dataset.description and not asset.description:
            facets["documentation"] = {"description": dataset.description}
        elif dataset.description and dataset.description != asset.description:
            self.on_left_out(dataset, "its description, because an event or the catalog gives another")
        lacking = {each.name for each in asset.columns if not each.description}
        if described := [each for each in columns if each.description and each.name in lacking]:
            facets["schema"] = {"fields": [{"name": each.name, "description": each.description} for each in described]}
        if facets and not asset.dropped:
            self._send("dataset", dataset, facets)
            self.brought["description"] += len(described) + ("documentation" in facets)
        return None

    def annotate_job(self, job: Described) -> None:
        if not (job.description or job.tags):
            return None
        if not (pipeline := self._pipeline_of(job)):
            # A job event cannot name a parent, so it would make a pipeline of a step.
            return self.on_left_out(job, "it is not a pipeline of its own") if job.tags else None
        facets: Json = {}
        if job.description and not pipeline.description:
            facets["documentation"] = {"description": job.description}
        held = [{"key": each.key, "value": each.value} for each in pipeline.tags]
        if added := [{"key": tag} for tag in job.tags or () if all(each["key"] != tag for each in held)]:
            facets["tags"] = {"tags": held + added}
        if facets:
            self._send("job", job, facets)
            self.brought.update(tag=len(added), description="documentation" in facets)
        return None

    def _asset_of(self, dataset: Described) -> AssetDetail | None:
        found = self.client.explain(dataset.namespace, dataset.name)
        try:
            return self.client.asset(found.asset) if found.seen and found.asset else None
        except NotFoundError:  # An admin has deleted it.
            return None

    def _pipeline_of(self, job: Described) -> PipelineDetail | None:
        alike = [] if job.parent_job_name else self.client.names(f"{job.namespace}/{job.name}", limit=20).hits
        same = (hit for hit in alike if (hit.namespace, hit.name) == (job.namespace, job.name))
        return next((self.client.pipeline(hit.fqn, hit.namespace) for hit in same), None)

    def _tag(self, dataset: Described, asset: AssetDetail) -> None:
        """A tag that a person has stopped in Lineway stays stopped."""
        if not (wanted := list(_tags_of(dataset))):
            return
        known = self.client.asset_tags(asset.fqn)
        said = {(each.column, each.tag) for each in known.tags if "person" in each.sources}
        said |= {(each.column, each.tag) for each in known.stops}
        for column, tag in wanted:
            if (column, tag_name(tag)) not in said:
                request = {"asset": asset.fqn, "column": column, "tag": tag, "reason": "Imported from Marquez"}
                try:
                    self.client.call("PUT", "/api/v1/tags", json=request)
                    self.brought["tag"] += 1
                except LinewayError as error:
                    if error.status not in (400, 404, 422):
                        raise
                    self.on_left_out(dataset, f"the tag {tag!r}: {error}")

    def _send(self, kind: str, subject: Described, facets: Json) -> None:
        origin = {"_producer": _PRODUCER, "_schemaURL": f"{_SCHEMA_URL}BaseFacet"}
        described = {name: origin | facet for name, facet in facets.items()}
        event = {
            "eventTime": subject.updated_at,
            "producer": _PRODUCER,
            "schemaURL": f"{_SCHEMA_URL}{kind.title()}Event",
            kind: {"namespace": subject.namespace, "name": subject.name, "facets": described},
        }
        self.client.call("POST", "/api/v1/lineage", json=event)


def _tags_of(dataset: Described) -> Iterator[tuple[str | None, str]]:
    yield from ((None, tag) for tag in dataset.tags or ())
    yield from ((column.name, tag) for column in dataset.fields or () for tag in column.tags or ())
