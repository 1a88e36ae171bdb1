// Laying out hundreds of cards takes long enough to freeze a page, so it has a thread of its own.
import { Graph, layout } from "@dagrejs/dagre";

export type Point = { x: number; y: number };
export type Job = { sizes: { width: number; height: number }[]; links: [source: number, target: number][] };
/** Each card's centre, and for each link the points where it passes a rank of other cards. */
export type Result = { centres: Point[]; routes: Point[][] };

const MANY_LINKS = 60;
const CARD_GAP = 22;

/** Dagre lines cards up with their neighbours, which leaves a big graph mostly empty. This keeps only its order. */
function pack(items: (Point & { height?: number })[]) {
  const room = (item: { height?: number }) => (item.height ? item.height + CARD_GAP : 6);
  for (const rank of Map.groupBy(items, ({ x }) => x).values()) {
    let top = -rank.reduce((sum, item) => sum + room(item), 0) / 2;
    for (const item of rank.sort((a, b) => a.y - b.y)) {
      item.y = top + room(item) / 2;
      top += room(item);
    }
  }
}

self.onmessage = ({ data: { sizes, links } }: MessageEvent<Job>) => {
  const big = links.length > MANY_LINKS;
  const graph = new Graph();
  // The default ranker is six times slower on 500 cards.
  const spacing = big ? ({ ranker: "tight-tree", ranksep: 130 } as const) : { ranksep: 64 };
  graph.setGraph({ rankdir: "LR", nodesep: CARD_GAP, edgesep: 10, ...spacing });
  for (const [index, size] of sizes.entries()) graph.setNode(`${index}`, size);
  for (const [source, target] of links) graph.setEdge(`${source}`, `${target}`, {});
  layout(graph);
  const centres = sizes.map((_, index) => graph.node(`${index}`));
  const routes = links.map(([source, target]) => {
    const points: Point[] = graph.edge(`${source}`, `${target}`).points;
    // Between its ends, a line's points alternate: one in a gap, then one in a rank (a column of cards).
    return points.filter((_, index) => index % 2 === 0).slice(1, -1);
  });
  if (big) pack([...centres, ...routes.flat()]);
  postMessage({ centres, routes } satisfies Result);
};
