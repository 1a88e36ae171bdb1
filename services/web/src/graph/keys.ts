// The graph page's keyboard.
import { useEffect } from "react";
import type { Drawing, Placed } from "./geometry";
import { readView, selectNode, stopTracing } from "./view";

/** The card that an arrow key leads to: along a line, or up and down its column. From the traced path, it stays on it. */
export function neighbour({ places, model }: Drawing, id: string, key: string) {
  const from = places.get(id) as Placed;
  const lines = from.card.lit ? model.threads.map(({ line }) => line) : model.lines;
  const linked = (end: "source" | "target", other: "source" | "target") =>
    lines.filter((line) => line[end] === id && line[other] !== id).map((line) => places.get(line[other]) as Placed);
  const column = [...places.values()].filter(({ x, card }) => x === from.x && (card.lit || !from.card.lit));
  const candidates = {
    ArrowLeft: linked("target", "source"),
    ArrowRight: linked("source", "target"),
    ArrowUp: column.filter(({ y }) => y < from.y),
    ArrowDown: column.filter(({ y }) => y > from.y),
  }[key];
  return candidates?.toSorted((a, b) => Math.abs(a.y - from.y) - Math.abs(b.y - from.y))[0]?.card.id;
}

/** Focuses the first of these that is on the page, and tells whether any was. */
function focus(...selectors: string[]) {
  const found = selectors.map((each) => document.querySelector<HTMLElement>(each)).find(Boolean);
  found?.focus({ preventScroll: found.closest(".canvas") !== null });
  return Boolean(found);
}

export const focusCard = (id: string) => focus(`[data-id="${CSS.escape(id)}"] button`);
export const focusGraph = () => focus(".asset-card button[tabindex='0']", ".asset-card button");
export const focusPanel = () =>
  focus(".columns .active button", ".columns button", ".panel .choice [aria-pressed=true]", ".panel button");

function stepOut() {
  const view = readView(new URLSearchParams(location.search));
  const menu = document.querySelector<HTMLDetailsElement>(".toolbar details[open]");
  if (menu) menu.open = false;
  else if (view.selectedEdge || view.selectedNode) {
    if (document.activeElement?.closest(".panel")) focusGraph();
    selectNode("");
  } else if (view.traced) stopTracing();
}

const SHORTCUTS: Record<string, () => void> = { Escape: stepOut, c: focusPanel, g: focusGraph };

function onKey(event: KeyboardEvent) {
  const elsewhere = (event.target as Element).closest(
    "input:not([type=checkbox]), select, textarea, dialog, header.top-bar",
  );
  if (elsewhere || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  SHORTCUTS[event.key]?.();
}

export function useShortcuts() {
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
