import { type CSSProperties, useState } from "react";
import type { Schema } from "../api/client";
import { Badge, counted } from "../parts/basics";
import { outcome, RunLink, RunState, took } from "../parts/runs";
import { Table } from "../parts/Table";
import { exactTime } from "../parts/time";
import { runHref } from "../shell/address";
import "../styles/runs.css";

type Summary = Schema["RunSummary"];

// In a longer tree, deep steps that went well would push the one that failed off the screen.
const SHOWN_IN_FULL = 20;
const MOST_TICKS = 5;
const UNITS = { s: 1_000, min: 60_000, h: 3_600_000, d: 86_400_000 };
const TICKS = { s: [1, 2, 5, 10, 15], min: [1, 2, 5, 10, 15], h: [1, 2, 4, 6, 12] };

/** Gives the round length of time between two ticks of an axis that spans so many milliseconds. */
function tickOf(span: number) {
  for (const unit of ["s", "min", "h"] as const) {
    const count = TICKS[unit].find((each) => span <= MOST_TICKS * each * UNITS[unit]);
    if (count) return { count, unit, length: count * UNITS[unit] };
  }
  const count = Math.ceil(span / MOST_TICKS / UNITS.d);
  return { count, unit: "d", length: count * UNITS.d };
}

/** Lists the steps of a run, each with a bar on an axis of the time since that run began. */
export function Steps({ of, steps }: { of: Summary; steps: Schema["TreeRun"][] }) {
  const [all, setAll] = useState(false);
  const shown =
    all || steps.length <= SHOWN_IN_FULL
      ? steps
      : steps.filter(({ run, depth }) => depth === 1 || run.state === "ABORT" || outcome(run)[0] === "bad");
  // Some producers never report a step's own end.
  const isUnended = (run: Summary) => of.endedAt !== null && outcome(run)[0] === "info";
  const began = (run: Summary) => Date.parse(run.startedAt);
  const ended = (run: Summary) =>
    run.state === "RUNNING" && !of.endedAt
      ? Math.max(Date.now(), began(run))
      : Date.parse(run.endedAt ?? run.startedAt);
  const start = Math.min(began(of), ...steps.map(({ run }) => began(run)));
  const last = Math.max(1, ...steps.map(({ run }) => ended(run) - start));
  const tick = tickOf(last);
  const ticks = Math.ceil(last / tick.length);
  const share = (milliseconds: number) => `${(100 * milliseconds) / (ticks * tick.length)}%`;
  return (
    <>
      <div className="steps" style={{ "--tick": share(tick.length) } as CSSProperties}>
        <div className="axis" aria-hidden>
          {Array.from({ length: ticks }, (_, index) => (
            <span key={index} style={{ left: share(index * tick.length) }}>
              {index * tick.count} {tick.unit}
            </span>
          ))}
        </div>
        <Table
          rows={shown}
          rowKey={({ run }) => runHref(run)}
          columns={[
            {
              head: "Job",
              cell: ({ run, depth, moreChildren }) => (
                <div className="step" style={{ paddingLeft: (Math.min(depth, 10) - 1) * 16 }}>
                  <RunLink run={run} /> {moreChildren && <span className="muted">and more under it</span>}
                  {run.error && <p className="error-text">{run.error}</p>}
                </div>
              ),
            },
            {
              head: "State",
              look: "tight",
              cell: ({ run }) => (isUnended(run) ? <Badge>No end reported</Badge> : <RunState run={run} />),
            },
            { head: "Took", look: "tight", cell: ({ run }) => took(run) },
            {
              head: "Started",
              hideHead: true,
              cell: ({ run }) => (
                <div
                  className="track"
                  role="img"
                  aria-label={exactTime(run.startedAt)}
                  title={exactTime(run.startedAt)}
                >
                  <i
                    className={isUnended(run) ? "plain" : outcome(run)[0]}
                    style={{ marginLeft: share(began(run) - start), width: share(ended(run) - began(run)) }}
                  />
                </div>
              ),
            },
          ]}
        />
      </div>
      {shown.length < steps.length && (
        <button type="button" className="button more" onClick={() => setAll(true)}>
          Show {counted(steps.length - shown.length, "deeper step")}
        </button>
      )}
    </>
  );
}
