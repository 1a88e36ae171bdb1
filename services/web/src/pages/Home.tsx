import { useState } from "react";
import { Link } from "wouter";
import { type Schema, usePages, useRead } from "../api/client";
import { Choice, Empty, Loaded, Section } from "../parts/basics";
import { HitLabel, hitHref, Search } from "../parts/Search";
import { hoursAgo } from "../parts/time";
import { go, update, useParams, useTitle } from "../shell/address";
import { ChangeTable, SchemaTable } from "./Changes";
import { SparkSetup } from "./Connect";
import { Failures, PipelineTable } from "./Pipelines";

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
  const pipelines = useRead("/pipelines", { limit: FEW }, { refetchInterval: empty && 2_000 });
  if (empty !== (pipelines.data?.pipelines.length === 0)) setEmpty(!empty);
  if (empty) {
    return (
      <Section title="No job has reported yet">
        <p className="muted">Point a Spark job at Lineway. This page changes when its first event arrives.</p>
        <SparkSetup />
      </Section>
    );
  }
  return (
    <Loaded query={pipelines}>
      {(page) => (
        <>
          <Failures />
          <RecentChanges />
          <Section title="Pipelines" aside={<Link href="/pipelines">All pipelines</Link>}>
            <PipelineTable pipelines={page.pipelines} />
          </Section>
        </>
      )}
    </Loaded>
  );
}

function RecentChanges() {
  const [from] = useState(() => hoursAgo(24));
  const schemas = useRead("/changes/schemas", { from, limit: FEW }).data?.changes ?? [];
  const edges = useRead("/changes", { from, limit: FEW }).data?.changes ?? [];
  return schemas.length + edges.length ? (
    <Section title="Changed since yesterday" aside={<Link href="/changes">All changes</Link>}>
      {schemas.length > 0 && <SchemaTable changes={schemas} />}
      {edges.length > 0 && <ChangeTable changes={edges} />}
    </Section>
  ) : null;
}
