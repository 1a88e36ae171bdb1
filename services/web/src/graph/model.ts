// Merges the API's replies into the cards and lines to draw.
import type { Schema } from "../api/client";
import { splitName } from "../parts/names";
import { reachable } from "./reachable";
import type { Direction, View } from "./view";

type Graph = Schema["Graph"];
type GraphNode = Schema["GraphNode"];

export type Side = {
  /** A press would show more assets on this side. */
  more: boolean;
  /** Only this many of its edges were loaded, and there are others. */
  cutAt: number | null;
  collapsible: boolean;
  expanded: boolean;
};

export type Card = Record<Direction, Side> & {
  /** This is an asset's FQN, or a group's id. */
  id: string;
  kind: GraphNode["kind"] | "group";
  name: string;
  place: string;
  /** These are the assets that a group stands for. */
  members: string[];
  /** These are the columns that the card lists. */
  rows: string[];
  /** These columns are on the traced path. It is null if the path does not come here. */
  lit: string[] | null;
  /** This text stands under the rows. */
  note: string | null;
  open: boolean;
};

/** A line joins two cards, for all the edges between their assets. */
export type Line = { id: string; source: string; target: string; edges: Schema["GraphEdge"][] };
/** A thread is a line between two columns on the traced path. */
export type Thread = { id: string; line: Line; column: Schema["ColumnLineage"] };
export type Model = { cards: Card[]; lines: Line[]; threads: Thread[] };

export type Expansion = { fqn: string; direction: Direction; limit: number; last: boolean; graph: Graph };
export type Replies = { start: Graph; expansions: Expansion[]; path?: Graph; schemas: Map<string, string[]> };

const MOST_ROWS = 30;

export const lineId = (edge: { source: string; target: string }) => JSON.stringify([edge.source, edge.target]);
export const isCurrent = (line: Line) => line.edges.some((edge) => edge.current);
export const assetsOf = (card: Card) => (card.kind === "group" ? card.members : [card.id]);

/** Column names match in any case, unless a table has both spellings. */
export function indexOfColumn(names: string[], name: string | null) {
  if (name === null) return -1;
  const exact = names.indexOf(name);
  return exact >= 0 ? exact : names.findIndex((each) => each.toLowerCase() === name.toLowerCase());
}

function listing(schema: string[] | undefined, onPath: GraphNode | undefined) {
  // They are sorted, so that columns which keep their names run side by side.
  const traced = onPath?.columns?.toSorted() ?? [];
  const all = [...(schema ?? []), ...traced.filter((name) => indexOfColumn(schema ?? [], name) < 0)];
  const lit = traced.map((name) => all[indexOfColumn(all, name)] ?? name);
  const kept = new Set([...lit, ...all].slice(0, MOST_ROWS + Math.min(lit.length, MOST_ROWS)));
  const rows = all.filter((name) => kept.has(name));
  let note = null;
  if (rows.length < all.length) note = `and ${all.length - rows.length} more in the panel`;
  else if (onPath?.untraced) note = "path may continue";
  else if (schema && !rows.length) note = "no columns reported";
  return { rows, lit: onPath ? lit : null, note, open: schema !== undefined };
}

function mergeNodes(graphs: Graph[]) {
  const nodes = new Map<string, GraphNode>();
  for (const node of graphs.flatMap((graph) => graph.nodes)) {
    const known = nodes.get(node.fqn) ?? node;
    nodes.set(node.fqn, {
      ...node,
      moreUpstream: known.moreUpstream && node.moreUpstream,
      moreDownstream: known.moreDownstream && node.moreDownstream,
    });
  }
  return nodes;
}

function mergeLines(graphs: Graph[]) {
  const lines = new Map<string, Line>();
  for (const edge of graphs.flatMap((graph) => graph.edges)) {
    const id = lineId(edge);
    const line = lines.get(id) ?? { id, source: edge.source, target: edge.target, edges: [] };
    lines.set(id, line);
    if (!line.edges.some((each) => each.pipeline === edge.pipeline)) line.edges.push(edge);
  }
  return [...lines.values()];
}

export function buildModel({ start, expansions, path, schemas }: Replies, view: View): Model {
  const graphs = view.onlyPath && path ? [path] : [start, ...(path ? [path] : [])];
  const roots = graphs.flatMap((graph) => graph.nodes.filter((node) => node.depth === 0).map((node) => node.fqn));
  const all = [...graphs, ...expansions.map(({ graph }) => graph)];
  const loaded = mergeLines(all);
  const { shown, leading } = reachable(loaded, roots, view);
  const lines = loaded.filter(({ source, target }) => shown.has(source) && shown.has(target));

  const byId = new Map(lines.map((line) => [line.id, line]));
  const threads = (path?.trace ?? []).flatMap(({ column, ...ends }) => {
    const line = byId.get(lineId(ends));
    return line ? [{ id: JSON.stringify([line.id, column.source, column.target, column.type]), line, column }] : [];
  });

  function side(fqn: string, direction: Direction, more: boolean): Side {
    if (view.collapsed[direction].includes(fqn))
      return { more: true, cutAt: null, collapsible: false, expanded: false };
    const widest = expansions.findLast((each) => each.fqn === fqn && each.direction === direction);
    const cutAt = more && widest?.graph.truncated ? widest.limit : null;
    return { more: more && !widest?.last, cutAt, collapsible: leading[direction].has(fqn), expanded: !!widest };
  }
  const onPath = new Map(path?.nodes.map((node) => [node.fqn, node]));
  const nodes = [...mergeNodes(all).values()].filter(({ fqn }) => shown.has(fqn));
  const cards = nodes.map(({ fqn, kind, moreUpstream, moreDownstream }): Card => {
    const { name, place } = splitName(fqn, kind);
    return {
      ...{ id: fqn, kind, name, place, members: [] },
      upstream: side(fqn, "upstream", moreUpstream),
      downstream: side(fqn, "downstream", moreDownstream),
      ...listing(schemas.get(fqn), onPath.get(fqn)),
    };
  });
  return { cards, lines, threads };
}
