import { Link } from "wouter";
import { type Schema, usePages } from "../api/client";
import { AssetHeading } from "../parts/AssetHeading";
import { AssetSearch } from "../parts/AssetSearch";
import { BlindSpots } from "../parts/BlindSpots";
import { Choice, counted, Loaded, Notice, Section } from "../parts/basics";
import { AssetLink } from "../parts/names";
import { Table } from "../parts/Table";
import { Ago } from "../parts/time";
import { href, update, useParams, useTitle } from "../shell/address";

const KINDS = { "": "Assets", columns: "Columns" };
const PERIODS = Object.fromEntries([3, 7, 30, 90].map((days) => [days, counted(days, "day")]));
const NONE_YET = "None was found among the assets looked at so far. Show more to look further.";

export function Unused() {
  useTitle("Unused");
  const params = useParams();
  const [asset, kind, days] = [params.get("asset"), params.get("show") ?? "", params.get("days") ?? "30"];
  return (
    <main className="page">
      {asset ? (
        <AssetHeading lead="Unused columns of" fqn={asset}>
          <Link className="button" href={href("/unused", { show: "columns" })}>
            All unused columns
          </Link>
        </AssetHeading>
      ) : (
        <>
          <h1>Unused data</h1>
          <div className="spread">
            <Choice label="Kind" options={KINDS} value={kind} onChange={(show) => update({ show: show || null })} />
            {kind ? (
              <AssetSearch label="Look at one asset" />
            ) : (
              <Choice label="Not read for" options={PERIODS} value={days} onChange={(days) => update({ days })} />
            )}
          </div>
        </>
      )}
      <Notice>
        Lineway sees only the reads that jobs report. People's own queries and BI tools often report none, so check the
        warehouse's query log before you drop anything.
      </Notice>
      {asset || kind ? <UnusedColumns asset={asset} /> : <UnreadAssets days={Number(days)} />}
    </main>
  );
}

const owners = { head: "Owners", look: "long", cell: (row: { owners: string[] }) => row.owners.join(", ") } as const;

function Doubts({ rows }: { rows: { blindSpots: Schema["BlindSpot"][] }[] }) {
  const spots = new Map(rows.flatMap((row) => row.blindSpots).map((spot) => [JSON.stringify(spot), spot]));
  return spots.size > 0 && <BlindSpots spots={[...spots.values()]} />;
}

function UnreadAssets({ days }: { days: number }) {
  const unread = usePages("/unused", { days });
  const table = (rows: Schema["UnreadAsset"][], empty?: string) => (
    <Table
      rows={rows}
      rowKey={(row) => row.fqn}
      empty={empty}
      partial={unread.hasNextPage}
      columns={[
        { head: "Asset", sortBy: (row) => row.fqn, cell: (row) => <AssetLink fqn={row.fqn} kind={row.kind} /> },
        {
          head: "Last written",
          sortBy: (row) => Date.parse(row.lastWritten),
          cell: (row) => <Ago time={row.lastWritten} />,
        },
        {
          head: "Last read",
          sortBy: ({ lastRead }) => (lastRead ? Date.parse(lastRead) : 0),
          cell: ({ lastRead }) => (lastRead ? <Ago time={lastRead} /> : "Never seen"),
        },
        owners,
      ]}
    />
  );
  const none = "There is none. An asset that was first written within the period is not judged.";
  return (
    <Loaded query={unread}>
      {(pages) => {
        const [assets, undecided] = [pages.flatMap((page) => page.assets), pages.flatMap((page) => page.undecided)];
        return (
          <>
            <Section title={`Written, but not read for ${counted(days, "day")}`}>
              {table(assets, unread.hasNextPage ? NONE_YET : none)}
            </Section>
            {undecided.length > 0 && <Section title="A blind spot may hide a reader">{table(undecided)}</Section>}
            <Doubts rows={undecided} />
          </>
        );
      }}
    </Loaded>
  );
}

function UnusedColumns({ asset }: { asset: string | null }) {
  const unused = usePages("/unused/columns", { asset });
  const table = (rows: Schema["AssetColumns"][], empty?: string) => (
    <Table
      rows={rows}
      rowKey={(row) => row.fqn}
      empty={empty}
      columns={[
        { head: "Asset", cell: (row) => <AssetLink fqn={row.fqn} /> },
        {
          head: "Columns",
          look: "long",
          cell: ({ fqn, columns }) => (
            <span className="inline wide">
              {columns.map((column) => (
                <Link key={column} href={href("/impact", { asset: fqn, column })}>
                  <code>{column}</code>
                </Link>
              ))}
            </span>
          ),
        },
        owners,
      ]}
    />
  );
  return (
    <Loaded query={unused}>
      {(pages) => {
        const [assets, undecided] = [pages.flatMap((page) => page.assets), pages.flatMap((page) => page.undecided)];
        return (
          <>
            <Section title="Columns that no job uses">
              {table(assets, unused.hasNextPage ? NONE_YET : "No column is known to be unused.")}
            </Section>
            {undecided.length > 0 && (
              <Section title="Not named by any job, but perhaps used">{table(undecided)}</Section>
            )}
            <Doubts rows={undecided} />
          </>
        );
      }}
    </Loaded>
  );
}
