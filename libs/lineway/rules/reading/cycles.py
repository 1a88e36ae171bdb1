"""Finds the tables that are made from each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping


def cycles(edges: Iterable[tuple[int, int]]) -> dict[int, frozenset[int]]:
    """Gives each node that is on a cycle with its strongly connected component, by Kosaraju's method."""
    forwards: dict[int, set[int]] = defaultdict(set)
    backwards: dict[int, set[int]] = defaultdict(set)
    for source, target in edges:
        forwards[source].add(target)
        backwards[target].add(source)
    seen: set[int] = set()
    finished = [node for start in list(forwards) for node in _depth_first(start, forwards, seen)]
    found: dict[int, frozenset[int]] = {}
    seen.clear()
    for start in reversed(finished):
        component = frozenset(_depth_first(start, backwards, seen))
        if len(component) > 1 or start in component & forwards[start]:
            found |= dict.fromkeys(component, component)
    return found


def _depth_first(start: int, edges: Mapping[int, set[int]], seen: set[int]) -> Iterator[int]:
    """Yields each node that is not `seen` yet, after all that it leads to."""
    stack = [] if start in seen else [(start, iter(edges[start]))]
    seen.add(start)
    while stack:
        if (node := next((each for each in stack[-1][1] if each not in seen), None)) is None:
            yield stack.pop()[0]
        else:
            seen.add(node)
            stack.append((node, iter(edges[node])))
