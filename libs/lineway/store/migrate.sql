-- name: installation
-- `schema` is where the search path leads to Lineway's tables, if they exist. The history of migrations is beside
-- them, except that version 0.1.0 kept it in `public` whatever their schema.
WITH found AS (
    SELECT (SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass('consumer_offset')) AS schema
)
SELECT schema, CASE WHEN schema IS NOT NULL THEN
    CASE WHEN to_regclass(schema || '._pogo_migration') IS NULL THEN 'public' ELSE schema END || '._pogo_migration'
END AS history
FROM found

-- name: server
SELECT current_setting('server_version_num')::int / 10000 AS version,
    quote_ident(current_user) AS role, quote_ident(current_database()) AS database,
    has_database_privilege(current_database(), 'TEMPORARY') AS may_make_temporary_tables,
    (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm') AS trigram_schema

-- name: schema_for_new_tables
-- This is the first schema of the search path, which may not exist yet. The default path is "$user", public: there
-- it is `public` if the role has no schema and may make tables in that one.
WITH path AS (
    SELECT substring(current_setting('search_path') FROM '^\s*("(?:[^"]|"")+"|[^\s,"]+)') AS first
)
SELECT CASE
    WHEN btrim(first, '"') <> '$user' THEN quote_ident((parse_ident(first))[1])
    WHEN has_schema_privilege(current_schema(), 'CREATE') THEN quote_ident(current_schema())
    WHEN first IS NOT NULL THEN quote_ident(current_user)
END
FROM path

-- name: make_history
-- These are the columns of pogo's own table. pogo cannot keep that table outside `public`, so Lineway writes it.
CREATE TABLE IF NOT EXISTS _pogo_migration (
    migration_hash varchar(64), migration_id varchar(255), applied timestamptz, schema_name varchar(64),
    PRIMARY KEY (migration_hash, schema_name)
)
