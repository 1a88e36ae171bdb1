"""How much SQL is read. No limit is a clock, so a text gives the same result on every machine."""

MAX_TEXT = 2_000_000  # characters of one text, as it was sent
MAX_SCRIPT = 1_000_000  # characters of all of a script's statements, once normalised
MAX_STATEMENT = 250_000  # characters of one statement, once normalised
MAX_STATEMENTS = 5_000
MAX_DEPTH = 64  # brackets and CASE expressions within each other
MAX_CHAIN = 1_000  # tokens in a row with no comma, AND, OR, WHEN, JOIN, set operation, + or ||
MAX_WORK = 2_000_000  # steps of tracing for one script; a step handles one expression, column or link
MAX_EDGES = 100_000
MAX_EXPRESSION = 300  # characters of an edge's expression


class UnreadableError(Exception):
    """A statement cannot be read. The message is shown to users."""


class Work:
    """Counts the steps of tracing one script."""

    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = MAX_WORK

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise UnreadableError(f"Tracing the script takes more than {MAX_WORK:,} steps.")
