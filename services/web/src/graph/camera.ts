import { getViewportForBounds, useReactFlow, type Viewport } from "@xyflow/react";
import { type RefObject, useLayoutEffect, useRef } from "react";
import { type Box, boundsOf, type Placed } from "./geometry";
import type { Staged } from "./layout";

// At this zoom a card's name is 11 px high.
const READABLE_ZOOM = 0.79;
export const LEAST_ZOOM = 0.02;
const MARGIN = 16;
// Of a taller card, the head matters more than the middle.
const TALLEST_CENTRED = 300;

type Size = { width: number; height: number };

/** Gives the least move that brings a box into view. Its top left corner wins if it is too large. */
function showing(box: Box, { x, y, zoom }: Viewport, frame: Size): Viewport {
  const offset = (now: number, start: number, size: number, room: number) =>
    Math.max(MARGIN - start * zoom, Math.min(now, room - MARGIN - (start + size) * zoom));
  return { x: offset(x, box.x, box.width, frame.width), y: offset(y, box.y, box.height, frame.height), zoom };
}

function isReadable(box: Box, { x, y, zoom }: Viewport, { width, height }: Size) {
  const [left, top] = [x + box.x * zoom, y + box.y * zoom];
  const inView = left >= 0 && top >= 0 && left + box.width * zoom <= width && top + box.height * zoom <= height;
  return inView && zoom >= READABLE_ZOOM;
}

/** Shows all of `whole` if its names can then be read. If not, it centres on a card, but leaves no side empty. */
function framing(whole: Box, card: Box, frame: Size): Viewport {
  const fitted = getViewportForBounds(whole, frame.width, frame.height, LEAST_ZOOM, 1, `${MARGIN}px`);
  if (fitted.zoom >= READABLE_ZOOM) return fitted;
  const zoom = READABLE_ZOOM;
  const offset = (middle: number, start: number, size: number, room: number) => {
    const [flushStart, flushEnd] = [MARGIN - start * zoom, room - MARGIN - (start + size) * zoom];
    if (flushEnd > flushStart) return (flushStart + flushEnd) / 2;
    return Math.min(flushStart, Math.max(flushEnd, room / 2 - middle * zoom));
  };
  return {
    x: offset(card.x + card.width / 2, whole.x, whole.width, frame.width),
    y: offset(card.y + Math.min(card.height, TALLEST_CENTRED) / 2, whole.y, whole.height, frame.height),
    zoom,
  };
}

/**
 * Frames each new scene, and a newly traced path unless it can be read already.
 * Otherwise the camera moves only as far as it must to show a selected card, or the nearest of those that were asked for.
 */
export function useCamera(frame: RefObject<HTMLElement | null>, drawing: Staged, origin?: string, selected?: string) {
  const flow = useReactFlow();
  const shown = useRef<{ drawing?: Staged; selected?: string; touched?: string }>({});
  const size = () => ({ width: frame.current?.clientWidth ?? 0, height: frame.current?.clientHeight ?? 0 });

  useLayoutEffect(() => {
    if (!flow.viewportInitialized || !drawing.places.size) return;
    const { drawing: before, ...earlier } = shown.current;
    shown.current = { drawing, selected, touched: before === drawing ? earlier.touched : undefined };
    const [now, all] = [flow.getViewport(), [...drawing.places.values()]];
    const lit = all.filter(({ card }) => card.lit);
    const whole = boundsOf(lit.length ? lit : all);
    const newPath = lit.length > 0 && JSON.stringify(before?.traced) !== JSON.stringify(drawing.traced);
    if (before?.scene !== drawing.scene || (newPath && !isReadable(whole, now, size()))) {
      const centre =
        drawing.places.get(drawing.traced?.asset ?? "") ?? drawing.places.get(origin ?? "") ?? (all[0] as Placed);
      flow.setViewport(framing(whole, centre, size()));
      return;
    }
    const touched = drawing.places.get(earlier.touched ?? "");
    const distance = (place: Placed) => (touched ? Math.hypot(place.x - touched.x, place.y - touched.y) : 0);
    const added = touched ? all.filter(({ card }) => !before.places.has(card.id)) : [];
    const [nearest] = added.sort((a, b) => distance(a) - distance(b));
    const chosen = selected !== earlier.selected && drawing.places.get(selected ?? "");
    if (touched && nearest) flow.setViewport(showing(touched, showing(nearest, now, size()), size()));
    else if (chosen) flow.setViewport(showing(chosen, now, size()));
  }, [flow, drawing, origin, selected]);

  return {
    touch(id: string | undefined) {
      shown.current.touched = id;
    },
    /** Centres on a card, unless it can be read already. */
    reveal(id: string) {
      const [place, now] = [drawing.places.get(id), flow.getViewport()];
      if (!place || isReadable(place, now, size())) return;
      const zoom = Math.max(now.zoom, READABLE_ZOOM);
      const { width, height } = size();
      const middle = { x: place.x + place.width / 2, y: place.y + Math.min(place.height, TALLEST_CENTRED) / 2 };
      flow.setViewport({ x: width / 2 - middle.x * zoom, y: height / 2 - middle.y * zoom, zoom });
    },
  };
}
