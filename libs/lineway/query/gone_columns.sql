-- name: is_described_twice
-- This is a part of other queries, about the asset `n.id`. Only an asset that writers or the catalog have described in
-- two ways can have lost a column. Role 1 is a reader's.
(
    SELECT min(said.profile) <> max(said.profile) FROM binding b, LATERAL (
        SELECT profile FROM observation WHERE subject = b.address AND role + 0 <> 1 AND profile + 0 <> 0
        UNION ALL
        SELECT profile FROM catalog_history WHERE subject = b.address
        OFFSET 0
    ) said
    WHERE b.asset = n.id
)

-- name: described_twice
SELECT id FROM unnest($1::bigint[]) n (id) WHERE {is_described_twice}
