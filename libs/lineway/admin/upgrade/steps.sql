-- name: lock
SELECT pg_try_advisory_lock(hashtext('lineway.upgrade'))

-- name: pages
SELECT pg_relation_size($1::text::regclass) / current_setting('block_size')::int

-- name: queued_before
SELECT EXISTS (SELECT FROM work WHERE accepted_at <= $1)
