// Fits a new layout to the one on the screen, so that what the reader was looking at stays where it was.
import { CARD_GAP, type Drawing, type Placed, type Positions } from "./geometry";
import type { Point } from "./layout.worker";

const LINE_ROOM = 6;

/** Moves the whole of `fresh`, so that the card `id` is where it was before. */
export function alignedAt(id: string | undefined, before: Positions | undefined, fresh: Positions): Positions {
  const [from, to] = [fresh.places.get(id ?? ""), before?.places.get(id ?? "")];
  const [dx, dy] = from && to ? [to.x - from.x, to.y - from.y] : [0, 0];
  const moved = <T extends Point>(point: T) => ({ ...point, x: point.x + dx, y: point.y + dy });
  return {
    places: new Map([...fresh.places].map(([key, place]) => [key, moved(place)])),
    routes: new Map([...fresh.routes].map(([key, points]) => [key, points.map(moved)])),
  };
}

/** Hands out the free stretches of each column of cards. */
function freeSpace() {
  const columns = new Map<number, [top: number, bottom: number][]>();
  /** Takes the free stretch of this height that is nearest to `y`, and gives its top. */
  return (x: number, y: number, height: number) => {
    const gaps = columns.get(x) ?? [[-Infinity, Infinity]];
    columns.set(x, gaps);
    let best = { index: 0, top: Infinity };
    for (const [index, [from, to]] of gaps.entries()) {
      const top = Math.min(Math.max(y, from), to - height);
      if (to - from >= height && Math.abs(top - y) < Math.abs(best.top - y)) best = { index, top };
    }
    const [from, to] = gaps[best.index] as [number, number];
    const rest: typeof gaps = [
      [from, best.top],
      [best.top + height, to],
    ];
    gaps.splice(best.index, 1, ...rest.filter(([top, bottom]) => bottom - top >= LINE_ROOM));
    return best.top;
  };
}

/** A card that stays in its column keeps its place. Other cards take the free places nearest to where they join. */
export function keepingPlaces(before: Drawing, fresh: Drawing): Positions {
  const isOld = (id: string) => before.places.has(id);
  const joint = fresh.model.lines.find(({ source, target }) => isOld(source) !== isOld(target));
  const anchor = [joint?.source ?? "", joint?.target ?? "", ...fresh.places.keys()].find(isOld);
  const { places, routes } = alignedAt(anchor, before, fresh);
  const level = places.get(anchor ?? "")?.y;
  if (level === undefined) return fresh;

  const take = freeSpace();
  const put = (place: Placed, y: number) => {
    place.y = take(place.x, y - CARD_GAP / 2, place.height + CARD_GAP) + CARD_GAP / 2;
  };
  const stays = (place: Placed) => before.places.get(place.card.id)?.x === place.x;
  const oldTop = (place: Placed) => before.places.get(place.card.id)?.y ?? 0;
  const cards = [...places.values()];

  // A card that has grown pushes those under it down.
  for (const column of Map.groupBy(cards.filter(stays), ({ x }) => x).values()) {
    let floor = -Infinity;
    for (const place of column.sort((a, b) => oldTop(a) - oldTop(b))) {
      put(place, Math.max(oldTop(place), floor));
      floor = place.y + place.height + CARD_GAP;
    }
  }
  const pass = (point: Point, y: number) => {
    point.y = take(point.x, y - LINE_ROOM / 2, LINE_ROOM) + LINE_ROOM / 2;
  };
  const newPoints = [...routes].flatMap(([id, points]) =>
    points.filter((point) => {
      const old = before.routes.get(id)?.find(({ x }) => x === point.x);
      if (old) pass(point, old.y);
      return !old;
    }),
  );
  const newCards = cards.filter((place) => !stays(place));
  for (const column of Map.groupBy(newCards, ({ x }) => x).values()) {
    const middle = column.reduce((sum, { y }) => sum + y, 0) / column.length;
    column.sort((a, b) => Math.abs(a.y - middle) - Math.abs(b.y - middle));
    for (const place of column) put(place, Math.round(level + place.y - middle));
  }
  for (const point of newPoints) pass(point, point.y);
  return { places, routes };
}
