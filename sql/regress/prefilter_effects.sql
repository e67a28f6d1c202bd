-- A filter never changes how often a volatile function is called, or which rows are locked.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
CREATE SEQUENCE calls;
CREATE FUNCTION called(value int) RETURNS int VOLATILE COST 1 LANGUAGE plpgsql AS $$
BEGIN
    PERFORM nextval('calls');
    RETURN value;
END $$;

-- How many calls a query makes and how many of the orders it locks, with the setting on and off.
-- The method of joining may be followed by other settings.
CREATE FUNCTION pg_temp.effects(query text, method text, OUT filtered bool, OUT same bool, OUT calls int8, OUT locked int8)
LANGUAGE plpgsql AS $$
DECLARE
    enabled text;
    seen text[];
BEGIN
    FOREACH enabled IN ARRAY ARRAY['on', 'off'] LOOP
        DECLARE
            old xid[] := ARRAY(SELECT DISTINCT ON (xmax::text) xmax FROM indexed);
        BEGIN
            CALL set_local(join_by(split_part(method, ' ', 1)) || method);
            PERFORM bf_create(1), setval('calls', 1), set_config('bloomfilter.prefilter_joins', enabled, true);
            filtered := analyzed(query) @? 'strict $.** ? (@."Rows Removed by Prefilter" > 0)' OR filtered IS TRUE;
            SELECT currval('calls') - 1, count(*) INTO calls, locked FROM indexed WHERE xmax <> ALL (old);
            seen := seen || concat(calls, ' ', locked);
            RAISE SQLSTATE 'UNDO0';
        EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
        END;
    END LOOP;
    same := seen[1] = seen[2];
END $$;

SELECT what, result.* FROM (VALUES
    ('above the join', 'SELECT count(*) FROM (SELECT called(id) FROM orders JOIN few USING (k)) s', 'hash'),
    ('in the join''s other condition', 'SELECT FROM orders JOIN few f USING (k) WHERE called(id + f.k) > 0', 'merge'),
    ('on the build side', 'SELECT FROM orders JOIN few f USING (k) WHERE called(f.k) > 0', 'hash'),
    ('in the target''s condition', 'SELECT FROM orders JOIN few USING (k) WHERE called(id) >= 0', 'hash'),
    ('in another branch', 'SELECT n FROM (SELECT k, id n FROM orders UNION ALL SELECT k, called(id) FROM orders) u JOIN few USING (k)', 'hash'),
    ('in another subquery', 'SELECT (SELECT sum(called(k)) FROM accounts), count(*) FROM orders JOIN few USING (k)', 'merge'),
    ('locks above the join', 'SELECT FROM indexed i JOIN few USING (k) FOR UPDATE OF i', 'hash')
) v (what, query, method), pg_temp.effects(query, method) result;

\set below 'SELECT s.* FROM few JOIN (%s OFFSET 0) s USING (k)'
\set by_index 'hash enable_seqscan=off enable_bitmapscan=off enable_hashagg=off enable_sort=off'
SELECT what, same, calls > 0 OR locked > 0 AS has_effects FROM (VALUES
    ('in the target''s output', format(:'below', 'SELECT k, called(id) FROM orders'), 'hash'),
    ('in an aggregate', format(:'below', 'SELECT k, sum(called(id)) FROM orders GROUP BY k'), 'hash'),
    ('in HAVING', format(:'below', 'SELECT k FROM orders GROUP BY k HAVING called(max(id)) > 0'), 'hash'),
    ('in a subquery', format(:'below', 'SELECT k, (SELECT called(o.k)) FROM orders o GROUP BY k'), 'hash'),
    ('in a subquery that runs once',
     format(:'below', 'SELECT k, CASE WHEN k = 900 THEN (SELECT called(1)) END FROM orders GROUP BY k'), 'hash'),
    ('in a lower join', format(:'below', 'SELECT o.k FROM orders o JOIN regions ON region = batch AND called(id + region) > 0'), 'hash'),
    ('on a lower join''s other side', format(:'below', 'SELECT k, n FROM orders, generate_series(1, called(batch * 0 + 1)) n'), 'hash'),
    ('in a CTE', format(:'below', 'WITH c AS MATERIALIZED (SELECT called(k) n FROM accounts)
                                   SELECT k, (SELECT n FROM c WHERE n = o.k LIMIT 1) FROM orders o WHERE id < 1000'), 'hash'),
    ('in a key', 'SELECT FROM few f LEFT JOIN orders o ON o.k = f.k AND (SELECT called(o.batch)) = f.region', 'hash'),
    ('in a nested loop''s condition', 'SELECT FROM orders o JOIN few f ON called(o.id + f.k) > 0 AND o.k = f.k WHERE id < 2000', 'nest'),
    ('under a merge join', 'SELECT FROM (SELECT k, called(id) FROM indexed ORDER BY k) i JOIN few USING (k) ORDER BY called', 'merge'),
    ('beside an emptied hash table', 'SELECT FROM (SELECT k, called(k) FROM few WHERE k > 500) f
                                      WHERE EXISTS (SELECT FROM orders WHERE k = f.k AND k < 500 AND id > f.called)', 'hash'),
    ('in an index scan''s condition', 'SELECT FROM indexed i JOIN few USING (k) WHERE i.k > 0 AND called(id) >= 0', :'by_index'),
    ('in an index scan''s output', format(:'below', 'SELECT k, called(id) FROM indexed WHERE k > 0'), :'by_index'),
    ('under a grouping that reads a row ahead',
     format(:'below', 'SELECT k, count(*) FROM indexed WHERE called(id) >= 0 GROUP BY k') || ' LIMIT 3', :'by_index'),
    ('under a window', format(:'below', 'SELECT k, count(*) OVER (PARTITION BY k) FROM indexed WHERE called(id) >= 0') || ' LIMIT 3', :'by_index'),
    ('under an incremental sort', format(:'below', 'SELECT k, id FROM indexed WHERE called(id) >= 0 ORDER BY k, batch') || ' LIMIT 3', :'by_index'),
    ('as an operand', 'SELECT FROM orders JOIN few USING (k) WHERE id > called(0)', 'hash'),
    ('in a CTE that nothing reads', 'WITH w AS (INSERT INTO regions ' || format(:'below', 'SELECT k, called(id) FROM orders') || ') SELECT', 'hash'),
    ('in a lower join''s key', format(:'below', 'SELECT o.k FROM orders o LEFT JOIN regions ON region = (SELECT called(o.batch))'), 'hash'),
    ('in a lower merge join', format(:'below', 'SELECT o.k FROM orders o JOIN regions ON region = batch AND called(id + region) > 0'), 'merge'),
    ('in a lower nested loop', format(:'below', 'SELECT o.k FROM orders o JOIN regions ON called(id + region) > 0 WHERE region = 1'), 'hash'),
    ('in another branch under a merge join',
     'SELECT n FROM (SELECT k, id n FROM indexed UNION ALL SELECT k, called(id) FROM (SELECT * FROM indexed WHERE k % 100 = 0 ORDER BY k) i) u
      JOIN (SELECT * FROM few WHERE k < 500) f USING (k)', 'merge enable_seqscan=off'),
    ('on a merge join''s other side', 'SELECT c FROM (SELECT k, called(k) c FROM few ORDER BY k) f JOIN orders USING (k)
                                      WHERE orders.k < 300 OR orders.k = 900', 'merge'),
    ('under a join that stops after one row',
     'SELECT FROM (SELECT o.k FROM orders o JOIN (SELECT * FROM regions WHERE region = 1 OFFSET 0) r ON r.region = batch
                   JOIN (SELECT * FROM accounts WHERE k + 0 < 0 OR region + 0 < 0) a ON a.k = id WHERE called(id) >= 0 OFFSET 0) s
      RIGHT JOIN (SELECT * FROM few WHERE k = 507) f USING (k)', 'hash join_collapse_limit=1'),
    ('locks below the join', format(:'below', '(SELECT k FROM indexed FOR UPDATE)'), 'hash'),
    ('locks beside the target', format(:'below', 'SELECT b.k FROM orders b, LATERAL (SELECT FROM indexed WHERE id = b.id FOR UPDATE) l'), 'hash')
) v (what, query, method), pg_temp.effects(query, method) result;

-- Each kind of node keeps its expressions in another place.  These are run once for each order.
SELECT what, same, calls > 0 AS has_effects FROM (VALUES
    ('one-time filter', 'SELECT WHERE called(o.id) >= 0', ''),
    ('LIMIT', 'SELECT LIMIT called(o.id)', ''),
    ('frame', 'SELECT sum(o.id) OVER (ROWS called(1) PRECEDING)', ''),
    ('index', 'SELECT batch FROM indexed WHERE id = (SELECT called(o.id))', 'enable_bitmapscan=off'),
    ('index alone', 'SELECT id FROM indexed WHERE id = (SELECT called(o.id))', 'enable_bitmapscan=off'),
    ('bitmap', 'SELECT batch FROM indexed WHERE id = (SELECT called(o.id))', 'enable_indexscan=off'),
    ('TID', $$SELECT id FROM indexed WHERE ctid = (SELECT format('(0,%s)', called(o.id) % 9 + 1)::tid)$$, ''),
    ('TID range', $$SELECT id FROM indexed WHERE ctid < (SELECT format('(0,%s)', called(o.id) % 9)::tid)$$, ''),
    ('sample', 'SELECT region FROM regions TABLESAMPLE system (called(o.id) % 9)', ''),
    ('function', 'SELECT * FROM generate_series(o.id, called(o.id))', ''),
    ('VALUES', 'VALUES (called(o.id)), (1)', ''),
    ('BloomScan', 'SELECT region FROM regions WHERE (SELECT b(1)) @> region AND region < (SELECT called(o.id))', '')
) v (what, input, settings),
  pg_temp.effects(format('SELECT s.* FROM few LEFT JOIN (SELECT k, l.* FROM orders o, LATERAL (%s OFFSET 0) l WHERE o.id < 500 OFFSET 0) s USING (k)',
                         input), 'hash enable_memoize=off ' || settings);

-- A filter computes the source's key again, but not for a row whose earlier key is NULL, as the join does not.
\set large '(TABLE orders UNION ALL TABLE divided UNION ALL TABLE indexed) o'
SELECT what, result.* FROM (VALUES
    ('inner join', 'SELECT FROM few f JOIN ' || :'large' || ' ON o.id = nullif(f.k, 7) - 1 AND o.k = f.k * (f.k - 7) / (f.k - 7)'),
    ('a key that is not in the filter',
     'SELECT FROM few f JOIN ' || :'large' || ' ON o.id + 1 = nullif(f.k, 7) AND o.k = f.k * (f.k - 7) / (f.k - 7)')
) v (what, query), filtered(query, join_by('hash')) result;

-- With every sound filter.  A source that has effects is not read early, nor kept for a rescan.
SET bloomfilter.debug_all_filters = on;
SELECT what, same, calls > 0 OR locked > 0 AS has_effects FROM (VALUES
    ('under a merge join''s target', 'SELECT FROM (SELECT * FROM indexed WHERE called(id) >= 0 ORDER BY k OFFSET 0) i
                                      JOIN (SELECT * FROM few WHERE k < 500) f USING (k)', 'merge enable_seqscan=off'),
    ('beside a table that another join filters',
     $$SELECT FROM orders JOIN (SELECT a.k FROM (SELECT * FROM accounts WHERE called(k) > 0 ORDER BY region OFFSET 0) a
                                JOIN regions r USING (region) WHERE title = 'region7' OFFSET 0) s USING (k) LIMIT 5$$, 'merge'),
    ('in a source that is not read to its end', 'SELECT FROM (SELECT k, called(id) c FROM indexed ORDER BY k OFFSET 0) s
                                                 JOIN (SELECT k FROM orders WHERE k < 50) o USING (k) WHERE c >= 0', 'merge enable_seqscan=off'),
    ('locks in such a source', 'SELECT FROM (SELECT k FROM indexed ORDER BY k FOR UPDATE) s
                                JOIN (SELECT k FROM orders WHERE k < 50) o USING (k)', 'merge enable_seqscan=off'),
    ('in a hashed source, when the target has no group left',
     'SELECT FROM (SELECT k, count(*) FROM orders GROUP BY k HAVING min(id) < 0 OR max(id) < 0) o
      JOIN (SELECT k, called(k) c FROM accounts OFFSET 0) f USING (k) WHERE c > 0', 'hash'),
    ('under DISTINCT, when the source is empty',
     'SELECT FROM (SELECT DISTINCT k FROM indexed WHERE called(id) >= 0) i JOIN (SELECT * FROM few WHERE k < 0) f USING (k)', :'by_index'),
    ('in a source that is hashed again for each run',
     'SELECT (SELECT count(*) FROM (SELECT * FROM orders ORDER BY id DESC OFFSET 0) o
              JOIN (SELECT k, repeat(name, 99) r FROM accounts WHERE called(k) > 0 OFFSET 0) a USING (k) WHERE id + length(r) > i)
      FROM unnest(ARRAY[1, 2]) i', 'hash work_mem=64kB')
) v (what, query, method), pg_temp.effects(query, method);

DROP FUNCTION called;
DROP SEQUENCE calls;
