"""A producer and two readers who go on through an upgrade, and note how they are served."""

import contextlib
import itertools
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx

from tests.support.events import fqn
from tests.support.running import eventually
from tests.upgrade.history import live_event

_MOST_EVENTS = 100_000
_SECONDS_BETWEEN_EVENTS, _SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_QUESTIONS = 0.2, 0.5, 2
# Only SQL shows that the first two are used, so 0.1.0 knew nothing of it. The last one is really unused.
_QUESTIONS = [
    {"asset": fqn("raw3"), "column": "region"},
    {"asset": fqn("lookup3")},
    {"asset": fqn("dag0_step3")},
]


class Users(contextlib.ExitStack):
    """Set `gateway` and `api` to other clients to move the users there, as a load balancer would."""

    def __init__(self, gateway, api):
        super().__init__()
        self.gateway, self.api = gateway, api
        self.acknowledged, self.replies = [], Counter()
        self.longest_wait = Counter()  # It has the seconds until an acknowledgement and until a read, by `phase`.
        self.phase, self._shown_until = "before", 0
        self._unseen, self._complete_answers, self._stop = deque(), set(), threading.Event()

    def __enter__(self):
        threads = self.enter_context(ThreadPoolExecutor())
        self._tasks = [threads.submit(task) for task in (self._send, self._look_for_new_tables, self._ask_for_impacts)]
        self.callback(self._stop.set)
        return self

    def stop(self):
        self._stop.set()
        for task in self._tasks:
            task.result()

    def let_some_through(self):
        before = len(self.acknowledged)
        eventually(lambda: len(self.acknowledged) > before + 5)

    def wait_until_shown(self):
        """Returns once a read has shown an event that is sent after this call."""
        began = time.monotonic()
        eventually(lambda: self._shown_until > began, 600)

    def false_all_clears(self, settled):
        """Returns the impacts that were called complete, and differ from what the installation `settled` says."""
        return {
            (number, assets)
            for number, assets in self._complete_answers
            if assets != _affected(settled.get("/impact", **_QUESTIONS[number]))
        }

    def report(self):
        replies = dict(sorted(self.replies.items()))
        waits = (f"until {until}, {phase}: {seconds} s" for (until, phase), seconds in self.longest_wait.items())
        heading = f"{len(self.acknowledged):,} events were sent meanwhile. Replies: {replies}. The longest waits:"
        return "\n  ".join([heading, *waits])

    def _send(self):
        """Each event is sent until it is acknowledged and never after, so nothing hides the loss of one."""
        for number in range(_MOST_EVENTS):
            if self._stop.wait(_SECONDS_BETWEEN_EVENTS):
                return
            event, began, phase = live_event(number, datetime.now(UTC)), time.monotonic(), self.phase
            eventually(lambda event=event: self._call("send", self.gateway, "POST", "/lineage", json=event))
            self.acknowledged.append(event)
            self._note_wait("acknowledged", began, phase)
            if event["job"]["name"].startswith("live"):
                self._unseen.append((fqn(f"live{number}_out"), time.monotonic(), phase))

    def _look_for_new_tables(self):
        while not self._stop.wait(_SECONDS_BETWEEN_LOOKS):
            while self._unseen and self._call("asset", self.api, "GET", "/asset", params={"fqn": self._unseen[0][0]}):
                _, self._shown_until, phase = self._unseen.popleft()
                self._note_wait("shown", self._shown_until, phase)

    def _ask_for_impacts(self):
        for number in itertools.cycle(range(len(_QUESTIONS))):
            if self._stop.wait(_SECONDS_BETWEEN_QUESTIONS):
                return
            if impact := self._call("impact", self.api, "GET", "/impact", params=_QUESTIONS[number]):
                self.replies[f"impact complete: {impact.get('complete', 'not said')}"] += 1
                if impact.get("complete"):
                    self._complete_answers.add((number, _affected(impact)))

    def _call(self, what, client, method, path, **options):
        """Returns the reply's body, or None if the request failed."""
        try:
            reply = client.http.request(method, f"/api/v1{path}", **options)
        except httpx.TransportError:
            self.replies[f"{what}: no reply"] += 1
            return None
        self.replies[f"{what}: {reply.status_code}"] += 1
        return reply.json() if reply.is_success else None

    def _note_wait(self, until, began, phase):
        self.longest_wait[until, phase] = max(self.longest_wait[until, phase], round(time.monotonic() - began, 2))


def _affected(impact):
    return frozenset(each["fqn"] for each in impact["assets"])
