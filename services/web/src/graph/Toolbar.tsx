import { X } from "lucide-react";
import { splitName } from "../parts/names";
import { TimeInput } from "../parts/time";
import { update } from "../shell/address";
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

export function Toolbar({ view, summary }: { view: View; summary: string }) {
  return (
    <div className="toolbar">
      <Steps label="Upstream" direction="upstream" value={view.upstream} />
      <Steps label="Downstream" direction="downstream" value={view.downstream} />
      <TimeInput label="As of" value={view.at} onChange={(at) => update({ at }, { replace: true })} />
      {view.at && (
        <button type="button" className="button" onClick={() => update({ at: null })}>
          Back to now
        </button>
      )}
      <Flag label="Past edges" name="past" value={view.past} />
      {view.traced && (
        <>
          <Flag label="Joins and filters" name="indirect" value={view.indirect} />
          <button type="button" className="button tracing" title="Stop tracing this column" onClick={stopTracing}>
            <span>
              {splitName(view.traced.asset).name}.{view.traced.column}
            </span>
            <X aria-hidden />
          </button>
        </>
      )}
      <span className="muted end">{summary}</span>
    </div>
  );
}
