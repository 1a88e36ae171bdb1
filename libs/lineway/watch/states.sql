-- name: save
INSERT INTO asset_state
SELECT $1, mark, $2, $3, $4, $5, $6, $7 FROM activity_mark($1, $2)
ON CONFLICT (asset) DO UPDATE SET (mark, jobs, valid_until, causes, last_write, tell_at, body) = (
    excluded.mark, excluded.jobs, excluded.valid_until, excluded.causes, excluded.last_write, excluded.tell_at, excluded.body
)
