import json
from concurrent.futures import ThreadPoolExecutor

from lineway.client import Lineway
from tests.cli.commands import run
from tests.support.events import WAREHOUSE, dataset, event, fqn


def setting(lineway, name):
    return json.loads(run(lineway, "settings", "get", name, "--json"))


def test_mapping_is_previewed_made_and_undone(lineway):
    replica = dataset("postgres://replica", "dw.public.a")
    lineway.send(event(["a"], ["b"]), event([replica], ["b"], job="other"))
    before = lineway.edges()
    assert "Mapped postgres://warehouse:5432 to dw" in run(
        lineway, "settings", "map", "postgresql://u:pw@WAREHOUSE", "dw"
    )
    lineway.settle()

    preview = run(lineway, "settings", "map", "postgres://replica", "dw", "--dry-run")
    assert ["merge", "postgres://replica:5432.dw.public.a", "dw.dw.public.a"] in map(str.split, preview.splitlines())
    assert setting(lineway, "namespaceToServiceMapping") == {WAREHOUSE: "dw"}

    assert (
        run(lineway, "settings", "unmap", "postgres://warehouse") == f"- namespaceToServiceMapping: {WAREHOUSE} -> dw\n"
    )
    assert lineway.edges() == before
    assert (fqn("a"), fqn("b")) in before
    assert "has no 'mysql://x:3306'" in run(lineway, "settings", "unmap", "mysql://x", status=1)


def test_a_command_ends_once_reads_show_its_change(lineway):
    lineway.send(event(["a"], ["b"]))
    lineway.settle()
    run(lineway, "settings", "set", "autoCreateEntities", "false")
    assert lineway.get("/status")["pending"] == 0


def test_set_takes_values_lists_and_pairs(lineway):
    run(lineway, "settings", "set", "auto-create-entities", "no")
    assert run(lineway, "settings", "get", "autoCreateEntities") == "false\n"
    assert "lineway replay" in run(lineway, "settings", "set", "eventTypeFilter", "complete,fail")
    run(lineway, "settings", "set", "eventTypeFilter", "--add", "ABORT")
    run(lineway, "settings", "set", "eventTypeFilter", "--remove", "fail")
    assert setting(lineway, "eventTypeFilter") == ["COMPLETE", "ABORT"]
    run(lineway, "settings", "set", "tableAliases", "a.b=c.d")
    run(lineway, "settings", "set", "tableAliases", "--add", "e=f")
    assert setting(lineway, "tableAliases") == {"a.b": "c.d", "e": "f"}
    run(lineway, "settings", "set", "tableAliases", "")
    assert setting(lineway, "tableAliases") == {}


def test_apply_changes_only_what_the_file_names(lineway):
    run(lineway, "settings", "set", "defaultPipelineService", "jobs")
    assert (
        run(lineway, "settings", "apply", "-", stdin="path_rules:\n- s3a://lake/out/*\n")
        == "+ pathRules: s3://lake/out/*\n"
    )
    assert setting(lineway, "defaultPipelineService") == "jobs"
    for saved in (run(lineway, "settings", "get"), json.dumps(lineway.get("/system/settings/openLineageSettings"))):
        assert run(lineway, "settings", "apply", "-", stdin=saved) == "Nothing to change\n"


def test_faults_are_named_and_change_nothing(lineway):
    before = run(lineway, "settings", "get")
    for text, message in {
        "enabled: false\npathRule: []": "did you mean pathRules?",
        "enabled: maybe": "enabled: Input should be a valid boolean",
        "enabled: false\nenabled: true": "'enabled' is given 2 times",
        "namespaceToServiceMapping:\n  mysql://db: a\n  mysql://DB:3306: b": "two keys both mean",
        "# nothing yet": "must hold one block of settings",
    }.items():
        assert message in run(lineway, "settings", "apply", "-", stdin=text, status=1)
    assert run(lineway, "settings", "get") == before


def test_a_change_that_another_admin_makes_meanwhile_is_kept(lineway, monkeypatch):
    run(lineway, "settings", "map", "mysql://old", "old")
    call, others = Lineway.call, []

    def call_after_another_admin(client, *arguments, **options):
        others.append(f"kafka://other{len(others)}:9092")
        lineway.call("POST", "/system/settings/mappings", {"namespace": others[-1], "service": "bus"})
        return call(client, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Lineway, "call", call_after_another_admin)
        run(lineway, "settings", "set", "defaultPipelineService", "jobs")
        run(lineway, "settings", "set", "namespaceToServiceMapping", "--add", "mysql://new=new")
        run(lineway, "settings", "unmap", "mysql://old")
        run(lineway, "settings", "apply", "-", stdin="autoCreateEntities: false")
    assert setting(lineway, "namespaceToServiceMapping").keys() == {"mysql://new:3306", *others}


def test_edits_at_the_same_moment_are_all_kept(lineway):
    old, new = ([f"s3://lake/{age}{number}/*" for number in range(12)] for age in ("old", "new"))
    lineway.configure(pathRules=old)
    edits = [{"remove": {"pathRules": [a]}, "add": {"pathRules": [b]}} for a, b in zip(old, new, strict=True)]
    with ThreadPoolExecutor(len(edits)) as threads:
        list(threads.map(lambda edit: lineway.call("PATCH", "/system/settings", edit), edits))
    assert sorted(setting(lineway, "pathRules")) == sorted(new)


def test_an_edit_is_checked_together_with_what_is_stored(lineway):
    run(lineway, "settings", "set", "tableAliases", "a=b")
    assert "'b' is itself an alias" in run(lineway, "settings", "set", "tableAliases", "--add", "b=c", status=1)
    assert setting(lineway, "tableAliases") == {"a": "b"}
