import { Crosshair, GitCompareArrows, Zap } from "lucide-react";
import { Link } from "wouter";
import { type Schema, useRead } from "../api/client";
import type { Model } from "../graph/model";
import { startFrom, type View } from "../graph/view";
import { Badge, Choice, CopyButton, Loaded } from "../parts/basics";
import { KindIcon, Location, splitName } from "../parts/names";
import { href, update } from "../shell/address";
import { AboutTab, RunsTab, SqlTab } from "./assetTabs";
import { ColumnsTab } from "./ColumnsTab";
import { Neighbours } from "./Neighbours";

const TABS = { columns: "Columns", edges: "Edges", sql: "SQL", runs: "Runs", about: "About" };

type Props = { fqn: string; view: View; model?: Model; path?: Schema["Graph"] };

export function AssetPanel({ fqn, view, model, path }: Props) {
  const column = view.traced?.asset === fqn ? view.traced.column : null;
  return (
    <Loaded query={useRead("/asset", { fqn })}>
      {(asset) => (
        <>
          <h1 className="named">
            <KindIcon kind={asset.kind} />
            {splitName(asset.fqn, asset.kind).name}
            {asset.dropped && <Badge tone="warn">Dropped</Badge>}
          </h1>
          <p className="fqn">
            <code>{asset.fqn.split(/(?=\.)/).flatMap((part, index) => [<wbr key={index} />, part])}</code>
            <CopyButton text={asset.fqn} label="Copy the full name" />
          </p>
          {asset.description && <p>{asset.description}</p>}
          {asset.url && (
            <p>
              <Location text={asset.url} url={asset.url} />
            </p>
          )}
          <div className="inline">
            <Link className="button" href={href("/impact", { asset: asset.fqn, column })}>
              <Zap aria-hidden /> Impact
            </Link>
            <Link className="button" href={href("/changes", { asset: asset.fqn })}>
              <GitCompareArrows aria-hidden /> Changes
            </Link>
            {fqn !== view.asset && (
              <button type="button" className="button" onClick={() => startFrom(asset.fqn)}>
                <Crosshair aria-hidden /> Start here
              </button>
            )}
          </div>
          <Choice label="Show" options={TABS} value={view.tab} onChange={(tab) => update({ tab }, { replace: true })} />
          {view.tab === "columns" && <ColumnsTab key={fqn} asset={asset} traced={column} model={model} path={path} />}
          {view.tab === "edges" && <Neighbours fqn={asset.fqn} lines={model?.lines ?? []} />}
          {view.tab === "sql" && <SqlTab fqn={asset.fqn} />}
          {view.tab === "runs" && <RunsTab fqn={asset.fqn} />}
          {view.tab === "about" && <AboutTab asset={asset} />}
        </>
      )}
    </Loaded>
  );
}
