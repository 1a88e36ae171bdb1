import { Link } from "wouter";
import type { Schema } from "../api/client";
import { Badge, counted } from "../parts/basics";
import { AssetLink, PipelineLink } from "../parts/names";
import { Blame, RunLink, RunState } from "../parts/runs";
import { SchemaDifference } from "../parts/SchemaDifference";
import { type Column, Table } from "../parts/Table";
import { exactTime } from "../parts/time";
import { href, runHref } from "../shell/address";
import "../styles/runs.css";

type Rows<T> = { changes: T[]; partial?: boolean };
type Ends = { source: string; target: string; pipeline: string };

export const KINDS = { added: ["good", "Added"], removed: ["bad", "Removed"], changed: ["warn", "Changed"] } as const;
const COLUMNS_SHOWN = 6;

export const pastEdgeHref = ({ source, target }: Ends) => href("/lineage", { asset: target, source, target, past: 1 });

const timeColumn = <K extends string>(head: string, field: K): Column<Record<K, string>> => ({
  head,
  look: "tight",
  cell: (row) => <time dateTime={row[field]}>{exactTime(row[field])}</time>,
  sortBy: (row) => Date.parse(row[field]),
});

const END_COLUMNS: Column<Ends>[] = [
  { head: "From", cell: ({ source }) => <AssetLink fqn={source} />, sortBy: ({ source }) => source },
  { head: "To", cell: ({ target }) => <AssetLink fqn={target} />, sortBy: ({ target }) => target },
  {
    head: "Pipeline",
    look: "long",
    cell: ({ pipeline }) => <PipelineLink fqn={pipeline} />,
    sortBy: ({ pipeline }) => pipeline,
  },
];

export function FailureTable({ changes, partial }: Rows<Schema["FailedRun"]>) {
  return (
    <Table
      rows={changes}
      partial={partial}
      rowKey={({ run }) => runHref(run)}
      empty="No run failed or was aborted in this period."
      columns={[
        {
          head: "Run",
          look: "long",
          cell: (failure) => (
            <>
              <RunLink run={failure.run} />
              <Blame {...failure} />
            </>
          ),
          sortBy: ({ run }) => run.job,
        },
        { head: "State", look: "tight", cell: ({ run }) => <RunState run={run} /> },
        timeColumn("Ended", "at"),
        {
          head: "Since then",
          look: "tight",
          cell: ({ succeededSince }) => succeededSince && <Badge tone="good">A later run succeeded</Badge>,
        },
      ]}
    />
  );
}

export function SchemaTable({ changes, partial }: Rows<Schema["SchemaChange"]>) {
  return (
    <Table
      rows={changes.toSorted((a, b) => Date.parse(b.at) - Date.parse(a.at))}
      partial={partial}
      rowKey={({ fqn, at, dropped }) => `${fqn} ${at} ${dropped}`}
      empty="No schema changed in this period."
      columns={[
        { head: "Asset", cell: ({ fqn }) => <AssetLink fqn={fqn} />, sortBy: ({ fqn }) => fqn },
        {
          head: "Change",
          look: "long",
          cell: (change) => (change.dropped ? <Badge tone="bad">Dropped</Badge> : <SchemaDifference of={change} />),
        },
        timeColumn("When", "at"),
        {
          head: "Impact",
          hideHead: true,
          look: "tight",
          cell: ({ fqn }) => <Link href={href("/impact", { asset: fqn })}>Impact</Link>,
        },
      ]}
    />
  );
}

export function ChangeTable({ changes, partial }: Rows<Schema["DatedEdgeChange"]>) {
  return (
    <div className="edge-changes">
      <Table
        rows={changes}
        partial={partial}
        rowKey={(change) => changes.indexOf(change)}
        empty="No edge changed in this period."
        columns={[
          {
            head: "Edge",
            look: "tight",
            cell: (edge) => (
              <Link href={pastEdgeHref(edge)} title="Show this edge in the graph">
                <Badge tone={KINDS[edge.change][0]}>{KINDS[edge.change][1]}</Badge>
              </Link>
            ),
            sortBy: ({ change }) => change,
          },
          ...END_COLUMNS,
          { head: "Columns", look: "tight", cell: ChangedColumns },
          timeColumn("When", "at"),
        ]}
      />
    </div>
  );
}

function ChangedColumns(edge: Schema["EdgeChange"]) {
  const count = edge.removedColumns.length + edge.addedColumns.length;
  if (edge.change !== "changed") return count > 0 && <Link href={pastEdgeHref(edge)}>{counted(count, "link")}</Link>;
  const words = ({ source, target, masking }: Schema["ColumnLineage"]) =>
    `${source} → ${target ?? "every row"}${masking ? " (masked)" : ""}`;
  const lines = [
    ...edge.removedColumns.map((link) => ["bad", `− ${words(link)}`]),
    ...edge.addedColumns.map((link) => ["good", `+ ${words(link)}`]),
  ];
  return (
    <>
      {lines.slice(0, COLUMNS_SHOWN).map(([tone, text], index) => (
        <code key={index} className={`difference ${tone}`}>
          {text}
        </code>
      ))}
      {count > COLUMNS_SHOWN && <Link href={pastEdgeHref(edge)}>{count - COLUMNS_SHOWN} more</Link>}
    </>
  );
}

export function StoppedTable({ changes, partial }: Rows<Schema["StoppedEdge"]>) {
  return (
    <Table
      rows={changes}
      partial={partial}
      rowKey={(edge) => changes.indexOf(edge)}
      empty="No edge has stopped being reported."
      columns={[
        ...END_COLUMNS,
        timeColumn("Last seen", "lastSeen"),
        {
          head: "Explanation",
          hideHead: true,
          look: "tight",
          cell: ({ source, target }) => <Link href={href("/explain", { source, target })}>Explain</Link>,
        },
      ]}
    />
  );
}
