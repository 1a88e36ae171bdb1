from datetime import UTC, datetime, timedelta

from tests.cli.commands import run
from tests.support.events import column, dataset, event, fqn, lifecycle, mapped, schema, table
from tests.support.reading import short


def ago(days, inputs, outputs, job, kind="COMPLETE", **more):
    time = datetime.now(UTC) - timedelta(days=days)
    return event(inputs, outputs, kind, job=job, run=f"{job}-{days}", **more) | {"eventTime": time.isoformat()}


def unread(api, prefix, field="assets", **params):
    found = api.every("/unused", field, **params)
    return {short(each["fqn"]): each for each in found if short(each["fqn"]).startswith(prefix)}


def columns(api, name):
    reply = api.get("/unused/columns", asset=fqn(name))
    return [[name for each in reply[field] for name in each["columns"]] for field in ("assets", "undecided")]


def traced(source, target, filter_by=None):
    shaping = [column(source, filter_by, "FILTER")] if filter_by else []
    return mapped(table(target, schema=schema("key")), {"key": [column(source, "id")]}, shaping)


def test_a_table_is_unread_if_it_is_old_enough_and_only_its_own_writer_has_read_it_lately(api):
    api.send(
        ago(60, ["a_source"], ["a_never", "a_once", "a_daily", "a_merged", "a_dropped"], "load_a"),
        ago(40, ["a_once"], [], "read_once_a"),
        ago(1, ["a_daily"], ["a_new"], "read_daily_a"),
        ago(1, ["a_merged"], ["a_merged"], "merge_a"),
        ago(50, [], [table("a_dropped", lifecycleStateChange=lifecycle("DROP"))], "drop_a"),
    )
    found = unread(api, "a_")
    assert {name: each["lastRead"] is not None for name, each in found.items()} == {
        "a_never": False,
        "a_once": True,
        "a_merged": False,
    }
    assert unread(api, "a_", limit=1) == found
    assert unread(api, "a_", days=45).keys() == {"a_never", "a_merged"}


def test_a_table_behind_a_view_or_under_a_stream_is_not_unread(api):
    api.send(
        ago(60, [], ["b_base", "b_streamed", "b_dead"], "load_b"),
        ago(60, ["b_base"], ["b_view"], "define_b"),
        ago(60, ["b_view"], ["b_outer_view"], "define_outer_b"),
        ago(1, ["b_outer_view"], [], "query_b"),
        ago(60, ["b_streamed"], [], "stream_b", "START"),
        ago(60, ["b_dead"], ["b_dead_copy"], "copy_b"),
    )
    assert unread(api, "b_").keys() == {"b_dead", "b_dead_copy"}
    api.lineway.call("POST", "/corrections", {"kind": "retire-job", "namespace": "jobs", "job": "stream_b"})
    api.lineway.settle()
    assert "b_streamed" in unread(api, "b_")


def test_a_blind_spot_leaves_only_the_table_that_it_bears_on_undecided(api):
    elsewhere = dataset("postgres://replica:5432", "dw.public.c_doubtful")
    api.send(ago(60, [], ["c_doubtful", "c_plain"], "load_c"), ago(1, [elsewhere], [], "read_c"))
    assert unread(api, "c_").keys() == {"c_plain"}
    (doubtful,) = unread(api, "c_", "undecided").values()
    assert [spot["kind"] for spot in doubtful["blindSpots"]] == ["namesake"]


def test_a_column_is_unused_only_while_every_reader_is_traced(api):
    source = table("d_source", schema=schema("id", "Status", "spare"))
    api.send(ago(90, [source], [traced(source, "d_target", "STATUS")], "load_d"))
    assert columns(api, "d_source") == [["spare"], []]
    listed = {short(each["fqn"]): each["columns"] for each in api.every("/unused/columns", "assets", limit=1)}
    assert listed["d_source"] == ["spare"]
    impact = api.get("/impact", asset=fqn("d_source"), column="spare")
    assert (impact["assets"], impact["jobs"], impact["complete"]) == ([], [], True)
    api.send(ago(1, ["d_source"], [], "export_d"))
    assert columns(api, "d_source") == [[], ["spare"]]
    assert fqn("d_source") not in [each["fqn"] for each in api.every("/unused/columns", "assets")]


def test_no_column_is_unused_if_joins_and_filters_or_all_columns_are_untraced(api):
    values, opaque = (table(name, schema=schema("id", "spare")) for name in ("e_values", "e_opaque"))
    only_values = traced(values, "e_one")
    del only_values["facets"]["columnLineage"]["fields"]["key"]["inputFields"][0]["transformations"]
    api.send(ago(1, [values], [only_values], "values_e"), ago(1, [opaque], ["e_two"], "opaque_e"))
    assert columns(api, "e_values") == [[], ["spare"]]
    assert columns(api, "e_opaque") == [[], ["id", "spare"]]


def test_the_command(api):
    source = table("f_source", schema=schema("id", "spare"), ownership={"owners": [{"name": "crm"}]})
    api.send(ago(60, [source], [traced(source, "f_target", "id")], "load_f"), ago(1, ["f_target"], ["f_end"], "end_f"))
    api.send(ago(60, [], ["f_idle"], "idle_f"))
    shown = run(api, "unused")
    assert "    f_idle  last written" in shown
    assert "    f_source  spare  owners: crm" in shown
    assert "No column is known to be unused" in run(api, "unused", "f_target")
    assert "cut short" in run(api, "unused", "--limit", 1)
