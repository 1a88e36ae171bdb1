import { ArrowLeft, ArrowRight } from "lucide-react";
import { useState } from "react";
import type { Schema } from "../api/client";
import { indexOfColumn, type Model } from "../graph/model";
import { selectEdge, toggleTrace } from "../graph/view";
import { Badge, counted, Empty } from "../parts/basics";
import { splitName } from "../parts/names";
import { How } from "./EdgePanel";

const MOST_LISTED = 300;

type Props = { asset: Schema["AssetDetail"]; traced: string | null; model?: Model; path?: Schema["Graph"] };

export function ColumnsTab({ asset, traced, model, path }: Props) {
  const [filter, setFilter] = useState("");
  const names = asset.columns.map(({ name }) => name);
  const active = asset.columns[indexOfColumn(names, traced)];
  const matches = asset.columns.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  const listed = matches.filter((column, index) => index < MOST_LISTED || column === active);
  if (!names.length) return <Empty>No event has reported this asset's columns.</Empty>;
  return (
    <>
      {names.length > 15 && (
        <input
          type="search"
          aria-label="Filter columns"
          placeholder={`Filter ${counted(names.length, "column")}`}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      <ul className="columns">
        {listed.map((column) => (
          <li key={column.name} className={column === active ? "active" : undefined}>
            <button type="button" aria-pressed={column === active} onClick={() => toggleTrace(asset.fqn, column.name)}>
              <code style={{ paddingLeft: Math.min(column.depth, 6) * 12 }}>{column.name}</code>
              {asset.tags
                .filter((tag) => tag.column === column.name)
                .map(({ key, value }) => (
                  <Badge key={`${key} ${value}`}>{value ? `${key}: ${value}` : key}</Badge>
                ))}
              <span className="muted end">{column.type}</span>
            </button>
            {column.description && <p className="muted">{column.description}</p>}
            {column === active && model && path && (
              <Steps fqn={asset.fqn} column={column.name} model={model} path={path} />
            )}
          </li>
        ))}
      </ul>
      {listed.length < matches.length && <Empty>Filter to see the other {matches.length - listed.length}.</Empty>}
    </>
  );
}

/** The traced column's nearest sources and consumers. Each leads to its edge's SQL and run. */
function Steps({ fqn, column, model, path }: { fqn: string; column: string; model: Model; path: Schema["Graph"] }) {
  const steps = (here: "source" | "target", there: "source" | "target") =>
    model.threads
      .filter(({ line, column: link }) => line[here] === fqn && indexOfColumn([column], link[here] ?? column) === 0)
      .map(({ id, line, column: link }) => (
        <button type="button" key={id} onClick={() => selectEdge(line.source, line.target)}>
          {here === "target" ? <ArrowLeft aria-label="from" /> : <ArrowRight aria-label="to" />}
          <span className="link">{[splitName(line[there]).short, link[there]].filter(Boolean).join(".")}</span>
          <How link={link} />
        </button>
      ));
  const all = [...steps("target", "source"), ...steps("source", "target")];
  return (
    <div className="steps">
      {all.length ? all : <p className="muted">No column lineage names this column.</p>}
      {path.nodes.some((node) => node.untraced) && (
        <p className="muted">Some jobs nearby report no column lineage, so the path may go on.</p>
      )}
    </div>
  );
}
