-- BloomScan differs from a sequential scan in nothing but speed.
SET max_parallel_workers_per_gather = 0;
\set pad 'repeat(''x'', 60)'

CREATE TABLE facts (dropped text, id int, k int8, name text, n numeric, pad text DEFAULT :pad);
INSERT INTO facts SELECT 'x', i, nullif(i % 500, 7), 'name' || nullif(i % 500, 8), i % 500
FROM generate_series(1, 3000) i;
ALTER TABLE facts DROP dropped, ADD later int8 DEFAULT 10;
INSERT INTO facts (id, k, name, later) VALUES
    (3001, 10, repeat('long', 5000), 11),
    (3002, 20, (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 999) i), NULL);
DELETE FROM facts WHERE id % 11 = 0;
UPDATE facts SET k = k + 5 WHERE id % 13 = 0;
CREATE TABLE filters AS
SELECT m, bf_agg(k, 1e5) AS numbers, bf_agg(name, 1e5) AS names FROM facts, unnest(ARRAY[10, 15]) m
WHERE k % m = 0 GROUP BY m;
ANALYZE facts, filters;
\set numbers '(SELECT numbers FROM filters WHERE m = 10)'
\set names '(SELECT names FROM filters WHERE m = 10)'
CREATE FUNCTION tens() RETURNS bloomfilter STABLE PARALLEL SAFE RETURN :numbers;
CREATE FUNCTION constant_tens() RETURNS bloomfilter IMMUTABLE PARALLEL SAFE RETURN :numbers;

-- What EXPLAIN shows
SELECT plan ->> 'Custom Plan Provider' AS node, plan ->> 'Bloom Filter' ~ '^bf_contains\(.*, k\)$' AS shows_condition,
       plan ->> 'Filter' AS other, plan -> 'Rows Removed by Bloom Filter' AS removed,
       plan -> 'Rows Removed by Filter' AS removed_by_other, (plan ->> 'Actual Rows')::numeric::int AS rows
FROM analyzed('SELECT * FROM facts WHERE ' || :'numbers' || ' @> k AND id > 1000') plan;

-- In each query, $n and $t are stored filters of numbers and of text.
CREATE FUNCTION pg_temp.expand(query text) RETURNS text
RETURN replace(replace(query, '$n', :'numbers'), '$t', :'names');

SELECT what, result.* FROM (VALUES
    ('subquery', 'SELECT * FROM facts WHERE bf_contains($n, k)'),
    ('constant', 'SELECT id FROM facts WHERE constant_tens() @> k'),
    ('negated', 'SELECT id FROM facts WHERE NOT $n @> k'),
    ('toasted keys', 'SELECT id FROM facts WHERE $t @> name'),
    ('numeric keys', 'SELECT id FROM facts WHERE $n @> n'),
    ('added column', 'SELECT id FROM facts WHERE $n @> later'),
    ('several', 'SELECT id FROM facts WHERE $n @> k AND id % 3 = 0 AND $t @> name AND $n @> later'),
    ('system columns', 'SELECT ctid, xmin, cmin, tableoid, f FROM facts f WHERE $n @> k AND ctid <> ''(0,10)'''),
    ('projection', 'SELECT upper(name), (SELECT count(*) FROM filters WHERE m < k) FROM facts WHERE $n @> k'),
    ('subplan', 'SELECT id FROM facts WHERE $n @> k AND k > (SELECT max(m) FROM filters WHERE m < id)'),
    ('joined', 'SELECT m, id FROM filters, facts WHERE numbers @> k'),
    ('left joined', 'SELECT m, id FROM filters LEFT JOIN facts ON numbers @> k AND m > 10'),
    ('the preserved side', 'SELECT m, id FROM facts LEFT JOIN filters ON numbers @> k'),
    ('a key from two tables', 'SELECT m, id FROM filters, facts WHERE (SELECT b(ROW(10, 20))) @> ROW(m, k)'),
    ('CTE', 'WITH f AS MATERIALIZED (TABLE filters) SELECT m, id FROM f, facts WHERE names @> name'),
    ('rescan', 'SELECT m, (SELECT sum(id) FROM facts WHERE numbers @> k) FROM filters'),
    ('rescan midway', 'SELECT m, (SELECT id FROM facts WHERE numbers @> k OFFSET 3 LIMIT 1) FROM filters'),
    ('NULL filter', 'SELECT id FROM facts WHERE NOT (SELECT NULL::bloomfilter) @> k'),
    ('empty filter', 'SELECT id FROM facts WHERE NOT (SELECT bf_agg(1) WHERE false) @> k'),
    ('wrong kind', 'SELECT id FROM facts WHERE $t @> k'),
    ('wrong kind, spared', 'SELECT id FROM facts WHERE id < 0 AND $t @> k'),
    ('wrong kind of constant, spared', 'SELECT id FROM facts WHERE (id < 0) IS TRUE AND bf_add(bf_create(9), text ''a'') @> k'),
    ('failing filter', 'SELECT id FROM facts WHERE (SELECT numbers FROM filters) @> k'),
    ('failing filter, spared', 'SELECT id FROM facts WHERE id < 0 AND (SELECT numbers FROM filters) @> k'),
    ('failing condition, spared', 'SELECT id FROM facts WHERE $n @> k AND 1 / (k - 3) + 1 > 0'),
    ('unsupported type', 'SELECT id FROM facts, LATERAL (SELECT $n) s (f) WHERE f @> ctid'),
    ('expression', 'SELECT id FROM facts WHERE $n @> (k + 0)'),
    ('function as filter', 'SELECT id FROM facts WHERE id < 50 AND tens() @> k'),
    ('another function', 'SELECT id FROM facts WHERE starts_with(''name10'', name)'),
    ('filter in the same row', 'SELECT m FROM filters WHERE numbers @> m'),
    ('volatile condition', 'SELECT id FROM facts WHERE $n @> k AND random() < 2'),
    ('sample', 'SELECT id FROM facts TABLESAMPLE system (100) WHERE $n @> k')
) v (what, query), on_and_off(pg_temp.expand(query)) result;

-- It is a sequential scan, and is disabled with them.
SET enable_seqscan = off;
SELECT plan_has(pg_temp.expand('SELECT id FROM facts WHERE $n @> k'), 'BloomScan') AS batched;
RESET enable_seqscan;

-- Uncommitted rows, and statements that write.  The table that is written keeps the server's own scan.
BEGIN;
INSERT INTO facts (id, k) VALUES (4000, 10);
DELETE FROM facts WHERE id = 10;
SELECT result.* FROM unnest(ARRAY[
    'SELECT id FROM facts WHERE $n @> k',
    'SELECT id FROM facts WHERE $n @> k FOR UPDATE',
    'UPDATE facts SET k = k + 10 WHERE $n @> k RETURNING id, k',
    'DELETE FROM facts USING filters WHERE numbers @> k RETURNING id',
    'UPDATE filters SET m = m WHERE m IN (SELECT k FROM facts WHERE $n @> k) RETURNING m']) query,
    on_and_off(pg_temp.expand(query)) result;
ROLLBACK;

-- Cursors: the same rows for the same seeded moves, with or without SCROLL
CREATE FUNCTION pg_temp.walk(scroll text, enabled bool) RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE
    c refcursor := 'c';
    seen int[];
    id int;
BEGIN
    PERFORM setseed(0.25), set_config('bloomfilter.enable_scan', enabled::text, true);
    EXECUTE format('DECLARE c %s CURSOR FOR ', scroll) || pg_temp.expand('SELECT id FROM facts WHERE $n @> k');
    FOR step IN 1..2000 LOOP
        CASE floor(random() * 8)
            WHEN 0, 1, 2 THEN FETCH NEXT FROM c INTO id;
            WHEN 3, 4, 5 THEN FETCH PRIOR FROM c INTO id;
            WHEN 6 THEN FETCH RELATIVE (random() * 200 - 100)::int FROM c INTO id;
            ELSE FETCH ABSOLUTE (random() * 600 - 300)::int FROM c INTO id;
        END CASE;
        seen := seen || id;
    END LOOP;
    CLOSE c;
    RETURN seen;
END $$;
SELECT scroll, pg_temp.walk(scroll, true) = pg_temp.walk(scroll, false) AS same FROM unnest(ARRAY['SCROLL', '']) scroll;

BEGIN;
DECLARE c CURSOR FOR SELECT id FROM facts WHERE :numbers @> k;
FETCH 2 FROM c;
UPDATE facts SET name = 'changed' WHERE CURRENT OF c RETURNING id;
FETCH c;
DELETE FROM facts WHERE CURRENT OF c RETURNING id;
ROLLBACK;

-- A generic plan takes each execution's filter.
SET plan_cache_mode = force_generic_plan;
PREPARE matches (bloomfilter) AS SELECT count(*) FROM facts WHERE $1 @> k;
SELECT plan_has('EXECUTE matches (b(1))', 'BloomScan') AS batched;
EXECUTE matches (b(1));
EXECUTE matches (tens());
EXECUTE matches (NULL);
RESET plan_cache_mode;

-- JIT, where the server has it, compiles no more for BloomScan than for a sequential scan.
CREATE FUNCTION pg_temp.compiled(query text, enabled bool) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    PERFORM set_config('bloomfilter.enable_scan', enabled::text, true);
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 -> 'JIT' -> 'Functions';
END $$;
SET jit = on;
SET jit_above_cost = 0;
SET jit_optimize_above_cost = 0;
\set query 'SELECT id + 1, name FROM facts WHERE ' :numbers ' @> k AND later > 0 AND id > 9'
SELECT * FROM on_and_off(:'query');
SELECT NOT pg_jit_available()
       OR pg_temp.compiled(:'query', true) BETWEEN 1 AND pg_temp.compiled(:'query', false) + 1 AS compiled_once;
RESET jit;
RESET jit_above_cost;
RESET jit_optimize_above_cost;

-- An expensive probe does not run ahead of a cheap condition: here, little of the filter is read.
CREATE TABLE large AS SELECT bf_agg(k, 5e6) AS f FROM facts;
\set query 'SELECT id FROM facts WHERE id < 3 AND (SELECT f FROM large) @> k'
SELECT * FROM on_and_off(:'query');
SELECT buffers(:'query') < 100 AS by_slices;
-- Nor are the rows shown to a filter of many layers, which would then remove them.
SELECT plan -> 'Rows Removed by Bloom Filter' <= '2' AS chain_waits_its_turn
FROM analyzed($$SELECT id FROM facts WHERE id < 3 AND (SELECT bf_add_all(bf_create(1, 0.01, 'redis', 1), array_agg(i::text))
                                                      FROM generate_series(1, 50) i) @> name$$) plan;

-- Partitions, whose columns lie differently, and parallel scans
CREATE TABLE divided (id int, k int8) PARTITION BY RANGE (id);
CREATE TABLE divided_low PARTITION OF divided FOR VALUES FROM (0) TO (1500);
CREATE TABLE divided_high (k int8, id int);
ALTER TABLE divided ATTACH PARTITION divided_high DEFAULT;
INSERT INTO divided SELECT id, k FROM facts;
ANALYZE divided;
SELECT result.* FROM unnest(ARRAY['SELECT d FROM divided d WHERE $n @> k',
                                  'SELECT m, id FROM filters, divided WHERE numbers @> k']) query,
                     on_and_off(pg_temp.expand(query)) result;

CALL favor_parallel();
SELECT plan_has(query, 'Parallel Custom Scan \(BloomScan\)') AS parallel, result.*
FROM unnest(ARRAY['SELECT id FROM facts WHERE $n @> k AND $t @> name',
                  'SELECT count(*) FROM divided WHERE constant_tens() @> k',
                  'SELECT m, c FROM filters LEFT JOIN (SELECT sum(id) FROM facts WHERE $n @> k) s (c) ON m < c']) q,
     pg_temp.expand(q) query, on_and_off(query) result;
RESET ALL;

-- A large constant, in a plan that the server puts together from finished parts
CREATE TABLE indexed AS SELECT i AS k FROM generate_series(1, 20000) i;
CREATE TABLE tiny AS SELECT 10 AS k;
CREATE INDEX ON indexed (k);
ANALYZE indexed, tiny;
SELECT max(k) FROM (TABLE indexed UNION ALL TABLE tiny) both_tables
WHERE bf_add(bf_create(1e5), 10) @> k;
DROP TABLE indexed, tiny;

-- Cancelling a single scan, in which no row passes and each is expensive to test
CREATE TABLE words AS SELECT 'word' || i AS word FROM generate_series(1, 100000) i;
CREATE TABLE full_filter AS
SELECT bf_agg(word, 1, 1e-300, 'go') AS f FROM words WHERE word < 'word2';
SELECT string_agg('(SELECT f FROM full_filter) @> word', ' AND ') AS all_pass FROM generate_series(1, 200) \gset
\set query 'SELECT count(*) FROM words WHERE ' :all_pass ' AND md5(md5(md5(md5(word)))) = word'
SELECT plan_has(:'query', 'BloomScan') AS batched;
SET statement_timeout = '100ms';
:query;
RESET statement_timeout;

DROP FUNCTION tens, constant_tens;
DROP TABLE facts, filters, divided, large, words, full_filter;

-- A probe in an outer join's condition, or of a filter that depends on the table, cannot be moved to the table's scan.
SET search_path = shop, public;
SELECT what, same, result FROM (VALUES
    ('preserved side', 'SELECT id, n FROM orders LEFT JOIN (SELECT b(k) AS f, k AS n FROM few LIMIT 1) s ON f @> k'),
    ('nullable side', 'SELECT a.k, n FROM (few a LEFT JOIN orders o ON o.id = a.k * 20) LEFT JOIN (SELECT b(141) AS f, 1 AS n OFFSET 0) s ON f @> o.k'),
    ('LATERAL', 'SELECT id FROM orders, LATERAL (SELECT b(id + 1) AS f OFFSET 0) s WHERE f @> k AND id < 50')
) v (what, query), on_and_off(query);
