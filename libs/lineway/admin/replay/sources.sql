-- name: extent
SELECT coalesce(min(position), 0), coalesce(max(position) + 1, 0) FROM chunk

-- name: next_chunks
SELECT position, events FROM chunk
WHERE position >= $1 AND position < $2
    AND last_time >= coalesce($3::timestamptz, '-infinity') AND first_time < coalesce($4::timestamptz, 'infinity')
ORDER BY position LIMIT $5

-- name: of_runs
SELECT position, events FROM chunk WHERE runs && $1::bigint[]

-- name: at_times
SELECT position, events FROM chunk
WHERE first_time <= $2 AND last_time >= $1
    AND EXISTS (SELECT FROM unnest($3::timestamptz[]) time WHERE time BETWEEN first_time AND last_time)

-- name: bodies
SELECT position, arrived, body FROM chunk WHERE position = ANY ($1) ORDER BY position
