-- Automatic prefiltering changes the speed of a join, and nothing else.
SELECT bf_prefilter_joins();
SHOW bloomfilter.prefilter_joins;
SELECT bf_prefilter_joins(false);
SET max_parallel_workers_per_gather = 0;
SET enable_mergejoin = off;
SET jit = off;

CREATE TABLE fact AS
SELECT i AS id, nullif(i % 2000, 7) AS k, (i % 500)::int8 AS j, 'name' || i % 2000 AS name, i % 10 AS tenth
FROM generate_series(1, 20000) i;
CREATE TABLE dim AS SELECT nullif(i * 20, 40) AS k, i * 20 % 500 AS j, 'name' || i * 20 AS name
FROM generate_series(1, 100) i;
CREATE TABLE other AS SELECT i * 5 AS j FROM generate_series(1, 50) i;
CREATE TABLE divided (LIKE fact) PARTITION BY RANGE (k);
CREATE TABLE divided_low PARTITION OF divided FOR VALUES FROM (0) TO (1000);
CREATE TABLE divided_high (tenth int, name text, j int8, k int, id int);
ALTER TABLE divided ATTACH PARTITION divided_high DEFAULT;
INSERT INTO divided TABLE fact;
CREATE TABLE divided_dim (LIKE dim) PARTITION BY RANGE (k);
CREATE TABLE divided_dim_low PARTITION OF divided_dim FOR VALUES FROM (0) TO (1000);
CREATE TABLE divided_dim_high PARTITION OF divided_dim DEFAULT;
INSERT INTO divided_dim TABLE dim;
ANALYZE fact, dim, other, divided, divided_dim;

-- EXPLAIN shows which join feeds which scan.
SET bloomfilter.prefilter_joins = on;
\set star 'SELECT id FROM fact JOIN dim USING (k) JOIN other ON other.j = fact.j'
EXPLAIN (COSTS OFF) SELECT id FROM fact JOIN dim USING (k) WHERE tenth = 0;
SELECT node -> 'Prefilter Key' AS key, node -> 'Prefilter Size' > '0' AS has_size,
       node -> 'Rows Removed by Prefilter' > '100' AS removed, node -> 'Rested' AS rested
FROM jsonb_path_query(analyzed(:'star'), 'strict $.** ? (@."Custom Plan Provider" == "BloomBuild")') node ORDER BY 1;
SELECT jsonb_array_length(jsonb_path_query_first(analyzed(:'star'), 'strict $.**.Prefilters')) AS on_one_scan;
CREATE FUNCTION pg_temp.lines(command text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE command LOOP
        RETURN NEXT line;
    END LOOP;
END $$;
SELECT format, string_agg(line, '') ~ 'Prefilters.*Prefilter.Key.*Prefilter.Size.*Removed.by.Prefilter.*Rested' AS shown
FROM unnest(ARRAY['text', 'json', 'xml', 'yaml']) format,
     pg_temp.lines(format('EXPLAIN (ANALYZE, VERBOSE, FORMAT %s) %s', format, :'star')) line
GROUP BY format ORDER BY format;

-- Our nodes add nothing else to a plan: no "Disabled" of their own, and no functions for JIT to compile.
SET enable_seqscan = off;
SELECT plan_has(:'star', 'BloomBuild') AS filtered,
       analyzed(:'star') @? 'strict $.** ? (@.Disabled == true && !exists(@."Relation Name"))' AS disabled;
RESET enable_seqscan;
CREATE FUNCTION pg_temp.compiled(enabled bool) RETURNS int LANGUAGE sql SET jit = on SET jit_above_cost = 0 AS $$
    SELECT set_config('bloomfilter.prefilter_joins', enabled::text, true);
    SELECT (plan::jsonb -> 0 -> 'JIT' -> 'Functions')::int
    FROM pg_temp.lines('EXPLAIN (ANALYZE, FORMAT JSON) SELECT id FROM divided JOIN dim USING (k)') plan
$$;
SELECT coalesce(pg_temp.compiled(true) <= pg_temp.compiled(false), true) AS compiles_no_more;
RESET bloomfilter.prefilter_joins;

-- Joins that are prefiltered
SELECT what, result.* FROM (VALUES
    ('inner', 'SELECT id FROM fact JOIN dim USING (k)'),
    ('semi', 'SELECT id FROM fact WHERE k IN (SELECT k FROM dim)'),
    ('right', 'SELECT id, dim.k FROM fact RIGHT JOIN dim USING (k)'),
    ('two joins, one scan', :'star'),
    ('two columns', 'SELECT id FROM fact JOIN dim USING (k, name)'),
    ('one column of two', 'SELECT id FROM fact f JOIN dim d ON (f.j + 0, f.k) = (d.j, d.k)'),
    ('computed build key', 'SELECT id FROM fact f JOIN dim d ON f.k = d.k + 1'),
    ('past a left join', 'SELECT id FROM (SELECT f.* FROM fact f LEFT JOIN other USING (j) OFFSET 0) f JOIN dim USING (k)'),
    ('past an anti join', 'SELECT id FROM (SELECT * FROM fact f WHERE NOT EXISTS (SELECT FROM other WHERE j = f.id) OFFSET 0) f
                           JOIN dim USING (k)'),
    ('partitions', 'SELECT id FROM divided JOIN dim USING (k)'),
    ('UNION ALL', 'SELECT id FROM (SELECT id, k, j FROM fact UNION ALL SELECT id, k, 20 FROM divided) f JOIN dim USING (k, j)'),
    ('beside a hand-written filter', 'SELECT id FROM fact JOIN dim USING (k) WHERE (SELECT bf_agg(j) FROM other) @> fact.j'),
    ('system columns', 'SELECT f.ctid, f.xmin, f.tableoid, f FROM fact f JOIN dim USING (k)'),
    ('FOR UPDATE', 'SELECT id FROM fact JOIN dim USING (k) FOR UPDATE'),
    ('source of a write', 'UPDATE dim SET j = 0 FROM fact WHERE fact.k = dim.k RETURNING dim.k'),
    ('volatile output', 'SELECT id, random() < 2, (SELECT 1) FROM fact JOIN dim USING (k)')
) v (what, query), prefiltered(query) result;

SET enable_partitionwise_join = on;
SELECT * FROM prefiltered('SELECT id FROM divided JOIN divided_dim USING (k)');
RESET enable_partitionwise_join;

-- Whether these are run as right joins depends on the server's version.
SELECT same, result FROM unnest(ARRAY['SELECT k FROM dim WHERE NOT EXISTS (SELECT FROM fact WHERE k = dim.k)',
                                      'SELECT k FROM dim WHERE EXISTS (SELECT FROM fact WHERE id = dim.k)']) query,
                         prefiltered(query);

-- Faults that other systems have shipped, where a filter must not go
SELECT what, result.* FROM (VALUES
    ('below a window function', 'SELECT r FROM (SELECT k, rank() OVER (ORDER BY id) r FROM fact) f JOIN dim USING (k)'),
    ('below LIMIT', 'SELECT id FROM (SELECT * FROM fact LIMIT 5000) f JOIN dim USING (k)'),
    ('below a top-N', 'SELECT id FROM (SELECT * FROM fact ORDER BY id DESC LIMIT 5000) f JOIN dim USING (k)'),
    ('below DISTINCT ON', 'SELECT id FROM (SELECT DISTINCT ON (j) * FROM fact ORDER BY j, id DESC) f JOIN dim USING (k)'),
    ('into a shared CTE', 'WITH f AS (TABLE fact) SELECT id, (SELECT count(*) FROM f) FROM f JOIN dim USING (k)'),
    ('below grouping sets', 'SELECT n FROM (SELECT k, count(*) n FROM fact GROUP BY ROLLUP (j, k)) f JOIN dim USING (k)'),
    ('from left joins', 'SELECT id FROM fact f LEFT JOIN dim USING (k) LEFT JOIN other ON other.j = dim.j'),
    ('from a full join', 'SELECT id FROM fact FULL JOIN dim USING (k)'),
    ('a key of coalesce()', 'SELECT id FROM fact f LEFT JOIN dim USING (k) JOIN other ON other.j = coalesce(dim.k, 5)'),
    ('IS NOT DISTINCT FROM', 'SELECT id FROM fact f JOIN dim d ON f.k IS NOT DISTINCT FROM d.k WHERE id < 100'),
    ('NOT IN', 'SELECT id FROM fact WHERE k NOT IN (SELECT k FROM dim WHERE k > 100)'),
    ('an anti join', 'SELECT id FROM fact WHERE NOT EXISTS (SELECT FROM dim WHERE k = fact.k)'),
    ('a key before its guard', $$SELECT id FROM (SELECT id, CASE tenth WHEN 1 THEN 'x' ELSE k::text END s, tenth FROM fact) f
                                 JOIN dim ON s::int = dim.k WHERE tenth <> 1$$),
    ('a table being written', 'UPDATE fact SET tenth = 1 FROM dim WHERE fact.k = dim.k RETURNING id'),
    ('or deleted from', 'DELETE FROM divided USING dim WHERE divided.k = dim.k RETURNING id')
) v (what, query), prefiltered(query) result;

-- No error appears that the plain plan does not raise.
SELECT what, same, result FROM (VALUES
    ('empty probe side', 'SELECT id FROM fact f JOIN dim d ON f.k = 1 / (d.k - 20) WHERE f.id + 0 < 0 OR f.j + 0 < 0'),
    ('key after a NULL key', 'SELECT id FROM fact f JOIN dim d ON f.k + 0 = d.k AND f.j = 9000 / coalesce(d.k, 0)')
) v (what, query), prefiltered(query);

-- All batches of a table that spills, and a filter that has too little memory
CREATE TABLE large AS SELECT i * 3 AS id FROM generate_series(1, 15000) i;
CREATE TABLE larger AS SELECT i AS id FROM generate_series(1, 100000) i;
ANALYZE large, larger;
SET work_mem = '64kB';
\set query 'SELECT id FROM larger WHERE id IN (SELECT id FROM large)'
SELECT * FROM prefiltered(:'query');
SET bloomfilter.prefilter_joins = on;
SELECT jsonb_path_query_first(plan, 'strict $.**."Hash Batches"') > '1' AS spilled,
       jsonb_path_query_first(plan, 'strict $.**."Prefilter Size"') <= '65536' AS within_work_mem
FROM analyzed(:'query') plan;
RESET work_mem;

-- A useless filter is set aside, and tried again: here the first 5,000 rows all match, and no later one.
CREATE TABLE clustered AS SELECT CASE WHEN i <= 5000 THEN 20 ELSE -i END AS k FROM generate_series(1, 200000) i;
ANALYZE clustered;
SELECT jsonb_path_query_first(plan, 'strict $.**.Rested') AS rested,
       jsonb_path_query_first(plan, 'strict $.**."Rows Removed by Prefilter"') BETWEEN '190000' AND '195000' AS tried_again
FROM analyzed('SELECT * FROM clustered JOIN dim USING (k)') plan;
RESET bloomfilter.prefilter_joins;

-- Rescans, in which the build side changes, or the probe side, or neither
SET enable_nestloop = off;
SELECT what, result.* FROM (VALUES
    ('build side', 'SELECT (SELECT sum(id) FROM fact JOIN dim USING (k) WHERE dim.j = o.j) FROM other o'),
    ('probe side', 'SELECT (SELECT sum(id) FROM fact JOIN dim USING (k) WHERE id > o.j * 50) FROM other o'),
    ('midway', 'SELECT (SELECT id FROM fact JOIN dim USING (k) WHERE dim.k > o.j OFFSET 9 LIMIT 1) FROM other o'),
    ('recursive CTE', 'WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT id + 2000 FROM larger JOIN r ON id = n WHERE n < 30000)
                       TABLE r')
) v (what, query), prefiltered(query) result;
RESET enable_nestloop;

-- Prepared statements and cursors
SET bloomfilter.prefilter_joins = on;
SET plan_cache_mode = force_generic_plan;
PREPARE matches (int) AS SELECT count(*) FROM fact JOIN (SELECT k FROM dim WHERE k % $1 < 1 OFFSET 0) d USING (k);
SET enable_nestloop = off;
SELECT plan_has('EXECUTE matches (1)', 'BloomBuild') AS prefiltered;
EXECUTE matches (100);
EXECUTE matches (20);
SELECT bf_prefilter_joins(false);
SELECT plan_has('EXECUTE matches (1)', 'BloomBuild') AS still_prefiltered;
SELECT bf_prefilter_joins();
BEGIN;
DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT id FROM fact JOIN dim USING (k);
FETCH 2 FROM c;
FETCH LAST FROM c;
COMMIT;
FETCH ABSOLUTE 2 FROM c;
CLOSE c;
RESET plan_cache_mode;
RESET bloomfilter.prefilter_joins;

-- Parallel joins, with a shared table or one for each process, and whichever processes turn up
CALL favor_parallel();
\set query 'SELECT count(*), sum(id) FROM larger JOIN large USING (id)'
\set rescan 'SELECT j, n FROM other LEFT JOIN (' :query ') s (n) ON j < n WHERE j < 30'
CREATE FUNCTION pg_temp.with_setting(setting text, query text, OUT shared bool, OUT removed bool, OUT same bool)
LANGUAGE plpgsql AS $$
DECLARE
    old text := current_setting(split_part(setting, '=', 1));
BEGIN
    PERFORM set_config(split_part(setting, '=', 1), split_part(setting, '=', 2), true);
    shared := plan_has(query, 'Parallel Hash Join');
    SELECT bool_and(p.removed), bool_and(p.same) INTO removed, same
    FROM generate_series(1, 3) run, prefiltered(query || repeat(' ', run)) p;
    PERFORM set_config(split_part(setting, '=', 1), old, true);
END $$;
SELECT setting, result.*
FROM unnest(ARRAY['jit=off', 'work_mem=64kB', 'enable_parallel_hash=off', 'parallel_leader_participation=off',
                  'max_parallel_workers=0']) setting, pg_temp.with_setting(setting, :'query') result;
SELECT * FROM pg_temp.with_setting('enable_material=off', :'rescan');

-- The counts include the workers' rows.
SET parallel_leader_participation = off;
SET bloomfilter.prefilter_joins = on;
SELECT jsonb_path_query_first(analyzed(:'query'), 'strict $.**."Rows Removed by Prefilter"')
       BETWEEN '83000' AND '85000' AS all_counted;
RESET ALL;

DROP TABLE fact, dim, other, divided, divided_dim, large, larger, clustered;
