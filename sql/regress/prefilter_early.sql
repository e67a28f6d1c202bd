-- A source that is read before its join asks gives the join the same rows, once each.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SELECT bf_prefilter_joins(false);
SET bloomfilter.debug_all_filters = on;
\set totals '(SELECT k, name, sum(id) AS total FROM orders GROUP BY k, name) t'

-- The join is using a row of the source when the rest is read.  The planner hashes the other side, which it takes to be smaller.
CREATE FUNCTION pg_temp.overestimated() RETURNS SETOF few STABLE ROWS 1e6 LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE few; END';
SELECT what, result.* FROM (VALUES
    ('a column', 'SELECT f.name, total FROM pg_temp.overestimated() f LEFT JOIN ' || :'totals' || ' USING (name)', 'hash'),
    ('a computed column', 'SELECT n, total FROM (SELECT name, repeat(name, 9) n FROM pg_temp.overestimated() OFFSET 0) f
                           LEFT JOIN ' || :'totals' || ' USING (name)', 'hash'),
    ('in order', 'SELECT n, i.id FROM (SELECT k, name || batch n FROM indexed WHERE id + 0 < 999 AND k % 20 = 7 ORDER BY k OFFSET 0) f
                  LEFT JOIN indexed i USING (k)', 'merge')
) v (what, query, method), filtered(query, join_by(method) || 'enable_sort=off') result;

-- The source runs once, and the rows that do not fit in work_mem go to a file.
CREATE TABLE wide AS SELECT i AS k, repeat(md5(i::text), 9) AS body FROM generate_series(1, 5000, 5) i;
ANALYZE wide;
\set spills 'SELECT md5(body), total FROM wide LEFT JOIN (SELECT k, sum(id) AS total FROM orders WHERE k < 99 GROUP BY k) t USING (k)'
SELECT * FROM filtered(:'spills', join_by('hash') || 'work_mem=64kB');
BEGIN;
CALL set_local(join_by('hash') || 'work_mem=64kB bloomfilter.prefilter_joins=on');
SELECT plan -> 'Temp Written Blocks' > '20' AS spilled,
       jsonb_path_query_array(plan, 'strict $.** ? (@."Relation Name" == "wide")."Actual Loops"') AS scans_of_source
FROM analyzed(:'spills') plan;
ROLLBACK;

-- Rescans: with a new parameter in the source, in the target, in both or in neither, and before the source was used up
SELECT what, bool_or(filters <> 'none') AS filtered, bool_and(same) AS same FROM (VALUES
    ('source', 'region = i', 'true', ''),
    ('target', 'region = 7', 'batch > i', ''),
    ('both', 'region = i', 'batch > i', ''),
    ('neither', 'region = 7', 'true', 'WHERE o.id + a.k > i * 999'),
    ('a subquery that runs once', 'region = (SELECT 7)', 'batch >= 0', 'WHERE o.id + a.k > i * 999'),
    ('a subquery that runs each time', 'region = (SELECT i)', 'true', ''),
    ('stopped early', 'region = i', 'true', 'ORDER BY k, id LIMIT 3')
) v (what, source, target, rest),
  unnest(ARRAY['JOIN', 'LEFT JOIN']) kind, unnest(ARRAY['hash', 'merge']) method, unnest(ARRAY['orders', 'indexed']) orders,
  filtered(format('SELECT i, l.* FROM unnest(ARRAY[7, 3, 99, 7]) i,
                   LATERAL (SELECT k, id FROM (SELECT * FROM accounts WHERE %s) a %s (SELECT * FROM %s WHERE %s) o USING (k) %s OFFSET 0) l',
                          source, kind, orders, target, rest), join_by(method) || 'random_page_cost=0.1')
GROUP BY what ORDER BY what;

-- The parameter is in a window's run condition, which the plan does not list among what the window depends on.
SELECT same, result FROM filtered($$
    SELECT l.* FROM unnest(ARRAY[3, 9]) i,
         LATERAL (SELECT id FROM orders JOIN (SELECT k, rank() OVER (ORDER BY k) FROM few) f ON orders.k = f.k + 1 WHERE rank < i OFFSET 0) l$$,
    join_by('merge'));

-- A higher join's filter changes the rows of a lower join's source, while that join's table is kept.
SELECT same, result FROM filtered($$
    SELECT (SELECT sum(total) FROM regions r
            LEFT JOIN (SELECT batch, total FROM orders LEFT JOIN (SELECT id, k AS total FROM indexed WHERE k < 500) t USING (id) OFFSET 0) s
            ON batch = region WHERE region + 0 = i) FROM unnest(ARRAY[7, 3]) i$$, join_by('hash'));

-- A merge join marks and restores its place in a side that has each key ten times, and is both a source and a target.
SELECT * FROM filtered('SELECT a.id, b.id FROM indexed a JOIN indexed b USING (k) WHERE b.k % 50 = 0',
                       join_by('merge') || 'enable_material=off enable_sort=off');
SELECT * FROM filtered('SELECT a.id, b.id FROM indexed a LEFT JOIN indexed b USING (k) WHERE a.k % 50 = 0',
                       join_by('merge') || 'enable_material=off enable_sort=off');

-- That needs a Materialize above the source, which must not keep rows that the other side's old keys filtered.
SELECT same, result FROM filtered($$
    SELECT (SELECT sum(j.id) FROM (SELECT 1 OFFSET 0) one
            LEFT JOIN (SELECT b.id FROM indexed a JOIN indexed b USING (k) WHERE a.k % 50 = i AND b.k % 5 = 0 OFFSET 0) j ON true)
    FROM unnest(ARRAY[0, 5]) i$$, join_by('merge') || 'enable_material=off enable_sort=off');

-- Each side filters the other.
SELECT method, result.* FROM unnest(ARRAY['hash', 'merge', 'nest']) method,
     filtered('SELECT * FROM (SELECT k, 1 / (count(*) / 10) FROM orders WHERE k % 3 = 0 GROUP BY k) a
               JOIN (SELECT k, 1 / (count(*) / 10) FROM divided WHERE k % 5 = 0 GROUP BY k) b USING (k)', join_by(method)) result;

-- Workers divide the source among them, so none has all its keys.
SELECT leader, same, result FROM unnest(ARRAY['on', 'off']) leader,
     filtered('SELECT d.id, o.id FROM divided d LEFT JOIN orders o USING (id) WHERE d.batch % 5 = 2',
              join_by('hash') || 'max_parallel_workers_per_gather=2 parallel_setup_cost=0 parallel_tuple_cost=0
                                  min_parallel_table_scan_size=0 parallel_leader_participation=' || leader);

-- A scrollable cursor
BEGIN;
CALL set_local(join_by('merge') || 'bloomfilter.prefilter_joins=on random_page_cost=0.1');
DECLARE c SCROLL CURSOR FOR SELECT k, sum FROM few JOIN (SELECT k, sum(id) FROM indexed GROUP BY k) s USING (k) ORDER BY k;
FETCH 2 FROM c;
FETCH LAST FROM c;
FETCH FIRST FROM c;
COMMIT;

-- A source that never ends is not read early, and one that a statement writes is read as it would have been.
CREATE TABLE one AS SELECT 3 AS k;
ANALYZE one;
SET statement_timeout = '20s';
SELECT what, same, result FROM (VALUES
    ('recursion', 'WITH RECURSIVE r (k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM r) SELECT k FROM r LEFT JOIN one USING (k) LIMIT 5'),
    ('a set-returning function', 'SELECT k FROM (SELECT generate_series(1, 1e15::int8) k) g LEFT JOIN one USING (k) LIMIT 5')
) v (what, query), filtered(query, join_by('hash'));
RESET statement_timeout;
BEGIN;
CALL set_local(join_by('merge') || 'bloomfilter.prefilter_joins=on');
WITH moved AS (UPDATE accounts SET region = 0 WHERE region = 7 RETURNING k) SELECT count(*) FROM moved JOIN orders USING (k);
ROLLBACK;

-- From here on, filters must pay.  A query that stops early reads little more of a large source than it needs.
RESET bloomfilter.debug_all_filters;
CREATE TABLE large AS SELECT i * 5 AS k, i % 50 AS region FROM generate_series(1, 4000) i;
CREATE TABLE larger AS SELECT i / 10 AS k, i AS id FROM generate_series(1, 200000) i ORDER BY hashint4(i);
ALTER TABLE large ADD PRIMARY KEY (k);
CREATE INDEX ON larger (k);
ANALYZE large, larger;
SET enable_hashjoin = off;
SET enable_nestloop = off;
SET enable_sort = off;
SET bloomfilter.prefilter_joins = on;
\set merge 'SELECT k, id FROM large JOIN larger USING (k) WHERE region = 7'
CREATE FUNCTION pg_temp.built(query text) RETURNS bool RETURN analyzed(query) @? 'strict $.** ? (@.Built == true)';
SELECT pg_temp.built(:'merge') AS whole, pg_temp.built(:'merge' || ' LIMIT 1') AS first_row,
       pg_temp.built(:'merge' || ' LIMIT (SELECT 1)') AS unknown_limit,
       pg_temp.built(:'merge' || ' LIMIT 99999') AS high_limit,
       pg_temp.built('SELECT EXISTS (' || :'merge' || ' AND id > 0)') AS exists;

-- Groups that stream into the join are filtered so that it can still stop at any of them.
CREATE FUNCTION pg_temp.rows_grouped(query text) RETURNS int
RETURN jsonb_path_query_first(analyzed(query), 'strict $.** ? (@."Relation Name" == "larger")."Actual Rows"')::numeric;
VACUUM larger;
BEGIN;
CALL set_local(join_by('hash') || 'enable_hashagg=off enable_seqscan=off');
SELECT pg_temp.rows_grouped('SELECT n FROM (SELECT k, count(*) n FROM larger GROUP BY k) g JOIN one USING (k) LIMIT 1') < 9999 AS at_a_limit,
       pg_temp.rows_grouped('SELECT n FROM (SELECT k, count(*) n FROM larger GROUP BY k) g JOIN one USING (k) WHERE one.k + 0 < 0') < 9999
       AS with_no_keys;
ROLLBACK;

-- One source fills two filters.  One of them is asked for when the join has taken just the first row.
BEGIN;
CREATE TABLE pairs AS SELECT 5 + i * 50 AS x, 6 + i * 50 AS y FROM generate_series(0, 19) i;
CREATE TABLE lefts AS SELECT id, name FROM orders;
CREATE TABLE rights AS SELECT id, k, batch FROM orders;
CREATE INDEX ON pairs (x, y);
CREATE INDEX ON lefts (id);
CREATE UNIQUE INDEX ON rights (id) INCLUDE (k);
ANALYZE pairs, lefts, rights;
SELECT tables, result.* FROM unnest(ARRAY['lefts JOIN rights', 'rights JOIN lefts']) tables,
     filtered(format('SELECT j.* FROM (SELECT * FROM %s USING (id) ORDER BY id OFFSET 0) j JOIN pairs ON id = x AND k = y', tables),
              'random_page_cost=0.1') result;
ROLLBACK;

-- The planner is not told how much of a cursor will be fetched.
CREATE FUNCTION pg_temp.rows_read(fetched text) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    before int8 := pg_stat_get_xact_tuples_returned('large_pkey'::regclass);
BEGIN
    EXECUTE 'DECLARE c NO SCROLL CURSOR FOR SELECT k, id FROM large JOIN larger USING (k) WHERE region = 7';
    EXECUTE format('MOVE %s FROM c', fetched);
    EXECUTE 'CLOSE c';
    RETURN pg_stat_get_xact_tuples_returned('large_pkey'::regclass) - before;
END $$;
SELECT pg_temp.rows_read('5') < 500 AS a_few, pg_temp.rows_read('ALL') BETWEEN 4000 AND 4100 AS all_once;

-- Under SERIALIZABLE, reading an index further than the join does would lock more of it.
CREATE TABLE low AS SELECT * FROM larger WHERE k < 500;
CREATE INDEX ON low (k);
ANALYZE low;
\set source_rows 'strict $.** ? (@."Relation Name" == "large")."Actual Rows"'
\set ends_soon 'SELECT FROM large LEFT JOIN low USING (k) WHERE region = 7 LIMIT 50'
SET bloomfilter.debug_all_filters = on;
SELECT jsonb_path_query_first(analyzed(:'ends_soon'), :'source_rows')= '80' AS read_committed_reads_all;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT jsonb_path_query_first(analyzed(:'ends_soon'), :'source_rows')< '80' AS serializable_reads_less;
ROLLBACK;

DROP TABLE wide, large, larger, low, one;
