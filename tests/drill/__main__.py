"""Damages random columns of a real data platform, and compares what breaks with what impact said beforehand.

`python -m tests.drill [SEED [TRIALS]]` ends with 1 if there was a false all-clear. A trial takes about 20 s.
"""

import contextlib
import json
import shutil
import sys
from collections import Counter, defaultdict

import yaml

from tests.drill import installation
from tests.drill.engines import run_jobs, start_engines
from tests.drill.judging import describe_tables, judge
from tests.drill.night import NIGHT, PORT, Job
from tests.drill.stores import Stores
from tests.drill.trials import differences, draw, run_trial
from tests.producers.graph import FOLDER
from tests.producers.recording.sources import kafka_with, postgres_with
from tests.support.receiver import Receiver

TOPICS = yaml.safe_load((PORT / "topics.yaml").read_text())


def run_healthy_nights(engines, stores):
    """Incremental jobs run other SQL from the second night on. The third shows that a rerun alone changes nothing."""
    first_trino = next(index for index, job in enumerate(NIGHT) if job.engine == "trino")
    failed = run_jobs(engines, [*NIGHT[:first_trino], Job("trino", "register"), *NIGHT[first_trino:], *NIGHT])
    assert not failed, failed
    stores.save()
    stores.restore()
    assert (run_jobs(engines, NIGHT), differences(stores.tables, stores.read())) == ([], {})


def ask_everyone(people, drawn, state):
    """Gives each person's answers, in the order of the draw."""
    return {
        (name, state): [installation.impact(person, table, column) for table, column, _ in drawn]
        for name, person in people.items()
    }


def drill(stack, seed=22, count=30):
    messages = {topic: list(map(json.dumps, rows)) for topic, rows in TOPICS.items()}
    postgres = stack.enter_context(postgres_with("port", (PORT / "database.sql").read_text()))
    kafka, receiver = stack.enter_context(kafka_with(messages)), stack.enter_context(Receiver())
    people = stack.enter_context(installation.lineway_with_sign_in(FOLDER))
    admin, stores = people["admin"], Stores(postgres, kafka, TOPICS)
    installation.set_names(admin)
    engines = start_engines(stack, postgres, kafka, admin)
    run_healthy_nights(engines, stores)
    installation.crawl(admin, stores.url)

    drawn, tables = draw(stores.tables, seed)[:count], describe_tables(admin, stores.tables)
    answers = ask_everyone(people, drawn, "as reported")
    installation.close_blind_spots(admin)
    answers |= ask_everyone(people, drawn, "after corrections")
    installation.add_watches(admin, receiver)

    totals, told = defaultdict(Counter), 0
    for index, damage in enumerate(drawn):
        print(json.dumps(trial := run_trial(stores, engines, *damage)), flush=True)
        for message in receiver.messages()[told:]:
            print("  a watch says:", message["type"], message["data"]["summary"])
            told += 1
        for (name, state), given in answers.items():
            counts, missed = judge(trial, given[index], tables, restricted=name != "admin")
            totals[f"{name}, {state}"] += counts
            if missed:
                print(f"  FALSE ALL-CLEAR for the {name}, {state}:", ", ".join(missed))
    print(yaml.safe_dump({asker: dict(counts) for asker, counts in totals.items()}))
    return any(counts["false all-clears"] for counts in totals.values())


if __name__ == "__main__":
    FOLDER.mkdir()
    with contextlib.ExitStack() as running:
        running.callback(shutil.rmtree, FOLDER)
        sys.exit(drill(running, *map(int, sys.argv[1:])))
