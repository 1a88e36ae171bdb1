import { ReactFlowProvider } from "@xyflow/react";
import { useMemo, useState } from "react";
import { Link, Redirect } from "wouter";
import { SidePanel } from "../panels/SidePanel";
import { counted, Failure, Notice, Spinner } from "../parts/basics";
import { Download } from "../parts/Download";
import { splitName } from "../parts/names";
import { exactTime } from "../parts/time";
import { href, useParams, useTitle } from "../shell/address";
import { Canvas } from "./Canvas";
import { exportGraph } from "./exporting";
import { useShortcuts } from "./keys";
import { useDrawing } from "./layout";
import { assetsOf, type Card, type Model } from "./model";
import { Toolbar } from "./Toolbar";
import { useModel, useTroubles } from "./useModel";
import { DIRECTIONS, drawMore, expand, listEdges, MOST_EDGES, readView, reset, type View } from "./view";

export function Lineage() {
  const params = useParams();
  const view = useMemo(() => readView(params), [params]);
  const start = view.asset ?? view.pipeline;
  return start ? <Explorer key={start} view={view} name={splitName(start).name} /> : <Redirect to="/" replace />;
}

function summaryOf({ cards, lines }: Model) {
  const assets = counted(cards.flatMap(assetsOf).length, "asset");
  const groups = cards.filter((card) => card.kind === "group").length;
  return `${assets}, ${groups ? counted(groups, "group") : counted(lines.length, "edge")}`;
}

function Explorer({ view, name }: { view: View; name: string }) {
  useTitle(name);
  useShortcuts();
  const [resets, setResets] = useState(0);
  const { model, path, origin, truncated, error } = useModel(view);
  const { drawing, error: layoutError } = useDrawing(model, view, resets, origin);
  const { troubles, error: statesError } = useTroubles(drawing?.model, view.at);
  const ready = model !== undefined && drawing?.model === model;

  if (error && !model && !drawing) {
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
  const downloads = ready && (
    <Download
      name={`${name}-lineage`}
      formats={["png", "svg", "mermaid"]}
      make={(format) => exportGraph(format, drawing, { origin, troubles, at: view.at, truncated })}
    />
  );
  function onReset() {
    reset();
    setResets(resets + 1);
  }
  return (
    <main className="lineage" aria-busy={!ready}>
      <Toolbar view={view} summary={drawing ? summaryOf(drawing.model) : ""} downloads={downloads} onReset={onReset} />
      <div className="stage">
        {drawing && (model || !error) && (
          <ReactFlowProvider>
            <Canvas drawing={drawing} view={view} origin={origin} troubles={troubles} />
          </ReactFlowProvider>
        )}
        <div className="notices">
          {!ready && !error && !layoutError && <Spinner />}
          <Failure error={error ?? layoutError} />
          {statesError && !error && (
            <Notice tone="warn">The assets' states are not known: {statesError.message}</Notice>
          )}
          {view.at && ready && <Notice tone="warn">As it stood on {exactTime(view.at)}, under today's names.</Notice>}
          {truncated && <Truncated view={view} />}
          {drawing && <CutHubs model={drawing.model} />}
          {ready && model.lines.length === 0 && !model.cards.some(leadsOn) && (
            <Notice>
              No edges here. <Link href={href("/explain", { target: view.asset })}>Expected one?</Link>
            </Notice>
          )}
        </div>
      </div>
      <SidePanel view={view} model={drawing?.model} path={path} troubles={troubles} />
    </main>
  );
}

const leadsOn = (card: Card) => card.kind === "group" || card.upstream.more || card.downstream.more;

function CutHubs({ model }: { model: Model }) {
  return model.cards.flatMap((card) =>
    DIRECTIONS.filter((direction) => card[direction].cutAt).map((direction) => (
      <Notice key={`${direction} ${card.id}`} tone="warn">
        Only {card[direction].cutAt?.toLocaleString()} of the edges {direction} of {card.name} are drawn.{" "}
        {card[direction].more && (
          <>
            <button type="button" className="link" onClick={() => expand(card.id, direction)}>
              Draw more of them
            </button>
            {" · "}
          </>
        )}
        <button type="button" className="link" onClick={() => listEdges(card.id)}>
          List all
        </button>
      </Notice>
    )),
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
