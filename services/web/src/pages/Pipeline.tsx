import { Bell, Network } from "lucide-react";
import { Link } from "wouter";
import { hasStatus, type Schema, usePages, useRead } from "../api/client";
import { RunTrend } from "../charts/RunTrend";
import { DeletePipeline, RetireJob, RetirePipeline } from "../mending/buttons";
import { tagList } from "../panels/assetTabs";
import { Empty, Facts, Fold, Loaded, Notice, Section } from "../parts/basics";
import { AssetLink, KindIcon, Location, splitName } from "../parts/names";
import { Blame, outcome, RunState, secondsOf, took } from "../parts/runs";
import { Table } from "../parts/Table";
import { Ago, exactTime } from "../parts/time";
import { href, pipelineHref, runHref, useTitle } from "../shell/address";
import { AddWatch } from "../watches/AddWatch";
import { Rhythm } from "./Pipelines";

type Identity = { fqn: string; namespace: string | null };

export function Pipeline({ fqn, namespace }: Identity) {
  useTitle(splitName(fqn, "pipeline").name);
  const query = useRead("/pipeline", { fqn, namespace }, { live: true });
  if (hasStatus(query.error, 409)) return <Choice fqn={fqn} />;
  return (
    <main className="page">
      <Loaded query={query}>
        {(pipeline) => (
          <>
            <div className="spread">
              <h1 className="named">
                <KindIcon kind="pipeline" />
                {pipeline.name}
              </h1>
              <div className="inline">
                <AddWatch kind="pipeline" name={pipeline.fqn}>
                  <Bell aria-hidden /> Watch
                </AddWatch>
                {!pipeline.retired && <RetirePipeline fqn={pipeline.fqn} namespace={pipeline.namespace} />}
                <DeletePipeline fqn={pipeline.fqn} namespace={pipeline.namespace} />
                <Link className="button primary" href={href("/lineage", { pipeline: fqn, namespace })}>
                  <Network aria-hidden /> Show the graph
                </Link>
              </div>
            </div>
            {pipeline.description && <p>{pipeline.description}</p>}
            <Facts
              of={{
                Namespace: pipeline.namespace,
                Owners: pipeline.owners.join(", "),
                Tags: tagList(pipeline.tags),
                Code: pipeline.sourceCode && <Location text={pipeline.sourceCode} url={pipeline.url} />,
                "Last seen": <Ago time={pipeline.lastSeen} />,
                Usually: (pipeline.usualGapSeconds !== null || pipeline.retired) && <Rhythm pipeline={pipeline} />,
              }}
            />
            <History fqn={fqn} namespace={namespace} />
            {pipeline.truncated && <Notice>Each list below stops at 1,000. The graph has the rest.</Notice>}
            <div className="halves">
              <Assets title="Reads" fqns={pipeline.inputs} />
              <Assets title="Writes" fqns={pipeline.outputs} />
            </div>
            <Fold summary={`Jobs (${pipeline.jobs.length})`}>
              <Jobs jobs={pipeline.jobs} />
            </Fold>
          </>
        )}
      </Loaded>
    </main>
  );
}

function Assets({ title, fqns }: { title: string; fqns: string[] }) {
  return (
    <Section title={title}>
      <div className="card list">
        {fqns.map((fqn) => (
          <AssetLink key={fqn} fqn={fqn} />
        ))}
      </div>
      {!fqns.length && <Empty>Nothing.</Empty>}
    </Section>
  );
}

/** Pipelines of different namespaces can have one FQN, and a link from an edge gives only that. */
function Choice({ fqn }: { fqn: string }) {
  return (
    <main className="page">
      <h1>Several pipelines are named {splitName(fqn, "pipeline").name}</h1>
      <Loaded query={useRead("/names", { ending: fqn, limit: 100 })}>
        {({ hits }) => (
          <div className="card list">
            {hits.map((hit) => (
              <Link key={`${hit.fqn} ${hit.namespace}`} href={pipelineHref(hit.fqn, hit.namespace)}>
                {hit.name} in {hit.namespace}
              </Link>
            ))}
          </div>
        )}
      </Loaded>
    </main>
  );
}

function History({ fqn, namespace }: Identity) {
  const history = usePages("/pipeline/trend", { fqn, namespace }, { live: true });
  const runs = history.data?.flatMap((page) => page.runs) ?? [];
  return (
    <Section title="Runs">
      <RunTrend runs={runs} />
      <Loaded query={history}>
        {() => (
          <Table
            rows={runs}
            rowKey={({ run }) => runHref(run)}
            partial={history.hasNextPage}
            empty="No run is on record."
            columns={[
              {
                head: "Started",
                look: "tight",
                cell: ({ run }) => <Link href={runHref(run)}>{exactTime(run.startedAt)}</Link>,
                sortBy: ({ run }) => Date.parse(run.startedAt),
              },
              {
                head: "State",
                look: "tight",
                cell: ({ run }) => <RunState run={run} />,
                sortBy: ({ run }) => outcome(run)[1],
              },
              { head: "Took", look: "tight", cell: ({ run }) => took(run), sortBy: ({ run }) => secondsOf(run) },
              runs.some((each) => each.rowsWritten !== null) && {
                head: "Rows written",
                look: "number",
                cell: ({ rowsWritten }) => rowsWritten?.toLocaleString(),
                sortBy: ({ rowsWritten }) => rowsWritten,
              },
              { head: "Error", look: "long", cell: (each) => <Blame {...each} /> },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}

function Jobs({ jobs }: { jobs: Schema["JobDetail"][] }) {
  return (
    <Table
      rows={jobs}
      rowKey={(job) => JSON.stringify([job.namespace, job.name])}
      columns={[
        {
          head: "Job",
          look: "long",
          cell: (job) => <span title={job.description ?? job.namespace}>{job.name}</span>,
          sortBy: (job) => job.name,
        },
        { head: "Engine", cell: (job) => [job.engine, job.type].filter(Boolean).join(" · ") },
        jobs.some((job) => job.owners.length) && { head: "Owners", cell: (job) => job.owners.join(", ") },
        jobs.some((job) => job.tags.length) && { head: "Tags", cell: (job) => tagList(job.tags) },
        jobs.some((job) => job.sourceCode) && {
          head: "Code",
          look: "long",
          cell: (job) => job.sourceCode && <Location text={job.sourceCode} url={job.url} />,
        },
        {
          head: "Last seen",
          look: "tight",
          cell: (job) => <Ago time={job.lastSeen} />,
          sortBy: (job) => Date.parse(job.lastSeen),
        },
        {
          head: "Retiring",
          hideHead: true,
          look: "tight",
          cell: (job) => <RetireJob namespace={job.namespace} job={job.name} />,
        },
      ]}
    />
  );
}
