-- Most entries are conditions on a row `t`, or parts that those name in braces. `@` stands for
-- Lineway's schema, so that a condition reads the real table and not its mask.

-- name: relations
SELECT c.relnamespace::regnamespace::text AS schema, quote_ident(c.relname) AS name,
    array_agg(quote_ident(a.attname) ORDER BY a.attnum) AS columns,
    array_agg(format_type(a.atttypid, NULL) ORDER BY a.attnum) AS types
FROM pg_class asset
JOIN pg_class c ON (c.relnamespace, c.relowner) = (asset.relnamespace, asset.relowner) AND c.relkind IN ('r', 'p', 'v', 'm')
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE asset.oid = 'asset'::regclass GROUP BY 1, 2

-- name: denied
current_setting('lineway.denied')::integer[]

-- name: asset_mark
-- `+ 0` keeps the setting out of the index condition, so that it is parsed only for the few rows that are marked.
SELECT FROM @.restricted_asset WHERE restriction + 0 = ANY ({denied}) AND asset

-- name: pipeline_mark
SELECT FROM @.restricted_pipeline WHERE restriction + 0 = ANY ({denied}) AND pipeline

-- name: naming_denied
-- This follows a subquery that gives some words. It costs half as much for each row as a call of `restrictions_named`.
given (words), restricted_names_in(words) WHERE restriction + 0 = ANY ({denied}) OFFSET 0

-- name: open_binding
SELECT FROM @.binding b WHERE NOT EXISTS ({asset_mark} = b.asset OFFSET 0) AND address

-- name: asset
EXISTS ({asset_mark} = t.id OFFSET 0)

-- name: of_asset
EXISTS ({asset_mark} = t.asset OFFSET 0)

-- name: edge
EXISTS ({asset_mark} IN (t.source, t.target) OFFSET 0)

-- name: hidden_ends
int8send(CASE WHEN EXISTS ({asset_mark} = t.source OFFSET 0) THEN t.source ELSE 0 END)
|| int8send(CASE WHEN EXISTS ({asset_mark} = t.target OFFSET 0) THEN t.target ELSE 0 END)

-- name: pipeline
EXISTS ({pipeline_mark} = t.id OFFSET 0)

-- name: named_pipeline
-- Few pipelines are hidden, and a read may ask about thousands, so this lets Postgres hash the marks once.
t.id IN (SELECT pipeline FROM @.restricted_pipeline WHERE restriction + 0 = ANY ({denied}))

-- name: of_pipeline
EXISTS ({pipeline_mark} = t.pipeline OFFSET 0)

-- name: address
-- An address that has no asset yet may turn out to be a hidden one's.
NOT EXISTS ({open_binding} = t.id OFFSET 0)

-- name: of_address
NOT EXISTS ({open_binding} = t.subject OFFSET 0)

-- name: tagged_address
NOT EXISTS ({open_binding} = t.address OFFSET 0)

-- name: location
NOT EXISTS ({open_binding} = t.location OFFSET 0)

-- name: job_name
-- Spark and dbt name a job after what it writes, in spellings of their own.
EXISTS (
    SELECT FROM @.asset_use u WHERE variant = t.id AND flow IS NOT NULL AND EXISTS ({asset_mark} = u.asset OFFSET 0) OFFSET 0
) OR EXISTS (SELECT FROM (SELECT words_of(t.job_name) OFFSET 0) {naming_denied})

-- name: variant
run_is_restricted(NULL, t.id, t.pipeline, {denied})

-- name: of_variant
run_is_restricted(NULL, t.variant, t.pipeline, {denied})

-- name: run
run_is_restricted(t.key, t.variant, t.pipeline, {denied})

-- name: observation
-- The subject is an address or a job. An address means nothing without `address` or `binding`, which are masked, so the
-- first case spares most rows any lookup. Version 1 of the evidence does not say which job observed.
CASE
    WHEN t.subject <> t.job AND t.location = 0 AND t.version > 1 THEN false
    WHEN EXISTS ({open_binding} = t.subject OFFSET 0) THEN t.location <> 0 AND {location}
    ELSE coalesce((SELECT bool_or(uses_restricted(id, {denied})) FROM @.variant WHERE job = t.subject), true)
        OR coalesce((SELECT restrictions_named(words_of(body)) && {denied} FROM @.content WHERE id = t.profile), false)
END

-- name: former_name
CASE WHEN t.is_pipeline
    THEN EXISTS ({pipeline_mark} = t.today OFFSET 0) OR restrictions_named(words_of(t.name)) && {denied}
    ELSE EXISTS ({asset_mark} = t.today OFFSET 0)
END

-- name: correction
restrictions_named(words_of(t.description || ' ' || t.reason)) && {denied}
OR EXISTS ({asset_mark} IN (SELECT asset FROM @.binding WHERE address IN (t.subject, t.source)))
OR EXISTS (SELECT FROM @.variant WHERE (job = t.subject OR id = t.subject) AND uses_restricted(id, {denied}, true))

-- name: covered
-- A denied pattern covers all that lies under one of the names `given`.
SELECT FROM @.restriction r, unnest(ARRAY['', '.', '/']) separator
WHERE r.id = ANY ({denied}) AND folded_name(given) || separator LIKE r.like_pattern

-- name: service
EXISTS (SELECT FROM unnest(t.namespaces || t.name) given WHERE EXISTS ({covered}))

-- name: settings
-- This is the value, less the aliases, mappings and rules that hold a hidden name.
(
    SELECT coalesce(jsonb_object_agg(setting.key, CASE jsonb_typeof(setting.value)
        WHEN 'object' THEN (
            SELECT coalesce(jsonb_object_agg(key, value), jsonb_build_object()) FROM jsonb_each(setting.value)
            WHERE NOT restrictions_named(words_of(key || ' ' || value::text)) && {denied}
                AND NOT EXISTS (SELECT FROM unnest(ARRAY[key, value ->> 0]) given WHERE EXISTS ({covered}))
        )
        WHEN 'array' THEN (
            SELECT coalesce(jsonb_agg(value), '[]') FROM jsonb_array_elements(setting.value)
            WHERE NOT restrictions_named(words_of(value::text)) && {denied}
                AND NOT EXISTS (SELECT FROM unnest(ARRAY[value ->> 0]) given WHERE EXISTS ({covered}))
        )
        ELSE setting.value
    END), jsonb_build_object())
    FROM jsonb_each(t.value) setting
)

-- name: deny
SELECT set_config('lineway.denied', $1::integer[]::text, true)
