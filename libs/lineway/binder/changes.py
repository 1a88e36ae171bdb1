"""What a pass has changed, from which edges are derived again."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from lineway.store.history import Unit


@dataclass
class Changes:
    # The variants that came, went, or have other times or flows.
    variants: dict[Unit, set[int]] = field(default_factory=lambda: defaultdict(set))
    # The jobs whose completions may differ.
    contests: dict[Unit, set[int]] = field(default_factory=lambda: defaultdict(set))
    # By job: all that is earlier is as it was.
    since: dict[int, datetime] = field(default_factory=dict)

    def note(self, job: int, since: datetime) -> None:
        self.since[job] = min(since, self.since.get(job, since))
