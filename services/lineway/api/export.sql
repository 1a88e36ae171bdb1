-- name: assets
SELECT fqn, kind FROM visible_asset ORDER BY fqn COLLATE "C", kind

-- name: asset_keys
SELECT id, fqn, kind, service FROM visible_asset ORDER BY fqn COLLATE "C", kind

-- name: pipelines
SELECT fqn, namespace, name FROM named_pipeline WHERE id IN (SELECT id FROM visible_pipeline) ORDER BY label COLLATE "C", id

-- name: runs
SELECT namespace, run_id AS "runId", shown_state AS state FROM visible_run WHERE state IS NOT NULL ORDER BY key

-- name: run_keys
SELECT key FROM visible_run WHERE state IS NOT NULL ORDER BY key

-- name: edges
SELECT s.fqn AS source, t.fqn AS target, p.fqn AS pipeline, e.current, e.first_seen, e.last_seen,
    CASE WHEN NOT e.current THEN e.superseded_at END AS superseded_at, e.columns, e.basis,
    e.source AS source_id, e.target AS target_id
FROM visible_edge e
JOIN asset s ON s.id = e.source
JOIN asset t ON t.id = e.target
JOIN named_pipeline p ON p.id = e.pipeline
ORDER BY t.fqn_key, s.fqn_key, t.fqn COLLATE "C", s.fqn COLLATE "C", p.id
