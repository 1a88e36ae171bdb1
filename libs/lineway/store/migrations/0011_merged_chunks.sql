-- Small chunks of the archive are merged in the background: see lineway.admin.chunk_merging.
-- depends: 0007_rebuild

-- migrate: apply
-- A merged chunk stands for all positions from `first_position` to `position`, and `parts` lists the chunks that it was
-- made of. Both are null in a chunk that is as a writer stored it.
ALTER TABLE chunk ADD first_position bigint, ADD parts bytea;

-- No chunk before `position` is left to merge.
CREATE TABLE chunk_merging (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    position bigint NOT NULL
);
INSERT INTO chunk_merging (position) VALUES (0);

-- migrate: rollback
