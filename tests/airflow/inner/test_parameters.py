import json
import random
import string

import pytest
from airflow.providers_manager import ProvidersManager

from lineway_airflow import IometeOperator, SparkRestOperator
from lineway_airflow.compat import AirflowException
from lineway_airflow.hooks import IometeHook
from lineway_airflow.override import RunConfig, parse_override
from lineway_airflow.web import base_url
from tests.airflow.inner.harness import new_dag, run_dag
from tests.airflow.iomete_stand_in import DOMAIN


def test_defaults_and_templated_fields():
    task = IometeOperator(task_id="t", job_id="j", host="h", domain="d", access_token="x")
    assert (task.host_verify, task.config_override, task.polling_period_seconds) == (True, {}, 10)
    assert (task.do_xcom_push, task.deferrable) == (False, False)
    assert set(task.template_fields) == {"job_id", "config_override", "host", "domain", "access_token_variable"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"access_token": "x"}, "exactly one of"),
        ({"iomete_conn_id": "c"}, "exactly one of"),
        ({"access_token_variable": None}, "exactly one of"),
        ({"access_token_variable": None, "access_token": "x", "deferrable": True}, "would have to store access_token"),
        ({"job_id": " "}, "job_id is empty"),
        ({"host": ""}, "host is required"),
        ({"domain": None}, "domain is required"),
        ({"variable_prefix": "prod_"}, "variable_prefix .* Pass host, domain and access_token_variable"),
        ({"default_args": {"variable_prefix": "prod_"}}, "variable_prefix"),
        ({"polling_period_seconds": 0}, "polling_period_seconds must be"),
        ({"run_timeout_seconds": "1h"}, "run_timeout_seconds must be"),
    ],
)
def test_bad_parameters_fail_when_the_dag_is_parsed(operator, changes, message):
    with pytest.raises(AirflowException, match=message):
        operator(**changes)


@pytest.mark.parametrize(("application", "main_class"), [("etl.jar", None), ("etl.py", "Main"), ("--conf=a.py", None)])
def test_a_standalone_application_is_a_script_or_a_jar_with_its_class(iomete, application, main_class):
    task = SparkRestOperator(task_id="t", master_url=iomete.url, application=application, main_class=main_class)
    with pytest.raises(AirflowException, match="JAR together with main_class"):
        task._connect()


@pytest.mark.parametrize("empty", [None, "", " \n", "None", "null", "{}", {}])
def test_an_empty_override_changes_nothing(empty):
    assert parse_override(empty) == RunConfig()


def test_an_override_reads_alike_in_every_form():
    chance = random.Random(6)

    def word():
        return "k" + "".join(chance.choices(string.printable + "é→😀", k=chance.randrange(8)))

    for _ in range(300):
        override = {
            "arguments": [word() for _ in range(chance.randrange(3))],
            "envVars": {word(): chance.choice([word(), 7, True])},
            "sparkConf": chance.choice([None, {word(): word()}]),
        }
        saved = "\ufeff\r\n" + json.dumps(override, indent=2).replace("\n", "\r\n")
        for form in (json.dumps(override), str(override), saved):
            assert parse_override(form) == parse_override(override)
        assert parse_override(override).arguments == override["arguments"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("{'arguments': [str(1)], 'envVars': {'A': 'hunter2'}}", "neither JSON nor a Python dict"),
        ("[" * 100_000, "neither JSON nor a Python dict"),
        (" " * 1_000_001, "longer than 1,000,000"),
        (["hunter2"], "must be a dict, not list"),
        ({"spark_conf": {"a": "hunter2"}}, "no field 'spark_conf'; its fields are arguments, envVars, sparkConf"),
        ({"arguments": "hunter2"}, "arguments must be a list"),
        ({"arguments": [["hunter2"]]}, r"arguments\[0\] must be text"),
        ({"envVars": {"A": None}}, r"envVars\['A'\] must be text"),
        ({"sparkConf": ["hunter2"]}, "sparkConf must be a dict"),
        ({"resourceTags": [{"key": "hunter2"}]}, "resourceTags must be a list of dicts"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_override_is_named_without_its_values(override, message):
    with pytest.raises(AirflowException, match=message) as raised:
        parse_override(override)
    assert "hunter2" not in str(raised.value)


def test_an_override_can_be_a_json_file_while_an_argument_never_is(run, iomete, tmp_path):
    (tmp_path / "override.json").write_text('{"arguments": ["{{ task.task_id }}.json"]}')
    assert run(dag=new_dag(template_searchpath=str(tmp_path)), config_override="override.json").state == "success"
    assert run(config_override={"arguments": ["missing.json"]}).state == "success"
    assert [run.request["arguments"] for run in iomete.runs] == [["spark.json"], ["missing.json"]]


def test_mapped_tasks_each_get_a_run(iomete):
    with new_dag() as dag:
        overrides = [{"arguments": ["north"]}, {"arguments": ["south"]}]
        shared = {"task_id": "spark", "job_id": "refresh-stock", "iomete_conn_id": "iomete_default"}
        IometeOperator.partial(**shared).expand(config_override=overrides)
    assert run_dag(dag) == "success"
    assert sorted(run.request["arguments"] for run in iomete.runs) == [["north"], ["south"]]


@pytest.mark.parametrize("address", ["ftp://a", "https://", "https://u:p@a", "https://a?b", "a b", "a:port"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(AirflowException, match="host must be an http or https address"):
        base_url(address, "host")


def test_airflow_discovers_the_connection_types_and_the_link():
    manager = ProvidersManager()
    assert [manager.hooks[name].hook_name for name in ("iomete", "lineway")] == ["IOMETE", "Lineway"]
    assert "lineway_airflow.lineage.link.LinewayLink" in manager.extra_links_class_names


def test_a_connection_can_be_a_uri_and_can_be_tested(iomete, monkeypatch):
    address = iomete.url.removeprefix("http://")
    monkeypatch.setenv("AIRFLOW_CONN_GOOD", f"iomete://:{iomete.token}@{address}/http?domain={DOMAIN}")
    monkeypatch.setenv("AIRFLOW_CONN_STALE", f"iomete://:expired-login@{address}/http?domain={DOMAIN}")
    assert IometeHook("good").test_connection()[0]
    works, message = IometeHook("stale").test_connection()
    assert not works
    assert "answered 401" in message
    assert "expired-login" not in message
