import pytest

from tests.support.events import column, event, fqn, mapped, schema, table, under
from tests.support.reading import short

OWNED = {"ownership": {"owners": [{"name": "team:growth"}]}}


@pytest.fixture(scope="module", autouse=True)
def graph(api):
    people = table("people", schema=schema("email", "age", "unused", "home"))
    hashed, adults = table("hashed", schema=schema("digest"), **OWNED), table("adults", schema=schema("city"))
    bare = {"namespace": people["namespace"], "name": people["name"], "field": "age"}
    api.send(
        event([people], [mapped(hashed, {"digest": [column(people, "email", "TRANSFORMATION", True)]})], job="hash"),
        event([hashed], [mapped(table("sent", schema=schema("key")), {"key": [column(hashed, "digest")]})], job="send"),
        event(
            [people],
            [mapped(adults, {"city": [column(people, "home.city")]}, [column(people, "age", "FILTER")])],
            job="filter",
        ),
        event([adults], ["report"], job="report"),
        event([people], ["dump"], job="dump"),
        event([people], [mapped(table("ages"), {"years": [bare]})], job="values_only"),
        event([people], job="dashboard", job_facets=OWNED),
        event([people], ["moved"], job="move", hour=1),
        event(["elsewhere"], ["moved"], job="move", hour=2),
    )


def impact(api, name=None, **params):
    reply = api.get("/impact", asset=fqn("people"), column=name, **params)
    return reply, {short(each["fqn"]): each for each in reply["assets"]}, {job["name"]: job for job in reply["jobs"]}


def test_a_table_affects_all_that_is_downstream_now_and_jobs_that_only_read_it(api):
    reply, assets, jobs = impact(api)
    assert {name: each["depth"] for name, each in assets.items()} == {
        **dict.fromkeys(["hashed", "adults", "dump", "ages"], 1),
        **dict.fromkeys(["sent", "report"], 2),
    }
    assert {each["certainty"] for each in [*assets.values(), *jobs.values()]} == {"affected"}
    assert sorted(jobs) == ["dashboard", "dump", "filter", "hash", "report", "send", "values_only"]
    assert [name for name, job in jobs.items() if job["readOnly"]] == ["dashboard"]
    assert assets["hashed"]["owners"] == jobs["dashboard"]["owners"] == ["team:growth"]
    assert [(each["sourceColumn"], each["targetColumn"]) for each in reply["masking"]] == [("email", "digest")]
    assert "sent" not in impact(api, depth=1)[1]


def test_masking_carries_on_downstream(api):
    _, assets, jobs = impact(api, "EMAIL")
    assert assets["sent"]["columns"] == [{"name": "key", "effect": "masked"}]
    assert assets["sent"]["otherColumns"] is None
    assert "adults" not in assets
    assert "filter" not in jobs


def test_a_filter_affects_the_whole_table_and_all_after_it(api):
    _, assets, _ = impact(api, "age")
    assert assets["adults"]["otherColumns"] == assets["report"]["certainty"] == "affected"
    assert assets["ages"]["columns"] == [{"name": "years", "effect": "direct"}]
    assert assets["ages"]["otherColumns"] == "may be affected"


def test_a_struct_affects_what_its_fields_do(api):
    _, assets, _ = impact(api, "home")
    assert assets["adults"]["columns"] == [{"name": "city", "effect": "direct"}]
    assert assets["report"]["certainty"] == "may be affected"


def test_missing_column_lineage_is_never_all_clear(api):
    _, assets, jobs = impact(api, "unused")
    assert {name: each["certainty"] for name, each in (assets | jobs).items()} == dict.fromkeys(
        ["dump", "ages", "values_only", "dashboard"], "may be affected"
    )


def test_a_mistyped_column_is_refused(api):
    status, message = api.refusal("/impact", asset=fqn("people"), column="emial")
    assert (status, "emial" in message) == (404, True)


def test_pages_add_up_to_the_whole(api):
    whole, *_ = impact(api)
    pages = api.pages("/impact", asset=fqn("people"), limit=2)
    assert len(pages) == 3
    assert [each for page in pages for each in page["assets"]] == whole["assets"]
    assert sorted(job["name"] for page in pages for job in page["jobs"]) == sorted(j["name"] for j in whole["jobs"])


def test_sparks_own_reads_do_not_make_an_unused_column_look_used(api):
    folder = table("sp_in", schema=schema("used", "spare"))
    written = mapped(table("sp_out", schema=schema("used")), {"used": [column(folder, "used")]})
    api.send(
        event([folder], job="app.map_partitions_parallel_collection", run_facets=under("app", "1")),
        event([folder], [written], job="app.execute_insert.sp_out", run_facets=under("app", "1")),
    )

    def jobs(column=None):
        return [job["name"] for job in api.get("/impact", asset=fqn("sp_in"), column=column)["jobs"]]

    assert jobs("spare") == []
    api.send(event([folder], job="app.deserialize_to_object", run_facets=under("app", "1")))
    assert jobs("used") == jobs() == ["app.execute_insert.sp_out"]
    assert jobs("spare") == ["app.deserialize_to_object"]  # it may be the application's own use of the rows
