"""What must hold for any input, and the samples that the fuzzer starts from."""

import json
import re

from lineway.rules.lineage.resolve import resolve
from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import address_of, location_of
from lineway.rules.naming.identities import Namer
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.naming.settings import NamingRules, mapping_key
from lineway.rules.openlineage.events import InvalidEventError, parse_event
from lineway.rules.openlineage.secret_text import scrub_text
from lineway.rules.openlineage.secrets import scrub
from tests.rules.openlineage.test_secrets import LINEAGE, STRUCTURES, TEXTS

WELL_FORMED_URL = re.compile(r"(?i)(jdbc:)?(?!jdbc:)\w+://(\w+(:\w+)?@)?[\w.-]+(:\d+)?(,[\w.-]+(:\d+)?)*([/;?][!-~]*)?")


def check_scrubber(data):
    text = data.decode(errors="replace")
    event = json.dumps({"x": text}, ensure_ascii=len(data) % 2 == 0).encode()
    scrubbed = scrub(event)
    # The search for hints must pass over nothing that the rules would mask.
    assert json.loads(scrubbed)["x"].encode() == scrub_text(text.encode())
    assert scrub(scrubbed) is scrubbed
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return
    scrubbed = scrub(text.encode())
    json.loads(scrubbed)
    assert scrub(scrubbed) is scrubbed


def check_names(data):
    namespace, _, name = data.decode(errors="replace").partition("\n")
    parts = name.split("/")
    assert fqn.split(fqn.join(parts)) == parts
    location_of(namespace)
    for is_table in (False, True):
        if address := address_of(namespace, name, "jobs", is_table):
            assert Namer(NamingRules()).identify(address).fqn
    if WELL_FORMED_URL.fullmatch(namespace):
        # Mapping keys are stored normalised, and normalised again when they are read.
        assert mapping_key(mapping_key(namespace)) == mapping_key(namespace)
        normal = parse_namespace(namespace).text
        assert parse_namespace(normal).text == normal


def check_envelope(data):
    try:
        event = parse_event(data)
    except InvalidEventError:
        return
    assert parse_event(event.body).body == event.body
    resolve([parse_event(scrub(event.body))])


NAMES = [
    'jdbc:postgresql://u:p@DB:5432,[::1]/shop?ssl=true\n"Sales".`a.b`.[c]',
    "jdbc:oracle:thin:u/p@//db:1521/orcl\nhr.staff",
    "sqlserver://db\\one;databaseName=shop\ndbo.t",
    "abfss://box@acct.dfs.core.windows.net/raw\n/day=2026-01-02/2026/01/02/part-0",
    "arn:aws:glue:eu-west-1:1\ntable/shop/orders",
    "kafka://broker\norders.v1",
    "file\nfile:/data/orders",
    "bigquery\n`p.d.t`",
]
SOURCE = {"namespace": "postgres://db", "name": "shop.orders", "field": "id"}
JOB = {"namespace": "jobs", "name": "load"}
FACETS = {
    "schema": {"fields": [{"name": "id", "type": "struct", "fields": [{"name": "n"}]}]},
    "symlinks": {"identifiers": [{"namespace": "hive://h", "name": "d.t", "type": "TABLE"}]},
    "columnLineage": {"fields": {"id": {"inputFields": [SOURCE | {"transformations": [{"type": "DIRECT"}]}]}}},
    "lifecycleStateChange": {"lifecycleStateChange": "RENAME", "previousIdentifier": SOURCE},
}
OUTPUT = {"namespace": "s3://b", "name": "t", "facets": FACETS, "outputFacets": {"outputStatistics": {"rowCount": 1}}}
PARENT = {"parent": {"run": {"runId": "p"}, "job": JOB, "root": {"run": {"runId": "r"}, "job": JOB}}}
EVENTS = [
    {"eventType": "FAIL", "run": {"runId": 1, "facets": PARENT}, "job": JOB, "inputs": [SOURCE], "outputs": [OUTPUT]},
    {"job": JOB | {"facets": {"sql": {"query": "select 1"}, "lineage": {"entries": [SOURCE | {"inputs": [SOURCE]}]}}}},
    {"dataset": OUTPUT, "producer": float("nan")},
]

TARGETS = {
    "names": (check_names, [text.encode() for text in NAMES]),
    "envelope": (check_envelope, [json.dumps({"eventTime": "2026-01-02T03:04:05Z"} | e).encode() for e in EVENTS]),
    "scrubber": (check_scrubber, [text.encode() for text in (*TEXTS, *LINEAGE, *map(json.dumps, STRUCTURES))]),
}
