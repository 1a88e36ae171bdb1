import pytest

from tests.api.restrictions.secrets_graph import RESTRICTIONS, SALARIES, SETTINGS, events
from tests.support.events import fqn
from tests.support.receiver import Receiver
from tests.support.running import Lineway, running


@pytest.fixture(scope="module")
def admin(new_database):
    """Half of the graph is there before the restrictions are, so that both ways of marking count."""
    with new_database() as url, running(url) as lineway, Receiver() as receiver:
        sent = events()
        lineway.configure(**SETTINGS)
        lineway.send(*sent[::2])
        lineway.call("PUT", "/restrictions", {"restrictions": RESTRICTIONS})
        lineway.send(*sent[1::2])
        lineway.register({"fqn": "zebrapeople.zebradb.default.zebra_listed"})
        manual = {"kind": "add-edge", "source": SALARIES, "target": fqn("cities"), "reason": "Zebra"}
        lineway.call("POST", "/corrections", manual | {"columns": [{"source": "zebra_pay", "target": "size"}]})
        for name, tag in ((SALARIES, "zebra"), (SALARIES, "pay"), (fqn("orders"), "pay"), (fqn("cities"), "pay")):
            lineway.call("PUT", "/tags", {"asset": name, "tag": tag})
        lineway.settle()
        lineway.call("POST", "/channels", {"name": "ops", "url": f"{receiver.url}/zebra"})
        for asset in (SALARIES, fqn("cities")):
            lineway.call("POST", "/watches", {"asset": asset, "channel": "ops"})
        yield lineway


def member(admin, *groups, scope="read"):
    return Lineway(admin.url, admin.new_token(scope, groups=groups))


@pytest.fixture(scope="module")
def outsider(admin):
    caller = member(admin, "sales", scope="edit")
    with caller.http:
        yield caller
