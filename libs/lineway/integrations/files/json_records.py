"""Streams the records of any number of JSON documents in a row."""

from collections.abc import Container, Iterable, Iterator
from itertools import chain
from typing import Any

import ijson

from lineway.integrations.files.records import MalformedError, Record, Wrapper, refuse_repeats

_STEP = 1 << 14  # So few characters are parsed at once that their tokens stay in the CPU's cache.


class JsonRecords:
    """`pieces` are lines or parts of them. If `handwritten`, comments pass, numbers are text, and no key repeats."""

    def __init__(self, pieces: Iterable[str], list_keys: Container[str], handwritten: bool) -> None:
        self._list_keys, self._handwritten = list_keys, handwritten
        self.line = 1  # Reading has reached this line.
        self._tokens = chain.from_iterable(self._parse(pieces))

    def __iter__(self) -> Iterator[Record | Wrapper]:
        try:
            for kind, value in self._tokens:
                if kind == "start_array":
                    yield from map(Record, self._items())
                elif kind == "start_map":
                    yield from self._top_object()
                else:
                    yield Record(self._value(kind, value))
        except ijson.JSONError as error:
            text = error.args[0] if isinstance(error.args[0], str) else error.args[0].decode(errors="replace")
            reason = text.splitlines()[0].split(": ")[-1].rstrip(".").replace("premature EOF", "the file is cut off")
            raise MalformedError(f"not valid JSON: {reason}", self.line) from None
        except RecursionError:
            raise MalformedError("nested too deeply", self.line) from None
        except ValueError as error:
            raise MalformedError(str(error), self.line) from None

    def _parse(self, pieces: Iterable[str]) -> Iterator[list[tuple[str, Any]]]:
        tokens = ijson.sendable_list()
        parser = ijson.basic_parse_coro(tokens, multiple_values=True, allow_comments=self._handwritten)
        try:
            for piece in pieces:
                start, step = 0, _STEP
                while start < len(piece):
                    parser.send(piece[start : start + step].encode())
                    # The parser scans an unfinished string again at each step.
                    start, step = start + step, _STEP if tokens else 2 * step
                    yield tokens
                    tokens.clear()
                self.line += piece.endswith("\n")
            parser.close()
        except (ijson.JSONError, ValueError):
            yield tokens  # The tokens before the fault are good.
            raise
        yield tokens

    def _top_object(self) -> Iterator[Record | Wrapper]:
        pairs: list[tuple[str, Any]] = []
        wraps = False
        while (key := next(self._tokens)[1]) is not None:
            kind, value = next(self._tokens)
            if kind == "start_array" and key.lower() in self._list_keys:
                wraps = True
                yield from (Record(item, wrapped=True) for item in self._items())
                pairs.append((key, None))
            else:
                pairs.append((key, self._value(kind, value)))
        yield Wrapper(self._object(pairs)) if wraps else Record(self._object(pairs))

    def _items(self) -> Iterator[Any]:
        for kind, value in self._tokens:
            if kind == "end_array":
                return
            yield self._value(kind, value)

    def _value(self, kind: str, value: Any) -> Any:
        if kind == "start_map":
            pairs, tokens = [], self._tokens
            while (key := next(tokens)[1]) is not None:
                kind, value = next(tokens)
                pairs.append((key, value if kind == "string" else self._value(kind, value)))
            return self._object(pairs)
        if kind == "start_array":
            return list(self._items())
        return str(value) if kind == "number" and self._handwritten else value

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs) and self._handwritten:
            refuse_repeats(key for key, _ in pairs)
        return members
