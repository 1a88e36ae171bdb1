"""A remedy is a change that would remove a problem, in a form that a client can preview and apply."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from lineway.rules.naming.entries import EntryChange
from lineway.rules.naming.joining import ANY_SERVICE
from lineway.rules.naming.settings_edit import MAPPING


@dataclass(frozen=True)
class Remedy:
    """It has one of `correction`, `undo`, `register` and `settings`."""

    label: str
    correction: Annotated[dict[str, str] | None, Field(description="A body for `POST /corrections`.")] = None
    undo: Annotated[int | None, Field(description="The id of a correction to undo.")] = None
    register: Annotated[str | None, Field(description="The FQN of a table to add to the catalog.")] = None
    settings: Annotated[Sequence[EntryChange], Field(description="Changes for `POST /system/settings/entries`.")] = ()
    asks: Annotated[
        Literal["service"] | None, Field(description="The admin chooses this. It replaces `after` in each change.")
    ] = None


def settings_remedy(label: str, changes: Sequence[EntryChange]) -> Remedy:
    is_open = all(each.setting == MAPPING and each.after == ANY_SERVICE for each in changes)
    return Remedy(label, settings=changes, asks="service" if is_open else None)
