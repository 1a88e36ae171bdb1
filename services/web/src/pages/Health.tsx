import { type Schema, usePages, useRead } from "../api/client";
import { Empty, Facts, Loaded, Notice, Section, Spinner, type Tone } from "../parts/basics";
import { useWhoMay } from "../parts/Change";
import { Losses } from "../parts/Losses";
import { AssetLink } from "../parts/names";
import { Table } from "../parts/Table";
import { Ago } from "../parts/time";
import { useTitle } from "../shell/address";
import { DeadLetters } from "./DeadLetters";
import { PipelineTable } from "./Pipelines";
import { Unresolved } from "./Unresolved";

export function Health() {
  useTitle("Health");
  const status = useRead("/status", undefined, { refetchInterval: 3_000 });
  const whoMay = useWhoMay("admin");
  const silent = usePages("/pipelines", { silent: true, limit: 20 }, { refetchInterval: 15_000 });
  const silentPipelines = silent.data?.flatMap((page) => page.pipelines) ?? [];
  // Figures from before an outage would pass for an all-clear.
  const figures = status.error ? undefined : status.data;
  return (
    <main className="page">
      <h1>Health</h1>
      {!!status.data?.lost && <Losses lost={status.data.lost} />}
      {status.data?.problems.map((problem) => (
        <Notice key={problem} tone="bad">
          {problem}.
        </Notice>
      ))}
      {status.error && <Notice tone="warn">The lag and other figures are unknown. {status.error.message}.</Notice>}
      {status.isPending && <Spinner />}
      {figures && (
        <div className="gauges">
          <Gauge label="Lag" count={figures.pending} tone="info" note={lagNote(figures)} />
          <Gauge label="Dead letters" count={figures.deadLetters} tone="bad" note="Events that could not be used" />
          <Gauge label="Unresolved" count={figures.unresolved} tone="warn" note="Datasets that wait for a name" />
          <Gauge
            label="Silent pipelines"
            count={silent.data && silentPipelines.length}
            more={silent.hasNextPage}
            tone="warn"
            note="Overdue by their own rhythm"
          />
        </div>
      )}
      <Section title="Dead letters">
        {whoMay ? <Empty>They hold raw events, so only admins see them. {whoMay}</Empty> : <DeadLetters />}
      </Section>
      <Section title="Silent pipelines">
        <Loaded query={silent}>{() => <PipelineTable pipelines={silentPipelines} empty="None is overdue." />}</Loaded>
      </Section>
      <Unresolved />
      <Publishing />
    </main>
  );
}

function lagNote({ pending, lag, kafka, oldestPendingSeconds }: Schema["Status"]) {
  if (!pending) return "Nothing is pending";
  const stages = kafka ? `Resolver ${lag.resolver}, writer ${lag.writer}, binder ${lag.binder}` : "Being applied";
  return `${stages}${lag.replica ? ". The replica is behind" : ""}. The oldest has waited ${Math.round(oldestPendingSeconds).toLocaleString()} s`;
}

type GaugeProps = { label: string; count?: number; more?: boolean; tone: Tone; note: string };

function Gauge({ label, count, more, tone, note }: GaugeProps) {
  return (
    <div className={`card gauge ${count ? tone : ""}`}>
      {label}
      <strong>
        {count?.toLocaleString() ?? "…"}
        {more && "+"}
      </strong>
      <small className="muted">{note}</small>
    </div>
  );
}

function Publishing() {
  const publishing = useRead("/publishing", undefined, { refetchInterval: 15_000 }).data;
  if (!publishing?.configured) return null;
  const { running, outage, url, finishedAt, published, pending, problems, problemCounts } = publishing;
  const total = Object.values(problemCounts ?? {}).reduce((sum, count) => sum + count, 0);
  return (
    <Section title="Publishing to OpenMetadata">
      {!running && <Notice tone="warn">The publisher is not running.</Notice>}
      {outage && <Notice tone="bad">{outage}</Notice>}
      <Facts
        of={{
          Server: url,
          Published: published,
          Pending: pending,
          Problems: total,
          "Last pass": finishedAt && <Ago time={finishedAt} />,
        }}
      />
      <Table
        rows={problems ?? []}
        rowKey={({ source, target }) => JSON.stringify([source, target])}
        columns={[
          { head: "From", cell: (row) => <AssetLink fqn={row.source} /> },
          { head: "To", cell: (row) => <AssetLink fqn={row.target} /> },
          { head: "Problem", look: "long", cell: (row) => row.message },
        ]}
      />
    </Section>
  );
}
