-- name: save
INSERT INTO asset_state
SELECT $1, mark, $2, $3, $4, $5, $6, $7, $8 FROM activity_mark($1, $2)
ON CONFLICT (asset) DO UPDATE SET (mark, jobs, valid_until, causes, last_write, tell_at, body, schema_changed_at) = (
    excluded.mark, excluded.jobs, excluded.valid_until, excluded.causes, excluded.last_write, excluded.tell_at,
    excluded.body, excluded.schema_changed_at
)

-- name: any_put_off
SELECT EXISTS (SELECT FROM asset_state WHERE tell_at > $1)

-- name: hasten
UPDATE asset_state SET tell_at = $2 WHERE tell_at > $2 AND asset IN (SELECT unnest($1::bigint[]))
