import re
import runpy

import pytest

from lineway.base.errors import LinewayError
from lineway.integrations.spark.settings import REDACTION_PATTERN, SparkSetup, spark_settings
from tests.support.airflow import PROVIDER

TRANSPORT = "spark.openlineage.transport"


def settings(**choices):
    return spark_settings(SparkSetup(**{"url": "https://lineage.example", **choices}))


@pytest.mark.parametrize(
    ("choices", "coordinate"),
    [
        ({}, "2.12:1.53.0"),
        ({"spark": "2.4"}, "2.12:1.36.0"),
        ({"spark": "2.4.8"}, "2.12:1.36.0"),
        ({"spark": "3.x", "scala": "2.13"}, "2.13:1.53.0"),
        ({"spark": "3", "listener": "1.37.0"}, "2.12:1.37.0"),
        ({"spark": "4.0.1"}, "2.13:1.53.0"),
    ],
)
def test_listener_and_scala_suffix_follow_the_spark_version(choices, coordinate):
    assert settings(**choices)["spark.jars.packages"] == f"io.openlineage:openlineage-spark_{coordinate}"


def test_a_local_jar_replaces_maven():
    chosen = settings(jar="/opt/listener.jar")
    assert chosen["spark.jars"] == "/opt/listener.jar"
    assert "spark.jars.packages" not in chosen


@pytest.mark.parametrize(
    ("path", "prefix"),
    [
        ("", ""),
        ("/", ""),
        ("/api", ""),
        ("/api/v1/lineage", ""),
        ("/api/v1/openlineage/lineage/", ""),
        ("/lineway/", "/lineway"),
        ("/apis", "/apis"),
    ],
)
def test_any_path_moves_from_the_url_to_the_endpoint(path, prefix):
    chosen = settings(url=f"https://lineage.example:8443{path}")
    assert chosen[f"{TRANSPORT}.url"] == "https://lineage.example:8443"
    assert chosen[f"{TRANSPORT}.endpoint"] == f"{prefix}/api/v1/openlineage/lineage"


def test_the_listener_adds_bearer_itself():
    assert settings(token="Bearer abc")[f"{TRANSPORT}.auth.apiKey"] == "abc"


def test_each_server_of_a_composite_gets_only_its_own_token():
    chosen = settings(token="ours", openmetadata_url="https://catalog.example/api", openmetadata_token="theirs")
    assert chosen[f"{TRANSPORT}.type"] == "composite"
    for name, url, token in [("lineway", "lineage", "ours"), ("openmetadata", "catalog", "theirs")]:
        assert chosen[f"{TRANSPORT}.transports.{name}.url"] == f"https://{url}.example"
        assert chosen[f"{TRANSPORT}.transports.{name}.auth.apiKey"] == token
    hidden = {value for key, value in chosen.items() if re.search(REDACTION_PATTERN, key)}
    assert hidden == {"ours", "theirs"}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"url": "lineage.example"}, "URL must look like"),
        ({"url": "ftp://lineage.example"}, "URL must look like"),
        ({"url": "https://me:hunter2@lineage.example"}, "URL must look like"),
        ({"url": "https://lineage.example?key=hunter2"}, "URL must look like"),
        ({"url": "https://lineage.example:hunter2"}, "URL must look like"),
        ({"openmetadata_url": "catalog"}, "OpenMetadata URL must look like"),
        ({"spark": "2.3"}, "works with Spark 2.4"),
        ({"spark": "35"}, "works with Spark 2.4"),
        ({"spark": "2.4", "listener": "1.37.0"}, "needs listener 1.36.0"),
        ({"spark": "2.4", "scala": "2.13"}, "no Scala 2.13"),
        ({"spark": "4.0", "scala": "2.12"}, "Scala 2.13 only"),
        ({"listener": "latest"}, "must look like"),
        ({"jar": "a.jar,b.jar"}, "comma"),
        ({"token": ""}, "token cannot be empty"),
        ({"token": "hunter2\nspark.master x"}, "token cannot hold line breaks"),
        ({"namespace": "a\x1b[2J"}, "control characters"),
        ({"pipeline": "[nightly]"}, "as a list"),
    ],
)
def test_unworkable_choices_are_refused_without_repeating_a_secret(choices, message):
    with pytest.raises(LinewayError, match=message) as refusal:
        settings(**choices)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("version", ["", "2.4.8", "3.0.3", "3.5.6", "4.0.0", "4.1"])
def test_the_airflow_provider_chooses_the_same_listener(version):
    provider = runpy.run_path(str(PROVIDER / "lineway_airflow" / "lineage" / "listener.py"))
    setup = SparkSetup(url="http://lineway.example.com", spark=version or SparkSetup.spark)
    assert provider["default_listener"](version) == setup.coordinate
