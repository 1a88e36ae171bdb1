// What the graph page shows, as its URL says it. Each action is one step of the browser's history.
import { update } from "../shell/address";

export type Direction = "upstream" | "downstream";
export const DIRECTIONS = ["upstream", "downstream"] as const;
export type Grouping = "schema" | "pipeline";

const EDGES_AT_FIRST = 600;
export const MOST_EDGES = 2400;
/** An asset is named once more in the address for each of these limits. */
export const EXPANSION_LIMITS = [100, 400, 1600];
const EXPANDED = { upstream: "before", downstream: "after" };
const COLLAPSED = { upstream: "hideBefore", downstream: "hideAfter" };

export function readView(params: URLSearchParams) {
  const asset = params.get("asset");
  const depth = (name: Direction) => Number(params.get(name) ?? (asset ? 3 : 0));
  const sides = (names: Record<Direction, string>) => ({
    upstream: params.getAll(names.upstream),
    downstream: params.getAll(names.downstream),
  });
  const [source, target, column] = [params.get("source"), params.get("target"), params.get("column")];
  const [owner, group] = [params.get("of") ?? asset, params.get("group")];
  const traced = owner && column ? { asset: owner, column } : null;
  const tab = params.get("tab") ?? "columns";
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
    onlyPath: traced !== null && params.has("onlyPath"),
    expanded: sides(EXPANDED),
    collapsed: sides(COLLAPSED),
    group: group === "schema" || group === "pipeline" ? (group as Grouping) : null,
    ungrouped: params.getAll("ungroup"),
    open: params.getAll("open"),
    traced,
    selectedEdge: source && target ? { source, target } : null,
    // An empty `node` is a closed panel.
    selectedNode: source && target ? null : (params.get("node") ?? asset) || null,
    tab: tab === "path" && !traced ? "columns" : tab,
  };
}

export type View = ReturnType<typeof readView>;

const currentParams = () => new URLSearchParams(location.search);
const current = () => readView(currentParams());
const without = (names: string[], name: string) => names.filter((each) => each !== name);
const cleared = (names: Iterable<string>) => Object.fromEntries([...names].map((name) => [name, null]));

export function selectNode(node: string, { replace = false } = {}) {
  const { selectedNode, selectedEdge } = current();
  if (selectedEdge || node !== (selectedNode ?? "")) update({ node, source: null, target: null }, { replace });
}

export function selectEdge(source: string, target: string) {
  const { selectedEdge } = current();
  if (selectedEdge?.source !== source || selectedEdge.target !== target) update({ source, target });
}

export function selectTab(tab: string) {
  if (tab !== current().tab) update({ tab });
}

export const listEdges = (node: string) => update({ node, source: null, target: null, tab: "edges" });
export const stopTracing = () => update(cleared(["of", "column", "indirect", "onlyPath"]));

export function toggleTrace(asset: string, column: string) {
  const { traced, tab } = current();
  if (traced?.asset === asset && traced.column === column) stopTracing();
  else update({ of: asset, column, node: asset, source: null, target: null, tab: tab === "path" ? tab : null });
}

export function toggleColumns(fqn: string) {
  const { open } = current();
  update({ open: open.includes(fqn) ? without(open, fqn) : [...open, fqn] });
}

export function startFrom(asset: string) {
  const kept = ["upstream", "downstream", "limit", "at", "past", "group", "tab"];
  update({ ...cleared([...currentParams().keys()].filter((name) => !kept.includes(name))), asset });
}

/** Takes back every choice but the start. */
export function reset() {
  const chosen = [...currentParams().keys()].filter((name) => !["asset", "pipeline", "namespace"].includes(name));
  if (chosen.length) update(cleared(chosen));
}

export const drawMore = () => update({ limit: current().limit * 2 });
export const ungroup = (id: string) => update({ ungroup: [...current().ungrouped, id], node: null });

/** Shows what was collapsed on this side, or else loads more edges there. */
export function expand(fqn: string, direction: Direction) {
  const { expanded, collapsed } = current();
  if (collapsed[direction].includes(fqn)) update({ [COLLAPSED[direction]]: without(collapsed[direction], fqn) });
  else update({ [EXPANDED[direction]]: [...expanded[direction], fqn] });
}

export const collapse = (fqn: string, direction: Direction) =>
  update({ [COLLAPSED[direction]]: [...current().collapsed[direction], fqn] });
