"""What `impact --fail-if-any` and `check` share: their exit statuses, and no all-clear from an outdated graph."""

from contextlib import suppress

from lineway.base.errors import LinewayError, UnavailableError
from lineway.client import Lineway

# The statuses 1 and 2 already say that the question could not be answered.
CLEAR, AFFECTED, INCOMPLETE = 0, 3, 4


class Gate:
    """Make one before asking, since it waits for the events that Lineway has acknowledged so far."""

    def __init__(self, client: Lineway) -> None:
        self._is_current = False
        with suppress(UnavailableError):
            self._is_current = client.wait().caught_up

    def confirm(self, status: int) -> None:
        """An outdated graph may still show that something is affected, but not that nothing is."""
        if status == CLEAR and not self._is_current:
            raise LinewayError("Recent events may be missing from the graph, so ask again; see `lineway status`")
