\echo Use "ALTER EXTENSION bloomfilter UPDATE" to load this file. \quit

-- Users' views and grants depend on released objects, so none is dropped.  There is no new
-- operator, and no overload of a released name: either could make a call with untyped
-- parameters ambiguous.

-- Uncompressed, so that a look-up can fetch just the slices it needs.  Existing columns keep their storage.
ALTER TYPE bf_topk SET (STORAGE = external);

--
-- The index
--

CREATE FUNCTION bf_index_handler(internal) RETURNS index_am_handler
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION bf_index_handler(internal) IS 'handler of the bloomfilter access method';

CREATE ACCESS METHOD bloomfilter TYPE INDEX HANDLER bf_index_handler;
COMMENT ON ACCESS METHOD bloomfilter IS 'a Bloom filter for each range of table pages';

CREATE FUNCTION bf_index_info(index regclass, OUT ranges int8, OUT bytes int8, OUT estimated_fpp float8)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION bf_index_info(regclass)
IS 'the size of a bloomfilter index, and the share of its table that a look-up of an absent key reads';

-- Each family has a default class for each of its types, and equality between any two of them.
DO $$
DECLARE
    family text;
    types text[];
    type text;
    other text;
BEGIN
    FOR family, types IN VALUES
        ('integer', '{int2, int4, int8}'::text[]), ('float', '{float4, float8}'), ('text', '{text, name}'),
        ('datetime', '{date, timestamp, timestamptz}'), ('numeric', '{numeric}'), ('bpchar', '{bpchar}'),
        ('bytea', '{bytea}'), ('uuid', '{uuid}'), ('bool', '{bool}'), ('oid', '{oid}'), ('time', '{time}'),
        ('interval', '{interval}'), ('inet', '{inet}'), ('macaddr', '{macaddr}'), ('enum', '{anyenum}')
    LOOP
        EXECUTE format('CREATE OPERATOR FAMILY bf_%s_ops USING bloomfilter', family);
        EXECUTE format('COMMENT ON OPERATOR FAMILY bf_%s_ops USING bloomfilter IS %L', family, 'serves equality');
        FOREACH type IN ARRAY types LOOP
            EXECUTE format('CREATE OPERATOR CLASS bf_%s_ops DEFAULT FOR TYPE pg_catalog.%I USING bloomfilter
                            FAMILY bf_%s_ops AS OPERATOR 1 pg_catalog.=', replace(type, 'any', ''), type, family);
            EXECUTE format('COMMENT ON OPERATOR CLASS bf_%s_ops USING bloomfilter IS %L',
                           replace(type, 'any', ''), 'serves equality');
            FOREACH other IN ARRAY array_remove(types, type) LOOP
                EXECUTE format('ALTER OPERATOR FAMILY bf_%s_ops USING bloomfilter
                                ADD OPERATOR 1 pg_catalog.= (pg_catalog.%I, pg_catalog.%I)', family, type, other);
            END LOOP;
        END LOOP;
    END LOOP;
END $$;

CREATE OPERATOR CLASS bf_array_ops DEFAULT FOR TYPE anyarray USING bloomfilter AS
    OPERATOR 2 pg_catalog.@>,
    OPERATOR 3 pg_catalog.&&;
COMMENT ON OPERATOR CLASS bf_array_ops USING bloomfilter IS 'serves @> and &&';
COMMENT ON OPERATOR FAMILY bf_array_ops USING bloomfilter IS 'serves @> and &&';

CREATE OPERATOR CLASS bf_jsonb_ops DEFAULT FOR TYPE jsonb USING bloomfilter AS
    OPERATOR 2 pg_catalog.@>,
    OPERATOR 4 pg_catalog.? (jsonb, text),
    OPERATOR 5 pg_catalog.?| (jsonb, text[]),
    OPERATOR 6 pg_catalog.?& (jsonb, text[]);
COMMENT ON OPERATOR CLASS bf_jsonb_ops USING bloomfilter IS 'serves @>, ?, ?| and ?&';
COMMENT ON OPERATOR FAMILY bf_jsonb_ops USING bloomfilter IS 'serves @>, ?, ?| and ?&';

CREATE FUNCTION bf_ngram_options(internal) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_ngram_options(internal) IS 'parameters of the operator class bf_ngram_ops';

-- For text, varchar and char(n).  Building an index refuses any other type.
CREATE OPERATOR CLASS bf_ngram_ops FOR TYPE anyelement USING bloomfilter AS
    OPERATOR 1 pg_catalog.= (text, text),
    OPERATOR 1 pg_catalog.= (bpchar, bpchar),
    OPERATOR 7 pg_catalog.~~ (text, text),
    OPERATOR 7 pg_catalog.~~ (bpchar, text),
    OPERATOR 8 pg_catalog.~~* (text, text),
    OPERATOR 8 pg_catalog.~~* (bpchar, text),
    FUNCTION 1 bf_ngram_options(internal);
COMMENT ON OPERATOR CLASS bf_ngram_ops USING bloomfilter IS 'serves LIKE, ILIKE and equality';
COMMENT ON OPERATOR FAMILY bf_ngram_ops USING bloomfilter IS 'serves LIKE, ILIKE and equality';

--
-- Filter tables that follow a column
--

CREATE FUNCTION bf_table_follow(tbl regclass, source regclass, column_name name)
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_follow(regclass, regclass, name)
IS 'replace a filter table''s keys with those of a column, and keep them up to date';

CREATE FUNCTION bf_table_unfollow(tbl regclass)
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_unfollow(regclass)
IS 'stop a filter table from following its column; the keys stay';

CREATE FUNCTION bf_table_rebuild(tbl regclass, capacity float8 DEFAULT NULL)
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_rebuild(regclass, float8)
IS 'refill a filter table from the column that it follows, at a new capacity if one is given';

CREATE FUNCTION bf_table_follow_trigger()
RETURNS trigger AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bf_table_follow_trigger() IS 'the function of the triggers that bf_table_follow creates';

CREATE FUNCTION bf_table_load(name text, snapshot bloomfilter)
RETURNS regclass AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_load(text, bloomfilter)
IS 'create a filter table with the keys of a plain table''s snapshot';

CREATE FUNCTION bf_table_describe(
    tbl regclass, OUT kind text, OUT capacity int8, OUT fpp float8, OUT lifetime interval,
    OUT key_kind text, OUT source regclass, OUT column_name name)
AS 'MODULE_PATHNAME' LANGUAGE C
STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_table_describe(regclass) IS 'one row of the view bf_tables, or NULL';

-- OFFSET 0 keeps the planner from calling the function for tables that lack the column.
CREATE VIEW bf_tables AS
SELECT tbl, described.*
FROM (SELECT attrelid::regclass FROM pg_attribute
      WHERE attname = 'data' AND atttypid = 'bytea'::regtype OFFSET 0) candidates (tbl),
     bf_table_describe(tbl) described
WHERE kind IS NOT NULL;
COMMENT ON VIEW bf_tables IS 'the filter tables that the current user may read, and what each follows';
COMMENT ON TYPE bf_tables IS 'a row of the view bf_tables';
GRANT SELECT ON bf_tables TO PUBLIC;
