-- Side filters: where their keys come from.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET jit = off;

-- What EXPLAIN shows
SELECT bf_prefilter_joins();
SET enable_hashjoin = off;
SET enable_nestloop = off;
EXPLAIN (COSTS OFF) SELECT id FROM orders JOIN few USING (k);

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
CREATE FUNCTION is_seven(int) RETURNS bool STABLE COST 1 LANGUAGE plpgsql AS 'BEGIN RETURN $1 = 7; END';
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
    ('a regular expression', $$SELECT * FROM accounts WHERE name ~ '[02468]7$' AND region = 7$$),
    ('a time zone', $$SELECT * FROM accounts WHERE extract(day FROM to_timestamp(region * 86400) AT TIME ZONE 'Asia/Tokyo') = 8$$),
    ('a function of our own', 'SELECT * FROM accounts WHERE is_seven(region)'),
    ('unnest()', 'SELECT * FROM unnest(ARRAY[7, 27, NULL]) k'),
    ('VALUES', 'SELECT * FROM (VALUES (7), (27)) v (k)'),
    ('a cast key', 'SELECT substr(name, 5)::int AS k FROM few'),
    ('a stable operand', 'SELECT * FROM accounts WHERE region = seven()'),
    ('a join', $$SELECT k FROM accounts JOIN regions USING (region) WHERE title = 'region7' OFFSET 0$$),
    ('a join to partitions', $$SELECT k FROM split JOIN regions USING (region) WHERE title = 'region7' OFFSET 0$$),
    ('an unrestricted table', 'TABLE accounts'),
    ('a table as large as the target', 'SELECT k FROM divided WHERE name = ''name7'''),
    ('an expression', 'SELECT k + 1 AS k FROM few'),
    ('a sample', 'SELECT * FROM accounts TABLESAMPLE bernoulli (50) REPEATABLE (1) WHERE region = 7'),
    ('a subquery', 'SELECT * FROM accounts WHERE region = (SELECT 7)'),
    ('a volatile condition', 'SELECT * FROM few WHERE random() < 2'),
    ('a one-time filter', 'SELECT * FROM few WHERE seven() = 7 OFFSET 0')
) v (what, source), filtered(format('SELECT o.id FROM orders o JOIN (%s) s USING (k)', source), join_by('merge')) result;

-- A higher join's filter thins the source, which makes the lower one's worth having.
SELECT kind, result.*
FROM unnest(ARRAY['', 'LEFT']) kind,
     filtered(format($$SELECT id FROM (SELECT region, id FROM accounts %s JOIN orders USING (k) OFFSET 0) s
                       JOIN regions USING (region) WHERE title = 'region7'$$, kind), join_by('merge')) result;

-- The target's key may be a cast that cannot fail, or lower().  A grouping by the column keeps its groups whole.
SELECT what, result.* FROM (VALUES
    ('to numeric', 'SELECT id FROM orders o JOIN picked p ON o.k = p.n'),
    ('to float', 'SELECT id FROM orders o JOIN picked p ON o.k::float8 = p.n::float8'),
    ('lower()', 'SELECT id FROM orders o JOIN few f ON lower(o.name) = lower(upper(f.name))'),
    ('in a subquery', 'SELECT id FROM (SELECT id, upper(name) AS u FROM orders OFFSET 0) o JOIN few f ON u = upper(f.name)'),
    ('grouped by the column', 'SELECT c FROM (SELECT k, 1 / (count(*) / 10) c FROM orders WHERE k > 0 GROUP BY k) o JOIN picked p ON o.k = p.n'),
    ('twice', 'SELECT id FROM orders o JOIN few f ON lower(upper(o.name)) = f.name'),
    ('a cast that can fail', 'SELECT id FROM orders o JOIN few f ON o.id::int2 = f.k')
) v (what, query), filtered(query, join_by('hash')) result;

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

-- The leader builds the filter for the workers, so its source can be one that they could not read.
SELECT source, result.*
FROM unnest(ARRAY['few', 'split WHERE region = 7 AND k > seven() * 100', 'temporary']) source,
     filtered(format('SELECT n FROM (SELECT k, count(*) n FROM divided GROUP BY k) o JOIN (SELECT * FROM %s) s USING (k)', source),
              join_by('merge') || 'max_parallel_workers_per_gather=2 parallel_setup_cost=0 parallel_tuple_cost=0
                                   min_parallel_table_scan_size=0 parallel_leader_participation=off') result;

-- A table that is written keeps the server's own scan, even as a source.
SET bloomfilter.prefilter_joins = on;
SELECT plan_has('UPDATE accounts a SET region = batch FROM orders o WHERE o.k = a.k AND region = 7',
                'BloomBuild.*Seq Scan on accounts') AS kept;

SET enable_hashjoin = off;
SET enable_nestloop = off;
SET plan_cache_mode = force_generic_plan;
PREPARE report (int) AS SELECT count(*), min(k) FROM orders JOIN accounts a USING (k) WHERE region = $1;
SELECT jsonb_path_query_array(analyzed('EXECUTE report (7)'), 'strict $.**.Built') AS built;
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

-- Side filters can be turned off, which leaves a hash join its own.
RESET enable_hashjoin;
SELECT method, filters FROM unnest(ARRAY['hash', 'merge']) method,
     filtered('SELECT id FROM orders JOIN few USING (k)', join_by(method) || 'bloomfilter.enable_side_filters=off');

DROP TABLE split, child, parent, picked, many, more;
DROP FUNCTION seven, is_seven;
