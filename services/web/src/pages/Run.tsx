import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { hasStatus, read, type Schema, useIsAdmin, usePages } from "../api/client";
import { tagList } from "../panels/assetTabs";
import { Code, Empty, Facts, Fold, Loaded, Notice, Section } from "../parts/basics";
import { AssetLink, Location, PipelineLink } from "../parts/names";
import { failedStep, Measures, outcome, RunLink, RunState, took } from "../parts/runs";
import { exactTime } from "../parts/time";
import { href, useTitle } from "../shell/address";
import { RunDependencies, RunTests } from "./RunNotes";
import { Steps } from "./Steps";

type Key = { namespace: string; runId: string };

export function Run(key: Key) {
  // Airflow links here before the first event is sent, so the page waits for the run, and then for its end.
  const query = useQuery({
    ...read("/run", key),
    refetchInterval: ({ state }) => (state.data?.endedAt ? 30_000 : 2_000),
  });
  useTitle(query.data?.job || "Run");
  const isAdmin = useIsAdmin();
  // Between two tries the error is cleared, and the count of errors is all that is left of it.
  if (!query.data && (query.error ? hasStatus(query.error, 404) : query.errorUpdateCount > 0)) {
    return (
      <main className="page">
        <h1>Waiting for this run</h1>
        <Facts of={{ Namespace: key.namespace, "Run id": <code>{key.runId}</code> }} />
        <Notice>
          No event of it has arrived. This page shows the run as soon as one does. A run older than the retention period
          is no longer kept.
        </Notice>
      </main>
    );
  }
  return (
    <main className="page">
      <Loaded query={query}>{(run) => <Details run={run} />}</Loaded>
      {query.data && isAdmin && (
        <Fold summary="Raw events">
          <Events {...key} />
        </Fold>
      )}
    </main>
  );
}

const dayBefore = (time: string) => new Date(Date.parse(time) - 86_400_000).toISOString();

function Details({ run }: { run: Schema["RunDetail"] }) {
  const failed = outcome(run)[0] === "bad";
  const cause = failed && failedStep(run);
  const written = failed && run.outputs[0]?.fqn;
  return (
    <>
      {run.ancestors.length > 0 && (
        <nav className="crumbs" aria-label="Parent runs">
          {run.ancestors.map((ancestor) => (
            <RunLink key={`${ancestor.namespace} ${ancestor.runId}`} run={ancestor} />
          ))}
        </nav>
      )}
      <h1 className="named">
        {run.job || run.runId} <RunState run={run} />
      </h1>
      <Facts
        of={{
          Pipeline: run.pipeline && <PipelineLink fqn={run.pipeline} namespace={run.pipelineNamespace} />,
          Started: exactTime(run.startedAt),
          Took: took(run),
          Engine: [run.engine, run.jobType].filter(Boolean).join(" · "),
          "Logical date": [...new Set([run.logicalStart, run.logicalEnd])]
            .flatMap((time) => (time ? [exactTime(time)] : []))
            .join(" to "),
          "Query id": [run.externalQueryId, run.externalQuerySource].filter(Boolean).join(" in "),
          Code: run.sourceCode && <Location text={run.sourceCode} url={run.url} />,
          Tags: tagList(run.tags),
          Namespace: run.namespace,
          "Run id": <code>{run.runId}</code>,
        }}
      />
      {cause && (
        <Notice tone="bad">
          <RunLink run={cause} /> failed{cause.error ? `: ${cause.error}` : "."}
        </Notice>
      )}
      {written && (
        <Notice>
          {!run.errorMessage && "Its events give no reason. "}
          <Link href={href("/changes", { asset: written, from: dayBefore(run.startedAt), to: run.endedAt })}>
            See what changed nearby in the day before.
          </Link>
        </Notice>
      )}
      {(run.errorMessage || run.stackTrace) && (
        <Section title="Error">
          {run.errorMessage && (
            <Notice tone="bad">
              <Message text={run.errorMessage} />
            </Notice>
          )}
          {run.stackTrace && (
            <Fold summary="Stack trace">
              <Code text={run.stackTrace} />
            </Fold>
          )}
        </Section>
      )}
      {run.inputs.length + run.outputs.length > 0 && (
        <div className="halves">
          <Uses title="Inputs" uses={run.inputs} />
          <Uses title="Outputs" uses={run.outputs} />
        </div>
      )}
      {run.tests.length > 0 && <RunTests tests={run.tests} />}
      {run.dependencies.length > 0 && <RunDependencies dependencies={run.dependencies} />}
      {run.sql && (
        <Section title="SQL">
          <Code text={run.sql} />
        </Section>
      )}
      {run.tree.length > 1 && (
        <Section title="Steps">
          <Steps steps={run.tree.slice(1)} over={run.endedAt !== null} />
          {run.tree[0]?.moreChildren && (
            <Fold summary="Every direct step, older runs too">
              <Children namespace={run.namespace} runId={run.runId} />
            </Fold>
          )}
        </Section>
      )}
    </>
  );
}

/** Spark's message holds its stack traces, which bury the cause. */
function Message({ text }: { text: string }) {
  const lines = text.split("\n").filter((line) => line && !/^\t(at|\.\.\.) /.test(line));
  return lines.map((line, index) => <p key={index}>{line}</p>);
}

function Uses({ title, uses }: { title: string; uses: Schema["DatasetUse"][] }) {
  return (
    <Section title={title}>
      <div className="card list">
        {uses.map((use) => (
          <div className="spread" key={use.fqn}>
            <AssetLink fqn={use.fqn} />
            <Measures use={use} />
          </div>
        ))}
      </div>
      {!uses.length && <Empty>Nothing.</Empty>}
    </Section>
  );
}

function Children(key: Key) {
  return (
    <Loaded query={usePages("/run/children", key)}>
      {(pages) => (
        <Steps steps={pages.flatMap((page) => page.runs).map((run) => ({ run, depth: 1, moreChildren: false }))} />
      )}
    </Loaded>
  );
}

function Events(key: Key) {
  return (
    <Loaded query={usePages("/run/events", key)}>
      {(pages) => {
        const events = pages.flatMap((page) => page.events) as { eventType?: unknown; eventTime?: unknown }[];
        if (!events.length) return <Empty>None is in the archive.</Empty>;
        return events.map((event, index) => (
          <Fold key={index} summary={`${event.eventType ?? "Event"} at ${event.eventTime}`}>
            <Code text={JSON.stringify(event, null, 2)} />
          </Fold>
        ));
      }}
    </Loaded>
  );
}
