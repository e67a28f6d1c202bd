-- A join's filter reaches the scans below it through any node where that is sound.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SELECT bf_prefilter_joins(false);

CREATE TEMP TABLE inputs (what, input, settings) AS VALUES
    ('a sort', 'SELECT k, id FROM orders ORDER BY id DESC OFFSET 0', ''),
    ('hashed groups', 'SELECT k, sum(id) FROM orders GROUP BY k', 'enable_sort=off'),
    ('sorted groups', 'SELECT k, batch % 2, sum(id) FROM orders GROUP BY 2, 1', 'enable_hashagg=off'),
    ('groups alone', 'SELECT k FROM orders GROUP BY k', 'enable_hashagg=off'),
    ('DISTINCT', 'SELECT DISTINCT k, batch FROM orders', ''),
    ('DISTINCT ON', 'SELECT DISTINCT ON (k) k, id FROM orders ORDER BY k, id DESC', ''),
    ('two windows', 'SELECT k, rank() OVER (PARTITION BY k ORDER BY id), sum(id) OVER (PARTITION BY batch, k) t FROM orders', ''),
    ('UNION', 'SELECT k FROM orders UNION SELECT k FROM divided', ''),
    ('a set-returning function', 'SELECT k, generate_series(1, sum(batch % 2)) FROM orders GROUP BY k', ''),
    ('groups of partitions', 'SELECT k, sum(id) FROM divided GROUP BY k', ''),
    ('groups of groups', 'SELECT k, max(n) FROM (SELECT k, batch, count(*) n FROM orders GROUP BY 1, 2) g GROUP BY k', '');

-- A hash join has a filter of its own.  The other methods need a side filter.
SELECT what, string_agg(filters, ', ' ORDER BY method) AS hash_merge_nest, bool_and(same) AS same, min(result) AS result
FROM inputs, unnest(ARRAY['hash', 'merge', 'nest']) method,
     filtered(format('SELECT s.* FROM few JOIN (%s) s USING (k)', input), join_by(method) || settings)
GROUP BY what ORDER BY what;

-- The side that a join can drop rows from, whichever way round the planner puts it
\set totals '(SELECT k, count(*) n FROM orders GROUP BY k) t'
SELECT what, bool_and(filters ~ 'own|side') AS always, bool_or(filters ~ 'own|side') AS ever, bool_and(same) AS same, min(result)
FROM (VALUES
    ('left join', 'SELECT name, n FROM few LEFT JOIN ' || :'totals' || ' USING (k)'),
    ('semi join', 'SELECT name FROM few WHERE EXISTS (SELECT FROM ' || :'totals' || ' WHERE t.k = few.k AND n > 1)'),
    ('semi join, outer side', 'SELECT n FROM ' || :'totals' || ' WHERE k IN (SELECT k FROM few)'),
    ('anti join', 'SELECT name FROM few WHERE NOT EXISTS (SELECT FROM orders WHERE k = few.k AND id % 1000 > 500)'),
    ('left join, preserved side', 'SELECT name, n FROM ' || :'totals' || ' LEFT JOIN few USING (k)'),
    ('anti join, preserved side', 'SELECT n FROM ' || :'totals' || ' WHERE NOT EXISTS (SELECT FROM few WHERE k = t.k)'),
    ('full join', 'SELECT name, n FROM few FULL JOIN ' || :'totals' || ' USING (k)')
) v (what, query), unnest(ARRAY['hash', 'merge']) method, filtered(query, join_by(method))
GROUP BY what ORDER BY what;

-- Through other joins, and along their equalities: "few" filters both tables.
SET bloomfilter.prefilter_joins = on;
SELECT method, filters, same, result,
       jsonb_path_query_array(analyzed(query), 'strict $.** ? (exists(@.Prefilters))."Relation Name"') @> '["orders", "divided_low"]' AS both
FROM unnest(ARRAY['hash', 'merge']) method,
     format('SELECT s.* FROM few JOIN (SELECT a.k, a.id, b.id i FROM orders a JOIN divided b USING (k, batch) OFFSET 0) s USING (k)') query,
     filtered(query, join_by(method));
RESET bloomfilter.prefilter_joins;

-- Index scans.  An index that has the key is tested before its rows are fetched.
\set by_index 'enable_seqscan=off enable_bitmapscan=off enable_hashagg=off enable_sort=off '
SELECT what, filters ~ 'own|side' AS filtered, same, result FROM (VALUES
    ('groups in order', 'SELECT k, sum(id) FROM indexed GROUP BY k', :'by_index'),
    ('backwards', 'SELECT DISTINCT ON (k) k, id FROM indexed WHERE batch <> 3 ORDER BY k DESC', :'by_index'),
    ('an incremental sort', 'SELECT k, rank() OVER (PARTITION BY k ORDER BY id) FROM indexed', :'by_index'),
    ('only the index', 'SELECT k, count(*) FROM indexed GROUP BY k', :'by_index'),
    ('another column''s index', 'SELECT k, sum(batch) FROM indexed WHERE id < 9000 GROUP BY k', 'enable_seqscan=off enable_bitmapscan=off enable_sort=off'),
    ('a bitmap', 'SELECT k, sum(batch) FROM indexed WHERE id < 9000 GROUP BY k', 'enable_seqscan=off enable_indexscan=off'),
    ('straight into the join', 'SELECT k, batch FROM indexed WHERE id < 9000', 'enable_seqscan=off enable_indexscan=off')
) v (what, input, settings), filtered(format('SELECT s.* FROM few JOIN (%s) s USING (k)', input), join_by('hash') || settings);

-- Only a B-tree's entries are tested, and only if they hold the key as the table does.
CREATE TABLE words AS SELECT id, name, name::name AS label FROM orders WHERE id < 3000;
CREATE INDEX ON words USING spgist (name);
CREATE INDEX ON words (label);
ANALYZE words;
SELECT key, same, result FROM unnest(ARRAY['name', 'label']) key,
     filtered(format($$SELECT id FROM words w JOIN few f ON w.%1$I = f.name WHERE w.%1$I > ''$$, key), join_by('hash') || :'by_index');
DROP TABLE words;

SELECT what, filters ~ 'own|side' AS filtered, same, result FROM (VALUES
    ('one filter for the entries and one for the rows',
     'SELECT s.* FROM (SELECT k, batch, sum(id) FROM indexed WHERE k > 0 GROUP BY 1, 2 OFFSET 0) s
      JOIN few USING (k) JOIN regions r ON r.region = batch AND r.region < 2'),
    ('backwards', 'SELECT k FROM (SELECT k, id FROM indexed WHERE batch <> 3 ORDER BY k DESC OFFSET 0) s JOIN few USING (k) WHERE id >= 0 LIMIT 99'),
    ('a rescan', 'SELECT (SELECT sum(id) FROM indexed i JOIN few USING (k) WHERE i.k > n) FROM unnest(ARRAY[500, 0, 900]) n')
) v (what, query), filtered(query, join_by('hash') || 'enable_seqscan=off enable_bitmapscan=off enable_sort=off');

-- An entry whose row is deleted or has a newer version gives no row.
BEGIN;
DELETE FROM indexed WHERE batch = 2;
UPDATE indexed SET id = -id WHERE batch = 3;
SELECT * FROM filtered('SELECT s.* FROM few JOIN (SELECT k, sum(id) FROM indexed GROUP BY k) s USING (k)', join_by('hash') || :'by_index');
ROLLBACK;

-- Filters share one BloomCheck for an index's entries and one for its rows, in whichever order they come.
BEGIN;
CREATE TABLE early AS SELECT generate_series(0, 1) AS batch;
ANALYZE early;
CALL set_local(join_by('hash') || 'enable_seqscan=off enable_bitmapscan=off join_collapse_limit=1 bloomfilter.prefilter_joins=on');
SELECT joins, same, result,
       jsonb_array_length(jsonb_path_query_array(analyzed(query), 'strict $.** ? (@."Custom Plan Provider" == "BloomCheck")')) AS checks
FROM unnest(ARRAY['JOIN few USING (k) JOIN early USING (batch)', 'JOIN early USING (batch) JOIN few USING (k)',
                  'JOIN early USING (batch) JOIN regions ON region = s.batch AND region < 4']) joins,
     format('SELECT s.* FROM (SELECT k, batch, id FROM indexed WHERE k > 0 ORDER BY id + 0 OFFSET 0) s %s', joins) query,
     filtered(query);
ROLLBACK;

SET enable_hashagg = off;
SET enable_sort = off;
SET enable_nestloop = off;
\set query 'SELECT s.* FROM few JOIN (SELECT k, sum(id) FROM indexed GROUP BY k) s USING (k)'
SELECT buffers(:'query') AS plain \gset
SET bloomfilter.prefilter_joins = on;
SELECT buffers(:'query') < :plain / 5 AS rows_are_not_fetched;
RESET ALL;
SET search_path = shop, public;
SET jit = off;

-- Parallel plans, with the join above or below the Gather
\set parallel 'parallel_setup_cost=0 parallel_tuple_cost=0 min_parallel_table_scan_size=0 min_parallel_index_scan_size=0 '
SELECT what, bool_and(filters ~ 'own|side') AS filtered, bool_and(same) AS same
FROM (SELECT * FROM inputs WHERE what ~ 'groups|DISTINCT ON' OFFSET 0) i, (VALUES ('hash', 'on'), ('merge', 'off')) v (method, leader),
     filtered(format('SELECT s.* FROM few JOIN (%s) s USING (k)', input),
              join_by(method) || :'parallel' || 'parallel_leader_participation=' || leader || ' ' || settings)
GROUP BY what ORDER BY what;
SELECT filters ~ 'own|side' AS filtered, same, result
FROM filtered('SELECT s.* FROM few JOIN (SELECT k, sum(id) FROM indexed GROUP BY k) s USING (k)', :'by_index' || :'parallel');

-- Workers that are below the join are sent its filter.
SELECT what, filters, same, result FROM (VALUES
    ('one table', 'SELECT k FROM orders WHERE batch >= 0 OFFSET 0', ''),
    ('branches', '(SELECT k FROM orders WHERE batch >= 0 OFFSET 0) UNION ALL (SELECT k FROM divided WHERE batch >= 0 OFFSET 0)',
     'enable_parallel_append=off'),
    ('an index', 'SELECT k, id FROM indexed WHERE k > 0 OFFSET 0', 'enable_seqscan=off enable_bitmapscan=off')
) v (what, input, settings),
  filtered(format('SELECT s.* FROM few LEFT JOIN (%s) s USING (k)', input),
           join_by('hash') || :'parallel' || 'parallel_leader_participation=off jit=off ' || settings);

-- Rows that lie in order of the key, of which a seventh match
CREATE TABLE sales AS SELECT i / 2500 AS day FROM generate_series(0, 70 * 2500 - 1) i;
CREATE TABLE mondays AS SELECT generate_series(0, 69, 7) AS day;
ANALYZE sales, mondays;
SET max_parallel_workers_per_gather = 0;
SET bloomfilter.prefilter_joins = on;
SELECT jsonb_path_query_first(analyzed('SELECT FROM sales JOIN mondays USING (day)'),
                              'strict $.**."Rows Removed by Prefilter"') > '142000' AS nearly_all_of_150000;
DROP TABLE sales, mondays;
