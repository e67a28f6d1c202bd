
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
