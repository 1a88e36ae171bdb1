"""The reads of pipelines and runs. A run is named by its job's namespace and its id."""

from typing import Literal

from lineway.client import replies
from lineway.client.connection import Connection


class RunReads(Connection):
    def pipelines(
        self,
        text: str = "",
        *,
        state: Literal["RUNNING", "COMPLETE", "ABORT", "FAIL"] | None = None,
        silent: bool = False,
        limit: int | None = None,
    ) -> replies.Pipelines:
        """List the pipelines whose names hold `text`, each with its last run, which `state` filters by."""
        return self._list(replies.Pipelines, "/pipelines", "pipelines", limit, q=text, state=state, silent=silent)

    def pipeline(self, pipeline: str, namespace: str | None = None) -> replies.PipelineDetail:
        """Return a pipeline's jobs, inputs and outputs. `namespace` is needed only where two have one FQN."""
        return self._get(replies.PipelineDetail, "/pipeline", fqn=pipeline, namespace=namespace)

    def pipeline_runs(self, pipeline: str, namespace: str | None = None, *, limit: int | None = None) -> replies.Runs:
        """List a pipeline's top-level runs, newest first."""
        return self._list(replies.Runs, "/pipeline/runs", "runs", limit, fqn=pipeline, namespace=namespace)

    def pipeline_trend(self, pipeline: str, namespace: str | None = None, *, limit: int = 30) -> replies.Trend:
        """List up to 100 of a pipeline's newest runs, each with the rows that it wrote and the step that failed."""
        return self._get(replies.Trend, "/pipeline/trend", fqn=pipeline, namespace=namespace, limit=limit)

    def asset_runs(
        self, asset: str, *, role: Literal["read", "write"] | None = None, limit: int | None = None
    ) -> replies.AssetRuns:
        """List the runs that read or wrote an asset, newest first."""
        return self._list(replies.AssetRuns, "/asset/runs", "runs", limit, fqn=asset, role=role)

    def run(self, namespace: str, run_id: str) -> replies.RunDetail:
        """Return a run with its datasets, error and tree of steps."""
        return self._get(replies.RunDetail, "/run", namespace=namespace, runId=run_id)

    def run_children(self, namespace: str, run_id: str, *, limit: int | None = None) -> replies.Runs:
        """List a run's children, job by job."""
        return self._list(replies.Runs, "/run/children", "runs", limit, namespace=namespace, runId=run_id)

    def run_dead_letters(self, namespace: str, run_id: str) -> replies.RunDeadLetters:
        """Return the ids of the dead letters that hold an event of a run."""
        return self._get(replies.RunDeadLetters, "/run/dead-letters", namespace=namespace, runId=run_id)

    def run_events(self, namespace: str, run_id: str, *, limit: int | None = None) -> replies.RawEvents:
        """List a run's events as they were sent, without secrets. It needs the scope `admin`."""
        return self._list(replies.RawEvents, "/run/events", "events", limit, namespace=namespace, runId=run_id)

    def run_stale(self, namespace: str, run_id: str, *, limit: int = 1000) -> replies.Stale:
        """Count the assets that a failed run leaves stale, and list up to `limit` of them."""
        return self._get(replies.Stale, "/run/stale", namespace=namespace, runId=run_id, limit=limit)

    def run_upstream(self, namespace: str, run_id: str) -> replies.UpstreamRuns:
        """For each asset that a run or its steps read, return the run that had last written it."""
        return self._get(replies.UpstreamRuns, "/run/upstream", namespace=namespace, runId=run_id)
