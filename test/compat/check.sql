-- What a release stored still has its keys, takes more, and merges with what is built today.
CREATE FUNCTION pg_temp.holds(f fixture_values) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    result bool;
BEGIN
    IF f.key IS NULL THEN
        RETURN f.filter = (SELECT bf_agg(1) WHERE false);
    END IF;
    EXECUTE format('SELECT bf_contains_all(bf_add_all($1, more), more) AND bf_contains_all($1, keys)
                           AND ($3 > 0 OR $1 = bf_add_all(bf_create(20, 0.01, $2), keys))
                    FROM (SELECT array_agg(%1$s) FILTER (WHERE i <= 20), array_agg(%1$s)
                          FROM generate_series(1, CASE $3 WHEN 0 THEN 20 ELSE 2000 END) i) k (keys, more)', f.key)
        INTO result USING f.filter, f.scheme, f.growth;
    RETURN result;
END $$;
SELECT 'values' AS fixture, count(*) > 30 AND bool_and(pg_temp.holds(f)) AS holds FROM fixture_values f;
DROP FUNCTION pg_temp.holds;

SELECT bf_table_add_all('fixture_table', ARRAY(SELECT generate_series(1201, 5000))) IS NULL AS ignored \gset
SELECT 'tables' AS fixture, true = ALL (bf_table_contains_each('fixture_table', ARRAY(SELECT generate_series(1, 5000))))
       AND estimated_fpp < 0.01 AS holds
FROM bf_table_info('fixture_table');
