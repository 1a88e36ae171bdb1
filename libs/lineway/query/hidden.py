"""Defines what stands in replies for the things that a restriction hides from the caller."""

import re
from contextvars import ContextVar

HIDDEN_TEXT, HIDDEN_JOB, HIDDEN_PIPELINE = "(hidden)", "(hidden job)", "(hidden pipeline)"
_HIDDEN_ASSET = re.compile(r"\(hidden \d+\)")
# This is true in the task of a request whose connection is masked.
caller_is_restricted = ContextVar("caller_is_restricted", default=False)


def is_hidden(fqn: str) -> bool:
    """Tells whether this stands for a hidden asset. No real FQN has this form, which has no dot, colon or slash."""
    return _HIDDEN_ASSET.fullmatch(fqn) is not None
