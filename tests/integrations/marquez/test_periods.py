"""Paging through a stand-in that orders and counts events as Marquez's SQL does."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from lineway.integrations.marquez.api import Events, MarquezFailedError
from lineway.integrations.marquez.periods import Copier, Journal

START = datetime(2026, 3, 1, tzinfo=UTC)


class Both:
    """It plays Marquez, which gets events of any time while it is read, and the destination, which fails at times."""

    def __init__(self, seed, arrivals=0, breakdowns=0):
        self.random, self.arrivals, self.breakdowns = random.Random(seed), arrivals, breakdowns
        self.held, self.stored, self.failed, self.pages, self.poison = {}, [], [], 0, None
        for _ in range(60):
            self.add()

    def add(self):
        gap = self.random.choice([timedelta(0), timedelta(microseconds=1), timedelta(seconds=1), timedelta(days=4000)])
        self.held[b"%d" % len(self.held)] = START + gap * self.random.randint(-5, 5)

    def read(self, after, before, limit):
        found = [body for body, time in self.held.items() if after <= time < before]
        page = sorted(found, key=lambda body: (self.held[body], self.random.random()))[:limit]
        if self.poison in page:
            raise MarquezFailedError
        if self.arrivals and self.random.random() < 0.1:
            self.arrivals -= 1
            self.add()
        return Events(page, sum(after <= time < before for time in self.held.values()))

    def store(self, events, period):
        if self.breakdowns and self.random.random() < 0.2:
            self.breakdowns -= 1
            raise KeyboardInterrupt
        self.stored += events
        self.pages += 1
        return True

    def unreadable(self, period):
        self.failed.append(period)

    def copy(self, file):
        with Journal(file) as journal:
            return Copier(self.read, self, journal, 5, lambda *_: None).copy()


@pytest.mark.parametrize("seed", range(8))
def test_no_event_is_missed_through_ties_late_arrivals_and_interruptions(seed, tmp_path):
    both, file = Both(seed, arrivals=30, breakdowns=3), tmp_path / "journal"
    for _ in range(4):
        try:
            both.copy(file)
        except KeyboardInterrupt:
            file.write_bytes(file.read_bytes()[:-2])
    both.arrivals = both.breakdowns = 0
    assert both.copy(file)
    assert set(both.stored) == set(both.held)

    pages = both.pages
    both.held[b"late"] = START - timedelta(days=1)
    assert both.copy(file)
    assert b"late" in both.stored
    assert both.pages - pages <= 2


def test_an_event_that_marquez_cannot_give_costs_no_other(tmp_path):
    both = Both(0)
    both.poison, both.held[b"poison"] = b"poison", START + timedelta(seconds=1.5)
    assert not both.copy(tmp_path / "journal")
    assert sorted(both.stored) == sorted(both.held.keys() - {b"poison"})
    assert [period.times[0] for period in both.failed] == [both.held[b"poison"]]
    both.poison = None
    assert both.copy(tmp_path / "journal")
    assert sorted(both.stored) == sorted(both.held)
