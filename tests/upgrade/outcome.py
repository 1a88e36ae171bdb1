"""Compares an upgraded installation with a new one that has taken the same events."""

import re
from collections import Counter

import msgspec

from lineway.rules.lineage.archive import split_line, unpack
from tests.faults.outcome import assert_same_lines
from tests.support.servers import fetch


class _Run(msgspec.Struct, rename="camel", frozen=True):
    run_id: str


class _Event(msgspec.Struct, rename="camel", frozen=True):
    event_time: str
    event_type: str | None = None
    run: _Run | None = None


_decode = msgspec.json.Decoder(_Event).decode


def assert_archived(database_url, expected_url):
    """Returns how many more copies of events the first archive holds."""
    kept, expected = _fingerprints(database_url), _fingerprints(expected_url)
    missing, unexpected = len(expected.keys() - kept.keys()), len(kept.keys() - expected.keys())
    assert (missing, unexpected) == (0, 0), f"The archive lacks {missing} events, and has {unexpected} others"
    return kept.total() - expected.total()


def _fingerprints(database_url):
    """The versions mask different secrets, so an event is known by its run, type and time."""
    lines = (line for (body,) in fetch(database_url, "SELECT body FROM chunk") for line in unpack(body))
    return Counter(hash(_decode(split_line(line)[0])) for line in lines)


def assert_same_export(admin, expected_admin, folder):
    """Returns how many records each has."""
    return assert_same_lines(_export(admin, folder / "upgraded.jsonl"), _export(expected_admin, folder / "new.jsonl"))


def _export(admin, file):
    """Each installation was corrected at a time of its own, which shows in the edges that this made or ended."""
    made = "|".join(re.escape(each["madeAt"]) for each in admin.get("/corrections"))
    with admin.http.stream("GET", "/api/v1/export", params={"details": True}) as reply, file.open("w") as output:
        for line in reply.raise_for_status().iter_lines():
            times = '(?<=Seen":")[^"]+' if line.endswith('"basis":"manual"}') else made
            print(re.sub(times, "when it was corrected", line), file=output)
    return file


def assert_no_false_alert(receiver, expected_admin):
    """Returns their number. Live events neither cause nor end a problem, so each that was told must still hold."""
    messages = receiver.messages()
    for message in messages:
        cause = message["data"]["cause"]
        found = expected_admin.get("/diagnosis", asset=cause["asset"])["causes"]
        assert message["type"] == "problem.opened", message
        assert (cause["asset"], cause["reason"]) in [(each["asset"], each["reason"]) for each in found], message
    return len(messages)
