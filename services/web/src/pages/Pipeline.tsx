import { Network } from "lucide-react";
import { Link } from "wouter";
import { hasStatus, type Schema, usePages, useRead } from "../api/client";
import { tagList } from "../panels/assetTabs";
import { Empty, Facts, Fold, Loaded, Notice, Section, Table } from "../parts/basics";
import { AssetLink, KindIcon, Location, splitName } from "../parts/names";
import { outcome, RunError, RunState, secondsOf, took } from "../parts/runs";
import { Ago, exactTime } from "../parts/time";
import { href, pipelineHref, runHref, useTitle } from "../shell/address";
import { Rhythm } from "./Pipelines";

type Identity = { fqn: string; namespace: string | null };

export function Pipeline({ fqn, namespace }: Identity) {
  useTitle(splitName(fqn, "pipeline").name);
  const query = useRead("/pipeline", { fqn, namespace });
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
              <Link className="button primary" href={href("/lineage", { pipeline: fqn, namespace })}>
                <Network aria-hidden /> Show the graph
              </Link>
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
              <Table heads={["Job", "Type", "Engine", "Owners", "Tags", "Code", "Last seen"]} rows={pipeline.jobs}>
                {(job) => (
                  <>
                    <td title={job.description ?? job.namespace}>{job.name}</td>
                    <td>{job.type}</td>
                    <td>{job.engine}</td>
                    <td>{job.owners.join(", ")}</td>
                    <td>{tagList(job.tags)}</td>
                    <td>{job.sourceCode && <Location text={job.sourceCode} url={job.url} />}</td>
                    <td>
                      <Ago time={job.lastSeen} />
                    </td>
                  </>
                )}
              </Table>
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
  const history = usePages("/pipeline/runs", { fqn, namespace, limit: 20 }, { refetchInterval: 15_000 });
  const runs = history.data?.flatMap((page) => page.runs) ?? [];
  return (
    <Section title="Runs" aside={<Bars runs={runs.slice(0, 40).reverse()} />}>
      <Loaded query={history}>
        {() => (
          <Table heads={["Started", "State", "Took", "Error"]} rows={runs} empty="No run is on record.">
            {(run) => (
              <>
                <td className="tight">
                  <Link href={runHref(run)}>{exactTime(run.startedAt)}</Link>
                </td>
                <td className="tight">
                  <RunState run={run} />
                </td>
                <td className="tight">{took(run)}</td>
                <td>
                  <RunError run={run} />
                </td>
              </>
            )}
          </Table>
        )}
      </Loaded>
    </Section>
  );
}

/** How long each run took and how it ended, oldest first. The table says the same to a keyboard. */
function Bars({ runs }: { runs: Schema["RunSummary"][] }) {
  const longest = Math.max(1, ...runs.map((run) => secondsOf(run) ?? 0));
  return (
    <div className="bars" aria-hidden>
      {runs.map((run) => (
        <Link
          key={runHref(run)}
          href={runHref(run)}
          tabIndex={-1}
          className={outcome(run)[0]}
          title={`${exactTime(run.startedAt)}: ${outcome(run)[1]} ${took(run)}`}
          style={{ height: 6 + (26 * (secondsOf(run) ?? 0)) / longest }}
        />
      ))}
    </div>
  );
}
