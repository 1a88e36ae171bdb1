import { useEffect, useRef, useState } from "react";
import { CARD_GAP, CARD_WIDTH, type Drawing, heightOf, type Placed, type Positions } from "./geometry";
import type { Job, Point, Result } from "./layout.worker";
import LayoutWorker from "./layout.worker?worker";
import type { Model } from "./model";
import { alignedAt, keepingPlaces } from "./steady";
import type { View } from "./view";

/** `scene` changes when the camera should frame the graph anew, and `arrangement` when cards may move. */
export type Staged = Drawing & { scene: string; arrangement: string; traced: View["traced"]; columnWidth: number };

const MANY_LINES = 60;
const [NARROW_COLUMN, WIDE_COLUMN] = [CARD_WIDTH + 46, CARD_WIDTH + 130];

/** Gives the links to lay out, and each line's place among them. Lines in opposite directions share a link. */
function linksOf({ cards, lines }: Model) {
  const indexes = new Map(cards.map((card, index) => [card.id, index]));
  const [links, known] = [[] as Job["links"], new Map<number, number>()];
  const linkOfLine = lines.map((line) => {
    const [source, target] = [indexes.get(line.source) ?? 0, indexes.get(line.target) ?? 0];
    const pair = Math.min(source, target) * cards.length + Math.max(source, target);
    if (source !== target && !known.has(pair)) known.set(pair, links.push([source, target]) - 1);
    return known.get(pair) ?? -1;
  });
  return { links, linkOfLine };
}

function positionsOf(model: Model, linkOfLine: number[], { centres, routes }: Result): Positions {
  const leftOf = (centre: Point) => Math.round(centre.x - CARD_WIDTH / 2);
  const places = model.cards.map((card, index): [string, Placed] => {
    const [centre, height] = [centres[index] as Point, heightOf(card)];
    return [card.id, { card, x: leftOf(centre), y: Math.round(centre.y - height / 2), width: CARD_WIDTH, height }];
  });
  const passing = model.lines.map(({ id }, index): [string, Point[]] => {
    const points = (routes[linkOfLine[index] ?? -1] ?? []).map((point) => ({ x: leftOf(point), y: point.y }));
    return [id, points.sort((a, b) => a.x - b.x)];
  });
  return { places: new Map(places), routes: new Map(passing) };
}

/** The last drawing stays until the next is ready; its `model` says which one it shows. */
export function useDrawing(model: Model | undefined, view: View, resets: number, origin?: string) {
  const [drawing, setDrawing] = useState<Staged>();
  const [error, setError] = useState<Error | null>(null);
  const state = useRef<{ worker?: Worker; serial: number; last?: Staged }>({ serial: 0 }).current;
  // The worker starts while the graph is being fetched.
  useEffect(() => {
    const worker = new LayoutWorker();
    worker.onerror = () => setError(new Error("The graph could not be laid out. Reload, or choose fewer steps."));
    state.worker = worker;
    return () => worker.terminate();
  }, [state]);

  // Each change of the view that matters here makes a new model.
  useEffect(() => {
    const [serial, { worker, last }] = [++state.serial, state];
    if (!model || !worker) return;
    const { traced } = view;
    const scene = JSON.stringify([resets, view.upstream, view.downstream, view.at, view.onlyPath, view.group]);
    const arrangement = JSON.stringify([scene, traced, view.limit, view.indirect, view.ungrouped]);
    const kept = last?.arrangement === arrangement ? last : undefined;
    const columnWidth = kept?.columnWidth ?? (model.lines.length > MANY_LINES ? WIDE_COLUMN : NARROW_COLUMN);
    const { links, linkOfLine } = linksOf(model);
    worker.onmessage = ({ data }: MessageEvent<Result>) => {
      if (data.serial !== state.serial) return;
      const fresh = { model, ...positionsOf(model, linkOfLine, data) };
      const focus = (traced ?? last?.traced)?.asset ?? origin;
      const positions = kept ? keepingPlaces(kept, fresh) : alignedAt(focus, last, fresh);
      state.last = { model, ...positions, scene, arrangement, traced, columnWidth };
      setError(null);
      setDrawing(state.last);
    };
    const heights = model.cards.map((card) => heightOf(card) + CARD_GAP);
    worker.postMessage({ serial, width: columnWidth, heights, links } satisfies Job);
  }, [model, resets]);
  return { drawing, error };
}
