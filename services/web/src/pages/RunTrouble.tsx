import { useState } from "react";
import { Link } from "wouter";
import { type Schema, useIsAdmin, useRead } from "../api/client";
import { counted, Loaded, Notice, Section } from "../parts/basics";
import { AssetLink, isHidden } from "../parts/names";
import { Table } from "../parts/Table";
import { href } from "../shell/address";

const [FEW, MOST] = [10, 1000];

/** Says which dead letters hold events of a run. */
export function RunLetters({ ids }: { ids: string[] }) {
  const isAdmin = useIsAdmin();
  return (
    <Notice tone="warn">
      {counted(ids.length, "event")} of this run arrived but could not be processed, so its state here may be wrong.{" "}
      {isAdmin ? "See" : "An admin can retry"}{" "}
      {ids.map((letter, index) => (
        <span key={letter}>
          {index > 0 && ", "}
          {isAdmin ? <Link href={href("/health", { letter })}>dead letter {letter}</Link> : `dead letter ${letter}`}
        </span>
      ))}
      .
    </Notice>
  );
}

export function LeftStale({ run: { namespace, runId } }: { run: Schema["RunSummary"] }) {
  const [limit, setLimit] = useState(FEW);
  const stale = useRead("/run/stale", { namespace, runId, limit }, { refetchInterval: 30_000, keepPrevious: true });
  const count = stale.data?.count;
  return (
    <Section
      title="Left stale"
      aside={!!count && <span className="muted">{counted(count, "asset")}, nearest first</span>}
    >
      <Loaded query={stale}>
        {({ assets, count }) => (
          <>
            <Table
              rows={assets}
              rowKey={({ asset }) => asset}
              empty="No asset is known to be stale because of this run. It names no output, or a later run has taken its place."
              columns={[
                { head: "Asset", cell: ({ asset }) => <AssetLink fqn={asset} /> },
                assets.some(({ owners }) => owners.length) && {
                  head: "Owners",
                  look: "long",
                  cell: ({ owners }) => owners.join(", "),
                },
                {
                  head: "Diagnosis",
                  hideHead: true,
                  look: "tight",
                  cell: ({ asset }) => !isHidden(asset) && <Link href={href("/diagnosis", { asset })}>Diagnose</Link>,
                },
              ]}
            />
            {count > assets.length && limit === FEW && (
              <button type="button" className="button more" onClick={() => setLimit(MOST)}>
                Show more
              </button>
            )}
            {count > MOST && limit === MOST && <p className="muted">These are the nearest {MOST.toLocaleString()}.</p>}
          </>
        )}
      </Loaded>
    </Section>
  );
}
