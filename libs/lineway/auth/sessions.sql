-- name: prune
DELETE FROM session WHERE id IN (
    SELECT id FROM session
    WHERE expires_at <= now()
        OR id IN (SELECT id FROM session WHERE person = $1 OR token = $2 ORDER BY expires_at DESC OFFSET $3)
    FOR UPDATE SKIP LOCKED
)

-- name: start
INSERT INTO session (id, person, token, expires_at) VALUES ($1, $2, $3, now() + $4)

-- name: end
DELETE FROM session WHERE id IN ($1, $2)

-- name: find
SELECT s.token, p.id, p.issuer, p.name, p.groups
FROM session s LEFT JOIN person p ON p.id = s.person
WHERE s.id IN ($1, $2) AND s.expires_at > now() AND (s.token IS NOT NULL OR p.confirmed_until > now())
