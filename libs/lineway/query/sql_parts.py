"""Loads SQL in which one entry is a part of others. docs/contributing.md explains the forced query plans."""

from lineway.store.database import load_queries


def load_composed(module_file: str) -> dict[str, str]:
    """This is `load_queries`, except that `{name}` stands for an earlier entry of the file."""
    composed: dict[str, str] = {}
    for name, text in load_queries(module_file).items():
        composed[name] = text.format_map(composed)
    return composed
