import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "wouter";
import { get, type Schema, usePages, useRead } from "../api/client";
import { Choice, Empty, Loaded, Notice, Section } from "../parts/basics";
import { KindIcon } from "../parts/names";
import { HitLabel, hitHref, Search, TOO_SHORT } from "../parts/Search";
import { hoursAgo } from "../parts/time";
import { browseHref, go, update, useParams, useTitle } from "../shell/address";
import { Attention } from "./Attention";
import { assetCount, childHref, Troubled } from "./Browse";
import { ChangeTable, SchemaTable } from "./ChangeTables";
import { JobSetup } from "./Connect";
import { PipelineTable } from "./Pipelines";

const FEW = 6;

export function Home() {
  const q = useParams().get("q") ?? "";
  useTitle(q || "Search");
  return (
    <main className="page">
      <div className="hero">
        {!q && <h1>Where does your data come from?</h1>}
        <Search
          key={q}
          main
          autoFocus
          initial={q}
          label="Search tables, columns and pipelines"
          onPick={(hit) => go(hitHref(hit))}
          onSubmit={(text) => update({ q: text || null })}
        />
      </div>
      {q ? <Results q={q} /> : <Overview />}
    </main>
  );
}

const TYPES = { "": "Everything", asset: "Assets", column: "Columns", pipeline: "Pipelines" };

function Results({ q }: { q: string }) {
  const type = useParams().get("type") as Schema["Hit"]["type"] | null;
  const found = usePages("/search", { q, type });
  const choice = (
    <Choice label="Kind" options={TYPES} value={type ?? ""} onChange={(to) => update({ type: to || null })} />
  );
  return (
    <Section title="Results" aside={choice}>
      {found.data?.[0]?.tooShort && <Notice tone="warn">{TOO_SHORT}</Notice>}
      <Loaded query={found}>
        {(pages) =>
          pages[0]?.hits.length ? (
            <div className="card list">
              {pages
                .flatMap((page) => page.hits)
                .map((hit) => (
                  <Link key={JSON.stringify(hit)} className="named" href={hitHref(hit)}>
                    <HitLabel hit={hit} />
                  </Link>
                ))}
            </div>
          ) : (
            <Empty>
              Nothing has that name. It may be among the <Link href="/health">unresolved datasets</Link>.
            </Empty>
          )
        }
      </Loaded>
    </Section>
  );
}

function Overview() {
  const [empty, setEmpty] = useState(false);
  const options = { live: true, refetchInterval: empty && 2_000 };
  const pipelines = useRead("/pipelines", { limit: FEW }, options);
  if (empty !== (pipelines.data?.pipelines.length === 0)) setEmpty(!empty);
  if (empty) {
    return (
      <>
        <Section title="No job has reported yet">
          <p className="muted">Point a job at Lineway. This page changes when its first event arrives.</p>
          <JobSetup />
        </Section>
        <Services />
      </>
    );
  }
  return (
    <Loaded query={pipelines}>
      {(page) => (
        <>
          <Attention />
          <Services />
          <RecentChanges />
          <Section title="Pipelines" aside={<Link href="/pipelines">All pipelines</Link>}>
            <PipelineTable pipelines={page.pipelines} />
          </Section>
        </>
      )}
    </Loaded>
  );
}

function Services() {
  const children = useRead("/browse", { limit: 12 }, { refetchInterval: 60_000 }).data?.children;
  return children?.length ? (
    <Section title="Where data lives" aside={<Link href={browseHref()}>Browse everything</Link>}>
      <div className="services">
        {children.map((child) => (
          <Link key={`${child.kind} ${child.fqn}`} className="card named" href={childHref(child)}>
            <KindIcon kind={child.kind} />
            <span className="name">
              <strong>{child.name}</strong>
              <small className="inline">
                {assetCount(child)} <Troubled group={child} />
              </small>
            </span>
          </Link>
        ))}
      </div>
    </Section>
  ) : null;
}

/** The last day is measured anew for each refresh. */
function useLastDay<P extends "/changes/edges" | "/changes/schemas">(path: P) {
  return useQuery({
    queryKey: [path, "last day"],
    queryFn: ({ signal }) => get(path, { from: hoursAgo(24), limit: FEW } as never, signal),
    refetchInterval: 30_000,
  }).data;
}

function RecentChanges() {
  const schemas = useLastDay("/changes/schemas")?.changes ?? [];
  const edges = useLastDay("/changes/edges")?.changes ?? [];
  return schemas.length + edges.length ? (
    <Section title="Changed since yesterday" aside={<Link href="/changes">All changes</Link>}>
      {schemas.length > 0 && <SchemaTable changes={schemas} />}
      {edges.length > 0 && <ChangeTable changes={edges} />}
    </Section>
  ) : null;
}
