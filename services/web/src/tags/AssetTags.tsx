import { Link } from "wouter";
import { useRead } from "../api/client";
import { AssetHeading } from "../parts/AssetHeading";
import { Loaded, Section } from "../parts/basics";
import { Table } from "../parts/Table";
import { href, lineageHref } from "../shell/address";
import { AddTag, StopTag, TakeBack } from "./changes";
import { Origin } from "./Origin";
import { TagLink } from "./TagLink";

type Row = { tag: string; column: string | null };

const rowKey = ({ tag, column }: Row) => JSON.stringify([tag, column]);
const SHARED_COLUMNS = [
  { head: "Tag", sortBy: (row: Row) => row.tag, cell: (row: Row) => <TagLink tag={row.tag} /> },
  {
    head: "On",
    look: "long" as const,
    sortBy: (row: Row) => row.column ?? "",
    cell: (row: Row) => (row.column ? <code>{row.column}</code> : "The whole asset"),
  },
];
const BUTTONS = { head: "Change", hideHead: true, look: "tight" } as const;

/** The tags of one asset or column, which an editor can change here. */
export function AssetTags({ asset, column }: { asset: string; column: string | null }) {
  return (
    <>
      <AssetHeading lead="Tags of" fqn={asset} column={column}>
        {column && (
          <Link className="button" href={href("/tags", { asset })}>
            All columns
          </Link>
        )}
        <Link className="button" href={lineageHref(asset, column)}>
          Lineage
        </Link>
        <AddTag asset={asset} column={column} />
      </AssetHeading>
      <Loaded query={useRead("/asset/tags", { fqn: asset, column })}>
        {({ tags, stops }) => (
          <>
            <Table
              rows={tags}
              rowKey={rowKey}
              empty="No tag is known to have reached it."
              columns={[
                ...SHARED_COLUMNS,
                { head: "From", cell: (row) => <Origin place={row} /> },
                {
                  ...BUTTONS,
                  cell: (row) => (row.sources.includes("person") ? <TakeBack {...row} /> : <StopTag {...row} />),
                },
              ]}
            />
            {stops.length > 0 && (
              <Section title="Stopped here">
                <Table
                  rows={stops}
                  rowKey={rowKey}
                  columns={[...SHARED_COLUMNS, { ...BUTTONS, cell: (row) => <TakeBack asset={asset} {...row} stop /> }]}
                />
              </Section>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
