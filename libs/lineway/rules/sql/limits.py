"""How much SQL is read. No limit is a clock, so a text gives the same result on every machine."""

MAX_TEXT = 2_000_000  # characters of one text, as it was sent
MAX_SCRIPT = 1_000_000  # characters of all of a script's statements, once normalised
MAX_STATEMENT = 250_000  # characters of one statement, once normalised
MAX_STATEMENTS = 5_000
MAX_DEPTH = 64  # brackets and CASE expressions within each other
MAX_CHAIN = 1_000  # a query's joins, plus its tokens in a row with no comma, AND, OR, WHEN, JOIN, + or ||
MAX_WORK = 1_500_000  # steps of tracing for one statement; a step handles one expression, column or link
MAX_SCRIPT_WORK = 4_000_000
MAX_EDGES = 100_000
MAX_EXPRESSION = 300  # characters of an edge's expression

TOO_DEEP = "The statement is nested too deeply."


class UnreadableError(Exception):
    """A statement cannot be read. The message is shown to users."""


class Work:
    """Counts the steps of tracing one script."""

    __slots__ = ("_floor", "left", "tables_only")

    def __init__(self, tables_only: bool = False) -> None:
        """With `tables_only`, an expression that holds no query is not traced."""
        self.left, self._floor, self.tables_only = MAX_SCRIPT_WORK, 0, tables_only

    def start_statement(self) -> None:
        """One statement cannot use up the steps of all that follow it."""
        self._floor = max(0, self.left - MAX_WORK)

    def start_again(self) -> None:
        self.left, self._floor = MAX_SCRIPT_WORK, 0

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < self._floor:
            what, limit = ("statement", MAX_WORK) if self._floor else ("script", MAX_SCRIPT_WORK)
            raise UnreadableError(f"Tracing the {what} takes more than {limit:,} steps.")
