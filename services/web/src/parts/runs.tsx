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

/** A mapped task's instances share a name, and so do a task's tries. */
export function runName({ job, runId, mapIndex, tryNumber }: Run) {
  return `${job || runId}${mapIndex === null ? "" : ` [${mapIndex}]`}${(tryNumber ?? 1) > 1 ? `, try ${tryNumber}` : ""}`;
}

export const RunLink = ({ run }: { run: Run }) => <Link href={runHref(run)}>{runName(run)}</Link>;

/** A scheduler's run fails with no message, or with a stock one such as `task_failure`. Its failed step says more. */
export function Blame({ run, failedStep }: { run: Run; failedStep?: Run | null }) {
  const error = failedStep ? `${runName(failedStep)}: ${failedStep.error ?? run.error ?? "failed"}` : run.error;
  return error && <p className="error-text">{error}</p>;
}

/** This is `Blame` for a run whose failed step is not yet known. */
export function RunError({ run }: { run: Run }) {
  const enabled = run.hasChildren && outcome(run)[0] === "bad";
  const detail = useRead("/run", { namespace: run.namespace, runId: run.runId }, { enabled }).data;
  return <Blame run={run} failedStep={detail?.failedStep} />;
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
