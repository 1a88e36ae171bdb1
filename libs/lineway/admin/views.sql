-- name: forget
-- The binder removes a variant that has neither runs nor a record of expired ones.
WITH forgotten AS (
    UPDATE variant SET
        kept_first_seen = NULL, kept_last_seen = NULL, kept_attempts_began = NULL, kept_attempts_ended = NULL,
        kept_query = NULL, kept_tokens = NULL
    WHERE job = ANY ($1) AND job_type = $2 RETURNING id
), runs AS (
    DELETE FROM run WHERE variant = ANY (ARRAY(SELECT id FROM forgotten)) AND run_id IS NULL
)
SELECT ARRAY(SELECT id FROM forgotten)
