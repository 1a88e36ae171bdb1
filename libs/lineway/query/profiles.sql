-- name: of_assets
SELECT b.asset AS subject, c.body
FROM binding b,
    LATERAL (SELECT profile, last_seen FROM observation WHERE subject = b.address OFFSET 0) o,
    LATERAL (SELECT body FROM content WHERE id = o.profile OFFSET 0) c
WHERE b.asset = ANY ($1)
ORDER BY (SELECT registered FROM address WHERE id = b.address) DESC, o.last_seen, o.profile

-- name: of_jobs
SELECT o.subject, c.body
FROM observation o, LATERAL (SELECT body FROM content WHERE id = o.profile OFFSET 0) c
WHERE o.subject = ANY ($1) ORDER BY o.last_seen, o.profile
