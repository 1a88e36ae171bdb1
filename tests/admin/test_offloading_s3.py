"""Offloading to a real S3 server, which refuses, falls silent or is gone."""

import json
import uuid
from datetime import timedelta

import pytest

from lineway.admin import chunk_merging, offloading
from lineway.admin.offloading import offload_round
from lineway.admin.retention import apply_retention
from lineway.store import archive_files
from lineway.store.archive_files import ArchiveFileError
from tests.admin.test_offloading import WEEK, Archive
from tests.faults.network import Network
from tests.support.graph import open_graph
from tests.support.running import eventually, running
from tests.support.s3 import BUCKET, LocalS3
from tests.support.servers import fetch
from tests.support.workload import workload

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with LocalS3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def reach(s3, monkeypatch):
    """`reach(port, key)` sets how Lineway gets to S3, as a restart with other variables would."""

    def reach(*arguments, **options):
        for name, value in s3.environment(*arguments, **options).items():
            monkeypatch.setenv(name, value)
        archive_files._open_store.cache_clear()

    s3.start()
    reach()
    yield reach
    archive_files._open_store.cache_clear()


def files_in(s3, prefix):
    return s3.client(prefix).list().collect()


async def test_no_fault_of_s3_loses_an_event_and_retention_deletes_the_files(s3, reach, migrated_url, monkeypatch):
    prefix = uuid.uuid4().hex
    location = f"s3://{BUCKET}/{prefix}"
    async with open_graph(migrated_url) as graph:
        archive = Archive(graph, migrated_url, None)
        await archive.fill()

        async def fails(cause):
            with pytest.raises(ArchiveFileError, match=cause):
                await offload_round(migrated_url, location, WEEK)
            assert (await archive.in_postgres(), await archive.read()) == (5, archive.before)

        with Network() as network:
            link = network.link(s3.port)
            reach(link.ports[s3.port])
            with link.silent(), monkeypatch.context() as patch:
                patch.setattr(archive_files, "WRITE_SECONDS", 0.3)
                await fails("Cannot write")
        reach(key="reader")
        await fails("Cannot delete.*(403|Access ?Denied|privileges)")

        reach()
        await offload_round(migrated_url, location, WEEK)
        assert (await archive.in_postgres(), await archive.read()) == (1, archive.before)
        names = await graph.connection.fetchval("SELECT array_agg(name) FROM archive_file")
        assert len(names) == 2 and set(names) <= {file["path"] for file in files_in(s3, prefix)}

        await apply_retention(migrated_url, timedelta(1), None, location)
        assert not set(names) & {file["path"] for file in files_in(s3, prefix)}


def test_the_api_offloads_to_s3_and_reads_from_there(s3, reach, migrated_url, monkeypatch):
    monkeypatch.setattr(chunk_merging, "_ROUND_SECONDS", 0.1)
    monkeypatch.setattr(offloading, "ROUND_SECONDS", 0.1)
    events, prefix = workload(200), uuid.uuid4().hex
    run = {"namespace": events[0]["job"]["namespace"], "runId": events[0]["run"]["runId"]}
    with running(migrated_url, archive_url=f"s3://{BUCKET}/{prefix}/") as lineway:
        for start in range(0, 200, 50):
            lineway.send(*events[start : start + 50])
        export, raw = lineway.export(), lineway.get("/run/events", **run)
        fetch(migrated_url, "UPDATE chunk SET arrived = arrived - interval '31 days'")
        eventually(lambda: not fetch(migrated_url, "SELECT FROM chunk WHERE body IS NOT NULL"))
        assert files_in(s3, prefix)
        assert lineway.get("/run/events", **run) == raw
        assert list(map(json.loads, lineway.http.get("/api/v1/archive").content.splitlines())) == events
        assert lineway.call("POST", "/replay", {"rebuild": True})["events"] == 200
        assert lineway.export() == export

        s3.stop()
        refused = lineway.http.get("/api/v1/run/events", params=run)
        assert refused.status_code == 503 and f"s3://{BUCKET}/{prefix}/arrived=" in refused.json()["message"]
        assert lineway.export() == export
