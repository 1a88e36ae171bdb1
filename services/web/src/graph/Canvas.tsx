import { Controls, MiniMap, Panel, ReactFlow } from "@xyflow/react";
import { type SyntheticEvent, useMemo, useRef, useState } from "react";
import { AssetCard, type CardNode } from "./AssetCard";
import { LEAST_ZOOM, useCamera } from "./camera";
import { edgesOf, type LineEdge, LineView, LOOKS, marked, nodesOf, usedLooks, withTroubles } from "./elements";
import { focusCard, neighbour } from "./keys";
import type { Staged } from "./layout";
import { assetsOf, type Card, lineId } from "./model";
import type { Troubles } from "./useModel";
import { selectEdge, selectNode, type View } from "./view";

const NODE_TYPES = { asset: AssetCard };
const EDGE_TYPES = { line: LineView };
const MINIMAP_SIZE = { width: 150, height: 110 };
const MANY_CARDS = 30;
const TOO_MANY_TO_KEEP_DRAWN = 100;

const cardOf = (event: SyntheticEvent) =>
  (event.target as Element).closest<HTMLElement>(".react-flow__node")?.dataset.id;
const onEdgeClick = (_: unknown, edge: LineEdge) => selectEdge(edge.source, edge.target);
const classOf = (node: CardNode) => node.className ?? "";

type Props = { drawing: Staged; view: View; origin?: string; troubles?: Troubles };

export function Canvas({ drawing, view, origin, troubles }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const { cards } = drawing.model;
  const named = (view.selectedNode === view.asset ? origin : view.selectedNode) ?? "";
  const selected = cards.find((card) => card.id === named || card.members.includes(named))?.id;
  const selectedLine = view.selectedEdge && lineId(view.selectedEdge);
  const camera = useCamera(frame, drawing, origin, selected);
  const [focused, setFocused] = useState<string>();
  const active = [focused, selected, origin].find((id) => id && drawing.places.has(id)) ?? cards[0]?.id;

  const plainNodes = useMemo(() => nodesOf(drawing, origin), [drawing, origin]);
  const statedNodes = useMemo(() => withTroubles(plainNodes, troubles), [plainNodes, troubles]);
  const plainEdges = useMemo(() => edgesOf(drawing), [drawing]);
  const nodes = useMemo(
    () =>
      marked(statedNodes, "chosen", ({ id }) => id === selected).map((node) =>
        node.id === active ? { ...node, data: { ...node.data, active: true } } : node,
      ),
    [statedNodes, selected, active],
  );
  const edges = useMemo(() => {
    const near = marked(plainEdges, "near", ({ source, target }) => source === selected || target === selected);
    return marked(near, "chosen", ({ data }) => data?.line.id === selectedLine);
  }, [plainEdges, selected, selectedLine]);

  return (
    <div
      className="canvas"
      ref={frame}
      onClickCapture={(event) => camera.touch(cardOf(event))}
      onFocusCapture={(event) => {
        setFocused(cardOf(event));
        if (event.target.matches(":focus-visible")) camera.reveal(cardOf(event) ?? "");
      }}
      onKeyDownCapture={(event) => {
        const from = cardOf(event);
        const to = from && event.key.startsWith("Arrow") && !event.altKey && neighbour(drawing, from, event.key);
        if (!to) return;
        event.preventDefault();
        camera.reveal(to);
        // A walk with the arrow keys would otherwise fill the history.
        selectNode(to, { replace: true });
        // The card may be drawn only now that it is in view.
        if (!focusCard(to)) requestAnimationFrame(() => focusCard(to));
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
        {nodes.length > MANY_CARDS && (
          <MiniMap pannable zoomable style={MINIMAP_SIZE} nodeClassName={classOf} ariaLabel="Overview of the graph" />
        )}
        {cards.flatMap(assetsOf).length > MANY_CARDS && <Finder cards={cards} reveal={camera.reveal} />}
      </ReactFlow>
    </div>
  );
}

const THREAD_LOOKS = ["masked", "indirect"];

function Legend({ edges }: { edges: LineEdge[] }) {
  const used = usedLooks(edges.map((edge) => edge.data));
  return (
    used.length > 0 && (
      <Panel position="bottom-center" className="legend card">
        {used.map((look) => (
          <span key={look} className={THREAD_LOOKS.includes(look) ? `thread ${look}` : look}>
            <svg width="24" height="8" aria-hidden="true">
              <path className="stroke" d="M0,4H24" />
            </svg>
            {LOOKS[look]}
          </span>
        ))}
      </Panel>
    )
  );
}

/** Finds a card by name. Enter goes to each match in turn. */
function Finder({ cards, reveal }: { cards: Card[]; reveal: (id: string) => void }) {
  const [text, setText] = useState("");
  const turn = useRef(0);
  const sought = text.trim().toLowerCase();
  const matches = (sought ? cards : []).flatMap((card) =>
    assetsOf(card)
      .filter((fqn) => fqn.toLowerCase().includes(sought))
      .map((fqn) => ({ fqn, card })),
  );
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
          if (!next) return;
          reveal(next.card.id);
          selectNode(next.fqn);
        }}
      />
      {sought && <span className="badge plain">{matches.length} found</span>}
    </Panel>
  );
}
