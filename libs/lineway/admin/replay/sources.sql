-- name: extent
SELECT coalesce((SELECT coalesce(first_position, position) FROM chunk ORDER BY position LIMIT 1), 0) AS start,
    coalesce((SELECT max(position) + 1 FROM chunk), 0) AS stop

-- name: next_chunks
-- The first chunk at or after the end, $2, may have taken in chunks from before it.
SELECT position, events FROM chunk
WHERE position >= $1 AND position <= (SELECT coalesce(min(position), $2) FROM chunk WHERE position >= $2)
    AND coalesce(first_position, position) < $2
    AND last_time >= coalesce($3::timestamptz, '-infinity') AND first_time < coalesce($4::timestamptz, 'infinity')
ORDER BY position LIMIT $5

-- name: at_times
SELECT position, events FROM chunk
WHERE first_time <= $2 AND last_time >= $1
    AND EXISTS (SELECT FROM unnest($3::timestamptz[]) time WHERE time BETWEEN first_time AND last_time)
