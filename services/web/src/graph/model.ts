// Merges the API's replies into the cards and lines to draw.
import type { Schema } from "../api/client";

type Graph = Schema["Graph"];

export type Card = Pick<Schema["GraphNode"], "fqn" | "kind" | "moreUpstream" | "moreDownstream"> & {
  /** These are the columns that the card lists. */
  rows: string[];
  /** These columns are on the traced path. It is null if the path does not come here. */
  lit: string[] | null;
  /** This text stands under the rows. */
  note: string | null;
  open: boolean;
};

/** A line joins two cards, for all the pipelines that link their assets. */
export type Line = { id: string; source: string; target: string; pipelines: string[]; current: boolean };
/** A thread is a line between two columns on the traced path. */
export type Thread = { id: string; line: Line; column: Schema["ColumnLineage"] };
export type Model = { cards: Card[]; lines: Line[]; threads: Thread[] };

export const CARD_WIDTH = 200;
export const HEAD_HEIGHT = 48;
export const ROW_HEIGHT = 24;
const MOST_ROWS = 30;

export function heightOf(card: Card) {
  const rows = card.rows.length + (card.note ? 1 : 0);
  return HEAD_HEIGHT + (rows ? rows * ROW_HEIGHT + 6 : 0);
}

export const lineId = (edge: { source: string; target: string }) => JSON.stringify([edge.source, edge.target]);

/** Column names match in any case, unless a table has both spellings. */
export function indexOfColumn(names: string[], name: string | null) {
  if (name === null) return -1;
  const exact = names.indexOf(name);
  return exact >= 0 ? exact : names.findIndex((each) => each.toLowerCase() === name.toLowerCase());
}

function listing(schema: string[] | undefined, onPath: Schema["GraphNode"] | undefined) {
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

export function buildModel(graphs: Graph[], path: Graph | undefined, schemas: Map<string, string[]>): Model {
  const nodes = new Map<string, Schema["GraphNode"]>();
  for (const node of graphs.flatMap((graph) => graph.nodes)) {
    const known = nodes.get(node.fqn) ?? node;
    nodes.set(node.fqn, {
      ...node,
      moreUpstream: known.moreUpstream && node.moreUpstream,
      moreDownstream: known.moreDownstream && node.moreDownstream,
    });
  }
  const onPath = new Map(path?.nodes.map((node) => [node.fqn, node]));
  for (const [fqn, node] of onPath) if (!nodes.has(fqn)) nodes.set(fqn, node);

  const lines = new Map<string, Line>();
  for (const edge of [...graphs, ...(path ? [path] : [])].flatMap((graph) => graph.edges)) {
    const id = lineId(edge);
    const line = lines.get(id) ?? { id, source: edge.source, target: edge.target, pipelines: [], current: false };
    lines.set(id, line);
    line.current ||= edge.current;
    if (!line.pipelines.includes(edge.pipeline)) line.pipelines.push(edge.pipeline);
  }
  const threads = (path?.trace ?? []).flatMap(({ column, ...ends }) => {
    const line = lines.get(lineId(ends));
    return line ? [{ id: JSON.stringify([line.id, column.source, column.target, column.type]), line, column }] : [];
  });

  const cards = [...nodes.values()].map(({ fqn, kind, moreUpstream, moreDownstream }) => ({
    ...{ fqn, kind, moreUpstream, moreDownstream },
    ...listing(schemas.get(fqn), onPath.get(fqn)),
  }));
  return { cards, lines: [...lines.values()], threads };
}
