-- name: last_actor
-- This gives whoever last changed the entry $2 of the setting $1.
SELECT actor FROM audit, LATERAL (SELECT detail -> $1 -> 'before' AS old, detail -> $1 -> 'after' AS new) setting
WHERE action = 'settings.change' AND (old ? $2 <> new ? $2 OR old -> $2 <> new -> $2)
ORDER BY id DESC LIMIT 1
