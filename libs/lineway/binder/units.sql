-- name: weigh
-- Only a unit that keeps its job edges can be revised from a time on; any other is derived from the beginning, $4.
-- The other columns give the write that was the newest when the unit was last derived.
SELECT wanted.target, wanted.pipeline, revision.since, u.variant, u.job, u.last_seen AS first_seen, u.last_seen, u.flow,
    u.target IS NOT NULL OR EXISTS (SELECT FROM edge WHERE target = wanted.target AND pipeline = wanted.pipeline OFFSET 0)
        AS has_rows,
    4 + (
        SELECT coalesce(sum(2 + shared_inputs + octet_length(flow) / 100), 0)::bigint FROM (
            SELECT shared_inputs, flow FROM asset_use
            WHERE asset = wanted.target AND pipeline = wanted.pipeline AND flow IS NOT NULL AND dated >= revision.since
            LIMIT 15000
        ) writes
    ) AS weight
FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[]) wanted (target, pipeline, since)
LEFT JOIN LATERAL (SELECT * FROM unit WHERE target = wanted.target AND pipeline = wanted.pipeline OFFSET 0) u ON true,
LATERAL (SELECT CASE WHEN u.flow IS NULL THEN $4::timestamptz ELSE wanted.since END AS since) revision
