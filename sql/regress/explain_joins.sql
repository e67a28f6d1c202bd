-- bloomfilter.explain_joins says what each equality join filters, or why nothing.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SELECT bf_prefilter_joins(false);
SHOW bloomfilter.explain_joins;

-- Plan a query with one method of joining, which may be followed by other settings.
CREATE PROCEDURE pg_temp.say(method text, query text) LANGUAGE plpgsql SET bloomfilter.explain_joins = off AS $$
BEGIN
    CALL set_local(join_by(split_part(method, ' ', 1)) || method);
    SET LOCAL bloomfilter.explain_joins = on;
    EXECUTE 'EXPLAIN ' || query;
END $$;

CALL pg_temp.say('hash', 'SELECT FROM orders JOIN few USING (k)');
SELECT bf_prefilter_joins();
CALL pg_temp.say('hash', 'SELECT FROM orders JOIN few USING (k)');
CALL pg_temp.say('hash', 'SELECT FROM divided JOIN few USING (k, name)');
CALL pg_temp.say('merge', 'SELECT FROM orders JOIN few USING (k)');
CALL pg_temp.say('nest', 'SELECT batch FROM few JOIN indexed USING (k)');
CALL pg_temp.say('nest', 'SELECT batch FROM few JOIN (TABLE indexed UNION ALL TABLE indexed) i USING (k)');
CALL pg_temp.say('nest', 'SELECT FROM orders o JOIN few f ON o.k < f.k');
CALL pg_temp.say('nest', 'SELECT FROM orders o JOIN few f ON o.k = f.k + o.id');

CALL pg_temp.say('hash', 'SELECT FROM orders LEFT JOIN few USING (k)');
CALL pg_temp.say('hash', 'SELECT FROM orders o JOIN few f ON o.k + 1 = f.k');
CALL pg_temp.say('hash', 'SELECT FROM (SELECT k + 1 AS k FROM orders OFFSET 0) o JOIN few USING (k)');
CALL pg_temp.say('hash', 'SELECT FROM (SELECT * FROM orders LIMIT 9000) o JOIN few USING (k)');
CALL pg_temp.say('hash', 'SELECT r FROM (SELECT k, rank() OVER (ORDER BY id) r FROM orders) o JOIN few USING (k)');
CALL pg_temp.say('hash', 'SELECT r FROM (SELECT k, random() r FROM orders) o JOIN few USING (k)');
CALL pg_temp.say('hash', 'WITH o AS MATERIALIZED (TABLE orders) SELECT FROM o JOIN few USING (k)');
CALL pg_temp.say('hash', 'DELETE FROM orders o USING few f WHERE o.k = f.k');
CALL pg_temp.say('merge', 'SELECT FROM orders JOIN accounts USING (k)');
CALL pg_temp.say('merge', 'SELECT FROM orders a JOIN orders b USING (k) WHERE b.batch = 1');
CALL pg_temp.say('merge', 'SELECT FROM orders JOIN few USING (k) WHERE random() * region < 99');
CALL pg_temp.say('merge bloomfilter.enable_side_filters=off', 'SELECT FROM orders JOIN few USING (k)');
CALL pg_temp.say('merge', 'SELECT FROM orders JOIN generate_series(1, 9) k USING (k)');
CALL pg_temp.say('merge', 'SELECT FROM orders o JOIN few f ON o.k::money = f.k::money');
\set in_order 'hash enable_hashagg=off enable_sort=off'
CALL pg_temp.say(:'in_order', 'SELECT s.k FROM few LEFT JOIN (SELECT DISTINCT k FROM (TABLE indexed UNION ALL TABLE indexed) u) s USING (k)');
CALL pg_temp.say(:'in_order', 'SELECT s.k FROM few LEFT JOIN (SELECT k FROM (TABLE indexed UNION ALL TABLE indexed) u GROUP BY k) s USING (k)');
CALL pg_temp.say('nest enable_indexscan=off', 'SELECT batch FROM few JOIN indexed USING (k)');
CALL pg_temp.say('nest', 'SELECT FROM few JOIN indexed USING (k)');
CALL pg_temp.say('nest', 'SELECT FROM orders o JOIN few f ON o.k = f.k + o.id AND f.k = o.k + f.region');
CALL pg_temp.say('hash', 'SELECT s.* FROM regions LEFT JOIN (SELECT batch, sum(k) FROM indexed WHERE id < 300 GROUP BY 1) s ON batch = region');
CALL pg_temp.say('hash', 'WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT k FROM orders JOIN r ON id = n) TABLE r');

-- A second scan names the conditions that it leaves out.
BEGIN;
CREATE INDEX ON accounts (k);
\set lookups 'SELECT a.* FROM orders o, LATERAL (SELECT name FROM accounts WHERE k = o.k AND %s OFFSET 0) a'
CALL pg_temp.say('nest enable_memoize=off', format(:'lookups', $$region = 7 AND name ~ '7$'$$));
CALL pg_temp.say('nest enable_memoize=off', format(:'lookups', $$name ~ '7$' AND region < (SELECT 7)$$));
ROLLBACK;

CALL pg_temp.say('hash', 'SELECT FROM divided JOIN few ON id = few.k');
CALL pg_temp.say('hash', 'SELECT FROM indexed JOIN (SELECT * FROM few LIMIT 2) f USING (k)');

CALL pg_temp.say('hash', 'SELECT FROM few WHERE k NOT IN (SELECT k FROM orders)');
