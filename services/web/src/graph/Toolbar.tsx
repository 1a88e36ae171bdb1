import { Download as DownloadIcon, RotateCcw, SlidersHorizontal, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { splitName } from "../parts/names";
import { TimeInput } from "../parts/time";
import { update } from "../shell/address";
import { shortened } from "./geometry";
import { focusGraph, focusPanel } from "./keys";
import { type Direction, stopTracing, type View } from "./view";

const ALL = 1000;

function Steps({ label, direction, value }: { label: string; direction: Direction; value: number }) {
  return (
    <label className="field">
      {label}
      <select value={value} onChange={(event) => update({ [direction]: event.target.value })}>
        {[...new Set([0, 1, 2, 3, 5, 10, ALL, value])].map((steps) => (
          <option key={steps} value={steps}>
            {steps === ALL ? "all" : steps}
          </option>
        ))}
      </select>
    </label>
  );
}

function Flag({ label, name, value }: { label: string; name: string; value: boolean }) {
  return (
    <label className="field">
      <input type="checkbox" checked={value} onChange={() => update({ [name]: value ? null : 1 })} />
      {label}
    </label>
  );
}

type Props = { view: View; summary: string; downloads: ReactNode; onReset: () => void };

export function Toolbar({ view, summary, downloads, onReset }: Props) {
  // A narrow screen shows the options only on request.
  const [unfolded, setUnfolded] = useState(false);
  return (
    <div className="toolbar">
      <button type="button" className="button skip" aria-keyshortcuts="c" onClick={focusPanel}>
        Skip to the columns <kbd>C</kbd>
      </button>
      <button type="button" className="button skip" aria-keyshortcuts="g" onClick={focusGraph}>
        Skip to the graph <kbd>G</kbd>
      </button>
      <button type="button" className="button fold" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
        <SlidersHorizontal aria-hidden /> Options
      </button>
      <div className={`options ${unfolded ? "unfolded" : ""}`}>
        <Steps label="Upstream" direction="upstream" value={view.upstream} />
        <Steps label="Downstream" direction="downstream" value={view.downstream} />
        <label className="field">
          Group
          <select
            value={view.group ?? ""}
            onChange={(event) =>
              update({ group: event.target.value || null, ungroup: null, node: null, source: null, target: null })
            }
          >
            <option value="">none</option>
            <option value="schema">by schema</option>
            <option value="pipeline">by pipeline</option>
          </select>
        </label>
        <TimeInput label="As of" endOfDay value={view.at} onChange={(at) => update({ at })} />
        {view.at && (
          <button type="button" className="button" onClick={() => update({ at: null })}>
            Back to now
          </button>
        )}
        <Flag label="Past edges" name="past" value={view.past} />
        <div className="inline end">
          <span className="muted">{summary}</span>
          <button
            type="button"
            className="button"
            title="Undo every choice, and frame the graph again"
            onClick={onReset}
          >
            <RotateCcw aria-hidden /> Reset
          </button>
          <details className="downloads">
            <summary className="button">
              <DownloadIcon aria-hidden /> Download
            </summary>
            <div className="card">{downloads}</div>
          </details>
        </div>
      </div>
      {view.traced && (
        <div className="trace-options">
          <button type="button" className="button tracing" title="Stop tracing this column" onClick={stopTracing}>
            <span>
              {shortened(splitName(view.traced.asset).name, 21)}.{view.traced.column}
            </span>
            <X aria-hidden />
          </button>
          <div className={`options ${unfolded ? "unfolded" : ""}`}>
            <Flag label="Joins and filters" name="indirect" value={view.indirect} />
            <Flag label="Only the path" name="onlyPath" value={view.onlyPath} />
          </div>
        </div>
      )}
    </div>
  );
}
