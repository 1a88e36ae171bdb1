from datetime import UTC, datetime, timedelta

from lineway.local.demo import demo_events


def test_at_any_hour_each_pipeline_has_run_within_the_last_30():
    for hour in (0, 6, 7, 23):
        now = datetime(2026, 3, 1, hour, tzinfo=UTC)
        last = {each["job"]["name"]: datetime.fromisoformat(each["eventTime"]) for each in demo_events(now)}
        assert all(now - timedelta(hours=30) <= time <= now for time in last.values())
