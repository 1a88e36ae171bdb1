"""The job in examples/spark/, from its captured events."""

from tests.integrations.openmetadata.beside import Beside, column_pairs, trusting
from tests.producers.graph import CAPTURES, read_capture
from tests.support.running import INGEST, eventually, running

EMPLOYEE, COPY, BADGE = (f"people.default.hr.{table}" for table in ("employee", "employee_new", "badge"))


def prepare(catalog, address):
    catalog.new_key("one")
    catalog.add_service("people", "Mysql", hostPort=address, username="reader")
    for table in (EMPLOYEE, COPY, BADGE):
        catalog.add_table(table, "id", "name", "team", "salary")
    catalog.draw(BADGE, COPY, description="Copied by hand each month")


def assert_published(beside):
    before = beside.catalog.lineage()
    beside.lineway.settle()
    beside.publish()
    lineage = beside.catalog.lineage()
    edge = lineage.pop((EMPLOYEE, COPY))
    assert column_pairs(edge) == ["id>id", "name>name", "salary>salary", "team>team"]
    assert edge["pipeline"]["fullyQualifiedName"] == "openlineage.my_spark_namespace-my_pipeline_name"
    assert lineage == before
    assert beside.problems() == []


def test_with_a_bot_token_and_no_mapping_it_ends_in_the_catalog(migrated_url, catalog):
    events = read_capture(CAPTURES / "employee.jsonl.gz")
    namespace = next(event["inputs"][0]["namespace"] for event in events if event.get("inputs"))
    prepare(catalog, namespace.removeprefix("mysql://"))
    with running(migrated_url, **trusting(catalog)) as lineway:
        beside = Beside(lineway, catalog)
        beside.import_catalog()
        headers = {"Authorization": f"Bearer {catalog.bot_token('one')}"}
        for event in events:
            eventually(lambda event=event: lineway.http.post(INGEST, json=event, headers=headers).is_success)
        assert_published(beside)
