// Turns a drawing into React Flow's nodes and edges.
import { type Edge, type EdgeProps, Position } from "@xyflow/react";
import { memo } from "react";
import { splitName } from "../parts/names";
import type { CardNode } from "./AssetCard";
import { type Drawing, pathOf } from "./layout";
import type { Line } from "./model";

export type LineEdge = Edge<{ path: string; title: string; line: Line }, "line">;

export const LineView = memo(({ data }: EdgeProps<LineEdge>) => (
  <>
    <title>{data?.title}</title>
    <path className="stroke" d={data?.path} />
    <path className="reach" d={data?.path} />
  </>
));

const classes = (flags: Record<string, unknown>) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");

export function nodesOf({ places, model }: Drawing): CardNode[] {
  const tracing = model.cards.some((card) => card.lit);
  return [...places.values()].map(({ card, x, y, width, height }) => ({
    id: card.fqn,
    type: "asset",
    data: card,
    position: { x, y },
    className: classes({ faded: tracing && !card.lit, traced: card.lit }),
    // The size is known beforehand, so nothing waits to be measured.
    ...{ width, height, measured: { width, height } },
    handles: [
      { type: "target", position: Position.Left, x: 0, y: 0 },
      { type: "source", position: Position.Right, x: width, y: 0 },
    ],
  }));
}

export function edgesOf(drawing: Drawing): LineEdge[] {
  const { cards, lines, threads } = drawing.model;
  const tracing = cards.some((card) => card.lit);
  const threaded = new Set(threads.map(({ line }) => line));
  const edge = (id: string, line: Line, path: string, className: string): LineEdge => {
    const title = line.pipelines.map((fqn) => splitName(fqn, "pipeline").name).join(", ");
    return { id, type: "line", source: line.source, target: line.target, className, data: { path, title, line } };
  };
  return [
    ...lines
      .filter((line) => !threaded.has(line))
      .map((line) =>
        edge(line.id, line, pathOf(drawing, line, null, null), classes({ past: !line.current, faded: tracing })),
      ),
    ...threads.map(({ id, line, column }) => {
      const look = { thread: true, indirect: column.type === "INDIRECT", masked: column.masking };
      const path = pathOf(drawing, line, column.source, column.target);
      return edge(id, line, path, classes({ ...look, past: !(column.current && line.current) }));
    }),
  ];
}

/** Only the marked elements become new objects, so the rest are not drawn again. */
export function marked<T extends { className?: string }>(elements: T[], mark: string, test: (element: T) => boolean) {
  return elements.map((each) => (test(each) ? { ...each, className: `${each.className} ${mark}` } : each));
}
