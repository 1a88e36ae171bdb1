// Turns a drawing into React Flow's nodes and edges.
import { type Edge, type EdgeProps, Position } from "@xyflow/react";
import { memo } from "react";
import { splitName } from "../parts/names";
import type { CardNode } from "./AssetCard";
import { type Drawing, pathOf } from "./geometry";
import { assetsOf, isCurrent, type Line } from "./model";
import type { Troubles } from "./useModel";

/** What each look of a line means. A line that is not a thread has its basis as a look, unless that is the usual one. */
export const LOOKS = {
  thread: "values",
  masked: "masked values",
  indirect: "join or filter",
  parsed: "parsed from SQL",
  assumed: "assumed",
  manual: "added by a person",
  past: "superseded",
};
export type Look = keyof typeof LOOKS;
export type Stroke = { id: string; path: string; line: Line; looks: Look[]; faded: boolean };
export type LineEdge = Edge<Stroke, "line">;

export const lineLabel = ({ edges }: Line) =>
  [...new Set(edges.map(({ pipeline, basis }) => `${splitName(pipeline, "pipeline").name} (${basis})`))].join(", ");

export const LineView = memo(({ data }: EdgeProps<LineEdge>) => (
  <>
    <title>{data && lineLabel(data.line)}</title>
    <path className="stroke" d={data?.path} />
    <path className="reach" d={data?.path} />
  </>
));

const chosen = <K extends string>(flags: Partial<Record<K, unknown>>) =>
  (Object.keys(flags) as K[]).filter((name) => flags[name]);

export function nodesOf({ places, model }: Drawing, origin?: string): CardNode[] {
  const tracing = model.cards.some((card) => card.lit);
  return [...places.values()].map(({ card, x, y, width, height }) => ({
    id: card.id,
    type: "asset",
    data: { card },
    position: { x, y },
    className: chosen({ faded: tracing && !card.lit, traced: card.lit, origin: card.id === origin }).join(" "),
    // The size is known beforehand, so nothing waits to be measured.
    ...{ width, height, measured: { width, height } },
    handles: [
      { type: "target", position: Position.Left, x: 0, y: 0 },
      { type: "source", position: Position.Right, x: width, y: 0 },
    ],
  }));
}

export function withTroubles(nodes: CardNode[], troubles?: Troubles) {
  if (!troubles?.size) return nodes;
  return nodes.map((node) => {
    const found = assetsOf(node.data.card).flatMap((fqn) => troubles.get(fqn) ?? []);
    if (!found.length) return node;
    return { ...node, className: `${node.className} troubled`, data: { ...node.data, troubles: found } };
  });
}

export function strokesOf(drawing: Drawing): Stroke[] {
  const { cards, lines, threads } = drawing.model;
  const tracing = cards.some((card) => card.lit);
  const threaded = new Set(threads.map(({ line }) => line.id));
  const plain = (line: Line): Stroke => {
    const all = (basis: string) => line.edges.every((edge) => edge.basis === basis);
    const bases = { parsed: all("parsed"), assumed: all("assumed"), manual: all("manual") };
    const looks: Look[] = isCurrent(line) ? chosen(tracing ? {} : bases) : ["past"];
    return { id: line.id, line, path: pathOf(drawing, line, null, null), looks, faded: tracing };
  };
  return [
    ...lines.filter((line) => !threaded.has(line.id)).map(plain),
    ...threads.map(({ id, line, column }) => {
      const past = !(column.current && isCurrent(line));
      const looks = chosen({ thread: true, masked: column.masking, indirect: column.type === "INDIRECT", past });
      return { id, line, path: pathOf(drawing, line, column.source, column.target), looks, faded: false };
    }),
  ];
}

export const edgesOf = (drawing: Drawing): LineEdge[] =>
  strokesOf(drawing).map((data) => ({
    ...{ id: data.id, type: "line", source: data.line.source, target: data.line.target, data },
    className: [...data.looks, data.faded ? "faded" : ""].join(" "),
  }));

export const usedLooks = (strokes: (Stroke | undefined)[]) =>
  (Object.keys(LOOKS) as Look[]).filter((look) => strokes.some((stroke) => stroke?.looks.includes(look)));

/** Only the marked elements become new objects, so the rest are not drawn again. */
export function marked<T extends { className?: string }>(elements: T[], mark: string, test: (element: T) => boolean) {
  return elements.map((each) => (test(each) ? { ...each, className: `${each.className} ${mark}` } : each));
}
