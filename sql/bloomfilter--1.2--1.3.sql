\echo Use "ALTER EXTENSION bloomfilter UPDATE" to load this file. \quit

-- Users' views and grants depend on released objects, so none is dropped.  There is no new
-- operator, and no overload of a released name: either could make a call with untyped
-- parameters ambiguous.

--
-- Filter tables
--

-- Not strict: NULL stands for the public hash.
CREATE FUNCTION bf_table_set_secret(tbl regclass, secret bytea)
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_set_secret(regclass, bytea)
IS 'set the 16 bytes with which an empty filter table will hash its keys, or NULL for the public hash';

CREATE FUNCTION bf_table_follow_ddl()
RETURNS event_trigger AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bf_table_follow_ddl() IS 'the function of the event trigger bf_table_follow_ddl';

-- ALWAYS, so that it also runs under session_replication_role = replica.
CREATE EVENT TRIGGER bf_table_follow_ddl ON ddl_command_end
WHEN TAG IN ('CREATE TABLE', 'ALTER TABLE') EXECUTE FUNCTION bf_table_follow_ddl();
ALTER EVENT TRIGGER bf_table_follow_ddl ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER bf_table_follow_ddl
IS 'adds the keys of rows that join a followed column without firing its triggers';

--
-- The index
--

DO $$
DECLARE
    type text;
BEGIN
    FOREACH type IN ARRAY '{char, timetz, pg_lsn, macaddr8}'::text[] LOOP
        EXECUTE format('CREATE OPERATOR CLASS bf_%s_ops DEFAULT FOR TYPE pg_catalog.%I USING bloomfilter
                        AS OPERATOR 1 pg_catalog.=', type, type);
        EXECUTE format('COMMENT ON OPERATOR CLASS bf_%s_ops USING bloomfilter IS %L', type, 'serves equality');
        EXECUTE format('COMMENT ON OPERATOR FAMILY bf_%s_ops USING bloomfilter IS %L', type, 'serves equality');
    END LOOP;
END $$;

CREATE OPERATOR CLASS bf_tsvector_ops DEFAULT FOR TYPE tsvector USING bloomfilter AS
    OPERATOR 15 pg_catalog.@@ (tsvector, tsquery);
COMMENT ON OPERATOR CLASS bf_tsvector_ops USING bloomfilter IS 'serves @@';
COMMENT ON OPERATOR FAMILY bf_tsvector_ops USING bloomfilter IS 'serves @@';

CREATE FUNCTION bf_jsonb_text_path(path text[], texts text[]) RETURNS jsonpath
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_jsonb_text_path(text[], text[])
IS 'a predicate that is true of every document whose text at the path is one of these; lets an index serve ->> and #>>';

ALTER OPERATOR FAMILY bf_jsonb_ops USING bloomfilter ADD
    OPERATOR 13 pg_catalog.@? (jsonb, jsonpath),
    OPERATOR 14 pg_catalog.@@ (jsonb, jsonpath),
    FUNCTION 2 (jsonb, jsonb) bf_jsonb_text_path(text[], text[]);
COMMENT ON OPERATOR CLASS bf_jsonb_ops USING bloomfilter IS 'serves @>, ?, ?|, ?&, @?, @@, ->> and #>>';
COMMENT ON OPERATOR FAMILY bf_jsonb_ops USING bloomfilter IS 'serves @>, ?, ?|, ?&, @?, @@, ->> and #>>';

-- No column of this class has type name.  Its ILIKE stands for upper(column) LIKE, which has no operator.
ALTER OPERATOR FAMILY bf_ngram_ops USING bloomfilter ADD
    OPERATOR 9 pg_catalog.~ (text, text),
    OPERATOR 9 pg_catalog.~ (bpchar, text),
    OPERATOR 10 pg_catalog.~* (text, text),
    OPERATOR 10 pg_catalog.~* (bpchar, text),
    OPERATOR 11 pg_catalog.^@ (text, text),
    OPERATOR 12 pg_catalog.~~* (name, text);
COMMENT ON OPERATOR CLASS bf_ngram_ops USING bloomfilter IS 'serves patterns, substrings and equality';
COMMENT ON OPERATOR FAMILY bf_ngram_ops USING bloomfilter IS 'serves patterns, substrings and equality';

--
-- Joins
--

CREATE FUNCTION bf_stat_get_joins(OUT filters_built int8, OUT rows_tested int8, OUT rows_removed int8,
                                  OUT partitions_skipped int8, OUT pages_skipped int8, OUT stats_reset timestamptz)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION bf_stat_get_joins() IS 'the row of bf_stat_joins';

CREATE VIEW bf_stat_joins AS SELECT * FROM bf_stat_get_joins();
COMMENT ON VIEW bf_stat_joins IS 'what prefiltering has done for the joins of the whole server';
COMMENT ON TYPE bf_stat_joins IS 'the row of the view bf_stat_joins';

CREATE FUNCTION bf_stat_reset_joins() RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION bf_stat_reset_joins() IS 'set the counters of bf_stat_joins to zero';

REVOKE ALL ON FUNCTION bf_stat_get_joins(), bf_stat_reset_joins() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION bf_stat_get_joins() TO pg_read_all_stats;
GRANT SELECT ON bf_stat_joins TO pg_read_all_stats;
