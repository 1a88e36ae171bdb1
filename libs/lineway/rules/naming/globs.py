"""An index finds the globs that match a text without trying each one. `*` is the only wildcard."""

from collections.abc import Iterable, Iterator


class _Node:
    """The globs below a node begin with the same literal pieces, and each of those pieces is followed by a `*`."""

    __slots__ = ("by_last_piece", "by_next_piece", "last_lengths", "next_lengths")

    def __init__(self) -> None:
        self.by_next_piece: dict[str, _Node] = {}
        self.next_lengths: tuple[int, ...] = ()
        self.by_last_piece: dict[str, str] = {}
        self.last_lengths: tuple[int, ...] = ()

    def child(self, piece: str) -> "_Node":
        if piece not in self.by_next_piece:
            self.by_next_piece[piece] = _Node()
            if len(piece) not in self.next_lengths:
                self.next_lengths += (len(piece),)
        return self.by_next_piece[piece]

    def add_last(self, piece: str, glob: str) -> None:
        self.by_last_piece[piece] = glob
        if len(piece) not in self.last_lengths:
            self.last_lengths += (len(piece),)

    def next_pieces(self, text: str, start: int) -> Iterable[str]:
        """Return pieces that may occur in `text[start:]`, by listing either the pieces or the text's slices."""
        if len(self.by_next_piece) <= len(self.next_lengths) * (len(text) - start):
            return self.by_next_piece
        slices = {text[at : at + length] for length in self.next_lengths for at in range(start, len(text) - length + 1)}
        return self.by_next_piece.keys() & slices


class GlobIndex:
    """This is a trie of the literal pieces between the stars. Each glob must hold at least one `*`."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._root = _Node()
        for glob in globs:
            *pieces, last = glob.split("*")
            node = self._root
            for piece in pieces:
                node = node.child(piece)
            node.add_last(last, glob)

    def matching(self, text: str) -> Iterator[str]:
        """Yield each glob that matches the whole text, once and in no particular order."""
        prefixes = self._root.by_next_piece.keys() & {text[:length] for length in self._root.next_lengths}
        pending = [(self._root.by_next_piece[prefix], len(prefix)) for prefix in prefixes]
        while pending:
            node, start = pending.pop()
            for length in node.last_lengths:
                if start + length <= len(text) and (glob := node.by_last_piece.get(text[len(text) - length :])):
                    yield glob
            for piece in node.next_pieces(text, start):
                # The first occurrence leaves the most text for the later pieces, so no other needs to be tried.
                if (at := text.find(piece, start)) >= 0:
                    pending.append((node.by_next_piece[piece], at + len(piece)))
