"""A worker falls silent in the middle of a statement and stays so. The others must finish all work, its own too."""

import contextlib
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.sessions import mid_statement, unwritable
from tests.faults.stack import Stack, cut_off_from_postgres, frozen
from tests.faults.traffic import Load, bodies
from tests.support.events import event, fqn

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def stack(servers, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("silent"), *servers, binders=1, short_sessions=False) as started:
        yield started


@pytest.mark.parametrize(
    ("role", "table", "fault"),
    [
        ("binders", "edge", frozen),
        ("resolvers", "edge", cut_off_from_postgres),
        ("writers", "chunk", frozen),
        ("writers", "chunk", cut_off_from_postgres),
    ],
)
def test_the_others_finish_all_work(stack, role, table, fault):
    victim, case, targets = getattr(stack, role)[0], f"{role}_{fault.__name__}", []
    numbers, load = itertools.count(), Load(stack.ingest)

    def send_new_jobs():
        names = [f"{case}_{number}" for number in itertools.islice(numbers, 8)]
        load.send(bodies([event(["source"], [name], job=name) for name in names]), seconds=0.05)()
        targets.extend(names)

    stack.wait_until_ready()
    with contextlib.ExitStack() as held:
        # The lock keeps the victim in its statement until the fault has struck.
        with unwritable(stack.database_url, table), ThreadPoolExecutor(1) as pool:
            strike = pool.submit(
                held.enter_context, mid_statement(stack.database_url, victim, fault, 120, waiting=True)
            )
            while not strike.done():
                send_new_jobs()
            assert strike.result()
        began = time.monotonic()
        send_new_jobs()
        stack.admin.settle()
        seconds, statement = time.monotonic() - began, " ".join(strike.result().split())[:50]
        print(f"\nWith a {victim.name} {fault.__name__} in `{statement}`, all work was done after {seconds:.1f} s")
        assert {(fqn("source"), fqn(name)) for name in targets} <= set(stack.admin.edges())
    assert stack.admin.get("/status")["deadLetters"] == 0
