import subprocess

from lineway.local.postgres import programs
from tests.support.running import running
from tests.support.workload import archived, workload


def test_a_database_restored_from_a_backup_catches_itself_up(migrated_url, database_url, kafka_config, tmp_path):
    before, after = workload(100, seed=1), workload(100, seed=2)
    with running(migrated_url, kafka_config) as lineway:
        lineway.send(*before)
        subprocess.run([programs() / "pg_dump", "-Fc", "-f", tmp_path / "backup", migrated_url], check=True)
        lineway.send(*after)
        graph, archive = lineway.export(), archived(migrated_url)
    subprocess.run([programs() / "pg_restore", "--exit-on-error", "-d", database_url, tmp_path / "backup"], check=True)
    with running(database_url, kafka_config) as restored:
        assert restored.export() == graph
    assert archived(database_url) == archive
