-- A bloomfilter index is an ordinary index, and finds the rows that a scan does.
SET max_parallel_workers_per_gather = 0;
CREATE TABLE events (id int8, user_id int, name text, common int);
INSERT INTO events SELECT i, nullif(hashint4(i) % 100000, hashint4(7777) % 100000), md5(i::text), i % 5 FROM generate_series(1, 30000) i;
CREATE INDEX events_all ON events USING bloomfilter (id, user_id, name, common);
ANALYZE events;

-- The table has 310 pages.
SELECT condition, used, same, result, pages <= 8 AS few_pages FROM unnest(ARRAY[
    'id = 29999', 'id = 0', 'id IN (1, 15000, NULL, -1)', $$id = ANY ('{}'::int[])$$, 'id = (SELECT NULL::int)', $$name = md5('77')$$,
    $$common = 2 AND name = md5('77')$$, $$id = 1 AND name = md5('20000')$$, $$id = 1 OR name = md5('20000')$$,
    'user_id IS NULL', 'id IS NULL', 'user_id IS NOT NULL', 'common = 3'
]) condition, by_index('SELECT * FROM events WHERE ' || condition);

-- The planner takes it for a rare key, and as the inner side of a nested loop.
CREATE TABLE wanted AS SELECT 10000 * i AS id FROM generate_series(1, 3) i;
ANALYZE wanted;
SELECT query, plan_has(query, 'events_all') AS chosen FROM unnest(ARRAY[
    'SELECT FROM events WHERE id = 5', $$SELECT FROM events WHERE name IN ('a', 'b', 'c')$$, 'SELECT FROM events WHERE user_id IS NULL',
    'SELECT FROM wanted JOIN events USING (id)', 'SELECT FROM events WHERE common = 3', 'SELECT FROM events WHERE user_id IS NOT NULL',
    'SELECT FROM events WHERE id > 5']) query;
SELECT used, same, result FROM by_index('SELECT name FROM wanted JOIN events USING (id)');
CREATE INDEX events_btree ON events (id);
SELECT plan_has('SELECT name FROM events WHERE id = 5', 'events_btree') AS btree_is_preferred;
DROP INDEX events_btree;

-- The rate is met, at the default and at another, within four standard errors.
CREATE TABLE keys AS SELECT md5(i::text)::uuid AS k FROM generate_series(1, 60000) i;
CREATE FUNCTION pg_temp.measured_fpp(lookups int) RETURNS float8 LANGUAGE sql SET enable_seqscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET enable_memoize = off AS $$
    SELECT (jsonb_path_query_first(plan, 'strict $.**."Lossy Heap Blocks"'))::float8 / lookups / (pg_relation_size('keys') / 8192)
    FROM analyzed(format('SELECT (SELECT count(*) FROM keys WHERE k = md5(''x'' || i)::uuid) FROM generate_series(1, %s) i', lookups)) plan
$$;
CREATE INDEX keys_index ON keys USING bloomfilter (k);
SELECT measured BETWEEN 0.00002 AND 0.0001 + tolerance(0.0001, 20000 * ranges) AS rate_is_met,
       estimated_fpp / measured BETWEEN 0.7 AND 1.3 AS estimate_is_close, ranges BETWEEN 300 AND 400 AS has_ranges,
       bytes = pg_relation_size('keys_index') AS has_size
FROM pg_temp.measured_fpp(20000) measured, bf_index_info('keys_index');
ALTER INDEX keys_index SET (fpp = 0.01);
REINDEX INDEX keys_index;
SELECT pg_temp.measured_fpp(1000) BETWEEN 0.003 AND 0.01 + tolerance(0.01, 1000 * 300) AS rate_is_met;

-- Expressions, partial indexes, partitions, temporary and unlogged tables, and commands that rewrite a table
CREATE TABLE parts (LIKE events) PARTITION BY RANGE (id);
CREATE UNLOGGED TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (10000);
CREATE TABLE parts_high PARTITION OF parts DEFAULT;
CREATE INDEX parts_index ON parts USING bloomfilter (upper(name)) WHERE id % 1000 = 7;
INSERT INTO parts TABLE events;
CREATE TEMP TABLE scratch AS TABLE events;
CREATE INDEX CONCURRENTLY ON scratch USING bloomfilter (user_id);
REINDEX INDEX CONCURRENTLY events_all;
ALTER TABLE events ALTER id TYPE numeric;
VACUUM FULL parts;
SELECT used, same, result, pages < 100 AS some_pages FROM unnest(ARRAY[
    $$SELECT * FROM parts WHERE id % 1000 = 7 AND upper(name) IN (upper(md5('7')), upper(md5('29007')))$$,
    'SELECT * FROM scratch WHERE user_id IS NULL', 'SELECT * FROM events WHERE id = 77.0']) query, by_index(query);
SELECT used, same, result FROM by_index('SELECT * FROM parts WHERE id % 1000 = 7');
BEGIN;
TRUNCATE events;
INSERT INTO events VALUES (1);
SELECT * FROM by_index('SELECT * FROM events WHERE id = 1');
ROLLBACK;

-- A small table has a small index.
CREATE TABLE small AS TABLE events LIMIT 100;
CREATE INDEX small_built ON small USING bloomfilter (id, user_id, name);
CREATE TABLE grown (LIKE small INCLUDING INDEXES);
SELECT * FROM bf_index_info('grown_id_user_id_name_idx');
INSERT INTO grown TABLE small;
SELECT pg_indexes_size('small') <= 65536 AS built_is_small, pg_indexes_size('grown') <= 65536 AS grown_is_small;

CREATE ROLE regress_bf_user;
CALL errors(
    'CREATE INDEX ON small USING bloomfilter (id) WITH (fpp = 0)',
    'CREATE INDEX ON small USING bloomfilter (id) WITH (fpp = ''often'')',
    'CREATE INDEX ON small USING bloomfilter (id) WITH (pages = 3)',
    'CREATE UNIQUE INDEX ON small USING bloomfilter (id)',
    'CREATE INDEX ON small USING bloomfilter (point(id, id))',
    'CLUSTER small USING small_built',
    $$bf_index_info('small')$$, $$bf_index_info('pg_class_oid_index')$$, $$bf_index_info('parts_index')$$, 'bf_index_info(1)');
SET ROLE regress_bf_user;
CALL errors($$bf_index_info('small_built')$$);
RESET ROLE;
GRANT SELECT ON small TO regress_bf_user;
SET ROLE regress_bf_user;
SELECT ranges FROM bf_index_info('small_built');
RESET ROLE;

-- Our operator classes are valid, and one that we could not serve is not.
SELECT count(*) >= 21 AS many, bool_and(amvalidate(c.oid)) AS valid FROM pg_opclass c JOIN pg_am a ON a.oid = opcmethod WHERE amname = 'bloomfilter';
BEGIN;
CREATE OPERATOR CLASS points FOR TYPE point USING bloomfilter AS OPERATOR 1 ~=;
CREATE OPERATOR CLASS less FOR TYPE int USING bloomfilter AS OPERATOR 2 <;
SELECT opcname, amvalidate(oid) FROM pg_opclass WHERE opcname IN ('points', 'less') ORDER BY 1;
CALL errors('CREATE INDEX ON small USING bloomfilter (point(id, id) points)');
ROLLBACK;

DROP TABLE events, wanted, keys, parts, small, grown;
DROP ROLE regress_bf_user;
