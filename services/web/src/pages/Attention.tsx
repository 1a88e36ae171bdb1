import { Link } from "wouter";
import { useRead } from "../api/client";
import { counted, Loaded, Notice, Section } from "../parts/basics";
import { AssetLink } from "../parts/names";
import { AssetState } from "../parts/states";
import { Table } from "../parts/Table";
import { Ago, duration } from "../parts/time";
import { href } from "../shell/address";
import { PipelineTable } from "./Pipelines";

const FEW = 5;
const LIVE = { live: true };
const NOTABLE_DELAY_SECONDS = 60;

/** What needs attention now. It says that there is nothing only when every one of its reads has answered so. */
export function Attention() {
  const status = useRead("/status");
  const troubles = useRead("/troubles", { limit: FEW }, LIVE);
  const failed = useRead("/pipelines", { state: "FAIL", limit: FEW }, LIVE);
  const silent = useRead("/pipelines", { silent: true, limit: FEW }, LIVE);
  const error = status.error ?? troubles.error ?? failed.error ?? silent.error;
  const data = status.data && troubles.data && failed.data && silent.data;
  const { deadLetters = 0, unresolved = 0, oldestPendingSeconds = 0, problems = [], lost, upgrade } = status.data ?? {};
  const stuck = [
    ...problems,
    upgrade && "what an older version stored is being brought up to date",
    deadLetters > 0 && counted(deadLetters, "dead letter"),
    unresolved > 0 && counted(unresolved, "unresolved dataset"),
    oldestPendingSeconds > NOTABLE_DELAY_SECONDS && `events have waited for ${duration(oldestPendingSeconds)}`,
  ].filter(Boolean);
  const pipelines = [
    { title: "Last run failed", only: "failed", more: "All failures", rows: failed.data?.pipelines ?? [] },
    { title: "Gone silent", only: "silent", more: "All that are silent", rows: silent.data?.pipelines ?? [] },
  ].filter(({ rows }) => rows.length);
  const calm = !error && !lost && !stuck.length && !pipelines.length && troubles.data?.complete && !troubles.data.count;
  return (
    <Loaded query={{ data, error }}>
      {() => (
        <>
          {calm && <Notice tone="good">Lineway knows of nothing that needs attention.</Notice>}
          {stuck.length > 0 && (
            <Notice tone="warn">
              Lineage may be incomplete: {stuck.join("; ")}. <Link href="/health">Look into it</Link>
            </Notice>
          )}
          {!!troubles.data?.count && (
            <Section title="Needs attention" aside={<Link href="/diagnosis">All causes</Link>}>
              <Troubles limit={FEW} />
            </Section>
          )}
          {pipelines.map(({ title, only, more, rows }) => (
            <Section key={only} title={title} aside={<Link href={href("/pipelines", { only })}>{more}</Link>}>
              <PipelineTable pipelines={rows} />
            </Section>
          ))}
        </>
      )}
    </Loaded>
  );
}

export function Troubles({ limit, empty }: { limit: number; empty?: string }) {
  return (
    <Loaded query={useRead("/troubles", { limit }, LIVE)}>
      {({ troubles, count, complete }) => (
        <>
          <Table
            rows={troubles}
            rowKey={({ cause }) => `${cause.asset} ${cause.state}`}
            empty={complete && empty}
            columns={[
              {
                head: "Asset",
                cell: ({ cause, otherAssets }) => (
                  <>
                    <AssetLink fqn={cause.asset} />
                    {otherAssets > 0 && <small className="muted">and {counted(otherAssets, "other")}</small>}
                  </>
                ),
              },
              {
                head: "State",
                look: "tight",
                cell: ({ cause }) => <AssetState state={cause.state} of={cause.asset} />,
              },
              { head: "Why", look: "long", cell: ({ cause }) => <span className="clamped">{cause.reason}</span> },
              { head: "Since", look: "tight", cell: ({ cause }) => <Ago time={cause.since} /> },
            ]}
          />
          {(count > troubles.length || !complete) && (
            <p className="muted">
              These are {troubles.length.toLocaleString()} of {!complete && "at least "}
              {counted(count, "cause")}.{!complete && " Too many assets have trouble to look at them all."}
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}
