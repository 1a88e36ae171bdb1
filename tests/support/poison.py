"""Events that the gateway accepts and a later stage cannot process."""

import contextlib

from tests.support.events import event
from tests.support.servers import fetch


def too_wide(run="too-wide"):
    """Fails in the resolver: it has more pairs of datasets than an event may."""
    return event([f"in{n}" for n in range(501)], [f"out{n}" for n in range(501)], run=run)


@contextlib.contextmanager
def refusing(database_url, run):
    """Meanwhile, Postgres refuses this run id, so its events fail in the writer."""
    fetch(database_url, f"ALTER TABLE run ADD CONSTRAINT refused CHECK (run_id <> '{run}') NOT VALID")
    yield
    fetch(database_url, "ALTER TABLE run DROP CONSTRAINT refused")
