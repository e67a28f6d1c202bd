-- BloomAgg gives the bytes and the errors of the plain aggregate.
SET max_parallel_workers_per_gather = 0;
SELECT setseed(0.375);

CREATE TABLE facts (dropped text, id int, small int2, name text, k int8, n numeric, day date, doc json);
INSERT INTO facts SELECT 'x', i, i % 90, 'name' || nullif(i % 500, 8), nullif(i % 700, 7), i / 4.0,
                         date '2024-01-01' + i % 30, '{}' FROM generate_series(1, 5000) i;
ALTER TABLE facts DROP dropped, ADD later int8 DEFAULT 10;
INSERT INTO facts (id, name, later) VALUES
    (5001, repeat('long', 5000), 11), (5002, (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 999) i), NULL);
DELETE FROM facts WHERE id % 11 = 0;
UPDATE facts SET k = k + 5 WHERE id % 13 = 0;
CREATE TABLE divided (id int, k int8, name text) PARTITION BY RANGE (id);
CREATE TABLE divided_low PARTITION OF divided FOR VALUES FROM (0) TO (1500);
CREATE TABLE divided_none PARTITION OF divided FOR VALUES FROM (-9) TO (0);
CREATE TABLE divided_high (name text, k int8, id int);
ALTER TABLE divided ATTACH PARTITION divided_high DEFAULT;
INSERT INTO divided SELECT id, k, name FROM facts;
CREATE INDEX ON divided_high (id);
ANALYZE facts, divided;

EXPLAIN (COSTS OFF) SELECT bf_agg(k) FROM facts WHERE id > 9;
SELECT (analyzed('SELECT bf_agg(k) FROM facts WHERE id > 9') -> 'Plans' -> 0 -> 'Actual Rows')::numeric = count(*) AS rows_counted
FROM facts WHERE id > 9;

SET bloomfilter.enable_scan = off;
EXPLAIN (COSTS OFF) SELECT bf_agg(k) FROM facts;
RESET bloomfilter.enable_scan;

SELECT what, result.* FROM (VALUES
    ('automatic', 'SELECT bf_agg(k) FROM facts'),
    ('several', 'SELECT bf_agg(k, 99), bf_agg(name, NULL, 1e-6), bf_agg(n), bf_agg(later), bf_agg(day) FROM facts'),
    ('rows', 'SELECT bf_agg(ROW(id, small)), bf_agg(ROW(k, name, n, later), 1e4), bf_agg(ROW(name::varchar)) FROM facts'),
    ('WHERE', 'SELECT bf_agg(k) FROM facts WHERE id % 3 = 0 AND name > (SELECT min(name) FROM divided WHERE k = small)
                                             AND id < 200'),
    ('a probe in WHERE', 'SELECT bf_agg(id) FROM facts WHERE (SELECT bf_agg(name) FROM divided WHERE id % 2 = 0) @> name'),
    ('no rows', 'SELECT bf_agg(k, -1) FROM facts WHERE id < 0'),
    ('only NULL keys', 'SELECT bf_agg(k, 9) FROM facts WHERE k IS NULL'),
    ('HAVING', 'SELECT bf_agg(k) FROM facts HAVING bf_agg(id) @> -1'),
    ('computed sizing', 'SELECT bf_agg(k, (SELECT count(*) FROM divided), length(current_user) / 1e4) FROM facts'),
    ('in a prefilter', 'SELECT id FROM divided WHERE (SELECT bf_agg(k) FROM facts WHERE small = 1) @> k'),
    ('rescan', 'SELECT (SELECT bf_agg(k, i) FROM facts WHERE small = i) FROM generate_series(1, 4) i'),
    ('partitions', 'SELECT bf_agg(name), bf_agg(ROW(k, id)) FROM divided'),
    ('an index on one', 'SELECT bf_agg(name), bf_agg(ROW(k, id)) FROM divided WHERE id < 1510'),
    ('pruned while running', 'SELECT (SELECT bf_agg(k) FROM divided WHERE id < i) FROM generate_series(0, 4000, 1000) i'),
    ('UNION ALL', 'SELECT bf_agg(k) FROM (SELECT k FROM facts UNION ALL SELECT id + 1::int8 FROM divided) s'),
    ('a system column in a branch', 'SELECT bf_agg(o) FROM (SELECT tableoid FROM facts UNION ALL SELECT tableoid FROM divided) s (o)'),
    ('a sorted branch', 'SELECT bf_agg(k) FROM (SELECT k FROM facts UNION ALL (SELECT k FROM divided ORDER BY k LIMIT 9)) s'),
    ('bad capacity', 'SELECT bf_agg(k, -1) FROM facts WHERE k IS NULL'),
    ('bad scheme', $$SELECT bf_agg(k, 9, 0.01, 'go') FROM facts$$),
    ('unsupported type', 'SELECT bf_agg(doc) FROM facts'),
    ('failing condition', 'SELECT bf_agg(k) FROM facts WHERE 1 / (id - 4000) > 0'),
    ('unsupported field', 'SELECT bf_agg(ROW(id, doc)) FROM facts'),
    ('expression', 'SELECT bf_agg(k + 1) FROM facts'),
    ('sizing from the row', 'SELECT bf_agg(k, small) FROM facts'),
    ('FILTER', 'SELECT bf_agg(k) FILTER (WHERE id > 9) FROM facts'),
    ('DISTINCT', 'SELECT bf_agg(DISTINCT k) FROM facts'),
    ('ORDER BY', 'SELECT bf_agg(k ORDER BY k) FROM facts'),
    ('volatile sizing', 'SELECT bf_agg(k, 99 + floor(random())) FROM facts'),
    ('sizing by a subplan', 'SELECT bf_agg(k, 99 + (1 IN (SELECT id FROM divided))::int) FROM facts'),
    ('no aggregate', 'SELECT 1 FROM facts HAVING (SELECT true)'),
    ('GROUP BY a constant', 'SELECT bf_agg(k) FROM facts WHERE id < 0 GROUP BY 1 + 1'),
    ('grouping sets', 'SELECT bf_agg(k) FROM facts GROUP BY GROUPING SETS ((), ())'),
    ('another aggregate', 'SELECT bf_agg(k), count(*) FROM facts'),
    ('GROUP BY', 'SELECT bf_agg(k) FROM facts GROUP BY day')
) v (what, query), on_and_off(query, 'BloomAgg') result;

-- A user's aggregate that shares only some of bf_agg's functions is left to the server.  So is a named row type.
CREATE FUNCTION other_transition(internal, anycompatiblenonarray) RETURNS internal
LANGUAGE internal SUPPORT bf_agg_support AS 'array_agg_transfn';
CREATE FUNCTION other_final(internal) RETURNS bloomfilter LANGUAGE internal AS 'string_agg_finalfn';
CREATE FUNCTION other_serialize(internal) RETURNS bytea STRICT LANGUAGE internal AS 'numeric_serialize';
CREATE TYPE pair AS (id int, k int8);
CREATE FUNCTION is_batched(transition text, final text, serialize text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    result bool;
BEGIN
    EXECUTE format('CREATE AGGREGATE mine(anycompatiblenonarray) (STYPE = internal, SFUNC = %s_transition, FINALFUNC = %s_final,
                    SERIALFUNC = %s_serialize, DESERIALFUNC = bf_agg_deserialize)', transition, final, serialize);
    result := plan_has('SELECT mine(k) FROM facts', 'BloomAgg');
    DROP AGGREGATE mine(anycompatiblenonarray);
    RETURN result;
END $$;
SELECT is_batched('bf_agg', 'bf_agg', 'bf_agg') AS all_ours, is_batched('other', 'bf_agg', 'bf_agg') AS transition,
       is_batched('bf_agg', 'other', 'bf_agg') AS final, is_batched('bf_agg', 'bf_agg', 'other') AS serialize;
CREATE AGGREGATE serial_only(anycompatiblenonarray) (STYPE = internal, SFUNC = bf_agg_transition, FINALFUNC = bf_agg_final);
SELECT * FROM on_and_off('SELECT serial_only(k) FROM facts', 'BloomAgg');
DROP AGGREGATE serial_only(anycompatiblenonarray);
SELECT * FROM on_and_off('SELECT bf_agg(ROW(id, k)::pair) FROM facts', 'BloomAgg');
DROP FUNCTION other_transition, other_final, other_serialize, is_batched;
DROP TYPE pair;

SELECT bool_and(batched AND same AND result = '1 rows') AS every_scheme
FROM schemes, on_and_off(format('SELECT bf_agg(name, 500, 0.01, %L) FROM facts', scheme), 'BloomAgg');

-- Uncommitted changes are seen, and a generic plan takes each execution's arguments.
BEGIN;
DELETE FROM facts WHERE id < 100;
INSERT INTO facts (k) VALUES (-1);
SELECT * FROM on_and_off('SELECT bf_agg(k) FROM facts', 'BloomAgg');
ROLLBACK;
SET plan_cache_mode = force_generic_plan;
PREPARE build (float8, int) AS SELECT capacity, estimated_count FROM bf_info((SELECT bf_agg(id, $1) FROM facts WHERE id <= $2));
EXECUTE build (1000, 5);
EXECUTE build (NULL, 9);
RESET plan_cache_mode;

-- Rights and row-level security
CREATE ROLE regress_bf_user;
ALTER TABLE facts ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON facts USING (id % 2 = 0);
GRANT SELECT (id) ON facts TO regress_bf_user;
REVOKE EXECUTE ON FUNCTION bf_agg(anycompatiblenonarray, float8) FROM PUBLIC;
SET ROLE regress_bf_user;
SELECT * FROM on_and_off('SELECT bf_agg(id) FROM facts', 'BloomAgg');
SELECT bf_agg(id, NULL, 1e-9) @> 3 AS sees_a_hidden_row FROM facts;
CALL errors('bf_agg(k) FROM facts', 'bf_agg(id, 9) FROM facts');
RESET ROLE;
GRANT EXECUTE ON FUNCTION bf_agg(anycompatiblenonarray, float8) TO PUBLIC;

-- Parallel, and partition-wise
CALL favor_parallel();
\set calls 'SELECT bf_agg(k), bf_agg(ROW(id, name), 1e4) FROM '
SELECT result.* FROM unnest(ARRAY['facts', 'divided', 'facts WHERE id + 0 < 0']) source,
                     on_and_off(:'calls' || source, 'Finalize.*Gather.*BloomAgg.*Parallel Custom Scan \(BloomFeed') result;
SET enable_partitionwise_aggregate = on;
SET cpu_tuple_cost = 1;
SET max_parallel_workers_per_gather = 0;
SELECT * FROM on_and_off(:'calls' || 'divided', 'Append.*BloomAgg.*BloomAgg');
RESET ALL;

-- Seeded random columns, for building and for probing with a ROW()
SET max_parallel_workers_per_gather = 0;
CREATE TEMP TABLE results AS
SELECT query, result.*
FROM (SELECT format('ROW(%s)', string_agg(pick('id', 'small', 'name', 'k', 'n', 'day', 'later'), ', ')) AS key,
             pick('true', 'id % 7 = 0', 'k > 300') AS condition, pick('', '', 'NOT') AS negation
      FROM generate_series(1, 40) trial, generate_series(0, trial % 4) GROUP BY trial) t,
     LATERAL (VALUES (format('SELECT bf_agg(%s) FROM facts WHERE %s', key, condition), 'BloomAgg'),
                     (format('SELECT id FROM facts WHERE %s AND %s (SELECT bf_agg(%s) FILTER (WHERE id %% 3 = 0) FROM facts) @> %3$s',
                             condition, negation, key), 'BloomScan')) v (query, node),
     on_and_off(query, node) result;
SELECT query AS differs FROM results WHERE NOT (batched AND same AND result ~ 'rows');
SELECT count(*) AS queries FROM results;
SELECT * FROM on_and_off('SELECT id FROM facts WHERE (SELECT b(ROW(1, 2))) @> ROW(id, name)');

-- The first query of a connection loads the library in time.
\connect
SELECT plan_has('SELECT bf_agg(k) FROM facts', 'BloomAgg') AS batched;

DROP TABLE facts, divided;
DROP ROLE regress_bf_user;
