"""An asset and an edge as they stood at a past time."""

from tests.support.events import at, by, column, event, fqn, lifecycle, mapped, schema, table

PEOPLE = table("people", schema=schema("id", "email"))


def copy(hour, sql, *columns, masking=False):
    target = table("mail", schema=schema("to", *columns), lifecycleStateChange=lifecycle("OVERWRITE"))
    lineage = {"to": [column(PEOPLE, "email", "TRANSFORMATION", masking)]}
    return event([PEOPLE], [mapped(target, lineage)], hour=hour, job_facets=by("SPARK", sql))


def test_each_time_has_its_own_sql_run_masking_and_columns(lineway):
    def stood(hour):
        (edge,) = lineway.get("/edge", source=fqn("people"), target=fqn("mail"), at=at(hour))["edges"]
        masking = [each["masking"] for each in edge["columns"] if each["current"]]
        columns = [each["name"] for each in lineway.get("/asset", fqn=fqn("mail"), at=at(hour))["columns"]]
        return edge["sql"], edge["run"]["runId"], masking, columns

    # These differ in nothing that the edge's row holds.
    lineway.send(copy(0, "SELECT lower(email), 1"), copy(2, "SELECT lower(email), 2"), copy(4, "SELECT trim(email)"))
    early = [
        ("SELECT lower(email), 1", "load-0", [False], ["to"]),
        ("SELECT lower(email), 2", "load-2", [False], ["to"]),
    ]
    assert [stood(1), stood(3)] == early

    lineway.send(copy(6, "SELECT md5(email)", "salt", masking=True), copy(8, "SELECT trim(email)"))
    assert [stood(1), stood(3)] == early
    assert stood(7) == ("SELECT md5(email)", "load-6", [True], ["to", "salt"])
    assert stood(9) == ("SELECT trim(email)", "load-8", [False], ["to"])
    assert lineway.get("/edge", source=fqn("people"), target=fqn("mail"), at=at(-1))["edges"] == []
    assert lineway.get("/asset", fqn=fqn("mail"), at=at(-1))["columns"] == []
