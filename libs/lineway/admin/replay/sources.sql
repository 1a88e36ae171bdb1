-- name: extent
SELECT coalesce(min(position), 0) AS start, coalesce(max(position) + 1, 0) AS stop FROM chunk

-- name: next_chunks
SELECT position, events FROM chunk
WHERE position >= $1 AND position < $2
    AND last_time >= coalesce($3::timestamptz, '-infinity') AND first_time < coalesce($4::timestamptz, 'infinity')
ORDER BY position LIMIT $5

-- name: at_times
SELECT position, events FROM chunk
WHERE first_time <= $2 AND last_time >= $1
    AND EXISTS (SELECT FROM unnest($3::timestamptz[]) time WHERE time BETWEEN first_time AND last_time)
