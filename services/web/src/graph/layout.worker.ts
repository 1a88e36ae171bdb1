// Laying out hundreds of cards takes long enough to freeze a page, so it has a thread of its own.
import {
  coordCenter,
  coordSimplex,
  decrossDfs,
  decrossTwoLayer,
  graph,
  layeringLongestPath,
  layeringSimplex,
  sugiyama,
  twolayerAgg,
} from "d3-dag";

export type Point = { x: number; y: number };
export type Job = {
  serial: number;
  /** These sizes include the room to leave around each card. */
  width: number;
  heights: number[];
  /** No link may join a card to itself, or repeat another in either direction. */
  links: [source: number, target: number][];
};
/** Each card's centre, and for each link the points where it passes a column of other cards. */
export type Result = { serial: number; centres: Point[]; routes: Point[][] };

// The exact methods solve linear programs, which are too slow for more links than these.
const MOST_LINKS_RANKED_EXACTLY = 150;
const MOST_LINKS_ALIGNED = 60;
const LINE_GAP = 7;

self.onmessage = ({ data: { serial, width, heights, links } }: MessageEvent<Job>) => {
  const dag = graph<number, undefined>();
  const nodes = heights.map((height) => dag.node(height));
  const node = (index: number) => nodes[index] as (typeof nodes)[number];
  const lines = links.map(([source, target]) => dag.link(node(source), node(target)));

  // Lines are shortest if the ranks are counted from the side that has fewer ends.
  const fromSources = [...dag.sources()].length <= [...dag.sinks()].length;
  const small = links.length <= MOST_LINKS_ALIGNED;
  const layout = sugiyama()
    .layering(
      links.length <= MOST_LINKS_RANKED_EXACTLY ? layeringSimplex() : layeringLongestPath().topDown(fromSources),
    )
    .decross(small ? decrossTwoLayer() : decrossTwoLayer().order(twolayerAgg()).inits([decrossDfs()]).passes(2))
    // Lining cards up with their neighbours would leave a large graph mostly empty.
    .coord(small ? coordSimplex() : coordCenter())
    .nodeSize(({ data }: { data: number }) => [data, width])
    .gap([LINE_GAP, 0]);
  if (nodes.length) layout(dag);

  // The library draws from top to bottom, so its axes are swapped.
  const centres = nodes.map(({ x, y }) => ({ x: y, y: x }));
  const routes = lines.map(({ points }) => points.slice(1, -1).map(([x, y]) => ({ x: y, y: x })));
  postMessage({ serial, centres, routes } satisfies Result);
};
