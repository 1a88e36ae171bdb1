"""Puts an answer's blind spots into words."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lineway.cli.short_names import Names
from lineway.client.replies import BlindSpot


def blind_spot_lines(spots: Iterable[BlindSpot], names: Names) -> Iterator[str]:
    """Blind spots that differ only in what they point to share their words."""
    alike: dict[tuple[str, str], dict[tuple[str, ...], None]] = defaultdict(dict)
    for spot in spots:
        alike[spot.text, spot.fix][_place(spot, names), *(f"$ {shlex.join(each)}" for each in spot.commands)] = None
    if alike:
        yield from ("", "Blind spots")
    for (text, fix), places in alike.items():
        yield f"  {text}"
        yield from (f"    {line}" for lines in places for line in lines if line)
        yield f"    To close it: {fix}"


def _place(spot: BlindSpot, names: Names) -> str:
    pipeline = spot.pipeline and f"[{names.pipeline(spot.pipeline)}]"
    return "  ".join(filter(None, [", ".join(map(names.asset, spot.assets)), spot.job and f"job {spot.job}", pipeline]))
