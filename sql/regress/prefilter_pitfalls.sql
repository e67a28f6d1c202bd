-- Faults that filters across a plan have had in other systems.  The result is always that with the setting off.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET jit = off;

CREATE FUNCTION pg_temp.by_each_method(query text, settings text = '', methods text[] = '{hash, merge, nest}',
                                       OUT filtered bool, OUT same bool, OUT result text)
LANGUAGE sql AS $$
    SELECT coalesce(bool_or(filters ~ 'own|side'), false), bool_and(same), min(result)
    FROM unnest(methods) method, filtered(query, join_by(method) || settings)
$$;

-- A filter must not go below these.
SELECT what, result.* FROM (VALUES
    ('a window over all rows', 'SELECT k, rank() OVER (ORDER BY id) FROM orders'),
    ('one window of two', 'SELECT k, rank() OVER (PARTITION BY k ORDER BY id), sum(id) OVER (PARTITION BY batch) t FROM orders'),
    ('LIMIT', 'SELECT k, id FROM orders ORDER BY id LIMIT 5000'),
    ('DISTINCT ON another column', 'SELECT DISTINCT ON (id / 3) k FROM orders ORDER BY id / 3, id DESC'),
    ('an aggregate''s result', 'SELECT max(k) AS k FROM orders GROUP BY id / 3'),
    ('no GROUP BY', 'SELECT max(k) - 13 AS k, count(*) FROM orders'),
    ('a rolled-up column', 'SELECT k, count(*), sum(count(*)) OVER (PARTITION BY k) FROM orders GROUP BY ROLLUP (k, batch)'),
    ('a CTE with two readers', 'WITH c AS (TABLE orders) SELECT k, (SELECT count(*) FROM c) FROM c'),
    ('EXCEPT', 'SELECT k FROM orders EXCEPT SELECT k FROM orders WHERE k > 500')
) v (what, input), pg_temp.by_each_method(format('SELECT s.* FROM few LEFT JOIN (%s) s USING (k)', input)) result;

-- Grouped under another equality than the join's: char ignores trailing spaces, and text does not.
CREATE TABLE padded AS SELECT (name || repeat(' ', batch % 2))::varchar AS name FROM orders;
ANALYZE padded;
SELECT * FROM pg_temp.by_each_method($$SELECT n FROM few JOIN (SELECT name::bpchar, count(*) n FROM padded GROUP BY 1) s
                                       ON s.name = few.name::bpchar$$);
SELECT * FROM pg_temp.by_each_method($$SELECT n FROM few JOIN (SELECT DISTINCT ON (name::bpchar) name, length(name) n FROM padded
                                       ORDER BY name::bpchar, 2 DESC) s ON s.name = few.name$$);

-- A lower join's equality stands in for the upper one's only if it is as strict, and is hashed alike.
CREATE TABLE spaced AS SELECT (name || ' ')::varchar AS name FROM accounts;
CREATE TABLE named AS SELECT name::name FROM few;
ANALYZE spaced, named;
SELECT what, same, result FROM (VALUES
    ('char', 'SELECT s.name FROM spaced s JOIN few f ON s.name::bpchar = f.name::bpchar'),
    ('name', 'SELECT a.name FROM accounts a JOIN named n ON a.name = n.name'),
    ('a left join', 'SELECT a.name FROM accounts a LEFT JOIN few USING (name)')
) v (what, input), filtered(format('SELECT name FROM padded JOIN (%s OFFSET 0) s USING (name)', input), join_by('merge'));

-- Nor if the lower join keeps unmatched rows, or if the two keys are merely both expressions.
SELECT what, same, result FROM (VALUES
    ('a right join', 'SELECT (SELECT sum(n) FROM (SELECT k, count(*) n FROM divided GROUP BY k) d
                              JOIN (SELECT k, batch FROM few LEFT JOIN (SELECT * FROM indexed WHERE id < 90) o USING (k) OFFSET 0) s
                              USING (k) WHERE n > i) FROM unnest(ARRAY[0, 1]) i'),
    ('expressions', 'SELECT s.k FROM few JOIN (SELECT o.k + 1 AS k FROM orders o JOIN accounts a ON o.k = a.k + 0 OFFSET 0) s USING (k)')
) v (what, query), filtered(query, join_by('hash'));

-- Part of a group could raise an error that the whole does not, so a filter takes all of a group or none.
CREATE TABLE reindexed AS TABLE orders;
CREATE INDEX ON reindexed (batch, k);
CREATE INDEX ON reindexed (id) INCLUDE (k);
ANALYZE reindexed;
\set by_entries 'enable_seqscan=off enable_bitmapscan=off enable_sort=off'
\set ratio 'SELECT k, 1 / (count(*) / 10) FROM %s WHERE k IS NOT NULL GROUP BY k'
SELECT what, result.* FROM (VALUES
    ('hashed', format(:'ratio', 'orders'), 'enable_sort=off'),
    ('sorted', format(:'ratio', 'orders'), 'enable_hashagg=off'),
    ('from an index', format(:'ratio', 'indexed'), 'enable_hashagg=off enable_seqscan=off'),
    ('from an index''s entries', 'SELECT k, max(id) / (count(*) / 10) FROM indexed WHERE k > 0 GROUP BY k', 'enable_hashagg=off enable_seqscan=off'),
    ('from two indexes', format(:'ratio', '(SELECT k FROM indexed WHERE id % 2000 < 1000 UNION ALL SELECT k FROM indexed WHERE id % 2000 >= 1000) u'),
     'enable_hashagg=off enable_seqscan=off enable_sort=off'),
    ('a branch that cannot be filtered',
     format(:'ratio', '(SELECT k FROM orders WHERE batch > 0 UNION ALL (SELECT k FROM orders ORDER BY id LIMIT 1000)) u'), ''),
    ('from entries that are not in order of the key',
     'SELECT k, max(id) / (count(*) / 10) FROM reindexed WHERE batch >= 0 AND k IS NOT NULL GROUP BY k', :'by_entries'),
    ('from entries that only include the key',
     'SELECT k, max(batch) / (count(*) / 10) FROM reindexed WHERE id >= 0 AND k + 0 > 0 GROUP BY k', :'by_entries'),
    ('from the entries of two scans',
     'SELECT k, max(id) / (count(*) / 10) FROM (SELECT * FROM indexed WHERE k > 0 AND (batch < 5 OR k = 1) UNION ALL
                                                SELECT * FROM indexed WHERE k > 1 AND batch >= 5) u GROUP BY k', :'by_entries'),
    ('from the entries of one scan, twice',
     'SELECT k, max(id) / (count(*) / 10) FROM generate_series(0, 1) g,
             LATERAL (SELECT * FROM indexed WHERE k > 0 AND (batch < 5) <> (g = 0) OFFSET 0) i GROUP BY k', :'by_entries'),
    ('a window', 'SELECT k, 1 / (count(*) OVER (PARTITION BY k) / 10) FROM orders WHERE k IS NOT NULL', ''),
    ('in workers', format(:'ratio', 'divided'),
     'max_parallel_workers_per_gather=2 parallel_setup_cost=0 parallel_tuple_cost=0 min_parallel_table_scan_size=0')
) v (what, input, settings),
  pg_temp.by_each_method(format('SELECT s.* FROM few JOIN (%s OFFSET 0) s USING (k)', input), settings) result;

-- One branch has one key of two, and the other has none.
SELECT same, result FROM filtered($$
    SELECT s.* FROM few JOIN (
        SELECT k, name, 1 / (count(*) / 10) FROM (SELECT k, name || '' AS name FROM orders WHERE batch > 0 UNION ALL
                                                  (SELECT k, name FROM orders ORDER BY id LIMIT 1000)) u GROUP BY 1, 2 OFFSET 0
    ) s USING (k, name)$$, join_by('hash'));
-- The index has another equality, in which keys that differ by a space lie mixed.
CREATE INDEX ON padded (name bpchar_ops);
ALTER TABLE padded ADD one int DEFAULT 1;
SELECT filters ~ 'own|side' AS filtered, same, result FROM filtered($$
    SELECT s.* FROM few JOIN (SELECT name, max(one) / (count(*) / 5) FROM padded WHERE name::bpchar > '' GROUP BY 1 OFFSET 0) s
    USING (name)$$, join_by('hash') || :'by_entries');

-- A node that keeps its rows is used again after the other side's parameter has changed.
SELECT what, same, result FROM (VALUES
    ('Sort', 'SELECT k, id FROM orders ORDER BY id DESC OFFSET 0', ''),
    ('hashed groups', 'SELECT k, sum(id) id FROM orders GROUP BY k', 'enable_sort=off'),
    ('Hash', 'SELECT a.k, a.id FROM divided b JOIN (SELECT * FROM orders WHERE batch < 5) a USING (id) OFFSET 0', ''),
    ('one branch', 'SELECT k, id FROM orders UNION ALL (SELECT k, id FROM orders WHERE batch < 1 ORDER BY id DESC OFFSET 0)', ''),
    ('Memoize', 'SELECT i.k, i.id FROM accounts r, LATERAL (SELECT * FROM orders WHERE batch = r.region OFFSET 0) i WHERE r.k < 200 OFFSET 0',
     'enable_nestloop=on')
) v (what, input, settings),
  pg_temp.by_each_method(format('SELECT (SELECT sum(id) FROM (%s) s JOIN accounts a USING (k) WHERE a.region = r.region)
                                 FROM regions r WHERE region < 3', input), settings, '{hash, merge}');
SELECT same, result FROM filtered($$
    SELECT r.region, total FROM regions r, LATERAL (
        SELECT sum(n) total FROM (SELECT k, sum(id) n FROM orders GROUP BY k) s JOIN accounts a USING (k) WHERE a.region = r.region
    ) l WHERE r.region < 3$$, join_by('hash'));

SELECT same, result FROM filtered($$
    WITH RECURSIVE r (n) AS (SELECT 10 UNION SELECT next FROM (SELECT k, min(id) + 100 AS next FROM orders GROUP BY k) s JOIN r ON k = n)
    TABLE r$$, join_by('hash'));

-- After a run in which no row passed, a hash join fetches a row before it builds its new table.
SELECT * FROM filtered('SELECT (SELECT count(*) FROM accounts JOIN regions r ON k = r.region + i) FROM unnest(ARRAY[0, 5000, 0]) i',
                       join_by('hash'));

-- Dropping a row from the nullable side of a lower join would make that join invent NULLs.
\set nullable '(SELECT o.k, a.k AS a, %s AS v FROM accounts a LEFT JOIN orders o ON o.id = a.k - 1 WHERE a.k <> 8 OFFSET 0) s'
SELECT what, same, result FROM (VALUES
    ('coalesce', 'SELECT v FROM few JOIN ' || format(:'nullable', '1 / coalesce(o.k, 0)') || ' USING (k)'),
    ('IS NULL', 'SELECT v FROM few LEFT JOIN ' || format(:'nullable', 'o.k IS NULL') || ' USING (k)'),
    ('an anti join', 'SELECT name FROM few WHERE NOT EXISTS (SELECT FROM ' || format(:'nullable', '1 / coalesce(o.k, 0)')
                     || ' WHERE s.k = few.k AND v = 1)'),
    ('along a left join''s equality', 'SELECT v FROM few JOIN (SELECT a.k, 1 / coalesce(o.k, 0) v FROM generate_series(9, 1000) a (k)
                                       LEFT JOIN orders o USING (k) OFFSET 0) s USING (k)')
) v (what, query), pg_temp.by_each_method(query, methods => '{hash, merge}');

-- A second scan meets rows that the plan never would: here the plan finds its accounts by an index.
CREATE TABLE risky AS SELECT k, region, sign(k - 500)::int AS x, CASE k WHEN 500 THEN 'xx' ELSE '1' END AS digits,
                             array_fill(0, ARRAY[1 + (k = 500)::int]) AS list FROM accounts;
CREATE INDEX ON risky (k);
CREATE TABLE some_orders AS SELECT * FROM orders WHERE k < 500;
ANALYZE risky, some_orders;
SELECT condition, result.*
FROM unnest(ARRAY['1 / x <> 0', '5 % x <> 9', 'digits::int <> 0', $$(digits LIKE 'x\') IS NOT NULL$$,
                  $$ARRAY[list, '{1}'] IS NOT NULL$$, $$r.k < 500 OR current_setting('no.such') = ''$$]) condition,
     filtered(format('SELECT id, l.* FROM some_orders o, LATERAL (SELECT x FROM risky r WHERE k = o.k AND region IN (0, 7) AND (k < 0 OR %s)
                                                                  OFFSET 0) l', condition),
              'enable_memoize=off bloomfilter.debug_all_filters=on') result;

-- Sources that are read by an index, in ways that a second reading would not repeat
SELECT what, same, result FROM (VALUES
    ('it has a parameter', 'SELECT k FROM regions r, LATERAL (SELECT k FROM indexed WHERE id = r.region AND batch = 0) i OFFSET 0', ''),
    ('it stops in time', 'SELECT k FROM indexed WHERE id < 50 AND 1 / (id - 40) <> 9 ORDER BY id LIMIT 20', ''),
    ('workers share it', 'SELECT k FROM indexed WHERE id < 300 AND batch = 0 AND k > 0 OFFSET 0',
     'max_parallel_workers_per_gather=2 parallel_setup_cost=0 parallel_tuple_cost=0 min_parallel_table_scan_size=0
      min_parallel_index_scan_size=0 parallel_leader_participation=off enable_bitmapscan=off')
) v (what, source, settings),
  filtered(format('SELECT n FROM (SELECT k, count(*) n FROM (TABLE orders UNION ALL TABLE divided) u GROUP BY k) o JOIN (%s) s USING (k)', source),
           'enable_hashjoin=off ' || settings);

-- In a LATERAL subquery, one of a table's conditions can be on a column of another table.
SELECT * FROM filtered($$
    SELECT id FROM orders JOIN (
        SELECT k FROM regions r, LATERAL (SELECT k, region, r.region x FROM accounts UNION ALL SELECT k, region, r.region FROM accounts) u
        WHERE x = 3 AND u.region = 7 OFFSET 0) s USING (k)$$, join_by('merge'));

-- A source that is read early does not see what the statement has changed.
BEGIN;
SELECT FROM bf_prefilter_joins(), set_config('enable_hashjoin', 'off', true) a, set_config('enable_nestloop', 'off', true) b;
\set query 'WITH moved AS (UPDATE accounts SET region = 15 - region WHERE region IN (7, 8) RETURNING k) '
\set query :query 'SELECT (SELECT count(*) FROM moved), (SELECT count(*) FROM orders JOIN few USING (k))'
SELECT plan_has(:'query', 'BloomBuild') AS filtered;
:query;
ROLLBACK;
SELECT * FROM filtered($$
    UPDATE accounts a SET region = n FROM (SELECT k, count(*) n FROM orders GROUP BY k) t
    WHERE t.k = a.k AND region = 7 RETURNING a.*$$, join_by('merge'));

-- Under SERIALIZABLE, a second scan does not lock a table that the plan reads by an index.
CREATE FUNCTION pg_temp.read_locks(query text, enabled bool) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('bloomfilter.prefilter_joins', enabled::text, true);
    RETURN concat(jsonb_path_query_first(analyzed(query), 'strict $.**.Built'), ': ',
                  (SELECT string_agg(relation::regclass::text, ' ' ORDER BY relation::regclass::text) FROM pg_locks
                   WHERE mode = 'SIReadLock' AND locktype = 'relation' AND pid = pg_backend_pid()));
END $$;
CREATE TABLE split (LIKE accounts) PARTITION BY RANGE (k);
CREATE TABLE split_low PARTITION OF split FOR VALUES FROM (0) TO (500);
CREATE TABLE split_high PARTITION OF split DEFAULT;
INSERT INTO split TABLE accounts;
CREATE TABLE two_keys AS SELECT 7 + 20 * (i % 2) AS k FROM generate_series(1, 5000) i;
ANALYZE split, two_keys;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_material = off;
SET enable_memoize = off;
SET enable_seqscan = off;
\set lookups 'SELECT FROM (SELECT * FROM two_keys OFFSET 0) t JOIN risky USING (k) WHERE region = 7'
SELECT pg_temp.read_locks(:'lookups', true) AS read_committed;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT pg_temp.read_locks(:'lookups', true) AS serializable;
ROLLBACK;
RESET enable_seqscan;
RESET enable_mergejoin;
SET enable_nestloop = off;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT pg_temp.read_locks($$SELECT FROM orders JOIN split s USING (k) WHERE region = 7
                            AND s.k > length(current_database()) + 600$$, true) AS pruned_partition;
ROLLBACK;
RESET ALL;
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET jit = off;

-- The partitions of a source are chosen anew for each run.
SELECT same, result FROM filtered($$
    SELECT (SELECT count(*) FROM orders JOIN split s USING (k) WHERE region = 7 AND s.k > i) FROM unnest(ARRAY[600, 0]) i$$,
    join_by('merge'));

-- A filter that passes nothing does not make a join read on where it would have stopped.
CREATE TABLE long AS SELECT i AS k, i AS id FROM generate_series(1, 100000) i;
CREATE INDEX ON long (k);
CREATE TABLE negative AS SELECT -1 AS k;
VACUUM ANALYZE long, negative;
SET bloomfilter.prefilter_joins = on;
SET enable_nestloop = off;
SET enable_mergejoin = off;
SET enable_indexscan = off;
\set empty_side 'SELECT FROM (SELECT l.k FROM long l JOIN accounts a ON a.k = l.id WHERE a.k + 0 < 0 OFFSET 0) s RIGHT JOIN negative USING (k)'
SELECT plan_has(:'empty_side', 'Prefilters: .*, .* on \(k\)') AS filtered, buffers(:'empty_side') < 20 AS stops_at_once,
       NOT analyzed(:'empty_side') @? 'strict $.** ? (@."Rows Removed by Prefilter" > 0)' AS first_row_passes;
RESET enable_indexscan;
RESET enable_mergejoin;
SET enable_hashjoin = off;
\set runs_out 'SELECT sum(id) FROM long JOIN few USING (k)'
SELECT jsonb_path_query_first(analyzed(:'runs_out'), 'strict $.**."Rows Removed by Prefilter"') BETWEEN '500' AND '5000' AS stops_soon;

-- A merge join goes back over its inner side, and a cursor over the whole.
CREATE TABLE twice AS SELECT k FROM few, generate_series(1, 2);
ANALYZE twice;
SELECT input, result.* FROM unnest(ARRAY['orders', 'indexed', '(SELECT * FROM indexed WHERE now() IS NOT NULL) i']) input,
     filtered(format('SELECT id FROM twice LEFT JOIN %s USING (k)', input), 'enable_material=off enable_seqscan=off') result;
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT k, n FROM few JOIN (SELECT k, sum(id) n FROM indexed GROUP BY k) s USING (k) ORDER BY k;
FETCH 2 FROM c;
FETCH LAST FROM c;
FETCH PRIOR FROM c;
FETCH FIRST FROM c;
COMMIT;

DROP TABLE padded, spaced, named, reindexed, risky, some_orders, split, two_keys, long, negative, twice;
