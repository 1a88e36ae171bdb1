"""Runs a `lineway` command whose binders count the CPU time that naming takes, and whose resolver runs no binder."""

import time
from pathlib import Path

from prometheus_client import Counter

from lineway.binder.binder import Binder
from lineway.binder.pieces import Stage
from lineway.cli.main import main
from lineway.resolver import service

_NAMING = Counter("bench_naming_cpu_seconds", "CPU time of the pieces of naming.", ["where"])
_run_piece, _resolver_service = Binder.run_piece, service.resolver_service


def _cpu_seconds(session_pid):
    nanoseconds = int(Path(f"/proc/{session_pid}/schedstat").read_text().split()[0])
    return {"python": time.process_time(), "postgres": nanoseconds / 1e9}


async def run_piece(binder, stage, bulk):
    """Whatever else the process does meanwhile counts as naming too, so the figure errs on the high side."""
    if stage != Stage.NAMING:
        return await _run_piece(binder, stage, bulk)
    session_pid = binder._connection.get_server_pid()
    before = _cpu_seconds(session_pid)
    if worked := await _run_piece(binder, stage, bulk):
        for where, seconds in _cpu_seconds(session_pid).items():
            _NAMING.labels(where).inc(seconds - before[where])
    return worked


def resolver_service(process):
    service.binder_workers = lambda dsn: []
    return _resolver_service(process)


if __name__ == "__main__":
    Binder.run_piece, service.resolver_service = run_piece, resolver_service
    main()
