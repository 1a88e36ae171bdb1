import json

from tests.cli.commands import run
from tests.support.events import event, fqn
from tests.support.poison import refusing, too_wide


def test_a_letter_is_listed_shown_and_stored_once_its_cause_is_gone(lineway):
    with refusing(lineway.config.dsn, "cursed"):
        lineway.send(event(["a"], ["b"], run="cursed", run_facets={"conf": {"password": "opensesame"}}))
        assert "Dead letters  1" in run(lineway, "status", "--wait", 60)
        id, _, stage, job, *reason = run(lineway, "dead-letters", "list").splitlines()[1].split()
        assert (stage, job, reason[0]) == ("writer", "load", "CheckViolationError:")
        shown = run(lineway, "dead-letters", "show", id)
        assert json.loads(shown.splitlines()[-1])["run"]["runId"] == "cursed"
        assert "opensesame" not in shown
        assert "Stored 0 events; 1 failed again" in run(lineway, "dead-letters", "retry", id, status=1)
    assert "Stored 1 event; 0 failed" in run(lineway, "dead-letters", "retry", "--all")
    assert lineway.edges() == [(fqn("a"), fqn("b"))]
    assert "No dead letters" in run(lineway, "dead-letters", "list")
    trail = json.loads(run(lineway, "audit", "--action", "dead-letter", "--json"))
    assert [(each["actor"], each["detail"]["stored"]) for each in trail] == [("admin", True), ("admin", False)]


def test_letters_are_paged_and_discarded(lineway):
    lineway.send(*(too_wide(f"run-{number}") for number in range(3)))
    first = lineway.get("/dead-letters", limit=2)
    second = lineway.get("/dead-letters", limit=2, after=first["next"])
    ids = [each["id"] for each in first["items"] + second["items"]]
    assert (len(set(ids)), first["total"], second["next"]) == (3, 3, None)
    assert "There are more" in run(lineway, "dead-letters", "list", "--limit", 2)

    run(lineway, "dead-letters", "discard", ids[0])
    assert "No dead letter has the id" in run(lineway, "dead-letters", "show", ids[0], status=1)
    assert "16 hexadecimal digits" in run(lineway, "dead-letters", "show", "7", status=1)
    assert "either ids or --all" in run(lineway, "dead-letters", "discard", status=2)
    assert "Delete 2 dead letters" in run(lineway, "dead-letters", "discard", "--all", stdin="n\n", status=1)
    assert "Discarded 2" in run(lineway, "dead-letters", "discard", "--all", "--yes")
    assert json.loads(run(lineway, "status", "--json"))["deadLetters"] == 0
    assert run(lineway, "audit", "--actor", "admin").count("dead-letter.discard") == 3
