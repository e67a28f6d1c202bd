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

CREATE FUNCTION pg_temp.source(depth int, is_top bool = false) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    one text;
    two text;
    condition text := pick('x.a = y.a', 'x.a = y.b', 'x.b = y.a', 'x.t = y.t', 'x.n = y.n', 'x.a = y.a + 1',
                           'x.a = y.a AND x.t = y.t', 'x.b % 5000 = y.b AND x.a = y.a', 'x.a = y.b AND x.b < y.a');
BEGIN
    IF depth = 0 THEN
        RETURN pick('tiny', 'small', 'large', 'large', 'indexed', 'indexed', 'divided', '(SELECT * FROM small WHERE b < 300)',
                    '(SELECT * FROM indexed WHERE a < 100)');
    END IF;
    one := pg_temp.source(depth - 1);
    two := CASE WHEN random() < 0.4 THEN 'tiny' ELSE pg_temp.source(floor(random() * depth)::int) END;
    IF random() < 0.3 THEN
        SELECT two, one INTO one, two;
    END IF;
    RETURN format('(' || CASE WHEN random() < 0.25 + 0.7 * is_top::int THEN pick(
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
        'SELECT a, b, t, sum(n) n FROM %s x GROUP BY GROUPING SETS ((a, b, t), (a), ())',
        'SELECT min(a) a, b, t, avg(n)::numeric(9, 1) n FROM %s x GROUP BY b, t HAVING count(*) < 9',
        'SELECT DISTINCT a, b, t, n FROM %s x',
        'SELECT DISTINCT ON (a) * FROM %s x ORDER BY a, b, t, n',
        'SELECT a, rank() OVER (ORDER BY a) b, t, n FROM %s x',
        'SELECT a, rank() OVER (PARTITION BY a ORDER BY b) b, t, max(n) OVER (PARTITION BY t, a) n FROM %s x',
        'SELECT a, count(*) OVER (PARTITION BY t) b, t, n FROM %s x',
        'SELECT * FROM %s x UNION SELECT * FROM %s y',
        'SELECT * FROM %s x EXCEPT ALL SELECT * FROM %s y',
        'SELECT a, b %% 2 b, min(t) t, min(n) n FROM %s x GROUP BY 1, 2 INTERSECT SELECT a, b %% 2, t, n FROM %s y',
        'SELECT l.* FROM (VALUES (10), (900)) v (i), LATERAL (SELECT x.* FROM %s x JOIN small y ON %3$s WHERE y.b < i OFFSET 0) l',
        'SELECT * FROM %s x ORDER BY a, b, t, n LIMIT 700',
        'WITH c AS MATERIALIZED (SELECT * FROM %s x) SELECT x.* FROM c x JOIN c y ON %3$s',
        'SELECT a, (SELECT count(*) FROM large x JOIN small y ON %3$s WHERE y.a > z.a) b, t, n
         FROM (SELECT * FROM %1$s x ORDER BY a, b, t, n LIMIT 3) z')
    END || ')', one, two, condition);
END $$;

CREATE TEMP TABLE results (filters text, same bool, result text, settings text, query text);
DO $$
DECLARE
    query text;
    settings text;
BEGIN
    FOR trial IN 1..300 LOOP
        query := 'SELECT * FROM ' || pg_temp.source(2 + trial % 2 * (trial % 3 - 1), true) || ' s';
        settings := concat(pick('', '', join_by('hash'), join_by('merge'), join_by('merge'), 'enable_hashjoin=off '),
                           pick('', '', 'random_page_cost=0.1 '), pick('', 'enable_hashagg=off '), pick('', 'work_mem=64kB '),
                           pick('', 'enable_partitionwise_join=on enable_partitionwise_aggregate=on '),
                           pick('', '', 'enable_parallel_hash=off '), 'max_parallel_workers_per_gather=', pick('0', '0', '0', '2'),
                           ' parallel_setup_cost=0 parallel_tuple_cost=0 min_parallel_table_scan_size=0');
        INSERT INTO results SELECT *, settings, query FROM filtered(query, settings);
    END LOOP;
END $$;

SELECT query AS differs, settings FROM results WHERE NOT same OR result !~ 'rows' OR filters IS NULL;
SELECT count(*) AS queries, count(*) FILTER (WHERE filters ~ 'own') > 30 AS many_own_filters,
       count(*) FILTER (WHERE filters ~ 'side') > 30 AS many_side_filters,
       count(*) FILTER (WHERE filters ~ '(own|side) (own|side)') > 10 AS some_with_several,
       count(*) FILTER (WHERE filters ~ 'side' AND query ~ 'GROUP BY|PARTITION BY|DISTINCT') > 4 AS some_with_groups,
       count(*) FILTER (WHERE filters ~ 'own|side' AND settings ~ 'gather=2') > 15 AS some_with_workers
FROM results;
DROP TABLE tiny, small, large, indexed, divided;
