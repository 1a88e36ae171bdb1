-- name: last_file
SELECT location, name, last_position FROM archive_file WHERE verified ORDER BY id DESC LIMIT 1

-- name: unverified
SELECT id, name FROM archive_file WHERE NOT verified AND location = $1

-- name: due
-- Returns the next file's chunks: from position $1, up to the first that is too young or of another day. Merging has
-- passed them, so no chunk can still appear among them. Age counts in whole hours, which keeps files from being tiny.
SELECT position, arrived, events, body FROM (
    SELECT *, sum(octet_length(body)) OVER so_far - octet_length(body) AS bytes_before,
        max(arrived) OVER so_far AS newest, first_value(arrived) OVER so_far AS first
    FROM (
        SELECT position, arrived, events, body FROM chunk
        WHERE position >= $1 AND position < (SELECT position FROM chunk_merging) AND body IS NOT NULL
        ORDER BY position LIMIT $3
    ) next
    WINDOW so_far AS (ORDER BY position)
) sized
WHERE bytes_before < $4 AND newest < date_trunc('hour', now() - $2::interval)
    AND date_trunc('day', newest, 'UTC') = date_trunc('day', first, 'UTC')
ORDER BY position

-- name: announce
INSERT INTO archive_file (first_position, last_position, arrived, location, name) VALUES ($1, $2, $3, $4, $5) RETURNING id

-- name: let_go
-- Nothing happens unless every chunk is as it was read. One that has taken in others has more events.
WITH unchanged AS MATERIALIZED (
    SELECT framed.* FROM unnest($2::bigint[], $3::integer[], $4::bigint[], $5::bigint[], $6::bytea[])
        framed (position, events, file_start, file_end, senders)
    JOIN chunk USING (position, events) WHERE body IS NOT NULL FOR UPDATE OF chunk SKIP LOCKED
), file AS (
    UPDATE archive_file SET verified = true
    WHERE id = $1 AND (SELECT count(*) FROM unchanged) = cardinality($2::bigint[]) RETURNING id
), emptied AS (
    UPDATE chunk SET body = NULL, file = file.id, file_start = u.file_start, file_end = u.file_end, senders = u.senders
    FROM unchanged u, file WHERE chunk.position = u.position
)
SELECT true FROM file
