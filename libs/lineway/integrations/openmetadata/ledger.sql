-- name: prepare
-- Compiling `find_changes` would take longer than running it. The column `claim` holds an encoded OwnedRecord.
SET jit = off;
CREATE TEMPORARY TABLE container (uri text, fqn text NOT NULL);
CREATE INDEX ON container USING hash (uri);
CREATE TEMPORARY TABLE gone_column (asset bigint PRIMARY KEY, names text[] NOT NULL);
CREATE TEMPORARY TABLE change (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    pair uuid, source text, target text, fingerprint uuid, claim bytea, kinds text[], in_catalog boolean[],
    pipeline_namespaces text[], pipeline_names text[], columns bytea[], gone text[], query bytea
)

-- name: register_publisher
INSERT INTO publisher_state (url) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET url = $1, outage = NULL

-- name: graph_version
SELECT passes, EXISTS (SELECT FROM publication WHERE retry_at <= now()) AS retries_due FROM binder_state

-- name: assets
SELECT ARRAY(SELECT id FROM asset WHERE id > $1 ORDER BY id LIMIT $2)

-- name: find_changes
-- The pipeline that began to write the pair last comes first: unlike the last to run, it does not change every hour.
-- Withdrawals come first, because an old name and a new one may be one entity in OpenMetadata.
WITH pairs AS (
    SELECT e.source, e.target,
        array_agg(p.namespace ORDER BY e.first_seen DESC, p.id) AS namespaces,
        array_agg(p.name ORDER BY e.first_seen DESC, p.id) AS names,
        array_agg(e.columns ORDER BY e.first_seen DESC, p.id) AS columns,
        (array_agg(e.variant ORDER BY e.first_seen DESC, p.id))[1] AS variant,
        bool_or(e.last_seen > supersede_horizon()) AS ahead
    FROM visible_edge e JOIN pipeline p ON p.id = e.pipeline
    -- OpenMetadata knows nothing of Lineway's groups, so it gets only what everyone may see.
    WHERE e.current AND NOT EXISTS (SELECT FROM restricted_asset WHERE asset = e.source)
        AND NOT EXISTS (SELECT FROM restricted_asset WHERE asset = e.target)
        AND NOT EXISTS (SELECT FROM restricted_pipeline WHERE pipeline = e.pipeline)
    GROUP BY e.target, e.source
), wanted AS (
    SELECT md5(ROW(s.kind, s.fqn, t.kind, t.fqn)::text)::uuid AS pair, s.fqn AS source, t.fqn AS target,
        ARRAY[s.kind, t.kind] AS kinds, ARRAY[s.catalog_profile, t.catalog_profile] AS profiles,
        namespaces, names, columns, ahead, (SELECT names FROM gone_column WHERE asset = t.id) AS gone,
        CASE WHEN NOT EXISTS (SELECT FROM restriction)
            OR NOT uses_restricted(pairs.variant, ARRAY(SELECT id FROM restriction))
        THEN coalesce(
            (SELECT query FROM run WHERE run.variant = pairs.variant ORDER BY last_time DESC LIMIT 1),
            (SELECT kept_query FROM variant WHERE id = pairs.variant)
        ) END AS query
    FROM pairs JOIN asset s ON s.id = pairs.source JOIN asset t ON t.id = pairs.target
    -- OpenMetadata's dashboards come from its own connectors, under names that no event gives.
    WHERE t.kind <> 'dashboard' AND s.kind <> 'dashboard'
), marked AS MATERIALIZED (
    -- MATERIALIZED computes each hash only once. A query's first eight bytes are the time of its run.
    -- A change of restrictions may withhold the query's text, so it changes every hash.
    SELECT *, md5(
        concat(ROW(context, profiles, namespaces, names, columns, ahead, substr(query, 9)), gone)
    )::uuid AS fingerprint
    FROM wanted, concat($1::text, (SELECT string_agg(id::text, ',' ORDER BY id) FROM restriction)) context
)
INSERT INTO change (
    pair, source, target, fingerprint, claim, kinds, in_catalog, pipeline_namespaces, pipeline_names, columns, gone, query
)
SELECT pair, coalesce(w.source, p.source), coalesce(w.target, p.target), w.fingerprint, p.claim, kinds,
    ARRAY[profiles[1] IS NOT NULL, profiles[2] IS NOT NULL], namespaces, names, columns, gone, query
FROM marked w FULL JOIN publication p USING (pair)
WHERE $2 OR p.fingerprint IS DISTINCT FROM coalesce(w.fingerprint, $4) OR p.retry_at <= now() OR ($3 AND p.retry_at IS NOT NULL)
ORDER BY w.fingerprint IS NOT NULL, w.target, w.source

-- name: next_changes
-- A batch holds withdrawals or the rest, never both.
WITH batch AS (SELECT * FROM change WHERE number > $1 ORDER BY number LIMIT $2)
SELECT * FROM batch
WHERE (fingerprint IS NULL) = (SELECT fingerprint IS NULL FROM batch ORDER BY number LIMIT 1) ORDER BY number

-- name: query_texts
SELECT id, text FROM query
WHERE id = ANY ($1) AND (NOT EXISTS (SELECT FROM restriction) OR restrictions_named(words_of(text)) = '{}')

-- name: record_intent
INSERT INTO publication (pair, source, target, claim) SELECT * FROM unnest($1::uuid[], $2::text[], $3::text[], $4::bytea[])
ON CONFLICT (pair) DO UPDATE SET claim = excluded.claim, fingerprint = NULL

-- name: record_results
WITH forgotten AS (
    DELETE FROM publication WHERE pair = ANY ($2)
), counted AS (
    UPDATE publisher_state SET pending = $3
)
INSERT INTO publication SELECT * FROM unnest($1::publication[])
ON CONFLICT (pair) DO UPDATE SET (fingerprint, claim, reason, message, retry_at) = (
    excluded.fingerprint, excluded.claim, excluded.reason, excluded.message, excluded.retry_at
)

-- name: finish
UPDATE publisher_state SET position = $1, finished_at = now(), pending = 0
