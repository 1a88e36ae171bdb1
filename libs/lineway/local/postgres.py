"""A private Postgres on loopback, from conda-forge."""

import os
import pwd
import secrets
import shutil
import signal
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lineway.local import conda
from lineway.local.files import cache_dir, write_private
from lineway.local.ports import LOOPBACK, remembered_ports
from lineway.local.server import LocalServer

PACKAGE = "postgresql=18"
USER = "lineway"
SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "fsync": "on",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "max_wal_size": "2GB",
    "checkpoint_timeout": "15min",
    "max_connections": "200",
    "random_page_cost": "1.1",
    "jit": "off",
    "timezone": "UTC",
    "log_checkpoints": "off",
}
INITDB_OPTIONS = [
    f"--username={USER}",
    "--auth=scram-sha-256",
    # Stretching adds nothing to a 256-bit random password, and would slow every connection.
    "--set=scram_iterations=1",
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    "--no-instructions",
]
# Postgres refuses to run as root. This id is in a range that Debian and systemd give to no account, so unlike
# `nobody` it is shared with no other program.
UNPRIVILEGED_ID = 65529
SYSTEM_CACHE = Path("/var/cache/lineway")


def programs() -> Path:
    """Return the folder of `postgres`, `psql`, `pg_dump` and the rest."""
    cache = cache_dir()
    hidden = any(folder.exists() and not folder.stat().st_mode & stat.S_IXOTH for folder in [cache, *cache.parents])
    return conda.environment([PACKAGE], SYSTEM_CACHE if _is_root() and hidden else cache) / "bin"


class LocalPostgres(LocalServer):
    """`url` holds a generated password, the only way in. `settings` override those of `SETTINGS`."""

    name = "Postgres"
    stop_signal = signal.SIGINT  # This is a fast shutdown: SIGTERM would wait for every client to leave.
    port: int
    password: str

    def __init__(self, data_dir: Path, settings: Mapping[str, str] | None = None) -> None:
        super().__init__(data_dir)
        self._settings = SETTINGS | dict(settings or {})
        self._cluster = self.data_dir / "cluster"
        self._password_file = self.data_dir / "password"

    @property
    def url(self) -> str:
        return self.url_of("postgres")

    def url_of(self, database: str) -> str:
        return f"postgresql://{USER}:{self.password}@{LOOPBACK}:{self.port}/{database}"

    def _launch(self) -> None:
        folder = programs()
        if not self._cluster.exists():
            self._create_cluster(folder / "initdb")
        self.password = self._password_file.read_text()
        self.port = remembered_ports(self.data_dir, ["postgres"])["postgres"]
        # A killed server leaves this file, and its pid may since have gone to another program.
        (self._cluster / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        self._spawn([folder / "postgres", f"--port={self.port}", *settings], **_inside(self._cluster, UNPRIVILEGED_ID))

    def _is_ready(self) -> bool:
        status = self._cluster / "postmaster.pid"
        try:
            return status.read_text().split()[-1:] == ["ready"]
        except FileNotFoundError:
            return False

    def _create_cluster(self, initdb: Path) -> None:
        """Build the cluster in another folder and rename it, so that an interrupted attempt is never taken for one."""
        draft = self.data_dir / "cluster.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        password = secrets.token_hex(32)
        write_private(self._password_file, password)
        read_end, write_end = os.pipe()
        with os.fdopen(write_end, "w") as pipe:
            pipe.write(password)
        # Unlike the server, initdb needs an id that has an account.
        account = pwd.getpwnam("nobody").pw_uid if _is_root() else os.geteuid()
        command = [str(initdb), *INITDB_OPTIONS, f"--pwfile=/dev/fd/{read_end}"]
        with os.fdopen(read_end):
            if _is_root():
                os.fchown(read_end, account, account)
            self._set_up(command, pass_fds=[read_end], **_inside(draft, account))
        draft.rename(self._cluster)


def _is_root() -> bool:
    return os.geteuid() == 0


def _inside(cluster: Path, user_id: int) -> dict[str, Any]:
    """Return Popen's options for a program that works on `cluster`. Under root, both go to `user_id`."""
    environment = {"PATH": os.defpath, "LC_ALL": "C", "PGDATA": str(cluster)}
    if not _is_root():
        return {"cwd": cluster, "env": environment}
    if cluster.stat().st_uid != user_id:
        # The top folder comes last, so an interrupted change of owner is done again.
        for path in [*cluster.rglob("*"), cluster]:
            os.chown(path, user_id, user_id, follow_symlinks=False)
    # The child enters the folder while still root. Naming it through /proc spares it the walk down from /, which
    # a private folder such as /root would stop.
    environment["PGDATA"] = "/proc/self/cwd"
    return {"cwd": cluster, "env": environment, "user": user_id, "group": user_id, "extra_groups": []}
