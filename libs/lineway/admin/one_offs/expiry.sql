-- name: forget_jobs
-- What the jobs $1 said of the addresses $3 stays, as if the matching job in $2 had said it. What they said of themselves goes.
WITH descriptions AS (
    DELETE FROM observation WHERE subject = ANY ($1)
), said AS (
    DELETE FROM observation WHERE subject = ANY ($3) AND job + 0 = ANY ($1) RETURNING *  -- One scan serves all the jobs.
)
INSERT INTO observation AS old (subject, location, role, version, namespace, job, token, profile, ahead, first_seen, last_seen)
SELECT subject, location, role, version, namespace, ($2::bigint[])[array_position($1, job)], token, profile, ahead,
    min(first_seen), max(last_seen)
FROM said GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
ON CONFLICT ON CONSTRAINT observation_pkey DO UPDATE
SET first_seen = least(old.first_seen, excluded.first_seen), last_seen = greatest(old.last_seen, excluded.last_seen)

-- name: forget_runs
-- The binder removes a variant that has neither runs nor a record of expired ones.
UPDATE variant SET
    kept_first_seen = NULL, kept_last_seen = NULL, kept_attempts_began = NULL, kept_attempts_ended = NULL, kept_query = NULL
WHERE id = ANY ($1)

-- name: mark
INSERT INTO unused_evidence (id, address, job)
SELECT * FROM unnest($1::unused_evidence_fact[]) UNION ALL SELECT address, address, NULL FROM binding WHERE asset = ANY ($2)
ON CONFLICT DO NOTHING

-- name: take_marks
-- By now, writers have forgotten what they knew when the mark was made, and the binder has seen what they wrote with it.
DELETE FROM unused_evidence m WHERE id = ANY (ARRAY(
    SELECT id FROM unused_evidence
    WHERE marked_at < least(now(), (SELECT min(accepted_at) FROM work)) - $1::interval
    ORDER BY marked_at LIMIT $2 FOR UPDATE SKIP LOCKED
))
RETURNING id,
    EXISTS (SELECT FROM binding b JOIN asset_use u ON u.asset = b.asset WHERE b.address = m.address)
    OR EXISTS (SELECT FROM variant WHERE job = m.job AND m.id = ANY (reports))
    OR EXISTS (SELECT FROM correction WHERE subject = m.address OR source = m.address)
    OR EXISTS (SELECT FROM person_tag WHERE address = m.address) AS needed

-- name: delete
-- Returns the assets that have lost an address.
WITH contents AS (
    DELETE FROM content WHERE id = ANY ($1)
), addresses AS (
    DELETE FROM address WHERE id = ANY ($1)
), observations AS (
    DELETE FROM observation WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM observation WHERE subject = ANY ($1)
        UNION SELECT ctid FROM observation WHERE location = ANY ($1) AND location <> 0
    ))
), refusals AS (
    DELETE FROM refused_symlink WHERE location = ANY ($1)
), names AS (
    DELETE FROM earlier_name WHERE address = ANY ($1)
), bindings AS (
    DELETE FROM binding WHERE address = ANY ($1) RETURNING asset
)
SELECT ARRAY(SELECT DISTINCT asset FROM bindings)

-- name: delete_assets
-- Returns the addresses that are left of these assets.
WITH deleted AS (
    DELETE FROM asset s WHERE id = ANY ($1) AND NOT EXISTS (SELECT FROM binding WHERE asset = s.id OFFSET 0)
)
SELECT ARRAY(SELECT address FROM binding WHERE asset = ANY ($1))
