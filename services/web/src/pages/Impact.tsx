import { Network } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { type Schema, useRead } from "../api/client";
import { BlindSpots, Incomplete } from "../parts/BlindSpots";
import { Badge, counted, Facts, Loaded, Notice, Section, Table } from "../parts/basics";
import { AssetLink, PipelineLink, splitName } from "../parts/names";
import { Ago } from "../parts/time";
import { edgeHref, href, lineageHref, update, useParams, useTitle } from "../shell/address";

type Asset = Schema["AffectedAsset"];
type Job = Schema["AffectedJob"];

const EFFECTS = { direct: "", masked: " (masked)", indirect: " (join or filter)", possible: " (maybe)" };
const EDGES_AT_FIRST = 2_000;
const MOST_EDGES = 50_000;

export function Impact() {
  const params = useParams();
  const [asset, column] = [params.get("asset") ?? "", params.get("column")];
  const { name, place } = splitName(asset);
  const subject = column ? `${name}.${column}` : name;
  useTitle(`Impact of ${subject}`);
  const columns = useRead("/asset", { fqn: asset }).data?.columns.map((each) => each.name) ?? [];
  return (
    <main className="page">
      <div className="spread">
        <div>
          <h1>What breaks if {subject} changes</h1>
          <p className="muted">{place}</p>
        </div>
        <div className="inline">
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
        </div>
      </div>
      <Answer key={JSON.stringify([asset, column])} asset={asset} column={column} />
    </main>
  );
}

/** A longer list is asked for whole, because a later page can change the certainty and masking of an earlier one. */
function Answer({ asset, column }: { asset: string; column: string | null }) {
  const [limit, setLimit] = useState(EDGES_AT_FIRST);
  const query = useRead("/impact", { asset, column, limit }, { keepPrevious: true });
  const more = {
    hasNextPage: Boolean(query.data?.truncated) && limit < MOST_EDGES,
    isFetchingNextPage: query.isPlaceholderData,
    fetchNextPage: () => setLimit(Math.min(limit * 4, MOST_EDGES)),
  };
  return (
    <Loaded query={{ data: query.data, error: query.error, ...more }}>
      {(impact) => (
        <>
          {impact.removedAt && (
            <Notice tone="warn">
              This column was removed <Ago time={impact.removedAt} />. What is listed here used it, and may be broken.
            </Notice>
          )}
          {!impact.complete && <Incomplete listsAny={impact.assets.length + impact.jobs.length > 0} />}
          <Report impact={impact} />
          {!impact.complete && <BlindSpots spots={impact.blindSpots} />}
        </>
      )}
    </Loaded>
  );
}

function Certainty({ of }: { of: Asset | Job }) {
  return of.certainty === "affected" ? <Badge tone="bad">Affected</Badge> : <Badge tone="warn">May be affected</Badge>;
}

function Report({ impact }: { impact: Schema["Impact"] }) {
  const { assets, jobs, masking } = impact;
  const owners = [...new Set([...assets, ...jobs].flatMap((each) => each.owners))].sort();
  const unsure = assets.filter((asset) => asset.certainty !== "affected").length;
  const atLeast = impact.truncated ? "at least " : "";
  if (!assets.length && !jobs.length) {
    if (!impact.complete) return null;
    return <Notice>No job that reports to Lineway uses it. Dashboards and queries that do not report may.</Notice>;
  }
  return (
    <>
      <Facts
        of={{
          Downstream: `${atLeast}${counted(assets.length, "asset")} and ${counted(jobs.length, "job")}`,
          Uncertain: unsure > 0 && `${counted(unsure, "asset")}, where column lineage is incomplete`,
          "Owners to tell": owners.join(", "),
        }}
      />
      {assets.length > 0 && <Assets assets={assets} byColumn={Boolean(impact.column)} />}
      <Section title="Jobs">
        <Table heads={["Job", "Effect", "Pipeline", "Reads", "Owners", "Last seen"]} rows={jobs} empty="None.">
          {(job) => (
            <>
              <td className="long">
                {job.name} {job.readOnly && <Badge>Only reads</Badge>}
              </td>
              <td className="tight">
                <Certainty of={job} />
              </td>
              <td className="tight">
                <PipelineLink fqn={job.pipeline} />
              </td>
              <td>{[...new Set(job.reads.map((fqn) => splitName(fqn).short))].join(", ")}</td>
              <td>{job.owners.join(", ")}</td>
              <td className="tight">
                <Ago time={job.lastSeen} />
              </td>
            </>
          )}
        </Table>
      </Section>
      {masking.length > 0 && (
        <Section title="Where it is masked">
          <Table heads={["From", "To", "Pipeline"]} rows={masking}>
            {(step) => (
              <>
                <td>
                  <AssetLink fqn={step.source} column={step.sourceColumn} />
                </td>
                <td>
                  <AssetLink fqn={step.target} column={step.targetColumn} />
                </td>
                <td>
                  <PipelineLink fqn={step.pipeline} />
                </td>
              </>
            )}
          </Table>
        </Section>
      )}
    </>
  );
}

function Assets({ assets, byColumn }: { assets: Asset[]; byColumn: boolean }) {
  const heads = ["Asset", "Effect", ...(byColumn ? ["Columns"] : []), "Steps", "Through", "Owners"];
  return (
    <Section title="Assets">
      <Table heads={heads} rows={assets}>
        {(asset) => (
          <>
            <td>
              <AssetLink fqn={asset.fqn} kind={asset.kind} />
            </td>
            <td className="tight">
              <Certainty of={asset} />
            </td>
            {byColumn && (
              <td>
                {asset.columns.map(({ name, effect }) => (
                  <div key={`${name} ${effect}`}>
                    <Link href={lineageHref(asset.fqn, name)}>{name}</Link>
                    <span className="muted">{EFFECTS[effect]}</span>
                  </div>
                ))}
                {asset.otherColumns && (
                  <span className="muted">
                    {asset.otherColumns === "affected"
                      ? "every row (join or filter)"
                      : `maybe ${asset.columns.length ? "others" : "any"} (incomplete lineage)`}
                  </span>
                )}
              </td>
            )}
            <td className="tight">{asset.depth}</td>
            <td>
              <Link href={edgeHref(asset.via, asset.fqn)}>{splitName(asset.via).short}</Link>
            </td>
            <td>{asset.owners.join(", ")}</td>
          </>
        )}
      </Table>
    </Section>
  );
}
