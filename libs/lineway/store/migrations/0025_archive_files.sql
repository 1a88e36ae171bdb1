-- The events of old chunks can be offloaded to files in S3 or a folder: see lineway.admin.offloading.
-- depends: 0011_merged_chunks

-- migrate: apply
-- A file holds the chunks from `first_position` to `last_position`, of which the newest `arrived` then. Its row is made
-- before it is written, so that a crash leaves no file that nothing knows of. Chunks refer only to a `verified` file.
CREATE TABLE archive_file (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    first_position bigint NOT NULL,
    last_position bigint NOT NULL,
    arrived timestamptz NOT NULL,
    verified boolean NOT NULL DEFAULT false,
    location text NOT NULL,
    name text NOT NULL
);
CREATE INDEX archive_file_verified ON archive_file (verified, arrived);

-- An offloaded chunk has no body. Its events are the bytes from `file_start` to just before `file_end` in `file`,
-- and `senders` lists the token of each.
ALTER TABLE chunk ALTER body DROP NOT NULL, ADD file bigint, ADD file_start bigint, ADD file_end bigint, ADD senders bytea;

-- migrate: rollback
