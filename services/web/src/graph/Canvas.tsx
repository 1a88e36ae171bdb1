import { Controls, MiniMap, Panel, ReactFlow } from "@xyflow/react";
import { type SyntheticEvent, useMemo, useRef, useState } from "react";
import { AssetCard } from "./AssetCard";
import { LEAST_ZOOM, neighbour, useCamera } from "./camera";
import { edgesOf, type LineEdge, LineView, marked, nodesOf } from "./elements";
import type { Drawing } from "./layout";
import { lineId } from "./model";
import { selectEdge, selectNode, type View } from "./view";

const NODE_TYPES = { asset: AssetCard };
const EDGE_TYPES = { line: LineView };
const MANY_CARDS = 30;
const TOO_MANY_TO_KEEP_DRAWN = 100;

const cardOf = (event: SyntheticEvent) =>
  (event.target as Element).closest<HTMLElement>(".react-flow__node")?.dataset.id;
const focusCard = (fqn: string) =>
  document.querySelector<HTMLElement>(`[data-id="${CSS.escape(fqn)}"] button`)?.focus({ preventScroll: true });
const onEdgeClick = (_: unknown, edge: LineEdge) => selectEdge(edge.source, edge.target);

type Props = { drawing: Drawing; view: View; origin?: string; scene: string | null };

export function Canvas({ drawing, view, origin, scene }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const camera = useCamera(frame, drawing, scene, view.traced?.asset ?? origin);
  const selected = view.selectedNode === view.asset ? origin : view.selectedNode;
  const selectedLine = view.selectedEdge && lineId(view.selectedEdge);

  const plainNodes = useMemo(() => marked(nodesOf(drawing), "origin", ({ id }) => id === origin), [drawing, origin]);
  const plainEdges = useMemo(() => edgesOf(drawing), [drawing]);
  const nodes = useMemo(() => marked(plainNodes, "chosen", ({ id }) => id === selected), [plainNodes, selected]);
  const edges = useMemo(() => {
    const near = marked(plainEdges, "near", ({ source, target }) => source === selected || target === selected);
    return marked(near, "chosen", ({ data }) => data?.line.id === selectedLine);
  }, [plainEdges, selected, selectedLine]);

  function goTo(fqn: string) {
    camera.reveal(fqn);
    selectNode(fqn);
  }

  return (
    <div
      className="canvas"
      ref={frame}
      onClickCapture={(event) => camera.touch(cardOf(event))}
      onFocusCapture={(event) => event.target.matches(":focus-visible") && camera.reveal(cardOf(event) ?? "")}
      onKeyDownCapture={(event) => {
        const from = cardOf(event);
        const to = from && event.key.startsWith("Arrow") && !event.altKey && neighbour(drawing, from, event.key);
        if (!to) return;
        event.preventDefault();
        goTo(to);
        requestAnimationFrame(() => focusCard(to)); // It may be drawn only now that it is in view.
      }}
    >
      <svg className="markers" aria-hidden="true">
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="8"
          refY="4"
          markerWidth="8"
          markerUnits="userSpaceOnUse"
          markerHeight="8"
          orient="auto"
        >
          <path d="M0,0.5L8,4L0,7.5z" />
        </marker>
      </svg>
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onEdgeClick={onEdgeClick}
        onlyRenderVisibleElements={nodes.length > TOO_MANY_TO_KEEP_DRAWN}
        minZoom={LEAST_ZOOM}
        maxZoom={1.5}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        zoomOnDoubleClick={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        attributionPosition="top-right"
      >
        <Controls showInteractive={false} orientation="horizontal" />
        <Legend edges={plainEdges} />
        {nodes.length > MANY_CARDS && <MiniMap pannable zoomable nodeClassName={(node) => node.className ?? ""} />}
        {nodes.length > MANY_CARDS && <Finder names={[...drawing.places.keys()]} onFound={goTo} />}
      </ReactFlow>
    </div>
  );
}

const LOOKS = { thread: "values", masked: "masked", indirect: "join or filter", past: "superseded" };

function Legend({ edges }: { edges: LineEdge[] }) {
  const used = Object.entries(LOOKS).filter(([look]) => edges.some((edge) => edge.className?.includes(look)));
  return (
    used.length > 0 && (
      <Panel position="bottom-center" className="legend card">
        {used.map(([look, meaning]) => (
          <span key={look} className={look === "past" ? look : `thread ${look}`}>
            <svg width="24" height="8" aria-hidden="true">
              <path className="stroke" d="M0,4H24" />
            </svg>
            {meaning}
          </span>
        ))}
      </Panel>
    )
  );
}

/** Finds a card by name. Enter goes to each match in turn. */
function Finder({ names, onFound }: { names: string[]; onFound: (fqn: string) => void }) {
  const [text, setText] = useState("");
  const turn = useRef(0);
  const matches = text ? names.filter((name) => name.toLowerCase().includes(text.toLowerCase())) : [];
  return (
    <Panel position="top-left" className="inline">
      <input
        type="search"
        aria-label="Find in this graph"
        placeholder="Find in this graph"
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          turn.current = 0;
        }}
        onKeyDown={({ key }) => {
          const next = key === "Enter" && matches[turn.current++ % matches.length];
          if (next) onFound(next);
        }}
      />
      {text && <span className="badge plain">{matches.length} found</span>}
    </Panel>
  );
}
