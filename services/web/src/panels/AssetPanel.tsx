import { Bell, Crosshair, GitCompareArrows, Tag, Zap } from "lucide-react";
import { Link } from "wouter";
import { type Schema, useRead } from "../api/client";
import { selectTab, startFrom, type View } from "../graph/view";
import { Badge, Choice, CopyButton, Loaded } from "../parts/basics";
import { Crumbs } from "../parts/Crumbs";
import { KindIcon, Location, splitName } from "../parts/names";
import { AssetState } from "../parts/states";
import { diagnosisHref, href } from "../shell/address";
import { AboutTab, RunsTab, SqlTab } from "./assetTabs";
import { ColumnsTab } from "./ColumnsTab";
import { EdgesTab } from "./EdgesTab";
import { PathTab } from "./PathTab";
import { TagLinks } from "./TagLinks";

const OTHER_TABS = { edges: "Edges", sql: "SQL", runs: "Runs", about: "About" };

type Props = { fqn: string; view: View; path?: Schema["Graph"] };

export function AssetPanel({ fqn, view, path }: Props) {
  const { at, tab, traced } = view;
  const column = traced?.asset === fqn ? traced.column : null;
  const tabs = { columns: "Columns", ...(traced && { path: "Path" }), ...OTHER_TABS };
  // Where tags have spread, like an asset's state, is known only for the present.
  const held = useRead("/asset/tags", { fqn }, { enabled: !at }).data?.tags;
  const tags = (!at && held) || [];
  return (
    <Loaded query={useRead("/asset", { fqn, at })}>
      {(asset) => (
        <>
          <h1 className="named">
            <KindIcon kind={asset.kind} />
            {splitName(asset.fqn, asset.kind).name}
            {asset.dropped && <Badge tone="warn">Dropped</Badge>}
          </h1>
          <div className="fqn">
            <Crumbs fqn={asset.fqn} kind={asset.kind} />
            <CopyButton text={asset.fqn} label="Copy the full name" />
          </div>
          {asset.description && <p>{asset.description}</p>}
          {asset.url && (
            <p>
              <Location text={asset.url} url={asset.url} />
            </p>
          )}
          {!at && (
            <div className="inline">
              <State fqn={asset.fqn} />
              <TagLinks tags={tags.filter((tag) => !tag.column)} />
            </div>
          )}
          <Actions fqn={asset.fqn} column={column} isStart={fqn === view.asset} />
          <Choice label="Show" options={tabs} value={tab} onChange={selectTab} />
          {tab === "columns" && <ColumnsTab key={fqn} asset={asset} tags={tags} traced={column} path={path} />}
          {tab === "path" && path && <PathTab path={path} />}
          {tab === "edges" && <EdgesTab fqn={asset.fqn} view={view} />}
          {tab === "sql" && <SqlTab fqn={asset.fqn} at={at} />}
          {tab === "runs" && <RunsTab fqn={asset.fqn} at={at} />}
          {tab === "about" && <AboutTab asset={asset} />}
        </>
      )}
    </Loaded>
  );
}

function State({ fqn }: { fqn: string }) {
  const { data, error } = useRead("/diagnosis", { asset: fqn });
  if (data && !error) return <AssetState state={data.state} of={fqn} />;
  return (
    <Link href={diagnosisHref(fqn)} title="Diagnose">
      <Badge>{error ? "State not known" : "Checking…"}</Badge>
    </Link>
  );
}

function Actions({ fqn: asset, column, isStart }: { fqn: string; column: string | null; isStart: boolean }) {
  return (
    <div className="inline actions">
      <Link className="button" href={href("/impact", { asset, column })}>
        <Zap aria-hidden /> Impact
      </Link>
      <Link className="button" href={href("/changes", { asset })}>
        <GitCompareArrows aria-hidden /> Changes
      </Link>
      <Link className="button square" href={href("/watches", { asset })} title="Watch">
        <Bell aria-hidden />
      </Link>
      <Link className="button square" href={href("/tags", { asset, column })} title="Set tags">
        <Tag aria-hidden />
      </Link>
      {!isStart && (
        <button type="button" className="button square" title="Start here" onClick={() => startFrom(asset)}>
          <Crosshair aria-hidden />
        </button>
      )}
    </div>
  );
}
