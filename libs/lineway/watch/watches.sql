-- name: add
INSERT INTO watch (channel, kind, subject, label, made_by) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (kind, subject, label, channel) DO UPDATE SET made_by = watch.made_by RETURNING id

-- name: address
SELECT lasting_address($1)

-- name: list
-- A restricted caller finds no binding or pipeline for what is hidden, and so does not see its watches.
SELECT * FROM (
    SELECT id, channel, made_by, kind, CASE kind
        WHEN 'asset' THEN (SELECT fqn FROM asset WHERE id = (SELECT asset FROM binding WHERE address = subject))
        WHEN 'pipeline' THEN (SELECT fqn FROM named_pipeline WHERE id = (
            SELECT id FROM pipeline WHERE id = coalesce((SELECT pipeline FROM variant WHERE unruled = subject LIMIT 1), subject)
        ))
        ELSE label
    END AS name
    FROM watch WHERE id = coalesce($1, id)
) named WHERE name IS NOT NULL ORDER BY id

-- name: drop_deadline
DELETE FROM deadline WHERE address IN (SELECT address FROM binding WHERE asset = $1)

-- name: look_again
INSERT INTO asset_state (asset, mark, jobs, valid_until, causes, body) VALUES ($1, 0, '{}', '-infinity', '{}', '')
ON CONFLICT (asset) DO UPDATE SET valid_until = excluded.valid_until
