import { useState } from "react";
import { Link } from "wouter";
import type { Schema } from "../api/client";
import { Badge, Section } from "../parts/basics";
import { AssetLink, PipelineLink, splitName } from "../parts/names";
import { type Column, Table } from "../parts/Table";
import { Ago } from "../parts/time";
import { edgeHref, lineageHref } from "../shell/address";

type Asset = Schema["AffectedAsset"];
type Job = Schema["AffectedJob"];

const EFFECTS = { direct: "", masked: " (masked)", indirect: " (join or filter)", possible: " (maybe)" };
const ROWS_AT_FIRST = 200;

type ListProps<T> = { title: string; rows: T[]; rowKey: (row: T) => string; columns: (Column<T> | false)[] };

/** An answer can have more rows than a page can draw quickly. */
function List<T extends object>({ title, rows, ...table }: ListProps<T>) {
  const [shown, setShown] = useState(ROWS_AT_FIRST);
  const partial = rows.length > shown;
  const count = partial && `${shown.toLocaleString()} of ${rows.length.toLocaleString()}. A download holds all.`;
  return (
    <Section title={title} aside={<span className="muted">{count}</span>}>
      <Table rows={rows.slice(0, shown)} partial={partial} empty="None." {...table} />
      {partial && (
        <button type="button" className="button more" onClick={() => setShown(shown * 5)}>
          Show more
        </button>
      )}
    </Section>
  );
}

const EFFECT: Column<Asset | Job> = {
  head: "Effect",
  look: "tight",
  cell: ({ certainty }) =>
    certainty === "affected" ? <Badge tone="bad">Affected</Badge> : <Badge tone="warn">May be affected</Badge>,
  sortBy: (row) => row.certainty,
};
const OWNERS: Column<Asset | Job> = {
  head: "Owners",
  cell: (row) => row.owners.join(", "),
  sortBy: (row) => row.owners[0],
};

export function Assets({ assets, byColumn }: { assets: Asset[]; byColumn: boolean }) {
  return (
    <List<Asset>
      title="Assets"
      rows={assets}
      rowKey={(asset) => asset.fqn}
      columns={[
        {
          head: "Asset",
          cell: ({ fqn, kind }) => <AssetLink fqn={fqn} kind={kind} />,
          sortBy: ({ fqn, kind }) => splitName(fqn, kind).name,
        },
        EFFECT,
        byColumn && { head: "Columns", cell: (asset) => <Columns asset={asset} /> },
        { head: "Steps", look: "number", cell: (asset) => asset.depth, sortBy: (asset) => asset.depth },
        {
          head: "Through",
          look: "long",
          cell: ({ via, fqn }) => <Link href={edgeHref(via, fqn)}>{splitName(via).short}</Link>,
        },
        OWNERS,
      ]}
    />
  );
}

function Columns({ asset }: { asset: Asset }) {
  return (
    <div>
      {asset.columns.map(({ name, effect }) => (
        <div key={`${name} ${effect}`}>
          <Link href={lineageHref(asset.fqn, name)}>{name}</Link>
          <span className="muted">{EFFECTS[effect]}</span>
        </div>
      ))}
      {asset.otherColumns && (
        <span className="muted">
          {asset.otherColumns === "affected"
            ? "every row (join, filter or other use)"
            : `maybe ${asset.columns.length ? "others" : "any"} (incomplete lineage)`}
        </span>
      )}
    </div>
  );
}

export function Jobs({ jobs }: { jobs: Job[] }) {
  return (
    <List<Job>
      title="Jobs"
      rows={jobs}
      rowKey={({ namespace, name, pipeline }) => JSON.stringify([namespace, name, pipeline])}
      columns={[
        {
          head: "Job",
          look: "long",
          cell: (job) => (
            <span>
              {job.name} {job.readOnly && <Badge>Only reads</Badge>}
            </span>
          ),
          sortBy: (job) => job.name,
        },
        EFFECT,
        {
          head: "Pipeline",
          look: "long",
          cell: (job) => <PipelineLink fqn={job.pipeline} />,
          sortBy: (job) => job.pipeline,
        },
        {
          head: "Reads",
          look: "long",
          cell: (job) => [...new Set(job.reads.map((fqn) => splitName(fqn).short))].join(", "),
        },
        OWNERS,
        {
          head: "Last seen",
          look: "tight",
          cell: (job) => <Ago time={job.lastSeen} />,
          sortBy: (job) => Date.parse(job.lastSeen),
        },
      ]}
    />
  );
}

export function Masking({ steps }: { steps: Schema["Masking"][] }) {
  return (
    <List
      title="Where it is masked"
      rows={steps}
      rowKey={(step) => JSON.stringify(step)}
      columns={[
        { head: "From", cell: (step) => <AssetLink fqn={step.source} column={step.sourceColumn} /> },
        { head: "To", cell: (step) => <AssetLink fqn={step.target} column={step.targetColumn} /> },
        { head: "Pipeline", look: "long", cell: (step) => <PipelineLink fqn={step.pipeline} /> },
      ]}
    />
  );
}
