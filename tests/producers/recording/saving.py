"""Captures are saved compressed, and may name nothing of the machine that made them."""

import gzip
import json
import socket
import sys
from pathlib import Path

from tests.producers.graph import CAPTURES
from tests.support.environments import CACHE

JOBS = CAPTURES.with_name("jobs")


def save(name, posts, folder=CAPTURES):
    """The one change to the events is that stack traces show the cache of installed tools as /opt/tools."""
    lines = "".join(json.dumps(post.event, separators=(",", ":")) + "\n" for post in posts)
    lines = lines.replace(str(CACHE), "/opt/tools")
    for private in [f"{Path.home()}/", f"{CAPTURES.parents[2]}/", f'"{socket.gethostname()}', sys.prefix]:
        if (at := lines.find(private)) >= 0:
            sys.exit(f"{name} would name this machine: {lines[max(at - 100, 0) : at + 100]}")
    path = folder / f"{name}.jsonl.gz"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(lines.encode(), mtime=0))
    print(f"{name}: {len(posts)} events", flush=True)
