-- name: take_observations
WITH taken AS (
    DELETE FROM retracted_observation WHERE ctid = ANY (ARRAY(SELECT ctid FROM retracted_observation WHERE retraction = $1 LIMIT $3))
    RETURNING observation AS copy
), read AS (
    SELECT copy, o.*, (
        SELECT min(id) FROM retraction WHERE made_at > $2 AND NOT undone AND (namespace_id = o.namespace OR token = o.token)
    ) AS heir
    FROM taken, jsonb_populate_record(NULL::observation, copy) o
), handed_over AS (
    INSERT INTO retracted_observation (retraction, observation) SELECT heir, copy FROM read WHERE heir IS NOT NULL
)
SELECT * FROM read

-- name: take_runs
WITH taken AS (
    DELETE FROM retracted_run WHERE ctid = ANY (ARRAY(SELECT ctid FROM retracted_run WHERE retraction = $1 LIMIT $3))
    RETURNING run AS copy
), read AS (
    SELECT copy, r.*, (
        SELECT min(id) FROM retraction
        WHERE made_at > $2 AND NOT undone AND (run = r.key OR namespace = r.namespace OR ARRAY[token] = r.tokens)
    ) AS heir
    FROM taken, jsonb_populate_record(NULL::run, copy) r
), handed_over AS (
    INSERT INTO retracted_run (retraction, run) SELECT heir, copy FROM read WHERE heir IS NOT NULL
)
SELECT * FROM read

-- name: restore_arrival
-- Retention and rebuilds go by when a run's events arrived. A run that this transaction has made has had none since.
UPDATE run SET
    first_arrived = least(run.first_arrived, old.first_arrived),
    last_arrived = CASE WHEN run.first_arrived = now() THEN old.last_arrived ELSE run.last_arrived END
FROM (
    SELECT key, min(first_arrived) AS first_arrived, max(last_arrived) AS last_arrived
    FROM unnest($1::bytea[], $2::timestamptz[], $3::timestamptz[]) copy (key, first_arrived, last_arrived) GROUP BY key
) old
WHERE run.key = old.key
