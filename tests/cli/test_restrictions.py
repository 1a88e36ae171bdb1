from tests.api.restrictions.conftest import member
from tests.cli.commands import run
from tests.support.events import event


def test_restrictions_are_set_drawn_audited_and_removed(lineway):
    lineway.send(event(["orders"], ["salaries"], job="pay"), event(["salaries"], ["totals"], job="sum"))
    outsider = member(lineway, "sales")
    outsider.http.close()
    assert "No asset matches yet" in run(lineway, "restrictions", "set", "salaries")
    assert "Restricted 1 asset to hr, admins." in run(lineway, "restrictions", "set", "*.salaries", "--group", "hr")
    assert "(admins only)" in run(lineway, "restrictions", "list")

    for command in (["lineage", "orders"], ["impact", "orders"], ["export", "--format", "mermaid"], ["changes"]):
        shown = run(outsider, *command)
        assert "salaries" not in shown
        assert command == ["changes"] or ("hidden" in shown and "totals" in shown)
    assert "restrictions.put" in run(lineway, "audit")

    assert "No restriction has" in run(lineway, "restrictions", "remove", "other", status=1)
    run(lineway, "restrictions", "remove", "*.salaries")
    assert "salaries" in run(outsider, "lineage", "orders")
