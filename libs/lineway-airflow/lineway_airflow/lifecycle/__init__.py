"""A run from submission to its end, for any back end, on a worker or in the triggerer."""
