-- name: channels
SELECT c.name, c.groups FROM watch w JOIN channel c ON c.name = w.channel WHERE (w.kind, w.subject, w.label) = ('tag', 0, $1)

-- name: hidden
SELECT ARRAY(SELECT asset FROM restricted_asset WHERE asset = ANY ($1) AND restriction = ANY ($2))
