// Laying out hundreds of cards takes long enough to freeze a page, so it has a thread of its own.
import { Graph, layout } from "@dagrejs/dagre";

export type Point = { x: number; y: number };
export type Job = { sizes: { width: number; height: number }[]; links: [source: number, target: number][] };
/** Each card's centre, and each link's points. */
export type Result = { centres: Point[]; routes: Point[][] };

const RANK_GAP = 72;

self.onmessage = ({ data: { sizes, links } }: MessageEvent<Job>) => {
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", ranksep: RANK_GAP, nodesep: 22, edgesep: 10 });
  for (const [index, size] of sizes.entries()) graph.setNode(`${index}`, size);
  for (const [source, target] of links) graph.setEdge(`${source}`, `${target}`, {});
  layout(graph);
  postMessage({
    centres: sizes.map((_, index) => graph.node(`${index}`)),
    routes: links.map(([source, target]) => graph.edge(`${source}`, `${target}`).points),
  } satisfies Result);
};
