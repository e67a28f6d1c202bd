-- A table under row-level security is filtered, and nothing tells what its hidden rows hold.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
CREATE ROLE regress_bf_user;
CREATE TABLE secrets AS SELECT id, k, k::numeric AS n, batch FROM orders;
CREATE INDEX ON secrets (k);
CREATE TABLE owned AS TABLE accounts;
CREATE TABLE picked AS SELECT k, k::numeric AS n FROM few;
CREATE FUNCTION is_shown(batch int) RETURNS bool STABLE LANGUAGE plpgsql AS
'BEGIN RETURN EXISTS (SELECT FROM shop.regions WHERE region = batch AND region >= 5); END';
CREATE FUNCTION shown_batches() RETURNS int[] STABLE LANGUAGE plpgsql AS
'BEGIN RETURN ARRAY(SELECT region FROM shop.regions WHERE region >= 5); END';
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM orders WHERE batch >= 5;
CREATE VIEW branches WITH (security_barrier) AS TABLE orders UNION ALL TABLE divided;
CREATE VIEW inner_cte WITH (security_barrier) AS
WITH c AS MATERIALIZED (SELECT o.* FROM orders o JOIN few USING (k)) SELECT * FROM c WHERE batch >= 5;
CREATE VIEW few_barrier WITH (security_barrier) AS TABLE few;
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY;
ALTER TABLE owned ENABLE ROW LEVEL SECURITY;
CREATE POLICY shown ON secrets USING (batch >= 5);
CREATE POLICY shown ON owned USING (region = 7);
GRANT USAGE ON SCHEMA shop TO regress_bf_user;
GRANT SELECT ON ALL TABLES IN SCHEMA shop TO regress_bf_user;
ANALYZE secrets, owned, picked;
SET app.batch = 5;

-- What the user sees of a query, under a policy, when the hidden rows all have one key.
-- They come last, as a filter lets rows through until the scan has returned one.
CREATE FUNCTION pg_temp.seen(query text, settings text, policy text, hidden_key int) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE format('ALTER POLICY shown ON secrets USING (%s)', policy);
    CREATE TEMP TABLE rewritten AS SELECT id, k, n, batch FROM secrets;
    TRUNCATE secrets;
    INSERT INTO secrets SELECT id, CASE WHEN batch >= 5 THEN k ELSE hidden_key END,
                               CASE WHEN batch >= 5 THEN n ELSE hidden_key END, batch FROM rewritten ORDER BY batch DESC;
    CALL set_local(settings);
    PERFORM bf_create(1), set_config('bloomfilter.prefilter_joins', 'on', true);
    SET LOCAL ROLE regress_bf_user;
    EXECUTE query;
    plan := analyzed(query);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN plan;
END $$;

SELECT what, method, matching = unmatched AS tells_nothing,
       jsonb_path_query_first(matching, 'strict $.** ? (exists(@.Prefilters))."Actual Rows"') < '500' AS filtered
FROM (VALUES ('a comparison', 'batch >= 5', 'k'),
             ('a setting', $$batch >= current_setting('app.batch')::int$$, 'k'),
             ('a function that reads a table', 'is_shown(batch)', 'k'),
             ('a subquery', 'EXISTS (SELECT FROM regions WHERE region BETWEEN 5 AND batch)', 'k'),
             ('a subquery that only hidden rows need', 'batch >= 5 OR batch > (SELECT count(*) FROM regions)', 'k'),
             ('a long list from a function', 'batch = ANY (shown_batches())', 'k'),
             ('a key that we do not hash', 'batch >= 5', 'n')) v (what, policy, key),
     unnest(ARRAY['hash', 'merge']) method,
     format('SELECT id FROM secrets JOIN picked USING (%I)', key) query,
     pg_temp.seen(query, join_by(method) || 'enable_indexscan=off', policy, 7) matching,
     pg_temp.seen(query, join_by(method) || 'enable_indexscan=off', policy, 9) unmatched
ORDER BY what, method;

-- A hash function is not known to be leakproof, even if it is the server's own, so it gets no hidden row.
-- This one fails for the least integer.
CREATE FUNCTION leaky_hash(int) RETURNS int IMMUTABLE STRICT LANGUAGE internal AS 'int4abs';
CREATE FUNCTION same(int, int) RETURNS bool IMMUTABLE STRICT LANGUAGE internal AS 'int4eq';
CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = same, COMMUTATOR = ===, HASHES, JOIN = eqjoinsel);
CREATE OPERATOR CLASS leaky_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 leaky_hash(int);
SELECT pg_temp.seen('SELECT id FROM secrets s JOIN picked p ON s.k === p.k', join_by('hash'), 'batch + 0 >= 5', -2147483648)
       @? 'strict $.**.Prefilters' AS filtered;
DROP OPERATOR FAMILY leaky_ops USING hash;
DROP OPERATOR === (int, int);
DROP FUNCTION leaky_hash, same;

-- An index has entries for the hidden rows, so only the rows that come out of its scan are tested.
SELECT jsonb_path_query_first(pg_temp.seen('SELECT * FROM picked JOIN (SELECT k, sum(id) FROM secrets GROUP BY k) s USING (k)',
                                           join_by('hash') || 'enable_seqscan=off enable_hashagg=off enable_sort=off', 'batch >= 5', 9),
                              'strict $.**."Rows Removed by Prefilter"') BETWEEN '4000' AND '5000' AS only_visible_rows;

-- As a source, it gives only the rows that its policy shows.  A second scan that could not apply the policy is not made.
SET ROLE regress_bf_user;
SELECT * FROM filtered('SELECT id FROM orders JOIN owned USING (k)', join_by('merge'));
RESET ROLE;
ALTER POLICY shown ON owned USING (region = (SELECT 7));
SET ROLE regress_bf_user;
SELECT * FROM filtered('SELECT id FROM orders JOIN owned o USING (k) WHERE o.k < 100', join_by('merge'));
RESET ROLE;
CREATE INDEX ON owned (k);
\set lookups 'SELECT id, a.* FROM orders o, LATERAL (SELECT name FROM owned WHERE k = o.k AND k < 100 OFFSET 0) a'
\set by_index 'enable_memoize=off bloomfilter.debug_all_filters=on'
SET ROLE regress_bf_user;
SELECT * FROM filtered(:'lookups', join_by('nest') || :'by_index');
RESET ROLE;
ALTER POLICY shown ON owned USING (region = 7);
SET ROLE regress_bf_user;
SELECT * FROM filtered(:'lookups', join_by('nest') || :'by_index');

-- Security-barrier views stay closed.  As a source, one gives only the rows that come out of it.
SELECT what, string_agg(filters, ', ' ORDER BY method) AS hash_merge, bool_and(same) AS same FROM (VALUES
    ('target', 'SELECT id FROM barrier JOIN few USING (k)'),
    ('flattened target', 'SELECT id FROM branches JOIN few USING (k)'),
    ('a join in its CTE', 'SELECT id FROM inner_cte'),
    ('source', 'SELECT id FROM orders JOIN few_barrier USING (k)')
) v (what, query), unnest(ARRAY['hash', 'merge']) method, filtered(query, join_by(method))
GROUP BY what ORDER BY what;
RESET ROLE;

DROP VIEW barrier, branches, inner_cte, few_barrier;
DROP TABLE secrets, owned, picked;
DROP FUNCTION is_shown, shown_batches;
DROP OWNED BY regress_bf_user;
DROP ROLE regress_bf_user;
