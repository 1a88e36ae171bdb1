-- The first two are parts, which the others name in braces.

-- name: shown
first_seen <= $1 AND last_seen >= $2 AND (superseded_at IS NULL OR superseded_at > $3)

-- name: fields
e.target, e.pipeline AS pipeline_id, e.source, e.first_seen, e.last_seen, e.superseded_at, e.variant, e.coverage,
e.contested AS may_have_gaps, CASE WHEN $4 THEN e.columns END AS columns,
(SELECT fqn FROM named_pipeline WHERE id = e.pipeline) AS pipeline

-- name: beside
-- Each asset's edges come in the order of an index, so an asset with very many is read only up to the limit.
SELECT {fields}, e.upstream FROM (
    SELECT found.*, true AS upstream FROM unnest($5::bigint[]) near (id), LATERAL (
        SELECT * FROM visible_edge WHERE target = near.id AND {shown} ORDER BY pipeline, source LIMIT $7
    ) found
    UNION ALL
    SELECT found.*, false FROM unnest($6::bigint[]) near (id), LATERAL (
        SELECT * FROM visible_edge WHERE source = near.id AND {shown} ORDER BY target, pipeline LIMIT $7
    ) found
    LIMIT $7
) e

-- name: of_units
SELECT {fields}, true AS upstream FROM unnest($5::bigint[], $6::bigint[]) unit (target, pipeline), LATERAL (
    SELECT * FROM visible_edge WHERE target = unit.target AND pipeline = unit.pipeline AND {shown} ORDER BY source
) e

-- name: of_pipeline
SELECT {fields}, true AS upstream FROM (
    SELECT DISTINCT u.asset
    FROM variant v, LATERAL (SELECT asset FROM asset_use WHERE variant = v.id AND flow IS NOT NULL OFFSET 0) u
    WHERE v.pipeline = $5 ORDER BY 1
) written, LATERAL (
    SELECT * FROM visible_edge WHERE target = written.asset AND pipeline = $5 AND {shown} ORDER BY source
) e

-- name: between
SELECT {fields}, true AS upstream FROM visible_edge e WHERE source = $5 AND target = $6 AND {shown}
ORDER BY e.current DESC, e.last_seen DESC, e.pipeline

-- name: with_more
SELECT n.id, a.fqn, a.kind, a.service,
    n.edges_in >= 0 AND EXISTS (SELECT FROM visible_edge WHERE target = n.id AND {shown} OFFSET n.edges_in) AS more_upstream,
    n.edges_out >= 0 AND EXISTS (SELECT FROM visible_edge WHERE source = n.id AND {shown} OFFSET n.edges_out) AS more_downstream
FROM unnest($4::bigint[], $5::integer[], $6::integer[]) n (id, edges_in, edges_out),
    LATERAL (SELECT fqn, kind, service FROM asset WHERE id = n.id OFFSET 0) a
