"""Defines what the analyser is asked. Equal questions have equal answers, so each answer is stored under a key."""

from msgspec import Struct

from lineway.rules.check.results import Comparing, Outlining, Widening
from lineway.rules.lineage.evidence import encode
from lineway.rules.lineage.readings import Findings
from lineway.rules.naming.ids import name_id
from lineway.rules.reading.stored_findings import encode_findings
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.results import ANALYSER_VERSION, Analysis, Name, Problem, Schema, TablesNamed

READER_VERSION = name_id(ANALYSER_VERSION, 1)  # Raise the number with any change of this package that alters readings.


class Question(Struct, frozen=True, array_like=True):
    """Without `schemas`, the answer is the script's `TablesNamed`. With them, it is its `Findings`."""

    texts: tuple[int, ...]  # These are the ids of the contents.
    dialect: Dialect
    schemas: tuple[tuple[Name, Schema], ...] | None = None
    target: Name | None = None
    check: Outlining | Comparing | Widening | None = None  # Each of these names its own answer.

    @property
    def key(self) -> int:
        return name_id(self, ANALYSER_VERSION)

    def failed(self, reason: str, names: tuple[str, ...]) -> bytes:
        """Gives the answer for a script that the analyser could not finish."""
        problems = (Problem(1, reason, ""),)
        if self.schemas is None:  # This also decodes as the answer to a check.
            return encode(TablesNamed(problems=problems))
        return encode_findings(Findings(Analysis(problems=problems), names))
