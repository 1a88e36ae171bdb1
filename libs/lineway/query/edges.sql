-- The first five are parts, which the others name in braces.

-- name: shown
-- `last_seen` may cost a lookup, which the test of `first_seen` nearly always spares.
first_seen <= $1 AND (first_seen >= $2 OR last_seen >= $2) AND (superseded_at IS NULL OR superseded_at > $3)

-- name: column_fields
-- Only the first $4 bytes of column lineage come along. The query `columns` fetches the rest when it is needed.
CASE WHEN sum(octet_length(e.columns)) OVER (ROWS UNBOUNDED PRECEDING) < $4::bigint THEN e.columns END AS columns,
octet_length(e.columns) AS column_bytes, e.untraced, e.variant

-- name: no_columns
NULL::bytea AS columns, $4::bigint AS column_bytes, ''::bytea AS untraced, 0 AS variant

-- name: found_without_columns
-- This takes the place of `found.*`, because Postgres works out every column of a union, even one that nothing reads.
found.target, found.pipeline, found.source, found.first_seen, found.last_seen, found.superseded_at,
found.coverage, found.basis, found.contested

-- name: fields
e.target, e.pipeline AS pipeline_id, e.source, e.first_seen, e.last_seen, e.superseded_at, e.coverage,
e.basis, e.contested AS may_have_gaps, (SELECT fqn FROM named_pipeline WHERE id = e.pipeline) AS pipeline,
{column_fields}

-- name: beside
-- Each asset's edges come in the order of an index, so an asset with very many is read only up to the limit.
SELECT {fields}, e.upstream FROM (
    SELECT found.*, true AS upstream FROM unnest($6::bigint[]) near (id), LATERAL (
        SELECT * FROM visible_edge WHERE target = near.id AND {shown} ORDER BY pipeline, source LIMIT $5
    ) found
    UNION ALL
    SELECT found.*, false FROM unnest($7::bigint[]) near (id), LATERAL (
        SELECT * FROM visible_edge WHERE source = near.id AND {shown} ORDER BY target, pipeline LIMIT $5
    ) found
    LIMIT $5
) e

-- name: citing
-- This is like `beside`, but leaves out the edges from $7 that are traced whole and match none of that source's patterns
-- in $8. So the column lineage of a hub's many consumers is searched here, and only what matches is sent and decoded.
SELECT {fields}, e.upstream FROM (
    SELECT found.*, true AS upstream FROM unnest($6::bigint[]) near (id), LATERAL (
        SELECT * FROM visible_edge WHERE target = near.id AND {shown} ORDER BY pipeline, source LIMIT $5
    ) found
    UNION ALL
    SELECT found.*, false
    FROM (SELECT id, string_to_array(patterns, ',') FROM unnest($7::bigint[], $8::text[]) given (id, patterns) OFFSET 0)
        near (id, patterns), LATERAL (
        SELECT * FROM visible_edge WHERE source = near.id AND {shown} AND (
            near.patterns IS NULL OR coverage < 2 OR untraced <> '' OR (contested AND $1 < now())
            OR lower(encode(columns, 'escape') COLLATE "C") LIKE ANY (near.patterns)
        )
        ORDER BY target, pipeline LIMIT $5
    ) found
    LIMIT $5
) e

-- name: of_units
SELECT {fields}, true AS upstream FROM unnest($6::bigint[], $7::bigint[]) unit (target, pipeline), LATERAL (
    SELECT * FROM visible_edge WHERE target = unit.target AND pipeline = unit.pipeline AND {shown} ORDER BY source
) e
LIMIT $5

-- name: of_pipeline
SELECT {fields}, true AS upstream FROM (
    SELECT DISTINCT u.asset
    FROM variant v, LATERAL (SELECT asset FROM asset_use WHERE variant = v.id AND flow IS NOT NULL OFFSET 0) u
    WHERE v.pipeline = $6 ORDER BY 1
) written, LATERAL (
    SELECT * FROM visible_edge WHERE target = written.asset AND pipeline = $6 AND {shown} ORDER BY source
) e
LIMIT $5

-- name: between
SELECT {fields}, true AS upstream FROM visible_edge e WHERE source = $6 AND target = $7 AND {shown}
ORDER BY e.current DESC, e.last_seen DESC, e.pipeline LIMIT $5

-- name: columns
SELECT e.* FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) wanted (target, pipeline, source), LATERAL (
    SELECT target, pipeline, source, columns FROM edge
    WHERE target = wanted.target AND pipeline = wanted.pipeline AND source = wanted.source OFFSET 0
) e

-- name: with_more
SELECT n.id, a.fqn, a.kind, a.service,
    n.edges_in >= 0 AND EXISTS (SELECT FROM visible_edge WHERE target = n.id AND {shown} OFFSET n.edges_in) AS more_upstream,
    n.edges_out >= 0 AND EXISTS (SELECT FROM visible_edge WHERE source = n.id AND {shown} OFFSET n.edges_out) AS more_downstream,
    false AS described_twice
FROM unnest($4::bigint[], $5::integer[], $6::integer[]) n (id, edges_in, edges_out),
    LATERAL (SELECT fqn, kind, service FROM asset WHERE id = n.id OFFSET 0) a
