import { Link } from "wouter";
import { diagnosisHref } from "../shell/address";
import { Badge, type Tone } from "./basics";
import { isHidden } from "./names";

const STATES: Record<string, [Tone, string]> = {
  failed: ["bad", "Failed"],
  "running-long": ["warn", "Running long"],
  late: ["warn", "Late"],
  "assertion-failed": ["bad", "Assertion failed"],
  "unusual-row-count": ["warn", "Unusual row count"],
  "column-lost": ["warn", "Lost a column"],
  upstream: ["warn", "Trouble upstream"],
  ok: ["plain", "No trouble of its own"],
};

export const describeState = (state: string) => STATES[state] ?? (["plain", state] as const);

/** An asset's state. Given `of`, it leads to that asset's diagnosis. */
export function AssetState({ state, of }: { state: string; of?: string }) {
  const [tone, text] = describeState(state);
  const badge = (
    <Badge tone={tone}>
      <i className="dot" />
      {text}
    </Badge>
  );
  return of && !isHidden(of) ? (
    <Link className="one-line" href={diagnosisHref(of)} title="Diagnose">
      {badge}
    </Link>
  ) : (
    badge
  );
}
