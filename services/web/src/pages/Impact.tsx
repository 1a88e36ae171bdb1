import { Network } from "lucide-react";
import { Link } from "wouter";
import { type Schema, useRead } from "../api/client";
import { AssetHeading } from "../parts/AssetHeading";
import { BlindSpots, Incomplete } from "../parts/BlindSpots";
import { counted, Facts, Failure, Loaded, Notice } from "../parts/basics";
import { Download, getDocument } from "../parts/Download";
import { splitName } from "../parts/names";
import { Ago } from "../parts/time";
import { href, update, useParams, useTitle } from "../shell/address";
import { Assets, Jobs, Masking } from "./ImpactTables";

// This is the most that one reply holds.
const MOST_EDGES = 100_000;

export function Impact() {
  const params = useParams();
  const [asset, column] = [params.get("asset") ?? "", params.get("column")];
  const subject = [splitName(asset).name, column].filter(Boolean).join(".");
  useTitle(`Impact of ${subject}`);
  const detail = useRead("/asset", { fqn: asset }).data;
  const columns = detail?.columns.map((each) => each.name) ?? [];
  return (
    <main className="page">
      <AssetHeading lead="Impact of changing" fqn={detail?.fqn ?? asset} column={column}>
        <select aria-label="Column" value={column ?? ""} onChange={(e) => update({ column: e.target.value || null })}>
          <option value="">Any column</option>
          {[...new Set([...columns, ...(column ? [column] : [])])].map((each) => (
            <option key={each} value={each}>
              {each}
            </option>
          ))}
        </select>
        <Link className="button" href={href("/lineage", { asset, column, indirect: 1, upstream: 0, downstream: 10 })}>
          <Network aria-hidden /> Show the graph
        </Link>
        <Download
          name={`${subject}-impact`}
          formats={["csv", "markdown"]}
          make={(format) => getDocument("/impact", { asset, column, format })}
        />
      </AssetHeading>
      <Answer key={JSON.stringify([asset, column])} asset={asset} column={column} />
    </main>
  );
}

/** A long answer is asked for again whole, because a later page can change the certainty and masking of an earlier one. */
function Answer({ asset, column }: { asset: string; column: string | null }) {
  const first = useRead("/impact", { asset, column });
  const isLong = Boolean(first.data?.truncated);
  const whole = useRead("/impact", { asset, column, limit: MOST_EDGES }, { enabled: isLong });
  return (
    <Loaded query={isLong && whole.data ? whole : first}>
      {(impact) => (
        <>
          {whole.isLoading && <Notice>This is the nearest part of a long answer. The rest is on its way.</Notice>}
          {!whole.data && <Failure error={whole.error} />}
          {impact.removedAt && (
            <Notice tone="warn">
              This column was removed <Ago time={impact.removedAt} />.{" "}
              {listsAny(impact) && "What is listed here used it, and may be broken. "}
              <Link
                href={href("/lineage", {
                  asset,
                  column,
                  past: 1,
                  indirect: 1,
                  upstream: 0,
                  downstream: 1,
                  tab: "path",
                })}
              >
                See all that it ever fed
              </Link>
            </Notice>
          )}
          {!impact.complete && !whole.isLoading && <Incomplete listsAny={listsAny(impact)} />}
          <Report impact={impact} />
          {!impact.complete && !whole.isLoading && <BlindSpots spots={impact.blindSpots} />}
        </>
      )}
    </Loaded>
  );
}

const listsAny = ({ assets, jobs }: Schema["Impact"]) => assets.length + jobs.length > 0;

function Report({ impact }: { impact: Schema["Impact"] }) {
  const { assets, jobs, masking, truncated } = impact;
  if (!listsAny(impact)) {
    const uses = impact.removedAt ? "still uses it" : "uses it";
    return (
      impact.complete && (
        <Notice>No job that reports to Lineway {uses}. Dashboards and queries that do not report may.</Notice>
      )
    );
  }
  const owners = [...new Set([...assets, ...jobs].flatMap((each) => each.owners))].sort();
  const unsure = assets.filter((asset) => asset.certainty !== "affected").length;
  return (
    <>
      <Facts
        of={{
          Downstream: `${truncated ? "at least " : ""}${counted(assets.length, "asset")} and ${counted(jobs.length, "job")}`,
          Uncertain: unsure > 0 && `${counted(unsure, "asset")}, where column lineage is incomplete`,
          "Owners to tell": owners.length > 0 && `${owners.join(", ")}${truncated ? ", and perhaps others" : ""}`,
        }}
      />
      {assets.length > 0 && <Assets assets={assets} byColumn={Boolean(impact.column)} />}
      <Jobs jobs={jobs} />
      {masking.length > 0 && <Masking steps={masking} />}
    </>
  );
}
