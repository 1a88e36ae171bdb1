-- Restrictions, and the marks on what they hide. lineway.query.masks keeps marked things from restricted callers.
-- depends: 0014_impact 0016_sql

-- migrate: apply
-- Patterns and names are compared in this form.
CREATE FUNCTION folded_name(name text) RETURNS text LANGUAGE sql IMMUTABLE RETURN lower(replace(name, '"', ''));

CREATE TABLE restriction (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    assets text NOT NULL UNIQUE,
    groups text[] NOT NULL,
    like_pattern text GENERATED ALWAYS AS (
        replace(regexp_replace(folded_name(assets), '[\\%_]', '\\\&', 'g'), '*', '%')
    ) STORED
);

-- A mark lasts as long as its restriction, so no later change of names uncovers anything.
CREATE TABLE restricted_asset (
    asset bigint,
    restriction integer REFERENCES restriction ON DELETE CASCADE,
    PRIMARY KEY (asset, restriction)
);
CREATE TABLE restricted_pipeline (
    pipeline bigint,
    restriction integer REFERENCES restriction ON DELETE CASCADE,
    PRIMARY KEY (pipeline, restriction)
);

-- `name` is a restricted asset's own name, as words with single spaces between them. `ending` is its last two words.
CREATE TABLE restricted_name (
    ending text COLLATE "C",
    name text COLLATE "C",
    restriction integer REFERENCES restriction ON DELETE CASCADE,
    PRIMARY KEY (ending, name, restriction)
);

-- Stored values are MessagePack, which is not valid text, so names are sought in bytes. Each byte outside ASCII is a
-- word of its own. A string's length can pass for its first letter, so the bytes are also read without the lengths.
CREATE FUNCTION words_of(bytes bytea) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    escaped text COLLATE "C" := encode(bytes, 'escape');
    unprefixed text COLLATE "C";
BEGIN
    IF strpos(escaped, '\') > 0 THEN
        unprefixed := regexp_replace(escaped, '\\(?:331|332(?:\\\d{3}|[^\\])|333\\000(?:\\\d{3}|[^\\]){2})[^\\]', ' ', 'g');
        escaped := regexp_replace(concat_ws(' ', escaped, nullif(unprefixed, escaped)), '\\\d{3}', '\& ', 'g');
    END IF;
    RETURN btrim(regexp_replace(lower(escaped), '[^a-z0-9]+', ' ', 'g'));
END
$$;
CREATE FUNCTION words_of(value text) RETURNS text LANGUAGE sql STABLE RETURN words_of(convert_to(lower(value), 'UTF8'));

-- This gives each word and each pair of neighbouring words, which are the endings that a name among them can have.
CREATE FUNCTION endings_in(words text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    endings text[] := string_to_array(words, ' ');
BEGIN
    FOR place IN 2..cardinality(endings) LOOP
        endings := endings || (endings[place - 1] || ' ' || endings[place]);
    END LOOP;
    RETURN endings;
END
$$;

-- Postgres merges this into the query that calls it.
CREATE FUNCTION restricted_names_in(words text) RETURNS SETOF restricted_name LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM restricted_name
    WHERE ending = ANY (endings_in(words) COLLATE "C") AND strpos(' ' || words || ' ', ' ' || name || ' ' COLLATE "C") > 0;
END;

-- This lists the restrictions that cover a name which the words hold.
CREATE FUNCTION restrictions_named(words text) RETURNS integer[] LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN ARRAY(SELECT restriction FROM restricted_names_in(words));
END
$$;

-- The variant reads or writes an asset that one of these restrictions covers.
CREATE FUNCTION uses_restricted(variant_id bigint, restrictions integer[], only_writes boolean DEFAULT false)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM asset_use u WHERE u.variant = variant_id AND (u.flow IS NOT NULL OR NOT only_writes) AND EXISTS (
            SELECT FROM restricted_asset WHERE asset = u.asset AND restriction + 0 = ANY (restrictions) OFFSET 0
        )
    );
END
$$;

-- What the run says of itself may tell of a restricted asset. That holds until the binder has seen what the run uses.
-- A run that names no dataset, such as a DAG's or one that failed early, is judged by its pipeline and its children.
CREATE FUNCTION run_is_restricted(run_key bytea, variant_id bigint, pipeline_id bigint, restrictions integer[])
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF uses_restricted(variant_id, restrictions) OR NOT EXISTS (SELECT FROM variant WHERE id = variant_id) OR EXISTS (
        SELECT FROM restricted_pipeline WHERE pipeline = pipeline_id AND restriction + 0 = ANY (restrictions)
    ) THEN
        RETURN true;
    ELSIF EXISTS (SELECT FROM asset_use WHERE variant = variant_id) THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM variant WHERE pipeline = pipeline_id AND uses_restricted(id, restrictions)) OR EXISTS (
        SELECT FROM (SELECT variant FROM run WHERE parent = run_key LIMIT 1000) child
        WHERE uses_restricted(variant, restrictions)
    );
END
$$;

CREATE FUNCTION refuse_restricted_caller() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE SQLSTATE 'LW403' USING MESSAGE = 'A restricted caller may not read this table';
END
$$;

CREATE FUNCTION mark_pipelines(pipelines bigint[]) RETURNS void LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO restricted_pipeline
    SELECT id, unnest(restrictions_named(words_of(label))) FROM pipeline WHERE id = ANY (pipelines) ON CONFLICT DO NOTHING;
END;

-- This marks the assets of these addresses that the restrictions match, by today's name or by one that a mapping, alias
-- or symlink has replaced. It returns the names that have become restricted. The caller must hold the naming lock.
CREATE FUNCTION mark_assets(addresses bigint[], restrictions integer[]) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    aliased_from jsonb := (
        SELECT jsonb_object_agg(new_name, old_names) FROM (
            SELECT folded_name(alias.value) AS new_name, jsonb_agg(alias.key) AS old_names
            FROM settings s, jsonb_each_text(s.value -> 'tableAliases') alias GROUP BY 1
        ) reversed
    );
    patterns text[] := ARRAY(SELECT like_pattern FROM restriction WHERE id = ANY (restrictions));
    new_names text[];
BEGIN
    INSERT INTO restricted_asset
    SELECT matching.asset, r.id FROM (
        SELECT b.asset, folded_name(spelling) AS spelling
        FROM binding b, LATERAL (SELECT * FROM address WHERE id = b.address OFFSET 0) a,
            LATERAL (SELECT kind, service, replace(fqn, '"', '') AS fqn FROM asset WHERE id = b.asset OFFSET 0) s,
            unnest(ARRAY[
                s.fqn,
                a.namespace || CASE WHEN a.kind <> 'path' THEN '.' WHEN a.namespace LIKE '%://%' THEN '' ELSE ':' END || a.name,
                CASE WHEN a.kind <> 'path' THEN a.namespace || substr(s.fqn, length(s.service) + 1) END
            ] || CASE WHEN aliased_from IS NOT NULL AND s.kind = 'table' THEN ARRAY(
                SELECT array_to_string(old_name || parts[size + 1:], '.')
                FROM string_to_array(lower(s.fqn), '.') parts, generate_subscripts(parts, 1) size,
                    jsonb_array_elements_text(aliased_from -> array_to_string(parts[:size], '.')) old_name
            ) END) spelling
        WHERE b.address = ANY (addresses) AND folded_name(spelling) LIKE ANY (patterns)
        OFFSET 0
    ) matching JOIN restriction r ON matching.spelling LIKE r.like_pattern
    ON CONFLICT DO NOTHING;

    -- Where everyone sees another table of the same name, only the name with its schema gives anything away.
    WITH named AS (
        SELECT DISTINCT r.restriction, btrim(right(words_of(CASE
            WHEN s.kind = 'path' THEN substring(
                regexp_replace(spelling, '(?:/[^/]*[=*{][^/]*|/[^/[:alpha:]]*|\.[[:alpha:]]+)+$', ''), '[^/]*$'
            )
            WHEN a.kind = 'table' AND EXISTS (
                SELECT FROM address other WHERE other.leaf = a.leaf AND other.kind = 'table' AND (
                    SELECT NOT EXISTS (SELECT FROM restricted_asset WHERE asset = bound.asset OFFSET 0)
                    FROM binding bound WHERE bound.address = other.id
                )
                OFFSET 0
            ) THEN substring(spelling, '(?:[^.]*\.)?[^.]*$')
            ELSE substring(spelling, '"[^"]*"$|[^.]*$')
        END), 500)) AS name
        FROM binding b, LATERAL (SELECT restriction FROM restricted_asset WHERE asset = b.asset OFFSET 0) r,
            LATERAL (SELECT * FROM address WHERE id = b.address OFFSET 0) a,
            LATERAL (SELECT kind, fqn FROM asset WHERE id = b.asset OFFSET 0) s,
            unnest(ARRAY[s.fqn, CASE WHEN a.kind = 'table' THEN a.name END]) spelling
        WHERE b.address = ANY (addresses) AND r.restriction = ANY (restrictions) AND spelling IS NOT NULL
            AND (a.kind <> 'path' OR s.kind = 'path')
    ), added AS (
        INSERT INTO restricted_name SELECT substring(name, '(?:\S+ )?\S+$'), name, restriction FROM named WHERE name <> ''
        ON CONFLICT DO NOTHING RETURNING name
    )
    SELECT array_agg(name) INTO new_names FROM added;
    RETURN new_names;
END
$$;

-- Triggers keep the marks right in the transaction that names a thing, so it is never visible in between.
CREATE FUNCTION mark_bound_addresses(addresses bigint[]) RETURNS void LANGUAGE plpgsql SET enable_bitmapscan = on AS $$
DECLARE
    new_name text;
BEGIN
    FOREACH new_name IN ARRAY coalesce(mark_assets(addresses, ARRAY(SELECT id FROM restriction)), '{}') LOOP
        -- Every piece commits under this lock, so a new pipeline is either found here or finds the new name.
        PERFORM FROM binder_state FOR UPDATE;
        -- A byte outside ASCII is three digits in the name, and the label need only be a candidate.
        PERFORM mark_pipelines(ARRAY(
            SELECT id FROM pipeline
            WHERE lower(label) LIKE '%' || regexp_replace(new_name, ' |\m[23][0-7][0-7]\M', '%', 'g') || '%'
        ));
    END LOOP;
END
$$;

CREATE FUNCTION mark_after_naming() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM restriction) THEN
        RETURN NULL;
    ELSIF TG_TABLE_NAME = 'asset' THEN
        PERFORM mark_bound_addresses(ARRAY(
            SELECT b.address FROM (SELECT id, fqn FROM new_rows EXCEPT SELECT id, fqn FROM old_rows) renamed,
                LATERAL (SELECT address FROM binding WHERE asset = renamed.id OFFSET 0) b
        ));
        RETURN NULL;
    ELSIF TG_OP = 'UPDATE' THEN
        -- An address takes the marks of the asset that it leaves to the one that it joins.
        INSERT INTO restricted_asset
        SELECT (SELECT asset FROM binding WHERE address = moved.address), r.restriction
        FROM old_rows moved, LATERAL (SELECT restriction FROM restricted_asset WHERE asset = moved.asset OFFSET 0) r
        ON CONFLICT DO NOTHING;
    END IF;
    PERFORM mark_bound_addresses(ARRAY(SELECT address FROM new_rows));
    RETURN NULL;
END
$$;
CREATE TRIGGER mark_bound AFTER INSERT ON binding REFERENCING NEW TABLE new_rows EXECUTE FUNCTION mark_after_naming();
CREATE TRIGGER mark_moved AFTER UPDATE ON binding REFERENCING OLD TABLE old_rows NEW TABLE new_rows
EXECUTE FUNCTION mark_after_naming();
CREATE TRIGGER mark_renamed AFTER UPDATE ON asset REFERENCING OLD TABLE old_rows NEW TABLE new_rows
EXECUTE FUNCTION mark_after_naming();

CREATE FUNCTION mark_new_pipeline() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM restriction) THEN
        INSERT INTO restricted_pipeline SELECT NEW.id, unnest(restrictions_named(words_of(NEW.label))) ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END
$$;
-- This runs at the commit, when the piece holds the lock on `binder_state`.
CREATE CONSTRAINT TRIGGER mark_new AFTER INSERT OR UPDATE OF label ON pipeline DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION mark_new_pipeline();

-- Search reads this, whose mask leaves rows out. The mask of `asset` replaces names, and so can use no index of them.
CREATE VIEW searchable_asset AS SELECT ctid, id, fqn, asset_home(kind, service, fqn) AS home FROM asset;

-- A write with no known source counts in an impact even if its target is hidden, so this has no mask.
CREATE VIEW present_asset AS SELECT id FROM visible_asset;

-- This counts the hidden tables that jobs read, and whose database, schema and name agree with one of `fqns` as far as
-- they are known. Its body is bound to the real tables, not to their masks.
CREATE FUNCTION count_hidden_namesakes(leaves bigint[], fqns text[], restrictions integer[]) RETURNS bigint
LANGUAGE sql STABLE RETURN (
    SELECT count(DISTINCT s.id) FROM unnest(leaves, fqns) given (leaf, fqn),
        LATERAL (SELECT id FROM address WHERE leaf = given.leaf AND kind = 'table' OFFSET 0) a,
        LATERAL (
            SELECT asset FROM restricted_asset
            WHERE asset = (SELECT asset FROM binding WHERE address = a.id) AND restriction + 0 = ANY (restrictions) OFFSET 0
        ) marked,
        LATERAL (SELECT id, fqn FROM asset WHERE id = marked.asset OFFSET 0) s
    WHERE EXISTS (SELECT FROM asset_use WHERE asset = s.id AND reads OFFSET 0) AND NOT EXISTS (
        SELECT FROM generate_series(-3, -1) place, split_part(folded_name(given.fqn), '.', place) ours,
            split_part(folded_name(s.fqn), '.', place) theirs
        WHERE ours <> theirs AND 'default' NOT IN (ours, theirs)
    )
);

-- migrate: rollback
