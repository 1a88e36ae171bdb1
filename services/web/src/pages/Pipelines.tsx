import { Link } from "wouter";
import { type Schema, usePages } from "../api/client";
import { Badge, Choice, Loaded } from "../parts/basics";
import { KindIcon } from "../parts/names";
import { outcome, RunState, secondsOf, took } from "../parts/runs";
import { Table } from "../parts/Table";
import { TextFilter, useFilterText } from "../parts/TextFilter";
import { Ago, duration } from "../parts/time";
import { pipelineHref, runHref, update, useParams, useTitle } from "../shell/address";

type Summary = Schema["PipelineSummary"];

export function Rhythm({ pipeline }: { pipeline: Summary }) {
  return (
    <span className="inline">
      {pipeline.usualGapSeconds !== null && `every ${duration(pipeline.usualGapSeconds)}`}
      {pipeline.silent && <Badge tone="warn">Silent</Badge>}
      {pipeline.retired && <Badge>Retired</Badge>}
    </span>
  );
}

type TableProps = { pipelines: Summary[]; empty?: string; partial?: boolean };

export function PipelineTable({ pipelines, ...rest }: TableProps) {
  return (
    <div className="pipeline-table">
      <Table
        {...rest}
        rows={pipelines}
        rowKey={({ fqn, namespace }) => pipelineHref(fqn, namespace)}
        columns={[
          {
            head: "Pipeline",
            cell: ({ fqn, name, namespace }) => (
              <Link className="named" href={pipelineHref(fqn, namespace)} title={name}>
                <KindIcon kind="pipeline" />
                <span className="name">
                  <strong>{name}</strong>
                  <small>{namespace}</small>
                </span>
              </Link>
            ),
            sortBy: ({ name }) => name,
          },
          {
            head: "Last run",
            cell: ({ lastRun }) =>
              lastRun && (
                <Link className="inline" href={runHref(lastRun)}>
                  <RunState run={lastRun} />
                </Link>
              ),
            sortBy: ({ lastRun }) => lastRun && outcome(lastRun)[1],
          },
          {
            head: "Started",
            cell: ({ lastRun }) => lastRun && <Ago time={lastRun.startedAt} />,
            sortBy: ({ lastRun }) => lastRun && Date.parse(lastRun.startedAt),
          },
          {
            head: "Took",
            cell: ({ lastRun }) => lastRun && took(lastRun),
            sortBy: ({ lastRun }) => lastRun && secondsOf(lastRun),
          },
          {
            head: "Usually",
            cell: (pipeline) =>
              (pipeline.usualGapSeconds !== null || pipeline.retired) && <Rhythm pipeline={pipeline} />,
            sortBy: (each) => each.usualGapSeconds,
          },
        ]}
      />
    </div>
  );
}

const FILTERS = { "": "All", failed: "Failed", running: "Running", silent: "Silent" };
const STATES: Record<string, "FAIL" | "RUNNING"> = { failed: "FAIL", running: "RUNNING" };

export function Pipelines() {
  useTitle("Pipelines");
  const params = useParams();
  const only = params.get("only") ?? "";
  const query = { q: useFilterText(), state: STATES[only], silent: only === "silent" };
  const pipelines = usePages("/pipelines", query, { keepPrevious: true, live: true });
  return (
    <main className="page">
      <h1>Pipelines</h1>
      <div className="spread">
        <TextFilter label="Filter by name" />
        <Choice label="Last run" options={FILTERS} value={only} onChange={(to) => update({ only: to || null })} />
      </div>
      <Loaded query={pipelines}>
        {(pages) => (
          <PipelineTable
            pipelines={pages.flatMap((page) => page.pipelines)}
            empty="No pipeline matches."
            partial={pipelines.hasNextPage}
          />
        )}
      </Loaded>
    </main>
  );
}
