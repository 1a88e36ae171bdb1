-- name: before_a_change
-- The first lock holds up no writer, so it can wait the second that autovacuum takes to give way.
SET LOCAL lock_timeout = '5s'; LOCK TABLE chunk IN SHARE UPDATE EXCLUSIVE MODE; SET LOCAL lock_timeout = '200ms';

-- name: close
SELECT close_chunk_partition('{seconds:f} seconds')

-- name: expired
SELECT ARRAY(SELECT name FROM chunk_partition WHERE until <= $1 ORDER BY until)

-- name: drop
DELETE FROM chunk_partition WHERE name = '{name}'; DROP TABLE {name}

-- name: may_wait
SELECT EXISTS (SELECT FROM chunk_partition WHERE until > $1 AND until <= $1::timestamptz + $2::interval)
