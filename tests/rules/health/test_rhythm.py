import random
from datetime import UTC, datetime, time, timedelta

import pytest

from lineway.rules.health.deadlines import Deadline, first_missed
from lineway.rules.health.rhythm import LEAST_WRITES, learn_rhythm

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MONDAY = datetime(2026, 1, 5, tzinfo=UTC)


def slots(kind, start):
    if kind == "monthly":
        return [start.replace(year=start.year + month // 12, month=month % 12 + 1) for month in range(13)]
    step = HOUR if "hourly" in kind else DAY
    times = [start + step * n for n in range(365 * DAY // step)]
    local = {"weekday in Sydney": 11 * HOUR}.get(kind, timedelta())
    return [each for each in times if "weekday" not in kind or (each + local).weekday() < 5]


@pytest.mark.parametrize("jitter", [0.02, 0.15])
@pytest.mark.parametrize(
    ("kind", "period", "jobs"),
    [
        ("hourly", HOUR, 1),
        ("hourly on weekdays", HOUR, 1),
        ("daily", DAY, 7),
        ("weekday", DAY, 7),
        ("weekday in Sydney", DAY, 7),
        ("monthly", 31 * DAY, 28),
    ],
)
def test_a_year_gives_few_false_alarms_and_each_skipped_run_is_caught(kind, period, jobs, jitter):
    rng, healthy, alarms = random.Random(1), 0, 0
    for job in range(jobs):
        planned = slots(kind, MONDAY + (job % 23) * DAY + rng.randrange(24) * HOUR)
        writes = [each + period * rng.uniform(-jitter, jitter) for each in planned]
        for count in range(LEAST_WRITES, len(writes)):
            rhythm = learn_rhythm(writes[max(count - 600, 0) : count])
            healthy, alarms = healthy + 1, alarms + (rhythm.late_at < writes[count])
            assert rhythm.late_at < planned[count] + period, f"A skip of {planned[count]} would be missed"
    assert alarms / healthy < 0.01


def test_writes_at_no_regular_interval_have_no_rhythm():
    assert learn_rhythm([MONDAY + HOUR * n for n in (0, 1, 9, 10, 60, 300, 302)]) is None


def test_one_outage_is_not_taken_for_a_weekly_pause():
    writes = [MONDAY + DAY * n for n in range(15) if n not in (8, 9)]
    assert learn_rhythm(writes).late_at < MONDAY + 16 * DAY


@pytest.mark.parametrize(
    ("written", "missed"),
    [(None, 5), (4, 29), (6, 29), (22, 53), (4 * 24 + 4, 7 * 24 + 5)],
    ids=["never", "in time", "late", "the evening before", "on Friday"],
)
def test_a_deadline_is_met_once_a_day_in_its_own_zone(written, missed):
    deadline = Deadline(time(6), "Europe/Paris", True, MONDAY)
    assert first_missed(deadline, written and MONDAY + written * HOUR) == MONDAY + missed * HOUR
