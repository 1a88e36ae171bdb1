"""The events of a storm, and senders that deliver each of them."""

import gzip
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import httpx
import msgspec

from tests.support.events import dataset, event, lifecycle, symlink, table
from tests.support.poison import too_wide
from tests.support.running import INGEST
from tests.support.servers import fetch
from tests.support.workload import EVENTS_PER_APPLICATION, application

SENDERS = 4
REQUESTS_A_SLICE = 40
PATIENCE_SECONDS = 400
REPLICA = "postgres://replica:5432"
_JOBS = 40
_LATE_SHARE = 0.05
_POISONED_SLICES = 3


class Traffic:
    """Holds slices of compressed request bodies, so that a million events fit in memory and are made only once.

    Most events are runs of a few jobs. A later run could hide that the binder lost an earlier one, so the others are
    jobs that run once: on new tables, on a path that a symlink later merges, or on a replica that a mapping merges.
    """

    def __init__(self, event_count, slice_count, seed):
        self.slices, self.event_count = [], 0
        self.archived = set()  # This holds the `fingerprint` of each event that the archive must keep.
        self.dead_letters = set()  # Each is a stage and a run id.
        rng, late, size = random.Random(seed), [], event_count // slice_count
        poisoned = {slice_count * n // _POISONED_SLICES for n in range(_POISONED_SLICES)}
        made = chain.from_iterable(_events(number, rng) for number in range(event_count))
        for number in range(slice_count):
            events = [next(made) for _ in range(size)] + [_wide_run(number, rng)]
            self.archived.update(fingerprint(each["run"]["runId"], each["eventType"]) for each in events)
            events += late + (self._poison(number) if number in poisoned else [])
            rng.shuffle(events)
            held_back = int(len(events) * _LATE_SHARE) if number < slice_count - 1 else 0
            late, events = events[:held_back], events[held_back:]
            self.slices.append(bodies(events))
            self.event_count += len(events)

    def _poison(self, number):
        """Returns an event for each stage to fail on, given `refuse_poison`. The binder's is also archived."""
        events = {
            "resolver": too_wide(f"too-wide-{number}"),
            "writer": event(["a"], ["b"], run=f"refused-{number}"),
            "binder": event(["a"], ["b"], run=f"underivable-{number}", job=f"refused-{number}"),
        }
        self.dead_letters.update((stage, each["run"]["runId"]) for stage, each in events.items())
        self.archived.add(fingerprint(f"underivable-{number}", "COMPLETE"))
        return list(events.values())


def refuse_poison(database_url):
    fetch(database_url, "ALTER TABLE run ADD CHECK (run_id NOT LIKE 'refused-%')")
    fetch(database_url, "ALTER TABLE variant ADD CHECK (job_name NOT LIKE 'refused-%')")


def fingerprint(run_id, event_type):
    return hash((run_id, event_type))


def _events(number, rng):
    events, hour = application(number, rng, "storm", _JOBS), number / 60
    if number % (2 * EVENTS_PER_APPLICATION) == 0:
        source = rng.choice([table(f"t{rng.randrange(_JOBS)}"), dataset(REPLICA, f"dw.public.once{number // 64 * 8}")])
        events.append(event([source], [f"once{number}"], job=f"once{number}", hour=hour))
    if number % 20 == 0:
        path = dataset("s3://lake", f"folder{number}")
        events.append(event([path], [f"copy{number}"], job=f"copy{number}", hour=hour))
    if number % 20 == 10:
        earlier = rng.randrange(0, number, 20)
        linked = dataset("s3://lake", f"folder{earlier}", symlinks=symlink("hive://metastore", f"lake.t{earlier}"))
        events.append(event(["t0"], [linked], job=f"register{earlier}", hour=hour))
    return events


def _wide_run(number, rng):
    """Each run reads most of 200 tables and replaces 30, which is bulk work for the binder."""
    sources = [f"part{n}" for n in range(200) if rng.random() < 0.98]
    targets = [table(f"report{n}", lifecycleStateChange=lifecycle("OVERWRITE")) for n in range(30)]
    return event(sources, targets, job="wide", hour=number)


def bodies(events):
    size = -(-len(events) // REQUESTS_A_SLICE)
    return [gzip.compress(msgspec.json.encode(events[at : at + size]), 1) for at in range(0, len(events), size)]


class Load:
    """Each event is sent until it is acknowledged and never after, so nothing hides the loss of one."""

    def __init__(self, ingest, reply_seconds=5):
        self._http, self._reply_seconds, self.replies = ingest.http, reply_seconds, Counter()

    def send(self, bodies, seconds):
        """Spreads them over about this long. Returns a function that waits for the last acknowledgement."""
        pause = seconds * SENDERS / len(bodies)
        pool = ThreadPoolExecutor(SENDERS)
        futures = [pool.submit(self._deliver, body, pause) for body in bodies]
        pool.shutdown(wait=False)
        return lambda: [future.result() for future in futures]

    def _deliver(self, body, pause):
        deadline, headers = time.monotonic() + PATIENCE_SECONDS, {"Content-Encoding": "gzip"}
        while time.monotonic() < deadline:
            time.sleep(pause)
            try:
                reply = self._http.post(f"{INGEST}/batch", content=body, headers=headers, timeout=self._reply_seconds)
            except httpx.TransportError:
                self.replies["none"] += 1
                continue
            self.replies[reply.status_code] += 1
            if reply.status_code != 503:
                assert reply.json()["status"] == "success", reply.text
                return
        raise TimeoutError("The gateway never recovered")
