import json

from tests.cli.commands import run
from tests.support.events import WAREHOUSE, dataset, event, fqn, schema, table

A, B, C = map(fqn, "abc")
EDGES_AFTER = {
    ("retire-job", "jobs", "load"): [(B, C)],
    ("retire-pipeline", "openlineage.jobs-load"): [(B, C)],
    ("delete-pipeline", "openlineage.jobs-load", "--namespace", "jobs"): [(B, C)],
    ("delete-asset", C): [(A, B)],
    ("suppress-edge", A, B, "--pipeline", "openlineage.jobs-load"): [(B, C)],
    ("suppress-edge", "a", "public.b", "--pipeline", "load"): [(B, C)],
    ("retire-pipeline", "jobs/report"): [(A, B)],
    ("add-edge", A, C, "--column", "id", "ref"): [(A, B), (A, C), (B, C)],
}


def test_each_correction_is_made_listed_and_undone(lineway):
    lineway.send(event(["a"], ["b"]), event(["b"], ["c"], job="report"))
    for command, edges in EDGES_AFTER.items():
        undo = run(lineway, "correct", *command, "--reason", "moved away").partition("lineway correct")[2].split()
        assert lineway.edges() == edges, command
        listed = run(lineway, "correct", "list").splitlines()[1]
        assert command[0] in listed
        assert "moved away" in listed
        run(lineway, "correct", *undo)
        assert lineway.edges() == [(A, B), (B, C)], command
    assert json.loads(run(lineway, "correct", "list", "--json")) == []


def test_a_name_that_is_not_of_one_asset_is_refused(lineway):
    assert "No asset is named 'nope'" in run(lineway, "correct", "delete-asset", "nope", status=1)
    lineway.send(event([table("a", schema=schema("id"))], [dataset(WAREHOUSE, "dw.other.a")]))
    assert "Several names end in 'a'" in run(lineway, "correct", "delete-asset", "a", status=1)
    assert "No asset is named 'public.a.id'" in run(lineway, "correct", "delete-asset", "public.a.id", status=1)
    assert "No correction has the id 7" in run(lineway, "correct", "undo", 7, status=1)
