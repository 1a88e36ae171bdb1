import { lazy } from "react";
import { type Schema, useRead } from "../api/client";
import { counted } from "../parts/basics";
import { secondsOf } from "../parts/runs";
import { duration } from "../parts/time";
import { Chart } from "./Chart";
import type { RunValue } from "./RunBars";

const RunBars = lazy(() => import("./RunBars"));
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** Charts how long these runs took and how many rows they wrote. They come newest first. */
export function RunTrend({ runs }: { runs: { run: Schema["RunSummary"]; rowsWritten: number | null }[] }) {
  if (runs.length < 2) return null;
  const ordered = runs.toReversed();
  return (
    <div className="trend">
      <Measure
        title="Duration"
        values={ordered.map(({ run }) => ({ run, value: secondsOf(run) }))}
        say={duration}
        tick={(seconds) => (seconds ? duration(seconds) : "0")}
      />
      <Measure
        title="Rows written"
        values={ordered.map(({ run, rowsWritten }) => ({ run, value: rowsWritten }))}
        say={(rows) => counted(rows, "row")}
        tick={compact.format}
      />
    </div>
  );
}

/** Charts the newest runs that wrote an asset. */
export function AssetTrend({ fqn }: { fqn: string }) {
  const runs = useRead("/asset/runs", { fqn, role: "write", limit: 30 }).data?.runs ?? [];
  return <RunTrend runs={runs.map(({ run, written }) => ({ run, rowsWritten: written?.rows ?? null }))} />;
}

type MeasureProps = { title: string; values: RunValue[] } & Record<"say" | "tick", (value: number) => string>;

function Measure({ title, ...bars }: MeasureProps) {
  const known = bars.values.flatMap(({ value }) => value ?? []);
  if (!known.length) return null;
  const range = [...new Set([Math.min(...known), Math.max(...known)].map(bars.say))].join(" to ");
  return (
    <Chart title={title} aside={range} description={`${title} in ${counted(known.length, "run")}: ${range}`}>
      <RunBars {...bars} />
    </Chart>
  );
}
