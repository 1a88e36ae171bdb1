"""compose.yaml without Docker: as Compose reads it, and with each service's own command run as a local process."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from lineway.local.kafka import LocalKafka
from lineway.local.ports import LOOPBACK, free_port
from tests.support.events import event, fqn
from tests.support.running import Lineway, eventually
from tests.support.up import LINEWAY

ROOT = Path(__file__).parents[2]
WITH_KAFKA = ["compose.yaml"]
WITHOUT_KAFKA = ["compose.yaml", "deploy/compose.no-kafka.yaml"]


def compose_config(tools, files, password, profile=""):
    command = [tools / "docker-compose", f"--env-file={os.devnull}", *(f"--file={file}" for file in files)]
    environment = {"POSTGRES_PASSWORD": password, "COMPOSE_PROFILES": profile}
    return subprocess.run(
        [*command, "config", "--format=json"], cwd=ROOT, env=environment, capture_output=True, text=True
    )


def compose_services(tools, files, password="secret", profile=""):
    result = compose_config(tools, files, password, profile)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def test_there_is_no_default_password(tools):
    result = compose_config(tools, WITH_KAFKA, password="")

    assert result.returncode != 0
    assert "POSTGRES_PASSWORD" in result.stderr


def test_only_the_proxy_is_published_so_every_other_service_can_be_scaled(tools):
    services = compose_services(tools, WITH_KAFKA)

    assert set(services) == {"postgres", "kafka", "migrate", "gateway", "resolver", "writer", "api", "proxy"}
    published = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])]
    assert published == [("proxy", LOOPBACK)]
    assert not any("container_name" in service for service in services.values())


def test_without_kafka_there_are_no_workers_and_no_broker(tools):
    services = compose_services(tools, WITHOUT_KAFKA)

    assert set(services) == {"postgres", "migrate", "gateway", "api", "proxy"}
    assert "kafka:9092" not in json.dumps(services)


@pytest.mark.parametrize("files", [WITH_KAFKA, WITHOUT_KAFKA], ids=["kafka", "no kafka"])
def test_profiles_add_their_services(tools, files):
    added = set(compose_services(tools, files, profile="airflow,openmetadata")) - set(compose_services(tools, files))

    assert added == {"airflow", "spark-master", "spark-worker", "publish"}


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextlib.contextmanager
def process(command, environment):
    with subprocess.Popen(command, env=environment) as started:
        try:
            yield started
        finally:
            started.terminate()


def broker(service, port, folder):
    """Real Kafka with the settings that the image makes of its variables, on ports and in a folder of its own."""
    places = {
        "//:9092": f"//{LOOPBACK}:{port}",
        "kafka:9092": f"{LOOPBACK}:{port}",
        "localhost:9093": f"{LOOPBACK}:{free_port()}",
        "localhost:9094": f"{LOOPBACK}:{free_port()}",
        "/var/lib/kafka/data": "topics",
    }
    settings = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): localised(value, places)
        for name, value in service["environment"].items()
    }
    return LocalKafka(folder, settings, anonymous=True)


def localised(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


@pytest.mark.slow
@pytest.mark.parametrize("files", [WITH_KAFKA, WITHOUT_KAFKA], ids=["kafka", "no kafka"])
def test_the_services_carry_an_event_from_the_proxy_to_the_graph(tools, files, database_url, tmp_path):
    database = urlsplit(database_url)
    services = compose_services(tools, files, database.password)
    ports = {name: free_port() for name in services}
    local_addresses = {
        "lineway@postgres:5432/lineway": f"{database.username}@{database.hostname}:{database.port}{database.path}",
        "kafka:9092": f"{LOOPBACK}:{ports.get('kafka')}",
        "0.0.0.0": LOOPBACK,
    }

    def environment(name):
        variables = services[name]["environment"].items()
        own = {key: localised(value, local_addresses) for key, value in variables if value is not None}
        return own | {"LINEWAY_PORT": str(ports[name])}

    def is_healthy(name):
        assert running[name].poll() is None
        _, _, *arguments = services[name]["healthcheck"]["test"]
        return subprocess.run([sys.executable, *arguments], env=environment(name), capture_output=True).returncode == 0

    proxy_addresses = {f"{name} 8585": f"{LOOPBACK} {ports[name]}" for name in ["gateway", "api"]}
    proxy_addresses[":8585 {"] = f":{ports['proxy']} {{\nbind {LOOPBACK}"
    caddyfile = tmp_path / "Caddyfile"
    caddyfile.write_text(localised(Path(services["proxy"]["volumes"][0]["source"]).read_text(), proxy_addresses))

    migrate = [*LINEWAY, *services["migrate"]["command"]]
    with contextlib.ExitStack() as stack:
        if "kafka" in services:
            stack.enter_context(broker(services["kafka"], ports["kafka"], tmp_path / "kafka"))
            no_login = environment("migrate") | {"LINEWAY_KAFKA_SECURITY_PROTOCOL": "PLAINTEXT"}
            assert b"Cannot prepare the topics" in subprocess.run(migrate, env=no_login, capture_output=True).stderr
        subprocess.run(migrate, env=environment("migrate"), check=True)
        running = {
            name: stack.enter_context(process([*LINEWAY, *service["command"]], environment(name)))
            for name, service in services.items()
            if "build" in service and name != "migrate"
        }
        stack.enter_context(process([tools / "caddy", "run", "--config", caddyfile], {"HOME": str(tmp_path)}))
        eventually(lambda: all(map(is_healthy, running)) and is_listening(ports["proxy"]))
        create = [*LINEWAY, "token", "create", "admin", "--scope", "admin"]
        token = subprocess.check_output(create, env=environment("api"), text=True).strip()
        lineway = Lineway(f"http://{LOOPBACK}:{ports['proxy']}", token)
        http = stack.enter_context(lineway.http)

        lineway.send(event(["a"], ["b"]))
        assert lineway.edges() == [(fqn("a"), fqn("b"))]
        assert http.get("/metrics").status_code == 404

        running["gateway"].terminate()
        assert running["gateway"].wait() == 0
        refused = http.post("/api/v1/lineage", json={})
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
