import ast
import json
import shlex
import subprocess

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lineway.base.errors import LinewayError
from lineway.cli.main import cli
from lineway.integrations.spark import formats
from lineway.integrations.spark.settings import LISTENER_CLASS, SparkSetup, listener_settings, spark_settings

URL = "https://lineage.example"
AWKWARD = """it's "$(echo x)" `echo y` $HOME \\n; é 😀 #*"""
names = st.text(st.sampled_from(AWKWARD) | st.characters(categories=["L", "N", "P", "S"])).map("a{}z".format)
quick = settings(max_examples=40, derandomize=True, deadline=None)


@quick
@given(names)
@example(AWKWARD)
def test_python_reads_back_the_same_text(text):
    setup = SparkSetup(url=URL, token=text, namespace=text, spark="3.5")
    calls = [node for node in ast.walk(ast.parse(formats.pyspark(setup))) if isinstance(node, ast.Call) and node.args]
    assert dict(map(ast.literal_eval, call.args) for call in calls) == spark_settings(setup)


@quick
@given(names)
@example(AWKWARD)
def test_a_real_shell_passes_on_the_same_text(text):
    setup = SparkSetup(url=URL, token=text, pipeline=text)
    show = r"printenv OPENLINEAGE__TRANSPORT__AUTH__API_KEY; printf '%s\n'"
    script = formats.spark_submit(setup).replace("spark-submit --deploy-mode client", show, 1)
    token, *words, job = subprocess.check_output(["sh", "-c", script, "sh", "my job.py"], text=True).splitlines()
    assert (token, job) == (text, "my job.py")
    assert set(words[::2]) == {"--conf"}
    without_transport = {key: value for key, value in spark_settings(setup).items() if "transport" not in key}
    assert dict(word.split("=", 1) for word in words[1::2]) == without_transport


@pytest.mark.parametrize("mode", [["--deploy-mode", "cluster"], ["--deploy-mode=cluster"]])
def test_the_script_refuses_a_driver_that_its_token_would_not_reach(mode):
    script = formats.spark_submit(SparkSetup(url=URL)).replace("spark-submit", "true")
    done = subprocess.run(["sh", "-c", script, "sh", *mode, "job.py"], capture_output=True, text=True)
    assert done.returncode == 2 and "--format properties" in done.stderr


def test_properties_escape_backslashes():
    assert "spark.openlineage.namespace=a\\\\nb\n" in formats.properties(SparkSetup(url=URL, namespace="a\\nb"))


def test_glue_chains_its_settings_in_one_parameter():
    setup = SparkSetup(url=URL, namespace=AWKWARD.replace(" ", ""), jar="s3://jars/listener.jar")
    parameters = json.loads(formats.glue(setup))
    chained = dict(pair.split("=", 1) for pair in parameters.pop("--conf").split(" --conf "))
    assert chained == listener_settings(setup) | {"spark.extraListeners": LISTENER_CLASS}
    assert parameters == {"--extra-jars": "s3://jars/listener.jar", "--user-jars-first": "true"}


@pytest.mark.parametrize(
    ("form", "choices", "message"),
    [
        ("glue", {"namespace": "a --conf spark.master=x"}, "namespace cannot hold one"),
        ("spark-submit", {"listener": "1.22.0"}, "from the environment"),
        ("glue", {"jar": "/opt/listener.jar"}, "from S3"),
        ("databricks", {"jar": "listener.jar"}, "path on the cluster"),
        ("databricks", {"spark": "2.4"}, "would show the token"),
        ("glue", {"spark": "2.4"}, "would show the token"),
    ],
)
def test_what_a_platform_cannot_take_is_refused(form, choices, message):
    with pytest.raises(LinewayError, match=message):
        formats.FORMATS[form](SparkSetup(url=URL, **choices))


def test_databricks_gets_settings_and_a_script_that_holds_no_token():
    setup = SparkSetup(url=URL, token="{{secrets/lineage/token}}", jar=f"dbfs:/{AWKWARD}.jar")
    script = formats.databricks_init(setup)
    assert "spark.openlineage.transport.auth.apiKey {{secrets/lineage/token}}\n" in formats.databricks(setup)
    assert script in formats.databricks(setup)
    assert shlex.split(script.splitlines()[2]) == ["cp", f"/dbfs/{AWKWARD}.jar", "/mnt/driver-daemon/jars/"]
    assert LISTENER_CLASS in script
    assert setup.token not in script


def test_the_databricks_script_downloads_the_matching_jar():
    script = formats.databricks_init(SparkSetup(url=URL, spark="4.0"))
    assert "/io/openlineage/openlineage-spark_2.13/1.53.0/openlineage-spark_2.13-1.53.0.jar" in script
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)


@pytest.mark.parametrize("form", formats.FORMATS)
def test_the_command_needs_no_server_and_never_prints_the_token_of_its_environment(form):
    environment = {"LINEWAY_URL": URL, "LINEWAY_TOKEN": "an-admin-token"}
    result = CliRunner().invoke(cli, ["spark-config", "--format", form], env=environment)
    assert result.stdout == formats.FORMATS[form](SparkSetup(url=URL))
    assert ("<ingest-token>" in result.stderr) == (form != "databricks-init")
    assert "an-admin-token" not in result.output


def test_spark_2_gets_its_token_from_the_environment_and_not_from_a_setting():
    setup = SparkSetup(url=URL, token=AWKWARD, spark="2.4")
    variable = "OPENLINEAGE__TRANSPORT__AUTH__API_KEY"
    script = formats.spark_submit(setup).replace("spark-submit", f"printenv {variable}; true", 1)
    assert subprocess.check_output(["sh", "-c", script], text=True) == f"{AWKWARD}\n"
    assignments = [node for node in ast.parse(formats.pyspark(setup)).body if isinstance(node, ast.Assign)]
    assert {node.targets[0].slice.value: node.value.value for node in assignments[:-2]}[variable] == AWKWARD
    assert "apiKey" not in script + formats.pyspark(setup)


def test_spark_2_properties_leave_the_token_to_a_file():
    setup = SparkSetup(url=URL, token=AWKWARD, spark="2.4")
    assert "transport" not in formats.properties(setup)
    transport = yaml.safe_load(formats.openlineage_yml(setup))["transport"]
    assert (transport["url"], transport["auth"]) == (URL, {"type": "api_key", "apiKey": AWKWARD})
