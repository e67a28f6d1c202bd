-- Each recipe of docs/joins.md returns exactly the plain query's rows, by no worse a join.
SET max_parallel_workers_per_gather = 0;
CREATE TABLE fact AS
SELECT i AS id, nullif(i % 20000, 3) AS k, 'region ' || nullif(i % 7, 0) AS r FROM generate_series(1, 20000) i;
CREATE TABLE all_dim AS
SELECT nullif(i * 10, 50)::int8 AS k, 'region ' || nullif(i * 10 % 7, 1) AS r FROM generate_series(1, 1900) i;
CREATE TABLE no_dim AS TABLE all_dim WITH NO DATA;
ANALYZE fact, all_dim, no_dim;

-- %1$s is the build side, %2$s a filter of its k, and %3$s one of its (k, r).
CREATE TEMP TABLE recipes (name, plain, prefiltered) AS VALUES
    ('inner', 'SELECT id FROM fact JOIN %1$s d USING (k)',
              'SELECT id FROM fact JOIN %1$s d USING (k) WHERE bf_contains(%2$s, fact.k)'),
    ('semi', 'SELECT id FROM fact WHERE k IN (SELECT k FROM %1$s)',
             'SELECT id FROM fact WHERE k IN (SELECT k FROM %1$s) AND bf_contains(%2$s, k)'),
    ('anti', 'SELECT id FROM fact WHERE NOT EXISTS (SELECT FROM %1$s d WHERE d.k = fact.k)',
             'SELECT id FROM fact WHERE NOT bf_contains(%2$s, k)
              UNION ALL SELECT id FROM fact WHERE k IS NULL
              UNION ALL SELECT id FROM fact WHERE bf_contains(%2$s, k)
                                              AND NOT EXISTS (SELECT FROM %1$s d WHERE d.k = fact.k)'),
    ('columns', 'SELECT id FROM fact JOIN %1$s d USING (k, r)',
                'SELECT id FROM fact JOIN %1$s d USING (k, r) WHERE bf_contains(%3$s, ROW(fact.k, fact.r))');

CREATE FUNCTION pg_temp.ids(query text) RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE
    ids int[];
BEGIN
    EXECUTE format('SELECT ARRAY(%s ORDER BY 1)', query) INTO ids;
    RETURN ids;
END $$;

SELECT name, situation, cardinality(pg_temp.ids(p)) AS rows, pg_temp.ids(q) = pg_temp.ids(p) AS same_rows,
       dim = 'no_dim' OR NOT plan_has(q, 'Nested Loop') AS no_nested_loop
FROM recipes,
     (VALUES ('NULL keys', 'all_dim', 'NULL'), ('empty', 'no_dim', 'NULL'), ('saturated', 'all_dim', '1'))
         v (situation, dim, capacity),
     format(plain, dim) p,
     format(prefiltered, dim, format('(SELECT bf_agg(k, %s) FROM %s)', capacity, dim),
            format('(SELECT bf_agg(ROW(k, r), %s) FROM %s)', capacity, dim)) q
ORDER BY 1, 2;

DROP TABLE fact, all_dim, no_dim;
