"""Creates Lineway's topics, and sees to it that Kafka does not delete from them by itself."""

import structlog
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import (
    InvalidConfigurationError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    TopicAuthorizationFailedError,
    for_code,
)

from lineway.base.config import KafkaConfig
from lineway.base.errors import LinewayError
from lineway.stream.kafka import Names, admin_client

# The first is far above the events topic's limit, so that any accepted event also fits as facts or as a dead letter.
_INTERNAL_MESSAGE_BYTES = [64 << 20, 20 << 20, 8 << 20, 2 << 20, 1 << 20]
_NO_RETENTION = {"retention.ms": "-1", "retention.bytes": "-1"}
_SETTING_REFUSED = (InvalidConfigurationError.errno, PolicyViolationError.errno)
_TOPIC_LEVEL = 1  # This is Kafka's `config_source` for a value that is not inherited from the broker.
_log = structlog.get_logger()

Choices = dict[str, list[str]]  # These are the values of each topic setting, best first.


async def create_topics(config: KafkaConfig) -> list[str]:
    """Creates the topics that are missing and returns their names. Existing topics need no right to create."""
    names, created = Names(config), []
    async with admin_client(config) as admin:
        existing = await admin.list_topics()
        replicas = await _replicas(admin, config)
        for name in names.topics:
            sizes = [config.max_event_bytes] if name == names.events else _INTERNAL_MESSAGE_BYTES
            if name in existing:
                await _lift_retention(admin, name)
            elif await _create(admin, name, config.partitions, replicas, _wanted_settings(replicas, sizes)):
                created.append(name)
    return created


async def create_changes_topic(config: KafkaConfig) -> None:
    """It has one partition, so that it keeps the feed's order, and the broker's own retention."""
    name = Names(config).changes
    async with admin_client(config) as admin:
        if name not in await admin.list_topics():
            await _create(admin, name, 1, await _replicas(admin, config), {"cleanup.policy": ["delete"]})


async def _replicas(admin: AIOKafkaAdminClient, config: KafkaConfig) -> int:
    return config.replication_factor or min(3, len((await admin.describe_cluster())["brokers"]))


def _wanted_settings(replicas: int, message_bytes: list[int]) -> Choices:
    return {
        **{name: [value] for name, value in _NO_RETENTION.items()},
        "max.message.bytes": list(map(str, message_bytes)),
        "min.insync.replicas": [str(max(1, replicas - 1))],
        # Compaction or an unclean election, if the broker defaults to them, could drop acknowledged events.
        "cleanup.policy": ["delete"],
        "unclean.leader.election.enable": ["false"],
        # Messages are dated on arrival, so that a producer's clock does not decide how long they seem to have waited.
        "message.timestamp.type": ["LogAppendTime"],
    }


async def _create(admin: AIOKafkaAdminClient, name: str, partitions: int, replicas: int, wanted: Choices) -> bool:
    """Managed brokers forbid some settings, so after a refusal it keeps the best of each that a dry run accepts."""

    async def attempt(settings: dict[str, str], dry_run: bool = False) -> tuple[int, str]:
        topic = NewTopic(name, partitions, replicas, topic_configs=settings)
        (result,) = (await admin.create_topics([topic], validate_only=dry_run)).to_object()["topic_errors"]
        return result["error_code"], result.get("error_message") or ""

    best = {setting: values[0] for setting, values in wanted.items()}
    code, message = await attempt(best)
    if code in _SETTING_REFUSED:
        allowed: dict[str, str] = {}
        for setting, values in wanted.items():
            for value in values:
                if (await attempt(allowed | {setting: value}, dry_run=True))[0] not in _SETTING_REFUSED:
                    allowed[setting] = value
                    break
        _log.warning("the broker refuses some topic settings", topic=name, refused=dict(best.items() - allowed.items()))
        code, message = await attempt(allowed)
    if code == TopicAuthorizationFailedError.errno:
        raise LinewayError(
            f"Lineway's Kafka user can neither see nor create the topic {name}. Have it created, and grant the user "
            "Read and Write on it; docs/deployment.md lists the settings and ACLs."
        )
    if code not in (0, TopicAlreadyExistsError.errno):
        raise for_code(code)(f"{name}: {message}")
    return code == 0


async def _lift_retention(admin: AIOKafkaAdminClient, name: str) -> None:
    """Lifts retention that a topic only inherits from the broker. A limit set on the topic is its owner's choice."""
    (reply,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    (resource,) = reply.to_object()["resources"]
    if resource["error_code"]:
        _log.warning("cannot check the topic's retention", topic=name, error=for_code(resource["error_code"]).message)
        return
    entries = resource["config_entries"]
    values = {entry["config_names"]: entry["config_value"] for entry in entries}
    if "compact" in (values.get("cleanup.policy") or ""):
        raise LinewayError(f"The topic {name} is compacted, which drops events. Set its cleanup.policy to delete.")
    own = {each["config_names"]: each["config_value"] for each in entries if each["config_source"] == _TOPIC_LEVEL}
    if _NO_RETENTION.keys() - own.keys():
        # The request replaces all of the topic's own settings, so it repeats them.
        settings = _NO_RETENTION | own
        (reply,) = await admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, name, settings)])
        if not reply.to_object()["resources"][0]["error_code"]:
            values |= settings
    if limits := {setting: values[setting] for setting in _NO_RETENTION if values.get(setting, "-1") != "-1"}:
        _log.warning("Kafka may delete unread events: set these to -1", topic=name, limits=limits)
