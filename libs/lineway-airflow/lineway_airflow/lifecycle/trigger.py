"""Waiting for a run in the triggerer."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Any

from airflow.triggers.base import BaseTrigger, TriggerEvent
from asgiref.sync import sync_to_async

from lineway_airflow.backends.base import Backend
from lineway_airflow.backends.connect import Target, connect
from lineway_airflow.compat import AIRFLOW, state_of
from lineway_airflow.lifecycle.watch import Timing, Watcher, cancel
from lineway_airflow.lineage.events import TaskEvents, never_failing

STATE_CHECK_SECONDS = 20


class SparkRunTrigger(BaseTrigger):
    """Its arguments are stored in Airflow's database, so they name credentials and hold none."""

    def __init__(self, target: Target, run_id: str, timing: dict[str, Any], report: dict[str, Any] | None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.target = target
        self.run_id = run_id
        self.timing = timing
        self.report = report

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {"target": self.target, "run_id": self.run_id, "timing": self.timing, "report": self.report}
        return f"{__name__}.{type(self).__name__}", arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        backend, timing = await self._connect(), Timing(**self.timing)
        watcher = Watcher(backend, self.run_id, timing)
        try:
            while (outcome := await asyncio.to_thread(watcher.check)) is None:  # noqa: ASYNC110
                await asyncio.sleep(watcher.pause)
        except asyncio.CancelledError:
            # Before 3.3 Airflow never calls on_kill, and cancels a trigger in the same way when its task is
            # killed and when the triggerer stops. Only in the second case is the task still deferred.
            if AIRFLOW < (3, 3) and await self._task_state() != "deferred":
                await self.on_kill()
            raise
        if not outcome.ended:
            # The worker cannot do this: Airflow 2 fails a task past its execution_timeout without resuming it.
            await asyncio.to_thread(cancel, backend, self.run_id, timing)
        yield TriggerEvent({"run_id": self.run_id, "outcome": asdict(outcome)})  # type: ignore[no-untyped-call]

    async def on_kill(self) -> None:
        await asyncio.to_thread(cancel, await self._connect(), self.run_id, Timing(**self.timing))
        if self.report:
            final = False
            with never_failing("The DAG run is not reported as ended"):
                # After a clear or a timeout the DAG run goes on.
                final = await self._task_state() == "failed"
            await sync_to_async(TaskEvents(**self.report).end)("ABORT", final)

    async def _task_state(self) -> str | None:
        return await asyncio.wait_for(sync_to_async(state_of)(self.task_instance), STATE_CHECK_SECONDS)

    async def _connect(self) -> Backend:
        # Airflow 3 answers lookups over this event loop, which only asgiref's threads can reach.
        return await sync_to_async(connect)(self.target)
