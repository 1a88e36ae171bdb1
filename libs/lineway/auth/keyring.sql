-- name: tokens
-- This is read every second, so it leaves out the personal tokens that ended long ago, of which there are ever more.
SELECT * FROM token WHERE person IS NULL OR least(expires_at, revoked_at) > now() - interval '7 days'

-- name: people
SELECT id, issuer, name, groups, confirmed_until FROM person WHERE id = ANY($1)

-- name: settings
SELECT version, value -> 'enabled' IS DISTINCT FROM 'false' AS enabled FROM settings
