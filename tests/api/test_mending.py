"""A dry run says what a change then does, and each change can be taken back."""

import pytest

from lineway.auth.callers import Caller
from lineway.auth.roles import who_may
from lineway.base.config import OidcConfig
from tests.support.events import dataset, event, fqn, under
from tests.support.running import INGEST, running

ENTRIES = "/system/settings/entries"
MAPPING = "namespaceToServiceMapping"
A, B, C, D = map(fqn, "abcd")


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url) as lineway:
        parent = under("dag", "dag-1")
        lineway.send(
            event(["a", "b"], ["c"], job="dag.one", run_facets=parent),
            event(["b"], ["c"], job="dag.two", run_facets=parent),
            event(["c"], ["d"], job="export_1"),
            event(["c"], [dataset("postgres://other:5432", "x.y.z")], job="export_2"),
        )
        yield lineway


def states(server):
    return {(e["source"], e["target"], "current" if e["current"] else "past") for e in server.export("edge")}


def assert_foretold(preview, before, after):
    assert preview["total"] == len(preview["edges"]) > 0
    for state, expected in (("before", before - after), ("after", after - before)):
        assert {(e["source"], e["target"], e[state]) for e in preview["edges"] if e[state] != "absent"} == expected


@pytest.mark.parametrize(
    "request_",
    [
        {"kind": "retire-job", "namespace": "jobs", "job": "dag.one"},
        {"kind": "retire-pipeline", "pipeline": "openlineage.jobs-dag", "namespace": "jobs"},
        {"kind": "delete-pipeline", "pipeline": "openlineage.jobs-dag"},
        {"kind": "delete-asset", "asset": C},
        {"kind": "suppress-edge", "source": A, "target": C, "pipeline": "openlineage.jobs-dag", "reason": "A test"},
        {"kind": "add-edge", "source": A, "target": D, "columns": [{"source": "x", "target": "y"}]},
    ],
    ids=lambda request: request["kind"],
)
def test_a_dry_run_foretells_a_correction_and_its_undoing(server, request_):
    before = states(server)
    making = server.call("POST", "/corrections", request_, dryRun=True)
    assert (server.get("/corrections"), server.get("/status")["pending"]) == ([], 0)
    path = f"/corrections/{server.call('POST', '/corrections', request_)['id']}"
    after = states(server)
    if "target" in request_:
        assert [len(server.get("/corrections", asset=each)) for each in (A, B, request_["target"])] == [1, 0, 1]
    undoing = server.call("DELETE", path, dryRun=True)
    server.call("DELETE", path)
    assert states(server) == before
    assert_foretold(making, before, after)
    assert_foretold(undoing, after, before)
    assert undoing["redo"] is None if "delete" in request_["kind"] else undoing["redo"].items() >= request_.items()


def test_a_dry_run_of_a_retraction_counts_runs(server):
    request = {"kind": "retract-run", "namespace": "jobs", "runId": "export_1-0"}
    assert "covers 1 run." in server.call("POST", "/corrections", request, dryRun=True)["effect"]
    assert server.get("/corrections") == []


def entry(setting, key, before, after):
    return {"changes": [{"setting": setting, "key": key, "before": before, "after": after}]}


def test_the_second_of_two_admins_is_told_and_changes_nothing(server):
    first = server.call("POST", ENTRIES, entry(MAPPING, " postgresql://me:secret@other ", None, "crm"))
    for dry_run in (True, False):
        second = entry(MAPPING, "postgres://me:secret@other:5432", None, "sales")
        reply = server.http.post(f"/api/v1{ENTRIES}", json=second, params={"dryRun": dry_run})
        assert reply.status_code == 409
        assert reply.json()["message"].startswith("admin has already set postgres://other:5432 to crm.")
    server.call("POST", ENTRIES, {"changes": first["undo"]})
    assert server.http.post(f"/api/v1{ENTRIES}", json={"changes": first["undo"]}).status_code == 409
    server.settle()


def test_a_path_rule_goes_back_to_its_place(server):
    rules = [f"s3://lake/{name}/*" for name in "abc"]
    server.configure(pathRules=rules)
    removed = server.call("POST", ENTRIES, entry("pathRules", rules[1], "", None))
    server.call("POST", ENTRIES, {"changes": removed["undo"]})
    assert server.get("/system/settings/openLineageSettings")["config_value"]["pathRules"] == rules


def test_a_dry_run_lists_the_pipelines_that_a_rule_would_merge(server):
    preview = server.call("POST", ENTRIES, entry("pipelineRules", "export_*", None, "export"), dryRun=True)["preview"]
    name = "openlineage.jobs-export"
    assert preview["pipelineMoves"] == [{"change": "merge", "before": [f"{name}_1", f"{name}_2"], "after": name}]


def test_the_remedy_for_a_tie_in_the_catalog_settles_it(server):
    server.configure(namespaceToServiceMapping={"mysql://tied": "m"})
    server.register("m.one.s.t", "m.two.s.t")
    server.send(event([dataset("mysql://tied", "s.t")], job="tied"))
    (unresolved,) = server.get("/unresolved")["datasets"]
    assert [each["label"] for each in unresolved["remedies"]] == ["It is m.one.s.t", "It is m.two.s.t"]
    server.call("POST", ENTRIES, {"changes": unresolved["remedies"][1]["settings"]})
    server.settle()
    explained = server.get("/explain", namespace="mysql://tied", name="s.t")
    assert (explained["asset"], explained["problem"]) == ("m.two.s.t", None)


def test_only_a_tokens_own_event_is_its_first(server):
    issued = server.call("POST", "/tokens", {"name": "new", "scopes": ["ingest"]})
    server.send(event(job="another"))
    assert server.get("/first-event", token=issued["id"]) == {"run": None, "deadLetter": None}
    headers = {"Authorization": f"Bearer {issued['token']}"}
    assert server.http.post(INGEST, json=event(job="own"), headers=headers).is_success
    server.settle()
    assert server.get("/first-event", token=issued["id"])["run"] == {"namespace": "jobs", "runId": "own-0"}


def test_someone_without_a_right_is_told_who_has_it(server):
    assert server.get("/tokens/self")["whoMay"] == {}
    editor = {"Authorization": f"Bearer {server.new_token('edit')}"}
    assert list(server.http.get("/api/v1/tokens/self", headers=editor).json()["whoMay"]) == ["admin"]
    config = OidcConfig.model_construct(editor_groups=["data"], admin_groups=["platform"])
    viewer = Caller("viewer", frozenset({"read"}), person=1)
    assert "role editor, which members of data, platform have" in who_may(config, viewer, "edit")
    assert "role admin, which members of platform have" in who_may(config, viewer, "admin")
