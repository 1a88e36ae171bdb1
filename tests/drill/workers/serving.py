"""A worker runs in its engine's own environment, and stays up between requests."""

import sys


def serve(run):
    """Each line of input names jobs. `run` takes those, and gives the ones that failed."""
    for line in sys.stdin:
        print("\nfailed jobs:", *list(run(line.split())), file=sys.__stdout__, flush=True)
