"""Reads each variant's SQL, in a lane of its own. Start at `reading`."""
