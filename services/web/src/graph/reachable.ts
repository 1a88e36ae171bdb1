import { DIRECTIONS, type Direction, type View } from "./view";

type Link = { source: string; target: string };

/**
 * Finds the assets to show: those that the roots reach, and then the expanded assets, without passing a collapsed side.
 * `leading` has the assets from which others were first reached, so that collapsing them hides something.
 */
export function reachable(links: Link[], roots: string[], { expanded, collapsed }: View) {
  const beside = {
    upstream: Map.groupBy(links, (link) => link.target),
    downstream: Map.groupBy(links, (link) => link.source),
  };
  const shown = new Set<string>();
  const followed = { upstream: new Set<string>(), downstream: new Set<string>() };
  const leading = { upstream: new Set<string>(), downstream: new Set<string>() };
  const queue: [string, Direction][] = [];

  function arrive(fqn: string, onward: readonly Direction[]) {
    shown.add(fqn);
    for (const direction of DIRECTIONS) {
      const goesOn = onward.includes(direction) || expanded[direction].includes(fqn);
      if (!goesOn || followed[direction].has(fqn) || collapsed[direction].includes(fqn)) continue;
      followed[direction].add(fqn);
      queue.push([fqn, direction]);
    }
  }

  for (const root of roots) arrive(root, DIRECTIONS);
  for (const [fqn, direction] of queue) {
    for (const { source, target } of beside[direction].get(fqn) ?? []) {
      const next = direction === "upstream" ? source : target;
      if (!shown.has(next)) leading[direction].add(fqn);
      arrive(next, [direction]);
    }
  }
  return { shown, leading };
}
