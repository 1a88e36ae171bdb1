-- name: suppressions
SELECT id, made_by, reason FROM correction c
WHERE kind = 'suppress-edge' AND (SELECT asset FROM binding WHERE address = c.subject) = $2
    AND (SELECT asset FROM binding WHERE address = c.source) = $1
    AND EXISTS (
        SELECT FROM edge
        WHERE source = $1 AND target = $2 AND suppressed AND pipeline = coalesce(c.pipeline, pipeline) OFFSET 0
    )
ORDER BY id

-- name: shared_pipeline
SELECT (SELECT fqn FROM named_pipeline WHERE id = written.pipeline),
    EXISTS (SELECT FROM asset_use WHERE variant = written.variant AND asset = $1 AND reads) AS same_run
FROM asset_use written
WHERE asset = $2 AND flow IS NOT NULL
    AND EXISTS (SELECT FROM visible_variant WHERE id = written.variant OFFSET 0)
    AND EXISTS (SELECT FROM asset_use WHERE asset = $1 AND pipeline = written.pipeline AND reads OFFSET 0)
ORDER BY 2 DESC, 1 LIMIT 1

-- name: used
SELECT EXISTS (SELECT FROM asset_use WHERE asset = $2 AND flow IS NOT NULL) AS written,
    EXISTS (SELECT FROM asset_use WHERE asset = $1 AND reads) AS read
