// What the graph page shows, as its URL says it.
import { update } from "../shell/address";

export type Direction = "upstream" | "downstream";

const EDGES_AT_FIRST = 600;
export const MOST_EDGES = 2400;

export function readView(params: URLSearchParams) {
  const asset = params.get("asset");
  const depth = (name: Direction) => Number(params.get(name) ?? (asset ? 3 : 0));
  const [source, target, column] = [params.get("source"), params.get("target"), params.get("column")];
  const owner = params.get("of") ?? asset;
  return {
    asset,
    pipeline: params.get("pipeline"),
    namespace: params.get("namespace"),
    upstream: depth("upstream"),
    downstream: depth("downstream"),
    limit: Math.min(Number(params.get("limit") ?? EDGES_AT_FIRST), MOST_EDGES),
    at: params.get("at"),
    past: params.has("past"),
    indirect: params.has("indirect"),
    expanded: { upstream: params.getAll("before"), downstream: params.getAll("after") },
    open: params.getAll("open"),
    traced: owner && column ? { asset: owner, column } : null,
    selectedEdge: source && target ? { source, target } : null,
    // An empty `node` is a closed panel.
    selectedNode: source && target ? null : (params.get("node") ?? asset) || null,
    tab: params.get("tab") ?? "columns",
  };
}

export type View = ReturnType<typeof readView>;

const current = () => readView(new URLSearchParams(location.search));

export const selectNode = (node: string) => update({ node, source: null, target: null }, { replace: true });
export const selectEdge = (source: string, target: string) => update({ source, target }, { replace: true });
export const stopTracing = () => update({ of: null, column: null, indirect: null });

export function toggleTrace(asset: string, column: string) {
  const { traced } = current();
  if (traced?.asset === asset && traced.column === column) stopTracing();
  else update({ of: asset, column, node: asset, source: null, target: null, tab: null });
}

export function toggleColumns(fqn: string) {
  const { open } = current();
  update({ open: open.includes(fqn) ? open.filter((each) => each !== fqn) : [...open, fqn] }, { replace: true });
}

export function startFrom(asset: string) {
  const cleared = ["pipeline", "namespace", "before", "after", "open", "of", "column", "node", "source", "target"];
  update({ asset, ...Object.fromEntries(cleared.map((name) => [name, null])) });
}

export const drawMore = () => update({ limit: current().limit * 2 });

/** Shows one more step. An asset that has still more edges after that becomes the start, where the limit can be raised. */
export function expand(fqn: string, direction: Direction) {
  const view = current();
  const expanded = view.expanded[direction];
  if (fqn === view.asset && view[direction] > 0) drawMore();
  else if (expanded.includes(fqn)) startFrom(fqn);
  else update({ [direction === "upstream" ? "before" : "after"]: [...expanded, fqn] });
}
