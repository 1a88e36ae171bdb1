import { useEffect, useState } from "react";
import type { Job, Point, Result } from "./layout.worker";
import LayoutWorker from "./layout.worker?worker";
import {
  CARD_WIDTH,
  type Card,
  HEAD_HEIGHT,
  heightOf,
  indexOfColumn,
  type Line,
  type Model,
  ROW_HEIGHT,
} from "./model";

export type Placed = Point & { width: number; height: number; card: Card };
export type Drawing = { model: Model; places: Map<string, Placed>; routes: Map<string, Point[]> };

function jobOf({ cards, lines }: Model): Job {
  const indexes = new Map(cards.map((card, index) => [card.fqn, index]));
  return {
    sizes: cards.map((card) => ({ width: CARD_WIDTH, height: heightOf(card) })),
    links: lines.map(({ source, target }) => [indexes.get(source) ?? 0, indexes.get(target) ?? 0]),
  };
}

function drawingOf(model: Model, { centres, routes }: Result): Drawing {
  const places = model.cards.map((card, index): [string, Placed] => {
    const [{ x, y }, height] = [centres[index] as Point, heightOf(card)];
    return [card.fqn, { card, x: x - CARD_WIDTH / 2, y: y - height / 2, width: CARD_WIDTH, height }];
  });
  return { model, places: new Map(places), routes: new Map(model.lines.map(({ id }, at) => [id, routes[at] ?? []])) };
}

/** The last drawing stays until the next is ready; its `model` says which one it shows. */
export function useDrawing(model: Model | undefined) {
  const [drawing, setDrawing] = useState<Drawing>();
  const [error, setError] = useState<Error | null>(null);
  useEffect(() => {
    if (!model) return;
    const worker = new LayoutWorker();
    worker.onmessage = ({ data }: MessageEvent<Result>) => {
      setError(null);
      setDrawing(drawingOf(model, data));
    };
    worker.onerror = () => setError(new Error("The graph could not be laid out. Reload, or choose fewer steps."));
    worker.postMessage(jobOf(model));
    return () => worker.terminate();
  }, [model]);
  return { drawing, error };
}

const EXPAND_BUTTON_REACH = 14;

/** Where a line meets a card: at a column's row, or else at the head. */
function port(place: Placed, side: "in" | "out", column: string | null): Point {
  const row = indexOfColumn(place.card.rows, column);
  const y = row < 0 ? HEAD_HEIGHT / 2 : HEAD_HEIGHT + 3 + (row + 0.5) * ROW_HEIGHT;
  const inset = row < 0 && place.card.moreUpstream ? EXPAND_BUTTON_REACH : 0;
  return { x: place.x + (side === "out" ? place.width : -inset), y: place.y + y };
}

/** An SVG path that runs level past the cards in its way, and bends only in the gaps between them. */
export function pathOf(drawing: Drawing, line: Line, sourceColumn: string | null, targetColumn: string | null) {
  const [source, target] = [drawing.places.get(line.source) as Placed, drawing.places.get(line.target) as Placed];
  const [start, end] = [port(source, "out", sourceColumn), port(target, "in", targetColumn)];
  if (end.x < start.x) {
    const y = Math.max(source.y + source.height, target.y + target.height) + 11;
    const [right, left] = [start.x + 36, end.x - 36];
    return `M${start.x},${start.y}C${right},${start.y} ${right},${y} ${start.x},${y}H${end.x}C${left},${y} ${left},${end.y} ${end.x},${end.y}`;
  }
  let [path, at] = [`M${start.x},${start.y}`, start];
  const bendTo = (to: Point) => `C${(at.x + to.x) / 2},${at.y} ${(at.x + to.x) / 2},${to.y} ${to.x},${to.y}`;
  for (const { x, y } of drawing.routes.get(line.id) ?? []) {
    path += `${bendTo({ x: x - CARD_WIDTH / 2, y })}h${CARD_WIDTH}`;
    at = { x: x + CARD_WIDTH / 2, y };
  }
  return `${path}${bendTo({ x: end.x - 8, y: end.y })}h8`;
}
