-- name: troubles
-- Most installations have none of these, so one round trip says which are worth looking into. Work counts at once if it
-- moves existing edges, because the graph is torn while they move. Other work counts only when it is older than $1.
SELECT EXISTS (SELECT FROM dead_letter_names) AS dead_letters,
    EXISTS (SELECT FROM variant WHERE set_aside) AS set_aside,
    EXISTS (SELECT FROM refused_symlink) AS refused_symlinks,
    EXISTS (SELECT FROM asset WHERE waiting) AS waiting,
    EXISTS (SELECT FROM work WHERE accepted_at < now() - $1::interval) AS behind,
    EXISTS (
        SELECT FROM work
        WHERE kind IN ('settings', 'leaf', 'asset', 'corrected', 'retraction') OR (bulk AND kind IN ('address', 'flow'))
            OR (kind IN ('flow', 'unit') AND EXISTS (SELECT FROM asset WHERE fqn_key = 0))
    ) AS changing

-- name: refused_symlinks
-- A reader's symlink bears on the table that it would rename. A tangled one bears on both of its ends.
SELECT DISTINCT b.asset, r.reason FROM refused_symlink r, LATERAL (
    SELECT r.location AS address
    UNION SELECT subject FROM observation WHERE location = r.location AND location <> 0 AND r.reason <> $1
) linked, LATERAL (SELECT asset FROM binding WHERE address = linked.address OFFSET 0) b

-- name: waiting
SELECT near.id AS asset FROM unnest($1::bigint[]) near (id)
WHERE EXISTS (
    SELECT FROM edge
    WHERE source = near.id AND waiting AND NOT suppressed AND (superseded_at IS NULL OR superseded_at > supersede_horizon())
    OFFSET 0
)
