"""Apache Kafka in KRaft mode on loopback, from Maven Central's jars and conda-forge's Java."""

import base64
import os
import secrets
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lineway.local import conda, maven
from lineway.local.files import write_private
from lineway.local.ports import LOOPBACK, remembered_ports
from lineway.local.server import LocalServer

JAVA = "openjdk=21"
# To make it, run: python -m lineway.local.maven org.apache.kafka:kafka_2.13:VERSION org.slf4j:slf4j-simple:1.7.36
PINS = Path(__file__).with_name("kafka.pins")
JAVA_OPTIONS = [
    "-Xms128m",
    "-Xmx768m",
    # The broker mostly waits for the disk: quick start-up and few threads are worth more than peak speed.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss.SSS",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
]
USER = "lineway"
READY_LINE = b"Kafka Server started"
SETTINGS = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "auto.create.topics.enable": "false",
    "log.flush.interval.messages": "1",
    # Lineway itself deletes what Postgres holds, so waiting events survive however long the broker is left off.
    "log.retention.ms": "-1",
    "log.segment.bytes": str(2**28),
    "offsets.retention.minutes": str(10 * 365 * 24 * 60),
    "offsets.topic.num.partitions": "1",
    "log.cleaner.dedupe.buffer.size": str(2**23),
    "group.initial.rebalance.delay.ms": "0",
    # A broker serves only after a few heartbeats, and, if it was killed, once its last session has expired.
    "broker.heartbeat.interval.ms": "250",
    "broker.session.timeout.ms": "6000",
}


def new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


@dataclass(frozen=True)
class Membership:
    """A node's place in a cluster. Node N's controller listens on `controller_ports[N]`."""

    cluster_id: str
    controller_ports: Sequence[int]
    node_id: int


class LocalKafka(LocalServer):
    """One broker. With `membership` it is a node of a cluster, and is ready only once most nodes are started.

    Clients and the controller log in as `USER` by SASL PLAIN, with the password generated in `password_file`.
    With `anonymous`, which a cluster needs, any user of the machine may connect.
    `extra_listeners` names further protocols to serve, such as SASL_SSL; their keys and users go in `settings`.
    `plugins` are jars or folders of classes that `settings` name.
    """

    name = "Kafka"
    _ports: dict[str, int]

    def __init__(
        self,
        data_dir: Path,
        settings: Mapping[str, str] | None = None,
        extra_listeners: Sequence[str] = (),
        membership: Membership | None = None,
        *,
        anonymous: bool = False,
        plugins: Sequence[Path] = (),
    ) -> None:
        super().__init__(data_dir)
        self._settings = SETTINGS | dict(settings or {})
        self.password_file = self.data_dir / "password"
        self.protocol = "PLAINTEXT" if anonymous else "SASL_PLAINTEXT"
        self._anonymous, self._plugins = anonymous, plugins
        self._protocols = [self.protocol, *extra_listeners]
        self._membership = membership
        self._topics_dir = self.data_dir / "topics"

    @property
    def bootstrap_servers(self) -> str:
        return self.address(self.protocol)

    def address(self, protocol: str) -> str:
        return f"{LOOPBACK}:{self._ports[protocol]}"

    def _launch(self) -> None:
        classpath = os.pathsep.join(map(str, [*maven.jars(PINS.read_text()), *self._plugins]))
        java = [str(conda.environment([JAVA]) / "bin" / "java"), *JAVA_OPTIONS]
        options = {"cwd": self.data_dir, "env": os.environ | {"CLASSPATH": classpath}, "umask": 0o077}
        self._ports = remembered_ports(self.data_dir, [*self._protocols, "CONTROLLER"])
        member = self._membership or Membership(new_cluster_id(), [self._ports["CONTROLLER"]], 0)
        settings = self._properties(member) | ({} if self._anonymous else self._login_properties())
        properties = self.data_dir / "server.properties"
        write_private(properties, "".join(f"{key}={value}\n" for key, value in settings.items()))
        if not (self._topics_dir / "meta.properties").exists():
            format_folder = ["kafka.tools.StorageTool", "format", f"--cluster-id={member.cluster_id}", "--config"]
            self._set_up([*java, *format_folder, properties], **options)
        self._spawn([*java, "kafka.Kafka", properties], **options)

    def _properties(self, member: Membership) -> dict[str, str]:
        listeners = [f"{protocol}://{self.address(protocol)}" for protocol in self._protocols]
        controllers = [f"{LOOPBACK}:{port}" for port in member.controller_ports]
        copies = min(len(controllers), 3)
        return {
            "node.id": str(member.node_id),
            "controller.quorum.voters": ",".join(f"{node}@{address}" for node, address in enumerate(controllers)),
            "listeners": ",".join([*listeners, f"CONTROLLER://{controllers[member.node_id]}"]),
            "listener.security.protocol.map": ",".join(
                [f"CONTROLLER:{self.protocol}", *(f"{p}:{p}" for p in self._protocols)]
            ),
            "inter.broker.listener.name": self.protocol,
            # The path is relative, since a properties file would misread a comma, backslash or accent in it.
            "log.dirs": self._topics_dir.name,
            "default.replication.factor": str(copies),
            "offsets.topic.replication.factor": str(copies),
            "min.insync.replicas": str(copies // 2 + 1),
        } | self._settings

    def _login_properties(self) -> dict[str, str]:
        if not self.password_file.exists():
            write_private(self.password_file, secrets.token_hex(32))
        password = self.password_file.read_text().strip()
        login = (
            "org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'username="{USER}" password="{password}" user_{USER}="{password}";'
        )
        return {
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "sasl.mechanism.controller.protocol": "PLAIN",
            "listener.name.sasl_plaintext.plain.sasl.jaas.config": login,
            "listener.name.controller.plain.sasl.jaas.config": login,
        }

    def _is_ready(self) -> bool:
        return READY_LINE in self.log_file.read_bytes()
