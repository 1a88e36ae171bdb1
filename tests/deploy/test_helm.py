import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from lineway.api.web import PAGES
from lineway.base.config import Config

CHART = Path(__file__).parents[2] / "deploy/helm/lineway"
REQUIRED = {"image.repository": "example.com/lineway", "database.secret": "db", "kafka.bootstrapServers": "broker:9092"}
NO_KAFKA = {"kafka.enabled": "false", "kafka.bootstrapServers": "", "autoscaling.enabled": "true"}
EVERYTHING = {
    "archive.url": "s3://lake/events",
    "archive.secret": "bucket",
    "database.replicaSecret": "standby",
    "kafka.prefix": "prod",
    "kafka.partitions": "12",
    "kafka.tls.enabled": "true",
    "kafka.tls.caSecret": "authority",
    "kafka.tls.clientSecret": "client",
    "kafka.sasl.secret": "login",
    "autoscaling.enabled": "true",
    "ingress.enabled": "true",
    "ingress.host": "lineage.example.com",
    "ingress.tlsSecret": "certificate",
    "openmetadata.url": "https://catalog.example.com",
    "openmetadata.secret": "bot",
    "oidc.issuer": "https://sso.example.com",
    "oidc.clientId": "lineway",
    "oidc.secret": "client",
    "oidc.adminGroups[0]": r"cn=ops\,dc=example",
    "extraEnv[0].name": "LINEWAY_LOG_LEVEL",
    "extraEnv[0].value": "warning",
}


@pytest.fixture
def helm(tools):
    def run(*command, values):
        settings = [f"--set={key}={value}" for key, value in (REQUIRED | values).items()]
        return subprocess.run([tools / "helm", *command, CHART, *settings], capture_output=True, text=True)

    return run


@pytest.fixture
def render(helm):
    """The chart's objects, as {kind: {component: object}}."""

    def run(values):
        result = helm("template", "lineway", values=values)
        assert result.returncode == 0, result.stderr
        objects = {}
        for each in filter(None, yaml.safe_load_all(result.stdout)):
            objects.setdefault(each["kind"], {})[each["metadata"]["name"].removeprefix("lineway-")] = each
        return objects

    return run


def pod(workload):
    return workload["spec"]["template"]["spec"]


@pytest.mark.parametrize("values", [{}, NO_KAFKA, EVERYTHING], ids=["default", "no kafka", "everything"])
def test_the_chart_passes_lint_and_the_schemas_of_kubernetes(helm, render, values):
    lint = helm("lint", "--strict", values=values)
    assert lint.returncode == 0, lint.stdout

    for objects in render(values).values():
        for each in objects.values():
            if not each["apiVersion"].startswith("keda.sh"):
                kubernetes_validate.validate(each, kubernetes_validate.latest_version(), strict=True)


def test_every_process_runs_its_command_with_probes_and_no_privileges(render):
    objects = render({})

    assert set(objects["Deployment"]) == {"gateway", "resolver", "writer", "api"}
    for name, workload in (objects["Deployment"] | objects["Job"]).items():
        [container] = pod(workload)["containers"]
        assert container["args"] == [name]
        assert pod(workload)["securityContext"]["runAsNonRoot"]
        assert not pod(workload)["enableServiceLinks"]
        if name != "migrate":
            assert container["livenessProbe"]["httpGet"]["path"] == "/healthz"
            assert container["readinessProbe"]["httpGet"]["path"] == "/readyz"


def test_without_kafka_there_are_no_workers_and_no_broker(render):
    objects = render(NO_KAFKA)

    assert set(objects["Deployment"]) == {"gateway", "api"}
    assert "ScaledObject" not in objects
    assert "LINEWAY_KAFKA" not in str(objects)


def test_a_pods_environment_is_what_lineway_reads(render, monkeypatch):
    writer = pod(render(EVERYTHING)["Deployment"]["writer"])
    [container] = writer["containers"]
    for variable in container["env"]:
        value = variable.get("value") or "{name}/{key}".format(**variable["valueFrom"]["secretKeyRef"])
        monkeypatch.setenv(variable["name"], value)

    config = Config()
    kafka = config.kafka

    assert (config.host, config.port) == ("0.0.0.0", container["ports"][0]["containerPort"])
    assert (config.dsn, config.log_level) == ("db/url", "warning")
    assert (kafka.bootstrap_servers, kafka.prefix, kafka.partitions) == ("broker:9092", "prod", 12)
    assert (kafka.security_protocol, kafka.sasl_mechanism) == ("SASL_SSL", "SCRAM-SHA-512")
    assert (kafka.sasl_username, kafka.sasl_password.get_secret_value()) == ("login/username", "login/password")
    folder = Path(container["volumeMounts"][-1]["mountPath"])
    sources = writer["volumes"][-1]["projected"]["sources"]
    mounted = [folder / item["path"] for source in sources for item in source["secret"]["items"]]
    assert [kafka.ssl_ca_file, kafka.ssl_cert_file, kafka.ssl_key_file] == mounted


def test_gateways_and_apis_know_the_roles_and_only_apis_the_clients_secret(render, monkeypatch):
    deployments = render(EVERYTHING)["Deployment"]
    for variable in pod(deployments["api"])["containers"][0]["env"]:
        monkeypatch.setenv(variable["name"], variable.get("value", "from a secret"))

    config = Config()

    assert (config.public_url, config.oidc.issuer) == ("https://lineage.example.com", "https://sso.example.com")
    assert (config.oidc.admin_groups, config.oidc.viewer_groups) == (["cn=ops,dc=example"], [])
    assert (config.archive_url, config.archive_after_days) == ("s3://lake/events", 30)
    assert {name for name, each in deployments.items() if "envFrom" in str(each)} == {"api"}
    assert (config.replica_url.get_secret_value(), config.replica_max_lag_seconds) == ("from a secret", 30)
    for variable, holders in [("ADMIN_GROUPS", {"gateway", "api"}), ("CLIENT_SECRET", {"api"})]:
        assert {name for name, each in deployments.items() if f"LINEWAY_OIDC_{variable}" in str(each)} == holders


def test_only_the_publisher_holds_the_openmetadata_token(render):
    deployments = render(EVERYTHING)["Deployment"]

    assert [name for name, each in deployments.items() if "LINEWAY_OPENMETADATA_TOKEN" in str(each)] == ["publish"]


def test_workers_scale_on_their_groups_lag_up_to_the_partitions(render):
    objects = render(EVERYTHING)

    for worker, topic in [("resolver", "prod.events"), ("writer", "prod.resolved")]:
        scaler = objects["ScaledObject"][worker]["spec"]
        [trigger] = scaler["triggers"]
        assert (trigger["metadata"]["consumerGroup"], trigger["metadata"]["topic"]) == (f"prod.{worker}", topic)
        assert (scaler["minReplicaCount"], scaler["maxReplicaCount"]) == (1, 12)
        assert trigger["authenticationRef"]["name"] == objects["TriggerAuthentication"]["kafka"]["metadata"]["name"]
        assert "replicas" not in objects["Deployment"][worker]["spec"]


def test_keda_finds_brokers_in_the_releases_namespace_and_counts_a_writers_messages_as_batches(render):
    brokers = r"kafka:9092\, kafka.other:9092\,10.0.0.7:9092\,[::1]:9092\,bare"
    scalers = render({"autoscaling.enabled": "true", "kafka.bootstrapServers": brokers})["ScaledObject"]
    resolver, writer = (scalers[worker]["spec"]["triggers"][0]["metadata"] for worker in ("resolver", "writer"))

    expected = "kafka.default.svc:9092,kafka.other:9092,10.0.0.7:9092,[::1]:9092,bare.default.svc"
    assert resolver["bootstrapServers"] == writer["bootstrapServers"] == expected
    assert (resolver["lagThreshold"], writer["lagThreshold"]) == ("5000", "20")


def test_pods_and_keda_both_get_the_oauth_login(render):
    objects = render(EVERYTHING | {"kafka.sasl.mechanism": "OAUTHBEARER", "kafka.sasl.oauthKeys[0]": "extensions"})

    env = {each["name"]: each for each in pod(objects["Deployment"]["writer"])["containers"][0]["env"]}
    for variable, key in [("TOKEN_URL", "tokenUrl"), ("EXTENSIONS", "extensions")]:
        assert env[f"LINEWAY_KAFKA_SASL_OAUTH_{variable}"]["valueFrom"]["secretKeyRef"] == {"name": "login", "key": key}
    assert objects["ScaledObject"]["writer"]["spec"]["triggers"][0]["metadata"]["sasl"] == "oauthbearer"
    keys = {
        each["parameter"]: each["key"] for each in objects["TriggerAuthentication"]["kafka"]["spec"]["secretTargetRef"]
    }
    assert {"oauthTokenEndpointUri": "tokenUrl", "oauthExtensions": "extensions"}.items() <= keys.items()


def test_one_tls_ingress_serves_the_gateway_the_api_and_every_page_but_no_metrics(render):
    ingress = render(EVERYTHING)["Ingress"]["ingress"]["spec"]
    [rule] = ingress["rules"]

    def service_of(path):
        """As Kubernetes chooses: the longest match."""
        matches = [
            (len(each["path"]), each["backend"]["service"]["name"])
            for each in rule["http"]["paths"]
            if path == each["path"]
            or (each["pathType"] == "Prefix" and path.startswith(each["path"].rstrip("/") + "/"))
        ]
        return max(matches)[1] if matches else None

    assert ingress["tls"] == [{"hosts": [rule["host"]], "secretName": "certificate"}]
    ingest = [f"/api/v1{prefix}/lineage{batch}" for prefix in ("", "/openlineage") for batch in ("", "/batch")]
    assert set(map(service_of, ingest)) == {"lineway-gateway"}
    for path in [*PAGES, "/assets/index.js", "/openapi.json", "/api/v1/status", "/api/v1/lineage/table/name/a.b"]:
        assert service_of(path) == "lineway-api", path
    assert service_of("/metrics") is None


@pytest.mark.parametrize("value", [*REQUIRED, "ingress.host", "ingress.tlsSecret", "kafka.tls.enabled"])
def test_a_missing_value_is_named(helm, value):
    result = helm("template", "lineway", values=EVERYTHING | {value: "false" if value.endswith("enabled") else ""})

    assert result.returncode != 0
    assert value in result.stderr
