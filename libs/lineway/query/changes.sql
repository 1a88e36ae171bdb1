-- name: candidates
-- Lists the units that may have changed between $1 and $2. An edge or column edge appears only with a new variant. It
-- goes or comes back only if it is superseded, or its job has written the target in several ways (`contested`).
SELECT * FROM (
    SELECT u.asset, u.pipeline
    FROM variant v, LATERAL (SELECT asset, pipeline FROM asset_use WHERE variant = v.id AND flow IS NOT NULL OFFSET 0) u
    WHERE utc(v.first_seen) > utc($1) AND utc(v.first_seen) <= utc($2)
    UNION
    SELECT target, pipeline FROM edge e
    WHERE (contested OR superseded_at IS NOT NULL) AND first_seen <= $2 AND greatest(
        superseded_at, coalesce(last_seen, (SELECT last_seen FROM unit WHERE target = e.target AND pipeline = e.pipeline))
    ) > $1
) unit (target, pipeline)
WHERE (target, pipeline) > ($3, $4) ORDER BY target, pipeline LIMIT $5

-- name: stopped
-- Lists current edges that their pipeline's last complete run before $2 lacks, but that were seen since its last before $1.
SELECT e.target AS target_id, p.id AS pipeline_id, e.source AS source_id, p.fqn AS pipeline, e.last_seen, e.variant,
    NOT EXISTS (SELECT FROM variant WHERE job = v.job AND last_seen >= latest.listed_at) AS job_stopped
FROM (
    SELECT id, fqn FROM named_pipeline WHERE id >= $3 AND ($7::bigint[] IS NULL OR id = ANY ($7))
    ORDER BY id LIMIT (SELECT NULL::bigint)
) p, LATERAL (
    SELECT listed_at FROM run
    WHERE pipeline = p.id AND parent IS NULL AND run_id IS NOT NULL AND listed_at > $1 AND listed_at <= $2
        AND state = 1 AND child_failed IS NOT TRUE
    ORDER BY listed_at DESC LIMIT 1
) latest, LATERAL (
    SELECT coalesce(max(listed_at), '-infinity') AS listed_at FROM run
    WHERE pipeline = p.id AND parent IS NULL AND run_id IS NOT NULL AND listed_at <= $1 AND state = 1
        AND child_failed IS NOT TRUE
) earlier, LATERAL (
    SELECT DISTINCT u.asset
    FROM variant, LATERAL (SELECT asset FROM asset_use WHERE variant = id AND flow IS NOT NULL OFFSET 0) u
    WHERE pipeline = p.id AND last_seen >= earlier.listed_at AND last_seen < latest.listed_at ORDER BY 1
) written, LATERAL (
    SELECT * FROM visible_edge
    WHERE target = written.asset AND pipeline = p.id AND current AND last_seen >= earlier.listed_at
        AND last_seen < latest.listed_at
    ORDER BY source
) e, LATERAL (SELECT job FROM variant WHERE id = e.variant OFFSET 0) v
WHERE (p.id, e.target, e.source) > ($3, $4, $5) AND ($8::bigint[] IS NULL OR ARRAY[e.source, e.target] <@ $8)
ORDER BY p.id, e.target, e.source LIMIT $6

-- name: job_names
SELECT id, namespace AS job_namespace, job_name AS job FROM variant WHERE id = ANY ($1)
