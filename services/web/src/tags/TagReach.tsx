import { Link } from "wouter";
import { type Schema, usePages } from "../api/client";
import { BlindSpots, Incomplete } from "../parts/BlindSpots";
import { Loaded, Section } from "../parts/basics";
import { AssetLink, isHidden } from "../parts/names";
import { Table } from "../parts/Table";
import { href } from "../shell/address";
import { AddWatch } from "../watches/AddWatch";
import { Origin } from "./Origin";

type Place = Schema["TaggedColumn"];

const ENDS = { untraced: "May have it", masked: "Masked on the way", stopped: "Stopped by a person" } as const;

/** Everywhere that a tag has got to. */
export function TagReach({ tag }: { tag: string }) {
  const reach = usePages("/tagged", { tag, limit: 500 });
  return (
    <>
      <header className="spread">
        <div>
          <nav className="places" aria-label="Where it is">
            <Link href="/tags">All tags</Link>
          </nav>
          <h1>Where {tag} flows</h1>
        </div>
        <AddWatch kind="tag" name={tag}>
          Watch this tag
        </AddWatch>
      </header>
      <Loaded query={reach}>
        {(pages) => {
          const [places, last] = [pages.flatMap((page) => page.columns), pages.at(-1)];
          return (
            <>
              {!!last?.blindSpots.length && <Incomplete listsAny={places.length > 0} />}
              <Section title="Has the tag">
                <Places rows={places} partial={reach.hasNextPage} empty="Nothing has this tag." />
              </Section>
              {Object.entries(ENDS).map(([end, title]) => {
                const rows = last?.[end as keyof typeof ENDS] ?? [];
                return (
                  rows.length > 0 && (
                    <Section key={end} title={title}>
                      <Places rows={rows} partial={reach.hasNextPage} />
                    </Section>
                  )
                );
              })}
              {!!last?.blindSpots.length && <BlindSpots spots={last.blindSpots} />}
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function Places(props: { rows: Place[]; partial: boolean; empty?: string }) {
  return (
    <Table
      {...props}
      rowKey={({ asset, column }) => JSON.stringify([asset, column])}
      columns={[
        { head: "Place", sortBy: (row) => row.asset, cell: (row) => <AssetLink fqn={row.asset} column={row.column} /> },
        { head: "From", cell: (row) => <Origin place={row} /> },
        { head: "Steps", look: "number", sortBy: (row) => row.depth, cell: (row) => row.depth },
        {
          head: "Change",
          hideHead: true,
          look: "tight",
          cell: ({ asset, column }) =>
            !isHidden(asset) && <Link href={href("/tags", { asset, column })}>Its tags</Link>,
        },
      ]}
    />
  );
}
