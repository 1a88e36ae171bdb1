-- name: corrections
SELECT id, kind, subject, source, pipeline, description FROM correction
WHERE kind IN ('add-edge', 'suppress-edge', 'delete-asset', 'delete-pipeline', 'retire-pipeline') ORDER BY id FOR UPDATE

-- name: renames
-- Returns those of the addresses and pipelines in $1 that have been renamed. `merged` says that another name from before
-- the upgrade to version $2 leads to the same place.
WITH renamed AS MATERIALIZED (
    SELECT false AS is_pipeline, old, new, (SELECT asset FROM binding WHERE address = new) AS today,
        EXISTS (SELECT FROM observation WHERE subject = old) OR EXISTS (SELECT FROM observation WHERE location = old AND location <> 0)
            AS in_use
    FROM renamed_address WHERE old = ANY ($1)
    UNION ALL
    SELECT true, subject, today, today, EXISTS (SELECT FROM variant WHERE pipeline = subject)
    FROM former_name_today WHERE is_pipeline AND version = $2 AND subject = ANY ($1) AND today <> subject
), merged AS MATERIALIZED (
    SELECT is_pipeline, today FROM former_name_today
    WHERE EXISTS (SELECT FROM renamed) AND version = $2 AND today = ANY (ARRAY(SELECT today FROM renamed))
    GROUP BY is_pipeline, today HAVING count(*) > 1
)
SELECT old, array_agg(new ORDER BY new) AS new, bool_or(in_use) AS in_use,
    bool_or((is_pipeline, today) IN (SELECT * FROM merged)) AS merged
FROM renamed WHERE today IS NOT NULL GROUP BY old

-- name: move
UPDATE correction SET subject = $2, source = $3, pipeline = $4 WHERE id = $1

-- name: copy
INSERT INTO correction (kind, subject, source, pipeline, made_at, made_by, description, reason)
SELECT kind, $2, $3, $4, made_at, made_by, description, reason FROM correction WHERE id = $1

-- name: drop_manual_edge
DELETE FROM run WHERE variant = $1 AND run_id IS NULL AND NOT EXISTS (SELECT FROM correction WHERE subject = $1)
RETURNING variant

-- name: copy_tags
-- People's tags and stops are copied to each new spelling of their address. The old one may still be in use.
INSERT INTO person_tag (address, column_name, tag, stop, reason, made_by, made_at)
SELECT r.new, column_name, tag, stop, reason, made_by, made_at FROM person_tag t JOIN renamed_address r ON r.old = t.address
EXCEPT SELECT address, column_name, tag, stop, reason, made_by, made_at FROM person_tag
