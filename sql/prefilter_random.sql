-- Automatic prefiltering on against off, for seeded random tables, queries and settings.
SELECT setseed(0.75);
SET jit = off;

-- Every table and every subquery has the columns a (int4), b (int8), t (text) and n (numeric).
CREATE FUNCTION pg_temp.fill(name text, rows int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$INSERT INTO %I SELECT v[1], v[2], 'key' || v[3], v[4] / 2.0
                      FROM (SELECT ARRAY(SELECT CASE WHEN random() > 0.05 THEN floor(random() * %s)::int END
                                         FROM generate_series(1, 4) WHERE i > 0) AS v
                            FROM generate_series(1, %s) i) s$q$, name, pick('2000', '5000'), rows);
    EXECUTE format('DELETE FROM %I WHERE random() < 0.05; ANALYZE %1$I', name);
END $$;
CREATE TABLE tiny (a int, b int8, t text, n numeric);
CREATE TABLE small (LIKE tiny);
CREATE TABLE large (LIKE tiny);
CREATE TABLE indexed (LIKE tiny);
CREATE INDEX ON indexed (a);
CREATE TABLE divided (LIKE tiny) PARTITION BY HASH (a);
CREATE TABLE divided_0 PARTITION OF divided FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE divided_1 PARTITION OF divided FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT count(pg_temp.fill(name, rows))
FROM (VALUES ('tiny', 60), ('small', 500), ('large', 4000), ('indexed', 2000), ('divided', 3000)) v (name, rows);

CREATE FUNCTION pg_temp.source(depth int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    one text;
    two text;
    condition text := pick('x.a = y.a', 'x.a = y.b', 'x.b = y.a', 'x.t = y.t', 'x.n = y.n', 'x.a = y.a + 1',
                           'x.a = y.a AND x.t = y.t', 'x.b % 5000 = y.b AND x.a = y.a', 'x.a = y.b AND x.b < y.a');
BEGIN
    IF depth = 0 THEN
        RETURN pick('tiny', 'small', 'small', 'large', 'large', 'indexed', 'divided');
    END IF;
    one := pg_temp.source(depth - 1);
    two := pg_temp.source(floor(random() * depth)::int);
    RETURN format('(' || CASE WHEN random() < 0.7 THEN pick(
        'SELECT x.a, y.b, x.t, x.n FROM %s x JOIN %s y ON %s',
        'SELECT x.* FROM %s x JOIN %s y ON %s OFFSET 0',
        'SELECT x.a, x.b, y.t, x.n FROM %s x LEFT JOIN %s y ON %s',
        'SELECT x.a, y.b, y.t, y.n FROM %s x RIGHT JOIN %s y ON %s',
        'SELECT coalesce(x.a, y.a) a, y.b, x.t, x.n FROM %s x FULL JOIN %s y ON %s',
        'SELECT * FROM %s x WHERE EXISTS (SELECT FROM %s y WHERE %s)',
        'SELECT * FROM %s x WHERE NOT EXISTS (SELECT FROM %s y WHERE %s)')
    ELSE pick(
        'SELECT * FROM %s x WHERE b %% 3 = 0 OR t IS NULL',
        'SELECT * FROM %s x UNION ALL SELECT b::int, a, t, n FROM %s y',
        'SELECT a, min(b) b, max(t) t, count(*)::numeric n FROM %s x GROUP BY a',
        'SELECT a, rank() OVER (ORDER BY a) b, t, n FROM %s x',
        'SELECT * FROM %s x ORDER BY a, b, t, n LIMIT 700',
        'WITH c AS MATERIALIZED (SELECT * FROM %s x) SELECT x.* FROM c x JOIN c y ON %3$s',
        'SELECT a, (SELECT count(*) FROM large x JOIN small y ON %3$s WHERE y.a > z.a) b, t, n
         FROM (SELECT * FROM %1$s x ORDER BY a, b, t, n LIMIT 3) z')
    END || ')', one, two, condition);
END $$;

CREATE TEMP TABLE results (filters int, removed bool, same bool, result text, parallel bool, query text);
DO $$
DECLARE
    query text;
BEGIN
    FOR trial IN 1..250 LOOP
        query := 'SELECT * FROM ' || pg_temp.source(1 + trial % 3) || ' s';
        PERFORM set_config(name, value, true)
        FROM (VALUES ('work_mem', pick('64kB', '4MB')), ('enable_mergejoin', pick('on', 'off', 'off')),
                     ('enable_partitionwise_join', pick('on', 'off')), ('enable_parallel_hash', pick('on', 'on', 'off')),
                     ('max_parallel_workers_per_gather', pick('0', '0', '0', '2')), ('parallel_setup_cost', '0'),
                     ('parallel_tuple_cost', '0'), ('min_parallel_table_scan_size', '0')) v (name, value);
        INSERT INTO results SELECT *, plan_has(query, 'Parallel Hash'), query FROM prefiltered(query);
    END LOOP;
END $$;

SELECT query AS differs FROM results WHERE NOT same OR result !~ 'rows';
SELECT count(*) AS queries, count(*) FILTER (WHERE removed) > 80 AS many_removed_rows,
       count(*) FILTER (WHERE filters > 1) > 20 AS some_with_several,
       count(*) FILTER (WHERE removed AND parallel) > 10 AS some_in_parallel
FROM results;
DROP TABLE tiny, small, large, indexed, divided;
