"""Works out each run's pipeline from what it and its ancestors have claimed."""

from collections.abc import Mapping
from typing import NamedTuple

from lineway.rules.naming.pipelines import PipelineCandidate, Rank


class Link(NamedTuple):
    parent: bytes | None  # A DAG has none, since the run that triggered it does not decide its pipeline.
    claim: PipelineCandidate | None  # It is None if no event of the run itself has named a pipeline.


def inherit(claim: PipelineCandidate | None, above: PipelineCandidate | None) -> PipelineCandidate | None:
    """A DAG above a run always decides. Any other ancestor decides only for a run that knows no root or notebook."""
    if claim is None or above is None:
        return claim
    return above if above.rank >= Rank.DAG or (claim.rank <= Rank.PARENT and above.rank >= Rank.OWN_JOB) else claim


def follow_parents(links: Mapping[bytes, Link]) -> dict[bytes, PipelineCandidate | None]:
    """Visits each run once, however deep the chains are. In a cycle, the run with the least key counts as topmost."""
    found: dict[bytes, PipelineCandidate | None] = {}
    for start in links:
        while start not in found:
            path: dict[bytes, int] = {}
            key: bytes | None = start
            while key is not None and key in links and key not in found and key not in path:
                path[key] = len(path)
                key = links[key].parent
            if key is not None and key in path:
                topmost = min(list(path)[path[key] :])
                found[topmost] = links[topmost].claim
                continue
            above = None if key is None else found.get(key)
            for below in reversed(path):
                above = found[below] = inherit(links[below].claim, above)
    return found
