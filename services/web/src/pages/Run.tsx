import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { get, hasStatus, type Schema, useIsAdmin, usePages } from "../api/client";
import { RetireJob, RetractRun } from "../mending/buttons";
import { tagList } from "../panels/assetTabs";
import { Code, Empty, Facts, Fold, Loaded, Notice, Section } from "../parts/basics";
import { AssetLink, Location, PipelineLink } from "../parts/names";
import { Measures, outcome, RunLink, RunState, runName, took } from "../parts/runs";
import { exactTime } from "../parts/time";
import { href, useTitle } from "../shell/address";
import { RunDependencies, RunTests } from "./RunNotes";
import { LeftStale, RunLetters } from "./RunTrouble";
import { Steps } from "./Steps";

type Key = { namespace: string; runId: string };

/** Only a 404 means that the run has not arrived. Any other error says nothing about it. */
const runIfArrived = (key: Key, signal: AbortSignal) =>
  get("/run", key, signal).catch((error) => (hasStatus(error, 404) ? null : Promise.reject(error)));

export function Run(key: Key) {
  // Airflow links here before the first event is sent, so the page waits for the run, and then for its end.
  const query = useQuery({
    queryKey: ["/run", key, "with letters"],
    async queryFn({ signal }) {
      const [run, { ids }] = await Promise.all([runIfArrived(key, signal), get("/run/dead-letters", key, signal)]);
      return { run, letters: ids };
    },
    refetchInterval: ({ state }) => (state.data?.run?.endedAt ? 30_000 : 2_000),
  });
  useTitle(query.data?.run?.job || "Run");
  const isAdmin = useIsAdmin();
  return (
    <main className="page">
      <Loaded query={query}>
        {({ run, letters }) =>
          run ? <Details run={run} letters={letters} /> : <Absent {...key} letters={letters} known={!query.error} />
        }
      </Loaded>
      {query.data?.run && isAdmin && (
        <Fold summary="Raw events">
          <Events {...key} />
        </Fold>
      )}
    </main>
  );
}

function Absent({ namespace, runId, letters, known }: Key & { letters: string[]; known: boolean }) {
  return (
    <>
      <h1>{letters.length ? "This run could not be processed" : "Waiting for this run"}</h1>
      <Facts of={{ Namespace: namespace, "Run id": <code>{runId}</code> }} />
      {letters.length > 0 && <RunLetters ids={letters} />}
      {known && !letters.length && (
        <Notice>
          No event of it has arrived. This page shows the run as soon as one does. A run older than the retention period
          is no longer kept.
        </Notice>
      )}
    </>
  );
}

const dayBefore = (time: string) => new Date(Date.parse(time) - 86_400_000).toISOString();

function Details({ run, letters }: { run: Schema["RunDetail"]; letters: string[] }) {
  const failed = outcome(run)[0] === "bad";
  const cause = failed ? run.failedStep : null;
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
      <div className="spread">
        <h1 className="inline">
          {runName(run)} <RunState run={run} />
        </h1>
        <div className="inline">
          {run.job && <RetireJob namespace={run.namespace} job={run.job} />}
          <RetractRun namespace={run.namespace} runId={run.runId} />
        </div>
      </div>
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
      {letters.length > 0 && <RunLetters ids={letters} />}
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
            <Notice tone={cause?.error ? "plain" : "bad"}>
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
      {(failed || run.state === "ABORT") && <LeftStale run={run} />}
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
        <Section
          title="Steps"
          aside={
            run.tree[0]?.moreChildren && (
              <span className="muted">The newest of each job, and the first that failed</span>
            )
          }
        >
          <Steps of={run} steps={run.tree.slice(1)} />
          {run.tree[0]?.moreChildren && (
            <Fold summary="Every direct step, older runs too">
              <Children of={run} />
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

function Children({ of }: { of: Schema["RunSummary"] }) {
  return (
    <Loaded query={usePages("/run/children", { namespace: of.namespace, runId: of.runId })}>
      {(pages) => (
        <Steps
          of={of}
          steps={pages.flatMap((page) => page.runs).map((run) => ({ run, depth: 1, moreChildren: false }))}
        />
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
