"""Names tags, and decides which ones an asset has of its own: from facets, the catalog, rules and people."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from lineway.rules.lineage.descriptions import Description, summary
from lineway.rules.lineage.evidence import Label
from lineway.rules.lineage.facts import Role
from lineway.rules.lineage.schemas import schema_at
from lineway.rules.naming.globs import GlobIndex
from lineway.rules.naming.ids import storable

MAX_TAG_LENGTH = 200
TagSource = Literal["facet", "catalog", "rule", "person"]
_DENIALS = ("false", "no", "none")
_CATALOG_ROLES = (Role.CATALOG, Role.PERSON)


class OwnTag(NamedTuple):
    tag: str
    column: str | None  # None stands for the whole asset.
    source: TagSource


class PersonsTag(NamedTuple):
    tag: str
    column: str | None
    stop: bool  # The person said that the column does not have the tag, whatever flows into it.

    def stops(self, tag: str, column: str | None) -> bool:
        """A stop on an asset covers its columns, and one on a struct covers its fields."""
        covered = self.column is None or f"{column or ''}.".lower().startswith(f"{self.column.lower()}.")
        return self.stop and covered and self.tag in names_of(tag)


def tag_name(key: str, value: str | None = None) -> str:
    """Gives `key:value` in lower case. dbt marks a plain tag by the value `true`, and Airflow by repeating the key."""
    text = " ".join((f"{key}:{value}" if value else key).lower().split())
    key, _, value = (part.strip() for part in text.partition(":"))
    return storable(key if value in ("", "true", key) else f"{key}:{value}")[:MAX_TAG_LENGTH].rstrip(": ")


def names_of(tag: str) -> tuple[str, ...]:
    """Gives the names that find a tag. `pii` finds `pii:email`, but not `pii:false`."""
    key, _, value = tag.partition(":")
    return (tag, key) if value and value not in _DENIALS else (tag,)


class TagRules:
    """Holds the setting `tagRules`. A pattern matches a column's whole name, or the last part of a nested field's."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self._tags: dict[str, set[str]] = defaultdict(set)
        for pattern, tags in rules.items():
            self._tags[pattern.strip().lower()].update(filter(None, map(tag_name, tags.split(","))))
        self._globs = GlobIndex(pattern for pattern in self._tags if "*" in pattern)
        self.tags = {tag for tags in self._tags.values() for tag in tags}

    def patterns_of(self, name: str) -> list[str]:
        return [pattern for pattern, tags in self._tags.items() if any(name in names_of(tag) for tag in tags)]

    def tags_of(self, column: str) -> list[str]:
        names = {column.lower(), column.lower().rpartition(".")[2]}
        patterns = {pattern for name in names for pattern in (name, *self._globs.matching(name))}
        return sorted({tag for pattern in patterns for tag in self._tags.get(pattern, ())})


def own_tags(descriptions: Sequence[Description], rules: TagRules, people: Sequence[PersonsTag]) -> list[OwnTag]:
    """The sources add up, so no job takes away a tag of the catalog. A stop removes all tags but people's."""
    columns = [column.name for column in schema_at(descriptions).columns]
    found = [
        *_labelled(summary(each for each in descriptions if each.role not in _CATALOG_ROLES).tags or (), "facet"),
        *_labelled(summary(each for each in descriptions if each.role in _CATALOG_ROLES).tags or (), "catalog"),
        *(OwnTag(tag, column, "rule") for column in (columns if rules.tags else ()) for tag in rules.tags_of(column)),
    ]
    found = [each for each in found if not any(said.stops(each.tag, each.column) for said in people)]
    found += [OwnTag(said.tag, said.column, "person") for said in people if not said.stop]
    spellings = {column.lower(): column for column in columns} | {column: column for column in columns}
    return list(dict.fromkeys(each._replace(column=_spelled(each.column, spellings)) for each in found))


def _labelled(labels: Iterable[Label], source: TagSource) -> Iterator[OwnTag]:
    return (OwnTag(tag, label.column or None, source) for label in labels if (tag := tag_name(label.key, label.value)))


def _spelled(column: str | None, spellings: Mapping[str, str]) -> str | None:
    return column and (spellings.get(column) or spellings.get(column.lower(), column))
