"""SQL in which one statement is a part of others."""

from lineway.store.database import load_queries


def load_composed(module_file: str) -> dict[str, str]:
    """As `load_queries`; `{name}` stands for an earlier entry of the file."""
    composed: dict[str, str] = {}
    for name, text in load_queries(module_file).items():
        composed[name] = text.format_map(composed)
    return composed
