"""A real streaming replica of a `LocalPostgres`."""

import subprocess

from lineway.local.files import write_private
from lineway.local.postgres import LocalPostgres, programs


def standby_of(primary, data_dir):
    """Returns a server that has not been started yet. Its user and password are the primary's."""
    cluster = data_dir / "cluster"
    backup = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest", f"--pgdata={cluster}"]
    subprocess.run([programs() / "pg_basebackup", *backup, f"--dbname={primary.url}"], check=True)
    write_private(data_dir / "password", primary.password)
    return LocalPostgres(data_dir, {"hot_standby_feedback": "on", "fsync": "off"})
