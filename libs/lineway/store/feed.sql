-- name: note
INSERT INTO new_change (type, assets, names, detail)
SELECT $1, ARRAY[id], jsonb_build_object(id, (SELECT fqn FROM asset WHERE id = new.id)), detail
FROM unnest($2::bigint[], $3::jsonb[]) new (id, detail)

-- name: read
-- No row holds more than 2,000 changes. `hidden` lists the ids that one of the restrictions $3 covers. An asset that was
-- gone before a restriction was made has no mark, so its name is matched too.
SELECT f.*, (SELECT body FROM content WHERE id = (detail ->> 'report')::bigint) AS report,
    CASE WHEN $3::integer[] <> '{}' THEN ARRAY(
        SELECT key::bigint FROM jsonb_each_text(names)
        WHERE EXISTS (SELECT FROM restricted_asset WHERE asset = key::bigint AND restriction = ANY ($3))
            OR EXISTS (SELECT FROM restriction WHERE id = ANY ($3) AND folded_name(value) LIKE like_pattern)
            OR key::bigint = ANY (pipelines) AND restrictions_named(words_of(value)) && $3
    ) END AS hidden,
    $3 <> '{}' AND (restrictions_named(words_of(detail::text)) && $3 OR run IS NOT NULL AND coalesce((
        SELECT run_is_restricted(key, variant, pipeline, $3) OR restrictions_named(words_of(
            (SELECT job_name FROM variant WHERE id = r.variant)
        )) && $3
        FROM run r WHERE key = f.run
    ), true)) AS all_hidden
FROM feed f WHERE position > $1 AND position < $1 + $2 + 2000
    AND position - greatest(cardinality(assets), 1) < $1 + $2
ORDER BY position

-- name: expire
-- Only the start of the feed goes, so what is left has no hole.
WITH oldest AS (
    SELECT position, bool_and(at < now() - $1::interval) OVER (ORDER BY position) AS expired
    FROM (SELECT position, at FROM feed ORDER BY position LIMIT 5000) first_rows
), deleted AS (
    DELETE FROM feed WHERE position <= (SELECT max(position) FROM oldest WHERE expired) RETURNING position
)
UPDATE feed_state SET expired = (SELECT max(position) FROM deleted) WHERE EXISTS (SELECT FROM deleted) RETURNING true

-- name: denied
SELECT ARRAY(SELECT id FROM restriction WHERE NOT groups && $1::text[])
