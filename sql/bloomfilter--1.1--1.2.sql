\echo Use "ALTER EXTENSION bloomfilter UPDATE" to load this file. \quit

-- Users' views and grants depend on released objects, so none is dropped.  There is no new
-- operator, and no overload of a released name: either could make a call with untyped
-- parameters ambiguous.

-- Uncompressed, so that a look-up can fetch just the slices it needs.  Existing columns keep their storage.
ALTER TYPE bf_topk SET (STORAGE = external);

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
