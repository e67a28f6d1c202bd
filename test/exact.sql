-- Whether a counting table has exactly the keys of a column.
CREATE FUNCTION pg_temp.exact(tbl regclass, followed regclass, col name) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    result bool;
BEGIN
    EXECUTE format('SELECT CASE count(%1$I) WHEN 0 THEN bf_estimated_count($1) = 0
                           ELSE $1 = bf_add_all(bf_clear($1), array_agg(%1$I)) END
                    FROM %2$s', col, followed) INTO result USING bf_table_snapshot(tbl);
    RETURN result;
END $$;
