import { Link } from "wouter";
import { type Schema, useRead } from "../api/client";
import { runHref } from "../shell/address";
import { Badge, counted, type Tone } from "./basics";
import { duration } from "./time";

type Run = Schema["RunSummary"];

const STATES = {
  COMPLETE: ["good", "Completed"],
  FAIL: ["bad", "Failed"],
  ABORT: ["warn", "Aborted"],
  RUNNING: ["info", "Running"],
} as const;

export function outcome(run: Run): readonly [Tone, string] {
  if (run.retried) return ["warn", "Retried"];
  if (run.childFailed && run.state !== "FAIL") return ["bad", "A step failed"];
  return run.state ? STATES[run.state] : ["plain", "Not reported"];
}

export function RunState({ run }: { run: Run }) {
  const [tone, text] = outcome(run);
  return (
    <Badge tone={tone}>
      <i className="dot" />
      {text}
    </Badge>
  );
}

export const RunLink = ({ run }: { run: Run }) => <Link href={runHref(run)}>{run.job || run.runId}</Link>;

/** The first of the innermost steps that failed, which is the cause that its parents only repeat. */
export function failedStep(run: Schema["RunDetail"]) {
  // A step that a retry made up for is no cause, and nor is anything below it.
  let retriedAt = Number.POSITIVE_INFINITY;
  return run.tree
    .slice(1)
    .filter((step) => {
      if (step.depth <= retriedAt) retriedAt = step.run.retried ? step.depth : Number.POSITIVE_INFINITY;
      return step.depth < retriedAt && (step.run.error || step.run.state === "FAIL");
    })
    .toSorted((a, b) => b.depth - a.depth || Date.parse(a.run.startedAt) - Date.parse(b.run.startedAt))[0]?.run;
}

/** A scheduler's run fails with no message, or with a stock one such as `task_failure`. Its steps say more. */
export function RunError({ run }: { run: Run }) {
  const enabled = run.hasChildren && outcome(run)[0] === "bad";
  const detail = useRead("/run", { namespace: run.namespace, runId: run.runId }, { enabled }).data;
  const step = detail && failedStep(detail);
  const error = step ? (step.error ?? `${step.job} failed. ${run.error ?? ""}`) : run.error;
  return error && <p className="error-text">{error}</p>;
}

export const secondsOf = (run: Run) =>
  run.endedAt ? (Date.parse(run.endedAt) - Date.parse(run.startedAt)) / 1000 : null;

export function took(run: Run) {
  const seconds = secondsOf(run);
  return seconds === null ? "" : duration(seconds);
}

const size = new Intl.NumberFormat("en", { notation: "compact", style: "unit", unit: "byte", unitDisplay: "narrow" });

/** The rows, bytes and data-quality checks of one read or write. */
export function Measures({ use }: { use: Schema["DatasetUse"] }) {
  const failed = use.assertions.filter((check) => check.success === false);
  const passed = use.assertions.filter((check) => check.success).length;
  return (
    <span className="inline muted">
      {use.rows !== null && <span>{counted(use.rows, "row")}</span>}
      {use.bytes !== null && <span>{size.format(use.bytes).replace("BB", "GB")}</span>}
      {use.version && <span>version {use.version}</span>}
      {passed > 0 && <Badge tone="good">{counted(passed, "check")} passed</Badge>}
      {failed.map(({ name, column }) => (
        <Badge key={`${name} ${column}`} tone="bad">
          {name} failed{column && ` on ${column}`}
        </Badge>
      ))}
    </span>
  );
}
