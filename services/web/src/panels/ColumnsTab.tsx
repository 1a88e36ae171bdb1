import { ArrowLeft, ArrowRight } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import type { Schema } from "../api/client";
import { indexOfColumn } from "../graph/model";
import { selectEdge, selectTab, toggleTrace } from "../graph/view";
import { counted, Empty } from "../parts/basics";
import { How } from "./EdgePanel";
import { columnName, hopKey, Untraced } from "./PathTab";
import { TagLinks } from "./TagLinks";

const MOST_LISTED = 300;

type Props = { asset: Schema["AssetDetail"]; traced: string | null; tags: Schema["HeldTag"][]; path?: Schema["Graph"] };

export function ColumnsTab({ asset, tags, traced, path }: Props) {
  const [filter, setFilter] = useState("");
  const names = asset.columns.map(({ name }) => name);
  const active = asset.columns[indexOfColumn(names, traced)];
  const matches = asset.columns.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  const listed = matches.filter((column, index) => index < MOST_LISTED || column === active);
  const tagsOf = Map.groupBy(tags, (tag) => tag.column?.toLowerCase());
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
            <button
              type="button"
              aria-pressed={column === active}
              onKeyDown={onKeyDown}
              onClick={() => toggleTrace(asset.fqn, column.name)}
            >
              <code style={{ paddingLeft: Math.min(column.depth, 6) * 12 }}>{column.name}</code>
              <span className="muted end">{column.type}</span>
            </button>
            <div className="inline tags">
              <TagLinks tags={tagsOf.get(column.name.toLowerCase()) ?? []} />
            </div>
            {column.description && <p className="muted">{column.description}</p>}
            {column === active && path && <Steps fqn={asset.fqn} column={column.name} path={path} />}
          </li>
        ))}
      </ul>
      {listed.length < matches.length && <Empty>Filter to see the other {matches.length - listed.length}.</Empty>}
    </>
  );
}

/** The arrow keys go from column to column. */
function onKeyDown(event: KeyboardEvent<HTMLElement>) {
  const row = event.currentTarget.closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

/** The traced column's nearest sources and consumers. Each leads to its edge's SQL and run. */
function Steps({ fqn, column, path }: { fqn: string; column: string; path: Schema["Graph"] }) {
  const steps = (here: "source" | "target", there: "source" | "target") =>
    path.trace
      .filter((hop) => hop[here] === fqn && indexOfColumn([column], hop.column[here] ?? column) === 0)
      .map((hop) => (
        <button type="button" key={`${here} ${hopKey(hop)}`} onClick={() => selectEdge(hop.source, hop.target)}>
          {here === "target" ? <ArrowLeft aria-label="from" /> : <ArrowRight aria-label="to" />}
          <span className="link">{columnName(hop[there], hop.column[there])}</span>
          <How link={hop.column} />
        </button>
      ));
  const all = [...steps("target", "source"), ...steps("source", "target")];
  return (
    <div className="steps">
      {all.length ? all : <p className="muted">No column lineage names this column.</p>}
      {path.trace.length > all.length && (
        <button type="button" className="link" onClick={() => selectTab("path")}>
          List all {counted(path.trace.length, "hop")}
        </button>
      )}
      <Untraced path={path} />
    </div>
  );
}
