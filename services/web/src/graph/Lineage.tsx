import { ReactFlowProvider } from "@xyflow/react";
import { X } from "lucide-react";
import { useMemo } from "react";
import { Link, Redirect } from "wouter";
import { AssetPanel } from "../panels/AssetPanel";
import { EdgePanel } from "../panels/EdgePanel";
import { counted, Empty, Failure, Notice, Spinner } from "../parts/basics";
import { HIDDEN_NOTE, isHidden, splitName } from "../parts/names";
import { exactTime } from "../parts/time";
import { href, useParams, useTitle } from "../shell/address";
import { Canvas } from "./Canvas";
import { useDrawing } from "./layout";
import { Toolbar } from "./Toolbar";
import { useModel } from "./useModel";
import { drawMore, MOST_EDGES, readView, selectNode, type View } from "./view";

export function Lineage() {
  const params = useParams();
  const view = useMemo(() => readView(params), [params]);
  const start = view.asset ?? view.pipeline;
  return start ? <Explorer key={start} view={view} name={splitName(start).name} /> : <Redirect to="/" replace />;
}

function Explorer({ view, name }: { view: View; name: string }) {
  useTitle(name);
  const { model, path, origin, settled, truncated, error } = useModel(view);
  const { drawing, error: layoutError } = useDrawing(model);
  const ready = settled && drawing?.model === model;
  const scene = ready ? JSON.stringify([view.upstream, view.downstream, view.at, view.traced]) : null;
  const summary = drawing ? `${counted(drawing.places.size, "asset")}, ${counted(drawing.routes.size, "edge")}` : "";

  if (error && !model) {
    return (
      <main className="page">
        <h1>{name}</h1>
        <Failure error={error} />
        <p>
          A mapping may have renamed it. <Link href={href("/", { q: name })}>Search for this name</Link>, or{" "}
          <Link href="/explain">see how a dataset is named</Link>.
        </p>
      </main>
    );
  }
  return (
    <main className="lineage" aria-busy={!ready}>
      <Toolbar view={view} summary={summary} />
      <div className="stage">
        {drawing && (
          <ReactFlowProvider>
            <Canvas drawing={drawing} view={view} origin={origin} scene={scene} />
          </ReactFlowProvider>
        )}
        <div className="notices">
          {!ready && !error && !layoutError && <Spinner />}
          <Failure error={error ?? layoutError} />
          {view.at && <Notice tone="warn">As it stood on {exactTime(view.at)}, under today's names.</Notice>}
          {truncated && <Truncated view={view} />}
          {ready && model?.lines.length === 0 && (
            <Notice>
              No edges here. <Link href={href("/explain", { target: view.asset })}>Expected one?</Link>
            </Notice>
          )}
        </div>
      </div>
      {(view.selectedEdge || view.selectedNode) && (
        <aside className="panel" aria-label="Details">
          <button type="button" className="icon-button close" title="Close the panel" onClick={() => selectNode("")}>
            <X aria-hidden />
          </button>
          {view.selectedEdge && <EdgePanel {...view.selectedEdge} />}
          {view.selectedNode && isHidden(view.selectedNode) && <Empty>{HIDDEN_NOTE}</Empty>}
          {view.selectedNode && !isHidden(view.selectedNode) && (
            <AssetPanel fqn={view.selectedNode} view={view} model={model} path={path} />
          )}
        </aside>
      )}
    </main>
  );
}

function Truncated({ view }: { view: View }) {
  return (
    <Notice>
      Only the nearest {counted(view.limit, "edge")} are drawn.{" "}
      {view.limit < MOST_EDGES ? (
        <button type="button" className="link" onClick={drawMore}>
          Draw more
        </button>
      ) : (
        view.asset && <Link href={href("/impact", { asset: view.asset })}>List all that is downstream</Link>
      )}
    </Notice>
  );
}
