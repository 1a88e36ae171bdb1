"""Streams the records of any number of YAML documents."""

from collections.abc import Container, Iterator
from types import SimpleNamespace
from typing import Any

import yaml
from yaml.composer import Composer

from lineway.integrations.files.records import MalformedError, Record, Wrapper, refuse_repeats

_NULL, _MERGE, _MAP = (f"tag:yaml.org,2002:{name}" for name in ("null", "merge", "map"))


def yaml_records(pieces: Iterator[str], list_keys: Container[str]) -> Iterator[Record | Wrapper]:
    try:
        yield from _TextLoader(pieces).records(list_keys)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise MalformedError(f"not valid YAML: {error.problem}", line) from None


class _TextLoader(Composer, yaml.CSafeLoader):
    """Scalars stay text: a column called `no` or `010` is neither false nor eight.

    PyYAML's Python composer, unlike its C one, can take a node at a time.
    """

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in (_NULL, _MERGE)]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, pieces: Iterator[str]) -> None:
        yaml.CSafeLoader.__init__(self, SimpleNamespace(read=lambda size: next(pieces, "")))
        Composer.__init__(self)

    def records(self, list_keys: Container[str]) -> Iterator[Record | Wrapper]:
        while event := self.peek_event():
            if isinstance(event, yaml.SequenceStartEvent):
                yield from map(Record, self._items())
            elif isinstance(event, yaml.MappingStartEvent):
                yield from self._top_mapping(list_keys)
            elif not isinstance(event, yaml.NodeEvent):  # A document starts or ends here.
                self.get_event()
                self.anchors = {}
            elif (value := self.construct_document(self._node())) is not None:
                yield Record(value)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        return _without_repeats(super().compose_mapping_node(anchor))

    def _top_mapping(self, list_keys: Container[str]) -> Iterator[Record | Wrapper]:
        opening: Any = self.get_event()
        mapping, wraps = yaml.MappingNode(_MAP, [], opening.start_mark), False
        while not self.check_event(yaml.MappingEndEvent):
            key = self._node()
            is_list = isinstance(key, yaml.ScalarNode) and self.check_event(yaml.SequenceStartEvent)
            if is_list and key.value.lower() in list_keys:
                wraps = True
                yield from (Record(item, wrapped=True) for item in self._items())
                mapping.value.append((key, yaml.ScalarNode(_NULL, "")))
            else:
                mapping.value.append((key, self._node()))
        self.get_event()
        members = self.construct_document(_without_repeats(mapping))
        yield Wrapper(members) if wraps else Record(members)

    def _items(self) -> Iterator[Any]:
        self.get_event()
        while not self.check_event(yaml.SequenceEndEvent):
            yield self.construct_document(self._node())
        self.get_event()

    def _node(self) -> Any:
        return self.compose_node(None, 0)


def _without_repeats(mapping: yaml.MappingNode) -> yaml.MappingNode:
    try:
        refuse_repeats(key.value for key, _ in mapping.value if isinstance(key, yaml.ScalarNode))
    except ValueError as error:
        raise MalformedError(str(error), mapping.start_mark.line + 1) from None
    return mapping
