"""Decides what SQL a variant ran, which tables its names mean, and which schemas it is analysed with."""
