"""Runs in the environment of OpenMetadata's own client. Reads a JSON task, and prints its findings."""

import json
import sys

from metadata.generated.schema.api.data.createPipeline import CreatePipelineRequest
from metadata.generated.schema.api.lineage.addLineage import AddLineageRequest
from metadata.generated.schema.api.lineage.openlineage.openLineageResponse import OpenLineageResponse
from metadata.generated.schema.api.services.createPipelineService import CreatePipelineServiceRequest
from metadata.generated.schema.configuration.openLineageSettings import OpenLineageSettings
from metadata.generated.schema.entity.data.container import Container
from metadata.generated.schema.entity.data.pipeline import Pipeline
from metadata.generated.schema.entity.data.table import Table
from metadata.generated.schema.entity.data.topic import Topic
from metadata.generated.schema.entity.services.connections.metadata.openMetadataConnection import OpenMetadataConnection
from metadata.generated.schema.entity.services.databaseService import DatabaseService
from metadata.generated.schema.entity.services.messagingService import MessagingService
from metadata.generated.schema.type.entityLineage import EntityLineage, LineageDetails
from metadata.ingestion.ometa.ometa_api import OpenMetadata

REQUESTS = {
    "/api/v1/lineage": AddLineageRequest,
    "/api/v1/pipelines": CreatePipelineRequest,
    "/api/v1/services/pipelineServices": CreatePipelineServiceRequest,
}


def connect(url, token, check_version):
    settings = {"hostPort": f"{url}/api", "authProvider": "openmetadata", "securityConfig": {"jwtToken": token}}
    return OpenMetadata(OpenMetadataConnection.model_validate(settings | {"enableVersionValidation": check_version}))


def kept(model, value):
    """What is left of `value` after the model has read it."""
    return model.model_validate(value).model_dump(mode="json", exclude_unset=True)


def main(task):
    catalog, lineway = connect(*task["catalog"], True), connect(*task["lineway"], False)
    listed = {
        kind.__name__: [each.fullyQualifiedName.root for each in catalog.list_all_entities(kind, fields, limit=2)]
        for kind, fields in {
            Table: ["columns"],
            Topic: ["messageSchema"],
            Container: ["dataModel"],
            Pipeline: None,
            DatabaseService: None,
            MessagingService: None,
        }.items()
    }
    source, target, other = (catalog.get_by_name(Table, name, fields=["columns"]).id.root for name in task["tables"])
    published = catalog.get_lineage_edge(str(source), str(target))["edge"]
    LineageDetails.model_validate(published)
    drawn = {"fromEntity": {"id": other, "type": "table"}, "toEntity": {"id": source, "type": "table"}}
    catalog.add_lineage(AddLineageRequest(edge=drawn), return_lineage=False)
    OpenLineageSettings.model_validate(catalog.client.get("/system/settings/openLineageSettings")["config_value"])

    by_name = lineway.get_lineage_by_name(Table, task["tables"][1], up_depth=2)
    pipeline = by_name["upstreamEdges"][0]["lineageDetails"]["pipeline"]["fullyQualifiedName"]
    replies = [by_name, lineway.get_lineage_by_id(Table, by_name["entity"]["id"], up_depth=2)]
    replies.append(lineway.get_lineage_by_name(Pipeline, pipeline))
    accepted = lineway.client.post("/openlineage/lineage", json.dumps(task["event"]))
    return {
        "listed": listed,
        "published": published,
        "requests": [kept(REQUESTS[path], body) for path, body in task["requests"]],
        "replies": replies,
        "repliesAsRead": [kept(EntityLineage, reply) for reply in replies],
        "accepted": kept(OpenLineageResponse, accepted),
    }


print(json.dumps(main(json.load(sys.stdin))))
