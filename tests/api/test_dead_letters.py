import pytest

from lineway.api.admin import dead_letters
from lineway.store.database import connect
from lineway.store.migrate import migrate_database
from tests.support.events import event, fqn
from tests.support.faulty_binder import break_binder, mend_binder
from tests.support.servers import fetch


def retry(lineway):
    (letter,) = lineway.get("/dead-letters")["items"]
    return lineway.call("POST", f"/dead-letters/{letter['id']}/retry")


@pytest.mark.slow
@pytest.mark.parametrize("archived", [True, False])
def test_a_retry_gives_the_binders_own_outcome(lineway, archived):
    break_binder(lineway)
    if not archived:
        body = "BEGIN RETURN NULL; END"
        fetch(lineway.config.dsn, f"CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS $${body}$$")
        fetch(lineway.config.dsn, "CREATE TRIGGER skip BEFORE INSERT ON chunk FOR EACH ROW EXECUTE FUNCTION skip()")
    lineway.send(event(["a"], ["b"]))
    failed = retry(lineway)
    assert (failed["stored"], failed["pending"]) == (False, False)
    assert "No edge today" in failed["reason"]
    mend_binder(lineway)
    assert retry(lineway) == {"stored": True, "pending": False, "reason": None}
    assert (lineway.edges(), lineway.get("/dead-letters")["total"]) == ([(fqn("a"), fqn("b"))], 0)


@pytest.mark.slow
def test_a_retry_that_the_binder_has_not_reached_is_pending(lineway, monkeypatch):
    break_binder(lineway)
    lineway.send(event(["a"], ["b"]))
    monkeypatch.setattr(dead_letters, "BINDER_SECONDS", 0)
    assert retry(lineway) == {"stored": True, "pending": True, "reason": None}


async def test_a_letter_names_its_job_and_run_even_if_an_earlier_version_stored_it(lineway, monkeypatch):
    monkeypatch.setattr("lineway.rules.lineage.reports.MAX_ADDRESSES", 0)
    lineway.send(event(["never_resolved_before"], ["b"]))
    (letter,) = lineway.get("/dead-letters")["items"]
    assert (letter["namespace"], letter["job"], letter["runId"]) == ("jobs", "load", "load-0")
    async with connect(lineway.config.dsn) as connection:
        await connection.execute("DELETE FROM dead_letter_run")
    await migrate_database(lineway.config.dsn)
    assert lineway.get("/dead-letters")["items"] == [letter]
    assert lineway.get("/run/dead-letters", namespace="jobs", runId="load-0") == {"ids": [letter["id"]]}
    assert lineway.get("/run/dead-letters", namespace="jobs", runId="other") == {"ids": []}
