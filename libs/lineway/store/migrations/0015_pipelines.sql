-- The binder places a run in the pipeline of its ancestors or of a rule, and a run's state allows for retries.
-- depends: 0013_run_notes 0014_impact

-- migrate: apply
-- See lineway.store.placements.Placement.
CREATE TABLE placement (
    id bigint PRIMARY KEY,
    unruled bigint NOT NULL,
    pipeline bigint NOT NULL,
    label_key bigint NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL,
    ruled_name text
);
CREATE INDEX placement_unruled ON placement (unruled);
CREATE INDEX placement_name ON placement (label_key) WHERE ruled_name IS NOT NULL;

-- None of this rewrites the table. lineway.rules.lineage.facts.RunFact explains the columns that have no comment here.
ALTER TABLE run
    ALTER pipeline DROP EXPRESSION,
    -- Only the binder sets this. It then gives `pipeline`, and is part of the XOR in `variant`.
    ADD placement bigint,
    -- This is a hash of what the binder last passed down to the run's descendants.
    ADD passed_down bigint,
    ADD children_pipeline bigint,
    ADD triggered_by bytea,
    ADD failed_at timestamptz,
    ADD streaming_at timestamptz,
    ADD ended_as smallint,
    ADD try_number integer,
    ADD map_index integer;
CREATE INDEX run_failed_step ON run (parent, first_time) WHERE parent IS NOT NULL AND (state = 3 OR child_failed);

ALTER TYPE run_fact
    ADD ATTRIBUTE children_pipeline bigint,
    ADD ATTRIBUTE triggered_by bytea,
    ADD ATTRIBUTE failed_at timestamptz,
    ADD ATTRIBUTE streaming_at timestamptz,
    ADD ATTRIBUTE ended_as smallint,
    ADD ATTRIBUTE try_number integer,
    ADD ATTRIBUTE map_index integer;

-- `moving` says that a change of `pipelineRules` is taking the variant's runs elsewhere. `unruled` is its pipeline
-- before that setting was applied, if a rule has matched.
ALTER TABLE variant ADD placement bigint, ADD unruled bigint, ADD moving boolean NOT NULL DEFAULT false;
CREATE INDEX variant_unruled ON variant (unruled) WHERE unruled IS NOT NULL;

-- Placing depends on the settings, so it is done along with naming.
ALTER TABLE work DROP naming;
ALTER TABLE work ADD naming boolean GENERATED ALWAYS AS (
    kind IN ('address', 'location', 'leaf', 'settings', 'run', 'descendant', 'ruled')
) STORED;
CREATE INDEX work_lane ON work (bulk, naming, size, id);

-- The queue holds 64-bit ids, so it names a run by the start of its key.
CREATE FUNCTION run_number(key bytea) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN ('x' || encode(substr(key, 1, 8), 'hex'))::bit(64)::bigint;

-- Only 0.1.0 gave claims of the rank 0, to a run's parent. They give way to any other.
CREATE FUNCTION stronger_claim(stored bigint, arrived bigint) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN CASE WHEN stored >> 60 = 0 THEN coalesce(arrived, stored) ELSE greatest(stored, arrived) END;

-- A stream that has reported RUNNING since its last failure has recovered from it.
CREATE FUNCTION recovered(failed_at timestamptz, streaming_at timestamptz) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN coalesce(streaming_at > failed_at, false);

-- A later try of this step has succeeded. Where tries have no numbers, the step must have succeeded just once, and
-- only after this run ended: several successes are batches or mapped siblings.
CREATE FUNCTION retried(r run) RETURNS boolean LANGUAGE sql STABLE
RETURN CASE
    WHEN r.try_number = 0 THEN false
    WHEN r.try_number > 0 THEN EXISTS (
        SELECT FROM run
        WHERE parent = r.parent AND job = r.job AND first_time >= r.first_time AND state = 1
            AND map_index IS NOT DISTINCT FROM r.map_index AND try_number >= greatest(r.try_number, 2)
    )
    ELSE (
        SELECT count(*) = 1 AND min(first_time) > r.last_time FROM (
            SELECT first_time FROM run
            WHERE parent = r.parent AND job = r.job AND state = 1 AND map_index IS NOT DISTINCT FROM r.map_index LIMIT 2
        ) succeeded
    )
END;

-- A child has failed for good. Call it only where `child_failed` is set, which stands if no failed child is stored.
CREATE FUNCTION has_failed_step(run_key bytea) RETURNS boolean LANGUAGE sql STABLE
RETURN NOT EXISTS (SELECT FROM run WHERE parent = run_key AND state = 3) OR EXISTS (
    SELECT FROM run r WHERE parent = run_key AND state = 3 AND NOT recovered(failed_at, streaming_at) AND NOT retried(r)
);

-- A pipeline that was deleted stays so when a rule renames it.
CREATE OR REPLACE VIEW visible_variant AS
SELECT * FROM variant v
WHERE NOT EXISTS (
    SELECT FROM correction c WHERE c.subject = v.pipeline AND c.kind = 'delete-pipeline' AND c.made_at >= v.last_seen
) AND (v.unruled IS NULL OR NOT EXISTS (
    SELECT FROM correction c WHERE c.subject = v.unruled AND c.kind = 'delete-pipeline' AND c.made_at >= v.last_seen
    OFFSET 0
));

DROP VIEW visible_run;
CREATE VIEW visible_run AS
SELECT *,
    run_state(
        CASE WHEN recovered(failed_at, streaming_at) THEN coalesce(ended_as, 0::smallint) ELSE state END,
        application,
        CASE WHEN application AND child_failed THEN has_failed_step(key) END
    ) AS shown_state,
    CASE WHEN child_failed THEN has_failed_step(key) ELSE false END AS step_failed,
    CASE WHEN parent IS NOT NULL AND (state = 3 OR child_failed) THEN retried(r) ELSE false END AS retried
FROM run r
WHERE run_id IS NOT NULL AND NOT EXISTS (
    SELECT FROM correction c
    WHERE c.subject = r.pipeline AND c.kind = 'delete-pipeline' AND c.made_at >= coalesce(r.last_time, r.listed_at)
) AND (r.placement IS NULL OR NOT EXISTS (
    SELECT FROM placement p JOIN correction c ON c.subject = p.unruled
    WHERE p.id = r.placement AND c.kind = 'delete-pipeline' AND c.made_at >= coalesce(r.last_time, r.listed_at)
    OFFSET 0
));

-- migrate: rollback
