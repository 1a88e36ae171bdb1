"""These settings decide names. They are stored in the database and change while Lineway runs."""

from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, ValidationError, field_validator

from lineway.base.errors import LinewayError
from lineway.base.models import Model, Text
from lineway.rules.naming import fqn
from lineway.rules.naming.namespaces import parse_namespace, without_password

EventType = Literal["START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER"]
ServiceName = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]
PipelinePattern = Annotated[Text, StringConstraints(min_length=1, max_length=1024)]
SCOPE_MARK = "#"
MAX_RULES, MAX_TAG_RULES = 10_000, 1000
ColumnPattern = Annotated[Text, StringConstraints(min_length=1, max_length=150)]
TagList = Annotated[
    str, StringConstraints(pattern=r"^\s*[^\s\x00,:][^\x00]*$", max_length=1000)
]  # Commas separate them.


def mapping_key(key: str) -> str:
    """A key is a namespace, optionally followed by `#` and a job namespace."""
    namespace, mark, scope = without_password(key).partition(SCOPE_MARK)
    return parse_namespace(namespace).text + mark + scope


def _path_rule(rule: str) -> str:
    pattern = parse_namespace(f"file:{rule}" if rule.startswith("/") else rule)
    if "*" not in pattern.path or "*" in pattern.server:
        raise ValueError(f"{rule!r} must be a URI with * in its path alone, such as s3://bucket/out/*")
    return pattern.text


class LineageSettings(Model):
    model_config = ConfigDict(extra="forbid")

    enabled: bool = True
    auto_create_entities: bool = True
    default_pipeline_service: ServiceName = "openlineage"
    namespace_to_service_mapping: dict[Text, ServiceName] = Field({}, max_length=MAX_RULES)
    event_type_filter: list[EventType] = Field([], description="The event types that count. Empty means all.")
    path_rules: list[Annotated[Text, AfterValidator(_path_rule)]] = Field(
        [], max_length=MAX_RULES, description="URIs with `*`. All that one rule matches is one asset."
    )
    table_aliases: dict[Text, Text] = Field(
        {}, max_length=MAX_RULES, description="From the first parts of an FQN to as many parts that replace them."
    )
    pipeline_rules: dict[PipelinePattern, ServiceName] = Field(
        {},
        max_length=MAX_RULES,
        description="From a pattern with `*` for a pipeline's name, optionally with `#` and a namespace, to a name.",
    )
    tag_rules: dict[ColumnPattern, TagList] = Field(
        {}, max_length=MAX_TAG_RULES, description="From a column's name, in which `*` is any text, to its tags."
    )
    ownership_update_mode: Literal["replace", "append"] = Field(
        "replace", description="Accepted so that OpenMetadata's settings load. The newest owners always replace."
    )

    @field_validator("namespace_to_service_mapping", "table_aliases", "pipeline_rules", "tag_rules", mode="before")
    @classmethod
    def _null_is_no_entries(cls, value: object) -> object:
        return {} if value is None else value

    @field_validator("event_type_filter", "path_rules", mode="before")
    @classmethod
    def _null_is_no_items(cls, value: object) -> object:
        return [] if value is None else value

    @field_validator("namespace_to_service_mapping")
    @classmethod
    def _normalise_keys(cls, mapping: dict[str, str]) -> dict[str, str]:
        """Keys are stored normalised, which also drops any credentials in them."""
        normalised: dict[str, str] = {}
        for key, service in mapping.items():
            normal = mapping_key(key)
            if not normal or mapping_key(normal) != normal:
                raise ValueError(f"the key {normal!r} is not a namespace")
            if normal in normalised:
                raise ValueError(f"two keys both mean {normal!r}; keep one")
            normalised[normal] = service
        return normalised

    @field_validator("table_aliases")
    @classmethod
    def _check_aliases(cls, aliases: dict[str, str]) -> dict[str, str]:
        sources = {tuple(fqn.split(source.lower())) for source in aliases}
        if len(sources) < len(aliases):
            raise ValueError("two aliases differ only in case or quotes; keep one")
        for source, target in aliases.items():
            old, new = fqn.split(source), fqn.split(target.lower())
            if len(old) != len(new) or len(old) > 4 or not all([*old, *new]):
                raise ValueError(f"{source!r} and {target!r} need the same number of parts, from 1 to 4")
            if any(tuple(new[:length]) in sources for length in range(1, len(new) + 1)):
                raise ValueError(f"{target!r} is itself an alias; point {source!r} at the final name")
        return aliases


def checked_settings(values: dict[str, object]) -> LineageSettings:
    try:
        return LineageSettings.model_validate(values)
    except ValidationError as error:
        faults = (
            f"{' > '.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise LinewayError("; ".join(faults)) from None


class NamingRules(Model):
    """These rules and the catalog's entries are all that decides which asset an address names."""

    model_config = ConfigDict(frozen=True)  # Indexes are built once for each object.

    settings: LineageSettings = LineageSettings()
    catalog_services: dict[str, list[str]] = Field({}, description="Normalised namespace -> services recorded there.")
