"""Checks what a storm has left, without holding a million events or records in memory."""

import time
from itertools import zip_longest

import msgspec

from lineway.rules.lineage.archive import split_line, unpack
from tests.faults.traffic import PATIENCE_SECONDS, fingerprint
from tests.support.servers import fetch


class _Run(msgspec.Struct, rename="camel"):
    run_id: str


class _Event(msgspec.Struct, rename="camel"):
    run: _Run
    event_type: str


_decode = msgspec.json.Decoder(_Event).decode


def save_export(stack, file):
    """Waits until nothing is pending, for as long as the backlog keeps shrinking."""
    least, deadline = float("inf"), 0
    while (pending := (status := stack.admin.http.get("/api/v1/status").json()).get("pending")) != 0:
        if not deadline or (pending is not None and pending < least):
            least, deadline = pending or least, time.monotonic() + PATIENCE_SECONDS
        assert time.monotonic() < deadline, f"The backlog does not shrink: {status}"
        time.sleep(0.5)
    with stack.admin.http.stream("GET", "/api/v1/export") as reply, file.open("wb") as output:
        output.writelines(reply.raise_for_status().iter_bytes())
    return file


def assert_nothing_lost(stack, traffic):
    """Returns how many events the archive holds, with any repeats."""
    letters = fetch(stack.database_url, "SELECT stage, body, reason FROM dead_letter")
    reasons = {(stage, _decode(body).run.run_id): reason for stage, body, reason in letters}
    differing = {letter: reasons.get(letter, "missing") for letter in reasons.keys() ^ traffic.dead_letters}
    assert (differing, len(letters)) == ({}, len(traffic.dead_letters)), f"These dead letters differ: {differing}"
    chunks = fetch(stack.database_url, "SELECT body FROM chunk")
    events = (_decode(split_line(line)[0]) for (body,) in chunks for line in unpack(body))
    kept = [fingerprint(each.run.run_id, each.event_type) for each in events]
    missing, unexpected = len(traffic.archived.difference(kept)), len(set(kept) - traffic.archived)
    assert (missing, unexpected) == (0, 0), f"The archive lacks {missing} events, and has {unexpected} others"
    assert stack.admin.get("/losses")["losses"] == []
    return len(kept)


def assert_same_lines(file, expected_file):
    """Returns how many there are."""
    count = 0
    with file.open() as lines, expected_file.open() as expected_lines:
        for count, (line, expected) in enumerate(zip_longest(lines, expected_lines), 1):
            assert line == expected, f"Line {count} of {file} is\n{line}\nand that of {expected_file} is\n{expected}"
    return count
