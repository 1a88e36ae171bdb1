-- name: settings
WITH changed AS (UPDATE settings SET version = version + 1 RETURNING version)
INSERT INTO work (accepted_at, kind, ids, bulk) SELECT now(), 'settings', ARRAY[version], false FROM changed;
NOTIFY lineway_work, 'false'

-- name: lock
SELECT ARRAY(SELECT id FROM pipeline_lock WHERE id = ANY ($1) FOR UPDATE SKIP LOCKED)
