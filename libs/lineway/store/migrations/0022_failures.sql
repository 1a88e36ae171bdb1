-- Failed runs can be listed by time, and a dead letter says which job and run its event is of.
-- depends: 0015_pipelines 0018_restrictions

-- migrate: apply
CREATE INDEX run_failed_at ON run (last_time) WHERE state > 0 AND (state > 1 OR child_failed);

-- All but `letter` are null where the event does not say. lineway.store.dead_letters fills this in for older letters.
CREATE TABLE dead_letter_run (
    letter bigint PRIMARY KEY REFERENCES dead_letter ON DELETE CASCADE,
    run bytea,
    namespace text,
    job text,
    run_id text
);
CREATE INDEX dead_letter_run_key ON dead_letter_run (run, letter);

-- migrate: rollback
