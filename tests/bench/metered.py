"""Runs a `lineway` command whose binders count the CPU of their serial stages, and whose resolver runs no binder."""

import time
from pathlib import Path

from prometheus_client import Counter

from lineway.binder.binder import Binder
from lineway.binder.pieces import Stage
from lineway.cli.main import main
from lineway.resolver import service

_SERIAL = Counter("bench_serial_cpu_seconds", "CPU time of the pieces that one binder at a time does.", ["stage"])
_run_piece, _resolver_service = Binder.run_piece, service.resolver_service


def _cpu_seconds(session_pid):
    nanoseconds = int(Path(f"/proc/{session_pid}/schedstat").read_text().split()[0])
    return time.process_time() + nanoseconds / 1e9


async def run_piece(binder, stage, bulk):
    """Whatever else the process does meanwhile counts too, so the figure errs on the high side."""
    if stage not in (Stage.NAMING, Stage.SCHEMAS):
        return await _run_piece(binder, stage, bulk)
    session_pid = binder._connection.get_server_pid()
    before = _cpu_seconds(session_pid)
    if worked := await _run_piece(binder, stage, bulk):
        _SERIAL.labels(stage).inc(_cpu_seconds(session_pid) - before)
    return worked


def resolver_service(process):
    service.binder_workers = lambda dsn: []
    return _resolver_service(process)


if __name__ == "__main__":
    Binder.run_piece, service.resolver_service = run_piece, resolver_service
    main()
