-- The archive is partitioned by arrival, so that retention can drop partitions: see lineway.admin.chunk_partitions.
-- depends: 0025_archive_files 0012_upgrade

-- migrate: apply
-- New chunks go to the default partition, `chunk_open`, unless the range of a closed one holds them. So there is a
-- partition for every time, whatever the clock says and whether or not any process makes new ones.
ALTER TABLE chunk RENAME TO chunk_open;
CREATE TABLE chunk (LIKE chunk_open INCLUDING DEFAULTS INCLUDING STORAGE) PARTITION BY RANGE (arrived);

-- Before Postgres 17, partitions could not share an identity column. No position is ever used twice.
CREATE SEQUENCE chunk_position OWNED BY chunk.position;
SELECT setval('chunk_position', nextval(pg_get_serial_sequence('chunk_open', 'position')), false);
ALTER TABLE chunk_open ALTER position DROP IDENTITY;
ALTER TABLE chunk ALTER position SET DEFAULT nextval('chunk_position');

-- Each partition has indexes of its own, since a unique index on all of them would have to include `arrived`.
ALTER TABLE chunk ATTACH PARTITION chunk_open DEFAULT;

-- These are the closed partitions. Each range begins where the one before it ends.
CREATE TABLE chunk_partition (until timestamptz PRIMARY KEY, name text NOT NULL);

-- This closes `chunk_open`, with a range that covers at least `span` from its oldest chunk, and makes a new one.
-- Writers wait while Postgres checks its rows, but not their bodies, against that range.
CREATE FUNCTION close_chunk_partition(span interval) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    schema text := (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = 'chunk'::regclass);
    since timestamptz := (SELECT coalesce(max(until), '-infinity') FROM chunk_partition);
    oldest timestamptz := (SELECT min(arrived) FROM chunk_open);
    until timestamptz;
    name text;
BEGIN
    -- Chunks from before `since` are there only if the clock was set back. They have to expire first.
    IF oldest IS NULL OR oldest < since THEN
        RETURN;
    END IF;
    LOCK TABLE ONLY chunk, chunk_open;
    until := greatest(oldest + span, (SELECT max(arrived) FROM chunk_open) + interval '1 second');
    name := 'chunk_until_' || to_char(until AT TIME ZONE 'UTC', 'YYYYMMDD_HH24MISS_US');
    ALTER TABLE chunk DETACH PARTITION chunk_open;
    EXECUTE format('ALTER TABLE chunk_open RENAME TO %I', name);
    EXECUTE format('ALTER TABLE chunk ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)', name, since, until);
    EXECUTE format('CREATE TABLE %s.chunk_open (LIKE %I INCLUDING ALL)', schema, name);
    ALTER TABLE chunk ATTACH PARTITION chunk_open DEFAULT;
    INSERT INTO chunk_partition VALUES (until, name);
END
$$;

-- A large archive is closed now, so that this one long check never makes today's writers wait.
SELECT close_chunk_partition('0') WHERE pg_total_relation_size('chunk_open') >= 1 << 30;

-- migrate: rollback
