-- name: writes
SELECT unit.target, unit.pipeline, v.last_seen, v.id, v.job, v.first_seen, u.flow
FROM unnest($1::bigint[], $2::bigint[]) unit (target, pipeline),
    LATERAL (
        SELECT variant, flow FROM asset_use WHERE asset = unit.target AND pipeline = unit.pipeline AND flow IS NOT NULL
        OFFSET 0
    ) u,
    LATERAL (SELECT id, job, first_seen, last_seen FROM variant WHERE id = u.variant OFFSET 0) v

-- name: some_writes
SELECT u.asset, u.pipeline, v.last_seen, v.id, v.job, v.first_seen, u.flow
FROM unnest($1::bigint[], $2::bigint[]) wanted (variant, target),
    LATERAL (
        SELECT * FROM asset_use WHERE variant = wanted.variant AND asset = wanted.target AND flow IS NOT NULL OFFSET 0
    ) u,
    LATERAL (SELECT id, job, first_seen, last_seen FROM variant WHERE id = u.variant OFFSET 0) v

-- name: writes_at
-- Where runs have expired, the variant counts as seen throughout their span.
SELECT unit.target, unit.pipeline,
    least($3, greatest(
        (SELECT max(last_time) FROM run WHERE variant = v.id AND last_time <= $3),
        (SELECT last_time FROM run WHERE variant = v.id AND first_time <= $3 ORDER BY first_time DESC, key LIMIT 1),
        CASE WHEN v.kept_first_seen <= $3 THEN v.kept_last_seen END
    )),
    v.id, v.job, v.first_seen, u.flow
FROM unnest($1::bigint[], $2::bigint[]) unit (target, pipeline)
JOIN asset_use u ON u.asset = unit.target AND u.pipeline = unit.pipeline AND u.flow IS NOT NULL
JOIN variant v ON v.id = u.variant AND v.first_seen <= $3

-- name: first_completions
-- The completed run that ended first, and those that retention has kept.
SELECT wanted.id, completion.*
FROM unnest($1::bigint[]) wanted (id), LATERAL (
    (
        SELECT attempt_began(r), last_time FROM run r
        WHERE variant = wanted.id AND state = 1 AND last_time <= $2 ORDER BY last_time LIMIT 1
    )
    UNION ALL
    SELECT kept.* FROM variant v, unnest(v.kept_attempts_began, v.kept_attempts_ended) kept (began, ended)
    WHERE v.id = wanted.id AND kept.ended <= $2
) completion

-- name: next_completions
SELECT probe.variant, completion.*
FROM unnest($1::bigint[], $2::timestamptz[]) probe (variant, after), LATERAL (
    SELECT attempt_began(r), last_time FROM run r
    WHERE variant = probe.variant AND state = 1 AND last_time > probe.after AND last_time <= $3
        AND attempt_began(r) > probe.after
    ORDER BY last_time LIMIT 1
) completion
