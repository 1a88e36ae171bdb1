// Draws the assets of one schema, or those that one pipeline writes, as a single card.
import { counted } from "../parts/basics";
import { isHidden, splitName } from "../parts/names";
import { type Card, type Line, lineId, type Model } from "./model";
import type { Grouping, View } from "./view";

const NO_SIDE = { more: false, cutAt: null, collapsible: false, expanded: false };

/** An asset that no drawn pipeline writes goes by its schema. */
function labelOf(card: Card, grouping: Grouping, into: Line[] = []) {
  const pipelines = [...new Set(into.flatMap((line) => line.edges.map((edge) => edge.pipeline)))].sort();
  if (grouping === "schema" || !pipelines.length) {
    const [name = "", service = ""] = card.place.split(" · ");
    return { id: JSON.stringify(["schema", card.place]), name, within: service };
  }
  const name = pipelines.map((fqn) => splitName(fqn, "pipeline").name).join(", ");
  return { id: JSON.stringify(["pipeline", ...pipelines]), name, within: "" };
}

/** The start, the traced path and cards with open columns stay as they are. So does an asset that would be alone. */
export function grouped(model: Model, { group, ungrouped }: View, origin?: string): Model {
  if (!group) return model;
  const into = Map.groupBy(model.lines, (line) => line.target);
  const labelled = model.cards
    .filter((card) => card.id !== origin && !card.lit && !card.open && !isHidden(card.id))
    .map((card) => ({ fqn: card.id, ...labelOf(card, group, into.get(card.id)) }));

  const [groups, groupOf] = [[] as Card[], new Map<string, string>()];
  for (const [id, alike] of Map.groupBy(labelled, (each) => each.id)) {
    if (alike.length < 2 || ungrouped.includes(id)) continue;
    const members = alike.map(({ fqn }) => fqn);
    for (const fqn of members) groupOf.set(fqn, id);
    const place = [counted(members.length, "asset"), alike[0]?.within].filter(Boolean).join(" · ");
    groups.push({
      ...{ id, kind: "group", name: alike[0]?.name ?? "", place, members },
      ...{ upstream: NO_SIDE, downstream: NO_SIDE, rows: [], lit: null, note: null, open: false },
    });
  }

  const lines = new Map<string, Line>();
  for (const line of model.lines) {
    const [from, to] = [groupOf.get(line.source), groupOf.get(line.target)];
    if (from && from === to) continue;
    const ends = { source: from ?? line.source, target: to ?? line.target };
    const id = lineId(ends);
    if (!lines.has(id)) lines.set(id, { id, ...ends, edges: [] });
    lines.get(id)?.edges.push(...line.edges);
  }
  const cards = [...model.cards.filter((card) => !groupOf.has(card.id)), ...groups];
  return { cards, lines: [...lines.values()], threads: model.threads };
}
