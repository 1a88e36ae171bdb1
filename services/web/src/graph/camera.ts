import { getViewportForBounds, useReactFlow } from "@xyflow/react";
import { type RefObject, useLayoutEffect, useRef } from "react";
import type { Drawing, Placed } from "./layout";

const READABLE_ZOOM = 0.55;
export const LEAST_ZOOM = 0.02;

function boundsOf(places: Placed[]) {
  const [x, y] = [Math.min(...places.map((each) => each.x)), Math.min(...places.map((each) => each.y))];
  const right = Math.max(...places.map((each) => each.x + each.width));
  return { x, y, width: right - x, height: Math.max(...places.map((each) => each.y + each.height)) - y };
}

/**
 * Frames each new `scene`: all of it if that leaves the names readable, else the part around `focus`.
 * Within a scene, the card that was last touched stays where it is while the others move.
 */
export function useCamera(
  frame: RefObject<HTMLElement | null>,
  drawing: Drawing,
  scene: string | null,
  focus?: string,
) {
  const flow = useReactFlow();
  const shown = useRef<{ scene: string | null; drawing: Drawing }>({ scene: null, drawing });
  const touched = useRef<string | undefined>(undefined);

  useLayoutEffect(() => {
    if (!flow.viewportInitialized) return;
    const before = shown.current;
    shown.current = { scene: scene ?? before.scene, drawing };
    if (scene !== null && scene !== before.scene && frame.current && drawing.places.size) {
      const { clientWidth: width, clientHeight: height } = frame.current;
      const all = [...drawing.places.values()];
      const lit = all.filter(({ card }) => card.lit);
      const whole = getViewportForBounds(boundsOf(lit.length ? lit : all), width, height, LEAST_ZOOM, 1, "32px");
      const centre = drawing.places.get(focus ?? "") ?? (all[0] as Placed);
      flow.setViewport(whole.zoom >= READABLE_ZOOM ? whole : around(centre, boundsOf(all), width, height));
      return;
    }
    const anchor = touched.current ?? focus ?? "";
    const [from, to] = [before.drawing.places.get(anchor), drawing.places.get(anchor)];
    if (!from || !to || from === to) return;
    const { x, y, zoom } = flow.getViewport();
    flow.setViewport({ x: x + (from.x - to.x) * zoom, y: y + (from.y - to.y) * zoom, zoom });
  }, [flow, frame, drawing, scene, focus]);

  return {
    touch(fqn: string | undefined) {
      touched.current = fqn;
    },
    /** Brings a card into view, unless it can be read already. */
    reveal(fqn: string) {
      const place = drawing.places.get(fqn);
      if (!place || !frame.current) return;
      const { x, y, zoom } = flow.getViewport();
      const [left, top] = [x + place.x * zoom, y + place.y * zoom];
      const { clientWidth: width, clientHeight: height } = frame.current;
      const inView = left > 0 && top > 0 && left + place.width * zoom < width && top + place.height * zoom < height;
      if (inView && zoom >= READABLE_ZOOM) return;
      flow.setCenter(place.x + place.width / 2, place.y + place.height / 2, { zoom: Math.max(zoom, 0.8) });
    },
  };
}

/** Centred on a card, but shifted so that no side is left empty while the graph goes on beyond the other. */
function around(card: Placed, graph: ReturnType<typeof boundsOf>, width: number, height: number) {
  const zoom = 0.75;
  const offset = (middle: number, start: number, size: number, room: number) => {
    const [flushStart, flushEnd] = [32 - start * zoom, room - 32 - (start + size) * zoom];
    if (flushEnd > flushStart) return (flushStart + flushEnd) / 2;
    return Math.min(flushStart, Math.max(flushEnd, room / 2 - middle * zoom));
  };
  return {
    x: offset(card.x + card.width / 2, graph.x, graph.width, width),
    y: offset(card.y + card.height / 2, graph.y, graph.height, height),
    zoom,
  };
}

/** The card that an arrow key leads to: along a line for left and right, within the rank for up and down. */
export function neighbour({ places, model }: Drawing, fqn: string, key: string) {
  const from = places.get(fqn) as Placed;
  const linked = (end: "source" | "target", other: "source" | "target") =>
    model.lines.filter((line) => line[end] === fqn).map((line) => places.get(line[other]) as Placed);
  const rank = [...places.values()].filter(({ x }) => x === from.x);
  const candidates = {
    ArrowLeft: linked("target", "source"),
    ArrowRight: linked("source", "target"),
    ArrowUp: rank.filter(({ y }) => y < from.y),
    ArrowDown: rank.filter(({ y }) => y > from.y),
  }[key];
  return candidates?.toSorted((a, b) => Math.abs(a.y - from.y) - Math.abs(b.y - from.y))[0]?.card.fqn;
}
