-- name: writes
-- `dated` lets the index find the recent writes. It is infinite wherever it is not kept up to date.
SELECT unit.target, unit.pipeline, v.id AS variant, v.job, v.first_seen, v.last_seen, u.flow
FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[]) unit (target, pipeline, since),
    LATERAL (
        SELECT variant, flow FROM asset_use
        WHERE asset = unit.target AND pipeline = unit.pipeline AND flow IS NOT NULL AND dated >= unit.since OFFSET 0
    ) u,
    LATERAL (SELECT id, job, first_seen, last_seen FROM variant WHERE id = u.variant AND last_seen >= unit.since OFFSET 0) v

-- name: writes_at
-- A run that was under way at $3 is among the next to end, or is the last to have begun. Where runs have expired, the
-- variant counts as seen throughout their span.
SELECT unit.target, unit.pipeline, v.id AS variant, v.job, v.first_seen, u.flow,
    least($3, greatest(
        (SELECT max(last_time) FROM run WHERE variant = v.id AND last_time <= $3),
        (SELECT last_time FROM run WHERE variant = v.id AND first_time <= $3 ORDER BY first_time DESC, key LIMIT 1),
        (
            SELECT max(last_time) FROM (
                SELECT first_time, last_time FROM run WHERE variant = v.id AND last_time > $3 ORDER BY last_time LIMIT 100
            ) next_to_end WHERE first_time <= $3
        ),
        CASE WHEN v.kept_first_seen <= $3 THEN v.kept_last_seen END
    )) AS last_seen
FROM unnest($1::bigint[], $2::bigint[]) unit (target, pipeline)
JOIN asset_use u ON u.asset = unit.target AND u.pipeline = unit.pipeline AND u.flow IS NOT NULL
JOIN variant v ON v.id = u.variant AND v.first_seen <= $3

-- name: lone_writes
SELECT target, pipeline, max(last_seen), max(variant) FROM ({writes}) writes GROUP BY 1, 2 HAVING count(*) = 1

-- name: resumed
-- This gives the start of the first run that ended after each deletion. That run is the next to begin, or was under way
-- and so is among the next to end. If it has expired, the variant counts as seen from the deletion on.
SELECT * FROM (
    SELECT variant, deleted_at, least(
        (SELECT min(first_time) FROM run WHERE variant = probe.variant AND first_time > deleted_at),
        (
            SELECT min(first_time) FROM (
                SELECT first_time FROM run WHERE variant = probe.variant AND last_time > deleted_at ORDER BY last_time LIMIT 100
            ) next_to_end
        ),
        (SELECT greatest(kept_first_seen, deleted_at) FROM variant WHERE id = probe.variant AND kept_last_seen > deleted_at)
    ) AS first_seen
    FROM unnest($1::bigint[], $2::timestamptz[]) probe (variant, deleted_at) OFFSET 0
) found
WHERE first_seen IS NOT NULL

-- name: first_completions
-- `ROW(r.*)` is spelled out because, for a restricted caller, `run` is a view whose rows have a type of their own.
-- This gives the completed run that ended first, and those that retention has kept. A run that ended after the variant
-- was `last_seen` is still in the binder's queue, or lies after the time that a read asks about.
SELECT wanted.variant, completion.*
FROM unnest($1::bigint[], $2::timestamptz[]) wanted (variant, last_seen), LATERAL (
    (
        SELECT attempt_began(ROW(r.*)), last_time AS ended FROM run r
        WHERE variant = wanted.variant AND state = 1 AND last_time <= wanted.last_seen ORDER BY last_time LIMIT 1
    )
    UNION ALL
    SELECT kept.* FROM variant v, unnest(v.kept_attempts_began, v.kept_attempts_ended) kept (began, ended)
    WHERE v.id = wanted.variant AND kept.ended <= wanted.last_seen
) completion

-- name: next_completions
SELECT probe.variant, completion.*
FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[]) probe (variant, last_seen, after), LATERAL (
    SELECT attempt_began(ROW(r.*)), last_time AS ended FROM run r
    WHERE variant = probe.variant AND state = 1 AND last_time > probe.after AND last_time <= probe.last_seen
        AND attempt_began(ROW(r.*)) > probe.after
    ORDER BY last_time LIMIT 1
) completion
