// The sizes of cards, which agree with styles/graph.css, and the shapes of lines.
import type { Point } from "./layout.worker";
import { type Card, indexOfColumn, type Line, type Model } from "./model";

export type Box = Point & { width: number; height: number };
export type Placed = Box & { card: Card };
export type Positions = { places: Map<string, Placed>; routes: Map<string, Point[]> };
export type Drawing = Positions & { model: Model };

export const CARD_WIDTH = 180;
export const CARD_GAP = 18;
export const ROW_HEIGHT = 24;
export const NAME_LINE_HEIGHT = 18;
export const NAME_LINE_LENGTH = 17;
const MOST_NAME_LINES = 3;
const EXPAND_BUTTON_REACH = 16;

/** Long names often differ only in their endings, so it is the middle that goes. */
export function shortened(text: string, length = MOST_NAME_LINES * (NAME_LINE_LENGTH - 1)) {
  const [letters, half] = [[...text], Math.floor((length - 1) / 2)];
  return letters.length > length ? [...letters.slice(0, half), "…", ...letters.slice(-half)].join("") : text;
}

export const nameLines = (card: Card) => Math.min(Math.ceil(card.name.length / NAME_LINE_LENGTH) || 1, MOST_NAME_LINES);
export const headHeight = (card: Card) => 32 + nameLines(card) * NAME_LINE_HEIGHT;
export const rowTop = (card: Card, row: number) => headHeight(card) + 3 + row * ROW_HEIGHT;

export function heightOf(card: Card) {
  const rows = card.rows.length + (card.note ? 1 : 0);
  return rows ? rowTop(card, rows) + 3 : headHeight(card);
}

export function boundsOf(boxes: Box[]): Box {
  const [x, y] = [Math.min(...boxes.map((each) => each.x)), Math.min(...boxes.map((each) => each.y))];
  const right = Math.max(...boxes.map((each) => each.x + each.width));
  return { x, y, width: right - x, height: Math.max(...boxes.map((each) => each.y + each.height)) - y };
}

/** Where a line meets a card: at a column's row, or else at the head. */
function port({ card, x, y, width }: Placed, side: "in" | "out", column: string | null): Point {
  const row = indexOfColumn(card.rows, column);
  const inset = row < 0 && (card.upstream.more || card.upstream.expanded) ? EXPAND_BUTTON_REACH : 0;
  return {
    x: x + (side === "out" ? width : -inset),
    y: y + (row < 0 ? headHeight(card) / 2 : rowTop(card, row + 0.5)),
  };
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
    path += `${bendTo({ x, y })}h${CARD_WIDTH}`;
    at = { x: x + CARD_WIDTH, y };
  }
  return `${path}${bendTo({ x: end.x - 8, y: end.y })}h8`;
}
