-- name: units
-- $2 is the subject of a correction of the kind $1.
WITH named AS (
    SELECT asset FROM binding WHERE address = $2 AND $1 IN ('delete-asset', 'suppress-edge')
), variants AS (
    SELECT id FROM variant WHERE job = $2 AND $1 = 'retire-job'
    UNION SELECT id FROM variant WHERE (pipeline = $2 OR unruled = $2) AND $1 LIKE '%-pipeline'
    UNION SELECT variant FROM asset_use JOIN named USING (asset) WHERE reads AND $1 = 'delete-asset'
    UNION SELECT $2 WHERE $1 = 'add-edge'
)
SELECT asset, pipeline FROM asset_use JOIN named USING (asset) WHERE flow IS NOT NULL AND pipeline IS NOT NULL
UNION
SELECT asset, pipeline FROM asset_use JOIN variants ON variant = id WHERE flow IS NOT NULL AND pipeline IS NOT NULL
ORDER BY 1, 2 LIMIT $3

-- name: pretend
-- The id sorts last, is shared with no other dry run, and takes none from the sequence.
INSERT INTO correction (id, kind, subject, source, pipeline, made_by, description, reason) OVERRIDING SYSTEM VALUE
VALUES ((1::bigint << 62) + pg_backend_pid(), $1, $2, $3, $4, '', '', '')

-- name: asset
SELECT asset FROM binding WHERE address = $1

-- name: is_current
SELECT EXISTS (SELECT FROM visible_edge WHERE source = $1 AND target = $2 AND current)

-- name: same_manual_edge
-- This tells whether a correction other than $3 adds an edge from the address $1 to the target of the variant $2.
SELECT EXISTS (
    SELECT FROM correction c
    JOIN asset_use theirs ON theirs.variant = c.subject AND theirs.flow IS NOT NULL
    JOIN asset_use ours ON ours.variant = $2 AND ours.flow IS NOT NULL AND ours.asset = theirs.asset
    WHERE c.kind = 'add-edge' AND c.source = $1 AND c.id <> $3
)

-- name: pipelines
SELECT id, fqn FROM named_pipeline WHERE id = ANY ($1)

-- name: runs
SELECT count(*) FROM (
    SELECT FROM run WHERE run_id IS NOT NULL AND (key = $1 OR namespace = $2 OR $3 = ANY (tokens)) LIMIT $4
) covered

-- name: names
-- This gives today's names for a correction of the kind $1 with the subject $2, the source $3 and the pipeline $4.
SELECT coalesce(v.namespace, p.namespace) AS namespace, v.job_name AS job, p.fqn AS pipeline,
    (SELECT fqn FROM asset JOIN binding ON asset = id WHERE address = $3) AS source,
    (SELECT fqn FROM asset JOIN binding ON asset = id WHERE address = $2 AND $1 LIKE '%-edge') AS target
FROM (SELECT) one
LEFT JOIN (SELECT namespace, job_name FROM variant WHERE job = $2 AND $1 LIKE '%-job' LIMIT 1) v ON true
LEFT JOIN named_pipeline p ON p.id = CASE WHEN $1 LIKE '%-pipeline' THEN $2 ELSE $4 END
