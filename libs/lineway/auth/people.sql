-- name: is_name_taken
SELECT EXISTS (SELECT FROM person WHERE name = $3 AND (issuer, subject) <> ($1, $2))

-- name: admit
INSERT INTO person (issuer, subject, name, groups, refresh_token, confirmed_until, refresh_at)
VALUES ($1, $2, $3, $4, $5, now() + $6, now() + $7)
ON CONFLICT (issuer, subject) DO UPDATE
SET name = excluded.name, groups = excluded.groups, refresh_token = excluded.refresh_token, signed_in_at = now(),
    confirmed_until = excluded.confirmed_until, refresh_at = excluded.refresh_at
RETURNING id, issuer, name, groups

-- name: list
SELECT id, issuer, subject, name, groups, signed_in_at, confirmed_until > now() AS confirmed,
    (SELECT count(*) FROM session WHERE person = p.id AND expires_at > now()) AS sessions,
    (SELECT count(*) FROM token WHERE person = p.id AND least(expires_at, revoked_at) > now()) AS tokens
FROM person p WHERE id = coalesce($1, id) ORDER BY name

-- name: end_sessions
DELETE FROM session WHERE person = $1

-- name: revoke_tokens
UPDATE token SET revoked_at = now() WHERE person = $1 AND least(expires_at, revoked_at) > now()

-- name: take_due
-- A refresh token may be good for one use only, so moving `refresh_at` keeps other processes from these people.
WITH due AS MATERIALIZED (
    SELECT id FROM person p
    WHERE issuer = $1 AND refresh_token IS NOT NULL AND refresh_at <= now() AND (
        EXISTS (SELECT FROM session WHERE person = p.id AND expires_at > now())
        OR EXISTS (SELECT FROM token WHERE person = p.id AND least(expires_at, revoked_at) > now())
    )
    ORDER BY refresh_at LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED
)
UPDATE person SET refresh_at = now() + $2 FROM due WHERE person.id = due.id RETURNING person.*

-- name: confirm
UPDATE person SET refresh_token = $3, groups = $4, confirmed_until = now() + $5
WHERE id = $1 AND refresh_token = $2 RETURNING true

-- name: keep_token
UPDATE person SET refresh_token = $3 WHERE id = $1 AND refresh_token = $2

-- name: unconfirm
UPDATE person SET refresh_token = NULL, confirmed_until = now() WHERE id = $1 AND refresh_token = $2 RETURNING true
