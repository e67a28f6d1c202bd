-- Side filters: where their keys come from, and when they are built.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET jit = off;

-- What EXPLAIN shows
SELECT bf_prefilter_joins();
SET enable_hashjoin = off;
SET enable_nestloop = off;
EXPLAIN (COSTS OFF) SELECT id FROM orders JOIN few USING (k);

-- A side filter is built once its target has returned enough rows, and not for a query that stops first.
CREATE FUNCTION pg_temp.built(query text) RETURNS jsonb RETURN jsonb_path_query_array(analyzed(query), 'strict $.**.Built');
\set in_order 'SELECT * FROM few JOIN (SELECT k, sum(id) FROM indexed GROUP BY k) s USING (k) ORDER BY k'
SET enable_hashagg = off;
SET enable_seqscan = off;
SELECT pg_temp.built('SELECT id FROM orders JOIN few USING (k)') AS many_rows,
       pg_temp.built('SELECT id FROM orders JOIN few USING (k) WHERE (id + 0) / 10 < 1') AS few_rows,
       pg_temp.built(:'in_order') AS all_groups,
       pg_temp.built(replace(:'in_order', 'few', '(SELECT * FROM accounts WHERE region = 1) a') || ' LIMIT 1') AS first_group;
RESET ALL;
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE split (LIKE accounts) PARTITION BY RANGE (k);
CREATE TABLE split_low PARTITION OF split FOR VALUES FROM (0) TO (500);
CREATE TABLE split_high (region int, name text, k int);
ALTER TABLE split ATTACH PARTITION split_high DEFAULT;
INSERT INTO split TABLE accounts;
CREATE TABLE parent AS SELECT * FROM accounts WHERE k <= 500;
CREATE TABLE child () INHERITS (parent);
INSERT INTO child SELECT * FROM accounts WHERE k > 500;
CREATE TABLE picked AS SELECT k::int8, k::numeric AS n FROM few;
CREATE TEMP TABLE temporary AS TABLE few;
ANALYZE split, parent, child, picked, temporary;
CREATE FUNCTION seven() RETURNS int STABLE PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN 7; END';

SELECT what, result.* FROM (VALUES
    ('a restricted table', 'TABLE few'),
    ('a small table, of another type', 'TABLE picked'),
    ('partitions', 'SELECT * FROM split WHERE region = 7'),
    ('partitions pruned at the start', 'SELECT * FROM split WHERE region = 7 AND k > seven() * 100'),
    ('inheritance', 'SELECT * FROM parent WHERE region = 7'),
    ('ONLY', 'SELECT * FROM ONLY parent WHERE region = 7'),
    ('UNION ALL', 'SELECT k FROM few UNION ALL SELECT k + 0 FROM picked'),
    ('UNION ALL of columns', 'SELECT k FROM few UNION ALL SELECT k FROM accounts WHERE region = 9'),
    ('groups and a limit', 'SELECT k FROM few GROUP BY k ORDER BY k LIMIT 20'),
    ('a CTE', 'WITH c AS MATERIALIZED (TABLE few) TABLE c'),
    ('an index', 'SELECT k FROM indexed WHERE id < 50'),
    ('a stable operand', 'SELECT * FROM accounts WHERE region = seven()'),
    ('functions that cannot fail', $$SELECT * FROM accounts WHERE k % 20 = 7 AND lower(name) LIKE 'n%7'$$),
    ('a leakproof function', $$SELECT * FROM accounts WHERE starts_with(name, 'name7')$$),
    ('a comparison that is not leakproof', 'SELECT * FROM accounts WHERE region::numeric = 7'),
    ('a chain', $$SELECT k FROM accounts JOIN regions USING (region) WHERE title = 'region7' OFFSET 0$$),
    ('a chain to partitions', $$SELECT k FROM split JOIN regions USING (region) WHERE title = 'region7' OFFSET 0$$),
    ('an unrestricted table', 'TABLE accounts'),
    ('a table as large as the target', 'SELECT k FROM divided WHERE name = ''name7'''),
    ('an expression', 'SELECT k + 1 AS k FROM few'),
    ('a sample', 'SELECT * FROM accounts TABLESAMPLE bernoulli (50) REPEATABLE (1) WHERE region = 7'),
    ('only a subquery', 'SELECT * FROM accounts WHERE region = (SELECT 7)'),
    ('a subquery beside a safe condition', 'SELECT * FROM few WHERE k > (SELECT 300)'),
    ('a volatile condition', 'SELECT * FROM few WHERE random() < 2'),
    ('a one-time filter', 'SELECT * FROM few WHERE seven() = 7 OFFSET 0')
) v (what, source), filtered(format('SELECT o.id FROM orders o JOIN (%s) s USING (k)', source), join_by('merge')) result;

-- A chain can start above the join, unless that is an outer join.
BEGIN;
CALL set_local(join_by('merge') || 'bloomfilter.prefilter_joins=on');
SELECT kind, jsonb_array_length(jsonb_path_query_array(analyzed(query), 'strict $.** ? (@.Built == true)')) AS built, result.same
FROM unnest(ARRAY['', 'LEFT']) kind,
     format($$SELECT id FROM (SELECT region, id FROM accounts %s JOIN orders USING (k) OFFSET 0) s
              JOIN regions USING (region) WHERE title = 'region7'$$, kind) query, filtered(query) result;

-- The tables that are scanned for the filter of "orders", with its chain
SELECT what, result.same,
       jsonb_path_query_array(analyzed(query), 'strict $.** ? (@."Relation Name" == "orders").Plans.**."Relation Name"') AS scanned
FROM (VALUES
    ('a link', $$SELECT k FROM accounts JOIN regions USING (region) WHERE title = 'region7'$$),
    ('none below a grouping', $$SELECT k FROM (SELECT k, region FROM accounts WHERE k < 200 GROUP BY 1, 2) a JOIN regions USING (region)
                                WHERE title = 'region7'$$),
    ('none for another table', $$SELECT k FROM few, (SELECT count(*) FROM accounts JOIN regions USING (region) WHERE title = 'region7') c$$),
    ('the more selective of two sources', 'SELECT a.k FROM accounts a JOIN split_low b USING (k) WHERE a.region < 9 AND b.name = ''name7''')
) v (what, source), format('SELECT o.id FROM orders o JOIN (%s OFFSET 0) s USING (k)', source) query, filtered(query) result;
ROLLBACK;

-- Keys of several columns and of other types, and the outer side of a nested loop that looks its keys up
CREATE INDEX ON accounts (k);
SELECT what, result.* FROM (VALUES
    ('two columns', 'SELECT id FROM orders JOIN few USING (k, name)', 'merge'),
    ('one column of two', 'SELECT id FROM orders o JOIN few f ON (o.k + 0, o.name) = (f.k, f.name)', 'merge'),
    ('one column on each side', $$SELECT id FROM orders o JOIN few f ON (o.k + 0, o.name) = (f.k, f.name || '')$$, 'merge'),
    ('a branch with one column of two', $$SELECT id FROM orders JOIN (SELECT k, name FROM few UNION ALL
                                          SELECT k, name || '' FROM accounts WHERE region = 9) u USING (k, name)$$, 'merge'),
    ('text', 'SELECT id FROM orders JOIN few USING (name)', 'merge'),
    ('look-ups', 'SELECT id, few.name FROM orders JOIN few USING (k)', 'nest enable_seqscan=off enable_material=off'),
    ('partitions, of which one is pruned', 'SELECT id FROM divided JOIN few USING (k) WHERE id > seven() * 1000', 'merge')
) v (what, query, method), filtered(query, join_by(split_part(method, ' ', 1)) || method) result;
DROP INDEX accounts_k_idx;

-- Workers cannot read a temporary table, and leave a cached plan's parameters as they find them.
SELECT source, result.*
FROM unnest(ARRAY['few', 'split WHERE region = 7 AND k > seven() * 100', 'temporary']) source,
     filtered(format('SELECT n FROM (SELECT k, count(*) n FROM divided GROUP BY k) o JOIN (SELECT * FROM %s) s USING (k)', source),
              join_by('merge') || 'max_parallel_workers_per_gather=2 parallel_setup_cost=0 parallel_tuple_cost=0
                                   min_parallel_table_scan_size=0 parallel_leader_participation=off') result;

-- Nor can they read one further along a chain.
CREATE TEMP TABLE one_region AS SELECT 7 AS region;
ANALYZE one_region;
SELECT same, result FROM filtered($$
    SELECT id FROM (SELECT * FROM orders WHERE batch >= 0 OFFSET 0) o
    JOIN (SELECT k FROM accounts JOIN one_region USING (region) OFFSET 0) s USING (k)$$,
    join_by('merge') || 'max_parallel_workers_per_gather=2 parallel_setup_cost=0 parallel_tuple_cost=0
                         min_parallel_table_scan_size=128kB parallel_leader_participation=off');

-- A table that is written keeps the server's own scan, even as a source.
SET bloomfilter.prefilter_joins = on;
SELECT plan_has('UPDATE accounts a SET region = batch FROM orders o WHERE o.k = a.k AND region = 7',
                'BloomBuild.*Seq Scan on accounts') AS kept;

SET enable_hashjoin = off;
SET enable_nestloop = off;
SET plan_cache_mode = force_generic_plan;
PREPARE report (int) AS SELECT count(*), min(k) FROM orders JOIN accounts a USING (k) WHERE region = $1;
SELECT pg_temp.built('EXECUTE report (7)') AS built;
EXECUTE report (7);
EXECUTE report (9);
EXECUTE report (NULL);

-- A filter stays within work_mem, and passes more rows if that is too little.
CREATE TABLE many AS SELECT i * 10 AS k FROM generate_series(1, 50000) i;
CREATE TABLE more AS SELECT generate_series(1, 200000) AS k;
ANALYZE many, more;
SET work_mem = '64kB';
SELECT jsonb_path_query_first(analyzed('SELECT FROM more JOIN many USING (k)'), 'strict $.**."Prefilter Size"')
       BETWEEN '1' AND '65536' AS within_work_mem;
SELECT count(*) FROM more JOIN many USING (k);
RESET work_mem;
SELECT jsonb_path_query_first(analyzed('SELECT FROM more JOIN many USING (k)'), 'strict $.**."Rows Removed by Prefilter"')
       > '172000' AS with_enough_nearly_all_of_180000;

DROP TABLE split, child, parent, picked, many, more;
DROP FUNCTION seven;
