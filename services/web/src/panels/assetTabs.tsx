import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { get, type Schema, usePages } from "../api/client";
import { AssetTrend } from "../charts/RunTrend";
import { DeleteAsset } from "../mending/buttons";
import { Code, counted, Empty, Facts, Loaded, Section } from "../parts/basics";
import { isHidden } from "../parts/names";
import { Measures, RunError, RunLink, RunState } from "../parts/runs";
import { SchemaDifference } from "../parts/SchemaDifference";
import { Ago } from "../parts/time";
import { href } from "../shell/address";
import { EdgeFacts } from "./EdgePanel";

const SOURCES_ASKED = 20;

/** Picks one edge for each job that writes the asset. */
async function writersOf(target: string, at: string | null) {
  const graph = await get("/graph", { asset: target, at, upstream: 1, downstream: 0, limit: SOURCES_ASKED });
  const sources = [...new Set(graph.edges.map((edge) => edge.source))].filter((source) => !isHidden(source));
  const replies = await Promise.all(sources.map((source) => get("/edge", { source, target, at })));
  const edges = replies.flatMap((reply) => reply.edges).filter((edge) => edge.current);
  const byJob = new Map(edges.map((edge) => [JSON.stringify([edge.pipeline, edge.job, edge.sql]), edge]));
  const hidden = graph.edges.some((edge) => isHidden(edge.source));
  return { writers: [...byJob], truncated: graph.truncated, hidden };
}

export function SqlTab({ fqn, at }: { fqn: string; at: string | null }) {
  const query = useQuery({ queryKey: ["writers", fqn, at], queryFn: () => writersOf(fqn, at) });
  return (
    <Loaded query={query}>
      {({ writers, truncated, hidden }) => (
        <>
          {writers.map(([key, edge]) => (
            <article key={key}>
              {edge.sql && <Code text={edge.sql} />}
              {!edge.sql && !hidden && <Empty>This job reports no SQL.</Empty>}
              <EdgeFacts edge={edge} />
            </article>
          ))}
          {hidden && <Empty>The SQL of jobs that read restricted assets is hidden from you.</Empty>}
          {!writers.length && !hidden && <Empty>No known job builds this asset from another.</Empty>}
          {truncated && <Empty>These cover its first {SOURCES_ASKED} edges. Select another edge for its SQL.</Empty>}
        </>
      )}
    </Loaded>
  );
}

export function RunsTab({ fqn, at }: { fqn: string; at: string | null }) {
  return (
    <>
      <AssetTrend fqn={fqn} />
      <Loaded query={usePages("/asset/runs", { fqn })}>
        {(pages) => (
          <ul className="entries">
            {at && <li className="muted">These are its newest runs, whatever the date of the graph.</li>}
            {pages
              .flatMap((page) => page.runs)
              .map(({ run, read, written }) => (
                <li key={`${run.namespace} ${run.runId}`}>
                  <div className="spread">
                    <RunLink run={run} />
                    <RunState run={run} />
                  </div>
                  <div className="inline muted">
                    <span>
                      {written ? "Write" : "Read"}, <Ago time={run.startedAt} />
                    </span>
                    {written ? <Measures use={written} /> : read && <Measures use={read} />}
                  </div>
                  <RunError run={run} />
                </li>
              ))}
            {!pages[0]?.runs.length && <Empty>No run that is still kept has used it.</Empty>}
          </ul>
        )}
      </Loaded>
    </>
  );
}

export const tagList = (tags: Schema["Tag"][]) =>
  tags
    .filter((tag) => !tag.column)
    .map(({ key, value }) => (value ? `${key}: ${value}` : key))
    .join(", ");

export function AboutTab({ asset }: { asset: Schema["AssetDetail"] }) {
  return (
    <>
      <Facts
        of={{
          "Full name": <code>{asset.fqn}</code>,
          Service: asset.service,
          Type: asset.type,
          Storage: asset.storage,
          Owners: asset.owners.join(", "),
          Tags: tagList(asset.tags),
          "In the catalog": asset.inCatalog ? "Yes" : "No",
          "First seen": asset.firstSeen && <Ago time={asset.firstSeen} />,
          "Last seen": asset.lastSeen && <Ago time={asset.lastSeen} />,
        }}
      />
      <Section title="What events call it">
        <div className="list">
          {asset.addresses.map(({ namespace, name }) => (
            <Link key={`${namespace} ${name}`} className="name" href={href("/explain", { namespace, name })}>
              <span>{name}</span>
              <small>{namespace}</small>
            </Link>
          ))}
        </div>
      </Section>
      <Section title="Schema history">
        <Loaded query={usePages("/asset/schemas", { fqn: asset.fqn })}>
          {(pages) => (
            <ul className="entries">
              {pages
                .flatMap((page) => page.versions)
                .map((version) => (
                  <Version key={version.firstSeen} version={version} />
                ))}
              {!pages[0]?.versions.length && <Empty>No schema has been reported.</Empty>}
            </ul>
          )}
        </Loaded>
      </Section>
      <div className="spread">
        <Link href={href("/unused", { asset: asset.fqn })}>Which columns are unused?</Link>
        <DeleteAsset fqn={asset.fqn} />
      </div>
    </>
  );
}

function Version({ version }: { version: Schema["SchemaVersion"] }) {
  return (
    <li>
      <div className="spread">
        <Ago time={version.firstSeen} />
        <span className="muted">{counted(version.columns.length, "column")}</span>
      </div>
      <SchemaDifference of={version} />
    </li>
  );
}
