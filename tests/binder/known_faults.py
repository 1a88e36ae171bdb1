"""Where Lineway is known to differ from the model, and so is not compared with it. Remove a case with its fault.

In the examples, `a>x@3` is a completed run at tick 3 that reads `a` and writes `x`.
"""

from itertools import permutations

from tests.binder import model


def wrong_at(tick, events, corrections, now):
    """Says whether a read at this past time may show the wrong edges."""
    runs, kinds = model.runs_of(events), {correction.kind for correction in corrections}
    for one, other in permutations(runs, 2):
        if (one.pipeline, one.job, model.inputs(one)) != (other.pipeline, other.job, model.inputs(other)):
            continue
        # Equal job events count as one long run: after such events a>x@0 and a>x@10, b>x@3 does not supersede at 5.
        if not one.events[0].run and not other.events[0].run and one.began < tick < other.began:
            return True
    # A retired job's edge stays current until another job reports it: a>x@0, retired at 5 and reported at 10, at 7.
    return bool(kinds & {"retire-job"} and tick > now) or deleted_and_reported_again(events, corrections, now)


def wrong_fields(events, corrections, now, in_the_past):
    """Gives the fields of edges that may be wrong."""
    fields = set()
    # A past read of an edge that has never changed gives today's `lastSeen` and basis.
    if in_the_past:
        fields |= {"lastSeen", "basis"}
    # A job that copies in the clear stops counting as soon as a run dated over a day ahead would supersede it.
    if any(event.tick > now + model.DAY for event in events) and len({event.job for event in events}) > 1:
        fields.add("masking")
    if deleted_and_reported_again(events, corrections, now):
        fields.add("firstSeen")
    # Deleting a source revives the column edges that it superseded: a.p>x.u@0, b.p>x.u@1, a>x@2, then b is deleted.
    cited = {link.table for event in events for output in event.outputs for link in output.links}
    if any(("delete-asset", table) in corrections for table in cited):
        fields.add("columns")
    return fields


def deleted_and_reported_again(events, corrections, now):
    """A run brings back the deleted runs that are like it: a>x@0, deleted at 5, and a>x@10 is first seen at 0."""
    return any(c.kind.startswith("delete") for c in corrections) and any(event.tick > now for event in events)
