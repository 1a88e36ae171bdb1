import traceback

import pytest

from lineway.base.errors import LinewayError
from lineway.store.database import connect, connect_worker
from tests.support.servers import fetch


@pytest.mark.parametrize("mark", "/@")
async def test_a_url_that_cannot_be_read_is_explained_without_its_password(database_url, mark):
    url = f"postgresql://etl:hunter{mark}hunter@{database_url.rpartition('@')[2]}"
    with pytest.raises(LinewayError, match="%2F") as caught:
        async with connect(url):
            pass
    assert "hunter" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
async def test_a_workers_commits_are_durable_whatever_the_databases_default(database_url, default, used):
    ((name,),) = fetch(database_url, "SELECT current_database()")
    fetch(database_url, f"ALTER DATABASE {name} SET synchronous_commit = {default}")
    async with connect_worker(database_url) as connection:
        assert await connection.fetchval("SHOW synchronous_commit") == used
