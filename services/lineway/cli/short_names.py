"""Shows people the shortest name of each asset and pipeline that a command would take for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import click

from lineway.cli.terminal import print_lines
from lineway.client import Lineway
from lineway.client.replies import ShortNames

T = TypeVar("T")
# The server shortens no more at once, and a longer answer is read by a program.
MOST_NAMES = 1000


class Names:
    """It notes the names that it is asked for, and gives whole those that `known` lacks."""

    def __init__(self, known: ShortNames | None = None) -> None:
        self._known = known or ShortNames(assets={}, pipelines={})
        self.assets: set[str] = set()
        self.pipelines: set[str] = set()

    def asset(self, fqn: str, column: str | None = None) -> str:
        self.assets.add(fqn)
        name = short.name if (short := self._known.assets.get(fqn)) else fqn
        return f"{name}.{column}" if column else name

    def pipeline(self, fqn: str) -> str:
        self.pipelines.add(fqn)
        return self._known.pipelines.get(fqn, fqn)

    def service(self, fqn: str) -> str | None:
        """Return None where the asset's name is shown whole, and so holds its service."""
        self.assets.add(fqn)
        return short.service if (short := self._known.assets.get(fqn)) and short.name != fqn else None

    def reached_from(self, origin: str, fqn: str, column: str | None = None) -> str:
        """Return the name, with its service if that is not the origin's."""
        service, name = self.service(fqn), self.asset(fqn, column)
        return name if service in (None, self.service(origin)) else f"{name} in {service}"

    def by_service(self, lines: Iterable[tuple[str, str]]) -> Iterator[str]:
        """Take pairs of an FQN and a line about it, and yield the lines under the names of their services."""
        groups = defaultdict(list)
        for fqn, line in lines:
            groups[self.service(fqn) or ""].append(line)
        for service, members in sorted(groups.items()):
            yield from (service, *(f"  {line}" for line in members)) if service else members


def with_short_names(client: Lineway, write: Callable[[Names], Iterable[T]]) -> list[T]:
    """Call `write` once to learn which names it shows, and again when the server has shortened them."""
    whole = list(write(asked := Names()))
    if wants_whole_names() or not 0 < len(asked.assets) + len(asked.pipelines) <= MOST_NAMES:
        return whole
    return list(write(Names(client.short_names(asked.assets, asked.pipelines))))


def print_with_short_names(client: Lineway, write: Callable[[Names], Iterable[str]]) -> None:
    print_lines(with_short_names(client, write))


def wants_whole_names() -> bool:
    return bool(click.get_current_context().find_root().params.get("whole_names"))
