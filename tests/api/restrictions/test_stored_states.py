"""The watcher stores states as an admin sees them, and every caller reads those."""

from tests.api.restrictions.conftest import member
from tests.support.events import event, fqn, table
from tests.support.running import eventually


def test_a_failed_assertion_shows_but_not_the_hidden_table_that_its_name_holds(lineway):
    lineway.call("PUT", "/restrictions", {"restrictions": [{"assets": "*zebra", "groups": ["hr"]}]})
    checked = {"assertions": [{"assertion": "relationships_orders_id__ref_zebra_", "success": False}]}
    lineway.send(event([table("orders") | {"inputFacets": {"dataQualityAssertions": checked}}, "zebra"], job="test"))
    assert "zebra" in eventually(lambda: lineway.get("/troubles")["troubles"])[0]["cause"]["reason"]
    outsider = member(lineway)
    with outsider.http:
        replies = [
            outsider.get("/troubles"),
            outsider.get("/diagnosis", asset=fqn("orders")),
            outsider.call("POST", "/diagnosis/states", {"assets": [fqn("orders")]}),
        ]
    for reply in map(str, replies):
        assert "assertion-failed" in reply and "zebra" not in reply
