import { X } from "lucide-react";
import { lazy, useMemo } from "react";
import { Link } from "wouter";
import { hasStatus, type Schema, usePages } from "../api/client";
import { Chart } from "../charts/Chart";
import type { Moment } from "../charts/Moments";
import { Choice, counted, Failure, Loaded, Notice, Section } from "../parts/basics";
import { Download, getDocument } from "../parts/Download";
import { splitName } from "../parts/names";
import { outcome } from "../parts/runs";
import { Search } from "../parts/Search";
import { hoursAgo, TimeInput } from "../parts/time";
import { href, runHref, update, useParams, useTitle } from "../shell/address";
import { ChangeTable, FailureTable, KINDS, pastEdgeHref, SchemaTable, StoppedTable } from "./ChangeTables";

const Moments = lazy(() => import("../charts/Moments"));

const PERIODS = { 1: "Last day", 7: "Last week", 30: "Last 30 days" };
const DIRECTIONS = { "": "Both ways", upstream: "Upstream", downstream: "Downstream" };
const DEPTHS = [1, 2, 3, 5, 10, 100];
const USUAL_DEPTH = 3;

const rowsOf = <T,>(pages: { changes: T[] }[] = []) => pages.flatMap((page) => page.changes);

export function Changes() {
  useTitle("Changes");
  const params = useParams();
  const [days, to, asset] = [params.get("days") ?? "1", params.get("to"), params.get("asset")];
  const [direction, depth] = [params.get("direction") ?? "", Number(params.get("depth") ?? USUAL_DEPTH)];
  const recently = useMemo(() => hoursAgo(24 * (Number(days) || 1)), [days]);
  const from = params.get("from") ?? recently;
  const reach = { upstream: direction === "downstream" ? 0 : depth, downstream: direction === "upstream" ? 0 : depth };
  const query = { from, to, asset, ...(asset && reach) };
  const failed = usePages("/changes/failed", { ...query, limit: 50 });
  const schemas = usePages("/changes/schemas", query);
  const edges = usePages("/changes/edges", query);
  const stopped = usePages("/changes/stopped", query);
  // Every list would give this one refusal of the period or the asset.
  const refusal = [400, 404, 409].some((status) => hasStatus(failed.error, status)) ? failed.error : null;
  return (
    <main className="page">
      <div className="spread">
        <h1>What changed</h1>
        <div className="inline">
          <Download
            name={asset ? `changes-${splitName(asset).name}` : "changes"}
            formats={["csv", "markdown"]}
            make={(format) => getDocument("/changes/all", { ...query, format })}
          />
        </div>
      </div>
      <div className="filters">
        <div className="inline wide">
          <Choice
            label="Period"
            options={PERIODS}
            value={params.has("from") || to ? "" : days}
            onChange={(days) => update({ days, from: null, to: null })}
          />
          <TimeInput label="From" value={from} onChange={(from) => update({ from }, { replace: true })} />
          <TimeInput label="To" endOfDay value={to} onChange={(to) => update({ to }, { replace: true })} />
        </div>
        <Around asset={asset} direction={direction} depth={depth} />
      </div>
      {refusal ? (
        <Failure error={refusal} />
      ) : (
        <>
          {Object.entries(stopped.data?.[0]?.sameTables ?? {}).map(([service, others]) => (
            <Notice key={service} tone="warn">
              Edges into {service} have stopped, and {others.join(", ")} has the same tables. If it has moved,{" "}
              <Link href="/health">map both to one service</Link>.
            </Notice>
          ))}
          <Timeline
            from={Date.parse(from)}
            to={to ? Date.parse(to) : Date.now()}
            failed={rowsOf(failed.data)}
            schemas={rowsOf(schemas.data)}
            edges={rowsOf(edges.data)}
            partial={failed.hasNextPage || schemas.hasNextPage || edges.hasNextPage}
          />
          <Section title="Failed runs">
            <Loaded query={failed}>
              {(pages) => <FailureTable changes={rowsOf(pages)} partial={failed.hasNextPage} />}
            </Loaded>
          </Section>
          <Section title="Columns">
            <Loaded query={schemas}>
              {(pages) => <SchemaTable changes={rowsOf(pages)} partial={schemas.hasNextPage} />}
            </Loaded>
          </Section>
          <Section title="Edges">
            <Loaded query={edges}>
              {(pages) => <ChangeTable changes={rowsOf(pages)} partial={edges.hasNextPage} />}
            </Loaded>
          </Section>
          <Section title="Missing from the latest complete run">
            <Loaded query={stopped}>
              {(pages) => <StoppedTable changes={rowsOf(pages)} partial={stopped.hasNextPage} />}
            </Loaded>
          </Section>
        </>
      )}
    </main>
  );
}

function Around({ asset, direction, depth }: { asset: string | null; direction: string; depth: number }) {
  const choose = (asset: string) => update({ asset: asset || null });
  if (!asset) {
    return (
      <div className="inline around">
        <Search label="Only around a table" only="asset" onPick={(hit) => choose(hit.fqn)} onSubmit={choose} />
      </div>
    );
  }
  return (
    <div className="inline wide around">
      <button
        type="button"
        className="button tracing"
        title={`Show changes everywhere, not only around ${asset}`}
        onClick={() => update({ asset: null, direction: null, depth: null })}
      >
        <span>Around {splitName(asset).short}</span> <X aria-hidden />
      </button>
      <Choice
        label="Direction"
        options={DIRECTIONS}
        value={direction}
        onChange={(chosen) => update({ direction: chosen || null })}
      />
      <label className="field">
        Depth
        <select value={depth} onChange={(event) => update({ depth: event.target.value })}>
          {[...new Set([...DEPTHS, depth])].map((steps) => (
            <option key={steps} value={steps}>
              {counted(steps, "step")}
            </option>
          ))}
        </select>
      </label>
    </div>
  );
}

type TimelineProps = {
  from: number;
  to: number;
  failed: Schema["FailedRun"][];
  schemas: Schema["SchemaChange"][];
  edges: Schema["DatedEdgeChange"][];
  partial: boolean;
};

function Timeline({ from, to, failed, schemas, edges, partial }: TimelineProps) {
  if (!(failed.length + schemas.length + edges.length && from < to)) return null;
  const short = (fqn: string) => splitName(fqn).short;
  const lanes: Record<string, Moment[]> = {
    Failures: failed.map(({ at, run }) => ({
      at,
      tone: outcome(run)[0],
      text: `${outcome(run)[1]}: ${run.job}`,
      href: runHref(run),
    })),
    Columns: schemas.map(({ at, fqn, dropped }) => ({
      at,
      tone: dropped ? "bad" : "info",
      text: `${dropped ? "Dropped" : "Changed"}: ${short(fqn)}`,
      href: href("/impact", { asset: fqn }),
    })),
    Edges: edges.map((edge) => ({
      at: edge.at,
      tone: KINDS[edge.change][0],
      text: `${KINDS[edge.change][1]}: ${short(edge.source)} → ${short(edge.target)}`,
      href: pastEdgeHref(edge),
    })),
  };
  const counts = `${counted(failed.length, "failure")}, ${counted(schemas.length, "change")} of columns and ${edges.length.toLocaleString()} of edges`;
  return (
    <Chart
      title="Timeline"
      aside={partial ? `Only what is listed so far: ${counts}` : counts}
      description={`Timeline of ${counts}`}
    >
      <Moments lanes={lanes} from={from} to={to} />
    </Chart>
  );
}
