"""Takes over OpenMetadata's OpenLineage settings, without undoing anything that was set in Lineway."""

from pydantic import ValidationError

from lineway.integrations.openmetadata.entities import Payload
from lineway.rules.naming.settings import LineageSettings, mapping_key

SETTINGS_ROUTE = "/system/settings/openLineageSettings"
_DEFAULTS = LineageSettings()


class TheirSettings(Payload):
    """`enabled` is left out, since a team turns OpenMetadata's endpoint off when Lineway has replaced it."""

    auto_create_entities: bool | None = None
    default_pipeline_service: str | None = None
    namespace_to_service_mapping: dict[str, str] | None = None
    event_type_filter: list[str] | None = None


class SettingsDocument(Payload, rename=None):
    config_value: TheirSettings


def merge_settings(ours: LineageSettings, theirs: TheirSettings) -> tuple[dict[str, object], list[str]]:
    """Return the merged settings as JSON, and a remark on each difference."""
    remarks = []
    mapping = dict(ours.namespace_to_service_mapping)
    for namespace, service in (theirs.namespace_to_service_mapping or {}).items():
        key = mapping_key(namespace)
        if not _is_valid({"namespaceToServiceMapping": {key: service}}):
            remarks.append(f"Left out the mapping of {key!r} to {service!r}, which Lineway cannot take")
        elif key not in mapping:
            mapping[key] = service.strip()
            remarks.append(f"Mapped {key} to {service}")
        elif mapping[key] != service.strip():
            remarks.append(f"Kept {key} mapped to {mapping[key]}; OpenMetadata has {service}")
    merged, defaults = ours.model_dump() | {"namespaceToServiceMapping": mapping}, _DEFAULTS.model_dump()
    for name, value in {
        "autoCreateEntities": theirs.auto_create_entities,
        "defaultPipelineService": theirs.default_pipeline_service,
    }.items():
        if value == merged[name] or not _is_valid({name: value}):
            continue
        if merged[name] == defaults[name]:
            merged[name] = value
            remarks.append(f"Set {name} to {value}")
        else:
            remarks.append(f"Kept {name} as {merged[name]}; OpenMetadata has {value}")
    # OpenMetadata takes each event alone. Lineway adds up a run's events, so any filter would only lose lineage.
    if theirs.event_type_filter and theirs.event_type_filter != ["COMPLETE"]:
        remarks.append(f"Left out eventTypeFilter ({', '.join(theirs.event_type_filter)})")
    return merged, remarks


def _is_valid(values: dict[str, object]) -> bool:
    try:
        LineageSettings.model_validate(values)
    except ValidationError:
        return False
    return True
