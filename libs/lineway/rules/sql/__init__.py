"""Lineage from SQL text. Start at `analysis`; `dialects`, `normalise` and `results` do not import sqlglot."""
