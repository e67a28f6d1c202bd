-- Removing and counting keys in values: the schemes counting and cuckoo.
\pset null NULL

CREATE FUNCTION pg_temp.bag(VARIADIC keys int[]) RETURNS bloomfilter
RETURN bf_add_all(bf_create(100, 1e-6, 'counting'), keys);
CREATE TEMP TABLE bag AS SELECT pg_temp.bag(1, 2, 2, 3, 3, 3) AS f;

SELECT key, bf_count(f, key) AS held, bf_count(bf_remove(f, key), key) AS after_removal,
       bf_remove(f, key) @> key AS still_found, (bf_test_and_add(f, key)).filter = bf_add(f, key) AS adds_a_copy,
       bf_count(f | pg_temp.bag(0, 3, 3), key) AS united, bf_count(f & pg_temp.bag(0, 3, 3), key) AS intersected
FROM bag, generate_series(0, 3) key;

-- The bytes depend on the keys held, and on the kind of key.
SELECT bf_remove_all(f, ARRAY[3, NULL, 1, 3]) = pg_temp.bag(2, 3, 2) AS no_history,
       bf_remove(f, 9) = f AS absent_key, bf_remove(f, 1.0) = bf_remove(f, 1::int8) AS any_number,
       bf_remove_all(f, ARRAY[1, 1, 1]) = bf_remove(f, 1) AS stops_at_zero,
       (bf_info(bf_remove(pg_temp.bag(1), 1))).key_kind AS kind_stays,
       bf_clear(f) = bf_create(100, 1e-6, 'counting') AS cleared, bf_remove(bf_clear(f), 1) = bf_clear(f) AS no_kind_gained
FROM bag;

-- NULL, and the empty filter
SELECT bf_remove(f, NULL::int) = f AS null_key, bf_remove_all(f, NULL::int[]) = f AS null_array,
       bf_remove_all(f, '{}'::int[]) = f AS no_keys, bf_count(f, NULL::int) AS null_count,
       bf_remove(nothing, 1) = nothing AS from_empty, bf_count(nothing, 1) AS in_empty, bf_count(bf_clear(f), 1) AS in_new
FROM bag, (SELECT bf_union_agg(NULL) AS nothing) s;

CALL errors('bf_remove(NULL, 1)', 'bf_remove(b(1), 1)', 'bf_count(b(1), 1)',
            $$bf_remove(f, 'a'::text) FROM bag$$, $$bf_count(f, 'a'::text) FROM bag$$,
            $$bf_create(9, 0.01, 'counting', 2)$$, $$bf_create(1e9, 1e-12, 'counting')$$,
            $$bf_create_exact(512, 2, 'counting')$$, $$bf_agg(1, NULL, 0.01, 'counting')$$,
            $$f | bf_create(101, 1e-6, 'counting') FROM bag$$);

-- Two keys with one fingerprint are both kept.  A third that was never added takes one away.
SELECT bf_count(f, a) AS shared, bf_remove(f, a) @> b AS other_remains,
       bf_remove_all(f, ARRAY[a, c]) @> b AS after_a_wrong_removal
FROM bf_create(1, 0.5, 'counting') e,
     LATERAL (SELECT k[1] AS a, k[2] AS b, k[3] AS c
              FROM (SELECT array_agg(i) AS k FROM generate_series(1, 20) i WHERE bf_add(e, 1) @> i) s) s,
     bf_add_all(e, ARRAY[a, b]) f;

-- Repeats cost a counter, which does not wrap.
SELECT bf_count(f, 7), length(f::bytea) - length(pg_temp.bag(7)::bytea) <= 8 AS a_few_bytes_more
FROM (SELECT bf_agg(7, 100, 1e-6, 'counting') AS f FROM generate_series(1, 1000000)) s;
CREATE TEMP TABLE most AS
WITH RECURSIVE doubled (bits, f) AS (
    SELECT 1, pg_temp.bag(7) UNION ALL SELECT bits + 1, bf_add(f | f, 7) FROM doubled WHERE bits < 63)
SELECT f FROM doubled WHERE bits = 63;
SELECT bf_count(f, 7), outcome('bf_add(f, 7) FROM most') AS add, outcome('f | f FROM most') AS merge FROM most;

-- Every way to build gives the same bytes, below the capacity and far above it.
CREATE TABLE events AS SELECT i, i % 7 AS shard, i * i::int8 % 30011 AS key FROM generate_series(1, 60000) i;
ANALYZE events;
CREATE TEMP TABLE whole AS
SELECT capacity, bf_add_all(bf_create(capacity, 0.01, 'counting'), ARRAY(SELECT key FROM events)) AS f
FROM unnest(ARRAY[100, 20000]) capacity;
SELECT capacity, f = (SELECT bf_agg(key, capacity, 0.01, 'counting') FROM events) AS aggregated,
       f = (SELECT bf_union_agg(part) FROM (SELECT bf_agg(key, capacity, 0.01, 'counting') AS part
                                            FROM events GROUP BY shard) s) AS from_shards,
       (SELECT bool_and(bf_count(f, key) >= n) FROM (SELECT key, count(*) AS n FROM events GROUP BY key) s) AS never_too_few,
       bf_remove_all(f, ARRAY(SELECT key FROM events WHERE shard > 0))
           = (SELECT bf_agg(key, capacity, 0.01, 'counting') FROM events WHERE shard = 0) AS removed
FROM whole;
CALL favor_parallel();
\set build 'SELECT bf_agg(key, 20000, 0.01, ''counting'') AS f FROM events'
CREATE TABLE in_parallel AS :build;
SELECT plan_has(:'build', 'BloomAgg') AS parallel, p.f = w.f AS same FROM in_parallel p, whole w WHERE capacity = 20000;
RESET ALL;
SELECT bool_and(running = bf_add_all(bf_clear(running), so_far)) AS running,
       bool_and(moving = bf_add_all(bf_clear(moving), last_few)) AS moving, bool_and(merged = running) AS merged
FROM (SELECT bf_agg(key % 300, 100, 1e-6, 'counting') OVER w AS running, array_agg(key % 300) OVER w AS so_far,
             bf_agg(key, 100, 1e-6, 'counting') OVER m AS moving, array_agg(key) OVER m AS last_few,
             bf_union_agg(pg_temp.bag(key::int % 300)) OVER w AS merged
      FROM events WHERE i <= 800 WINDOW w AS (ORDER BY i), m AS (ORDER BY i ROWS 3 PRECEDING)) s;
SELECT bool_and(running = bf_add_all(bf_clear(running), so_far)) AS running_with_small_changes
FROM (SELECT bf_agg(key::text, 500, 0.01, 'counting') OVER w AS running, array_agg(key::text) OVER w AS so_far
      FROM events WHERE i <= 800 WINDOW w AS (ORDER BY i)) s;

-- The planner knows that a group's memory follows its rows: 7 large groups overflow, and 7 small ones fit.
SET work_mem = 64;
SET enable_sort = off;
\set grouped 'SELECT bf_agg(i, 1e9, 0.01, ''counting'') FROM events WHERE i <= %s GROUP BY shard'
SELECT keys, (analyzed(format(:'grouped', keys)) ->> 'Planned Partitions')::int > 0 AS plans_to_spill
FROM unnest(ARRAY[70, 60000]) keys;
RESET ALL;

-- One call site is given filters of many sizes, and BloomScan agrees with it.
SELECT bool_and(f @> n AND NOT f @> n + 1 AND bf_count(f, n) = 1) AS any_size
FROM generate_series(1, 200) n, LATERAL (SELECT bf_agg(i, 100, 1e-9, 'counting') AS f FROM generate_series(1, n) i) s;
SELECT * FROM on_and_off($$SELECT i FROM events WHERE (SELECT f FROM whole WHERE capacity = 20000) @> i$$);

-- The rate is met at capacity, in fewer bytes than a classic filter's, and the size was foreseen.
SELECT fpp, bf_simulate_fpp(f, 200000, 1000000) <= fpp + tolerance(fpp, 1000000) AS met,
       length(f::bytea) * 8 < 200000 * -ln(fpp) / ln(2) ^ 2 AS smaller,
       length(f::bytea)::float8 / (bf_estimate_size(200000, fpp, 'counting')).bytes BETWEEN 0.98 AND 1 AS foreseen
FROM unnest('{1e-2, 1e-3, 1e-6}'::float8[]) fpp,
     LATERAL (SELECT bf_agg(i, 200000, fpp, 'counting') AS f FROM generate_series(1, 200000) i) s;

-- A stored filter is probed and counted by slices.
CREATE TABLE kept AS
SELECT 'counting' AS scheme, bf_agg((i % 400000)::text, 4e5, 1e-9, 'counting') AS f FROM generate_series(1, 400010) i
UNION ALL SELECT 'cuckoo', bf_add_all(bf_create_cuckoo(2e6), '{5, 5}'::text[]);
SELECT scheme, pg_column_size(f) > 1500000 AS large, bf_count(f, '5'), bf_count(f, 'x') AS absent FROM kept;
SELECT scheme, buffers(format($$SELECT f @> '5' FROM kept WHERE scheme = %L$$, scheme)) < 20 AS probed
FROM kept;
SELECT scheme, buffers(format($$SELECT bf_count(f, '5') FROM kept WHERE scheme = %L$$, scheme)) < 20 AS counted
FROM kept;
SELECT sum(bf_count(f, i::text)) AS then_read_whole FROM kept, generate_series(1, 1000) i WHERE scheme = 'counting';

-- A cuckoo filter grows as keys come, and shrinks as they go.
CREATE TEMP TABLE grown AS
SELECT bf_add_all(bf_create_cuckoo(64), array_agg('key:' || i)) AS f FROM generate_series(1, 500) i;
WITH RECURSIVE step (n, f, found) AS (
    SELECT 0, f, true FROM grown
    UNION ALL SELECT n + 1, bf_remove(f, 'key:' || n + 1), f @> ('key:' || n + 1) FROM step WHERE n < 500)
SELECT bool_and(found) AS each_removal_finds_its_key, max(layers) AS most_layers, min(layers) AS fewest,
       min(estimated_count) AS keys_left, bool_and(bf_clear(f) = bf_create(64, 0.01, 'cuckoo', 1)) AS clears
FROM step, bf_info(f);
SELECT abs(bf_estimated_fpp(f) - avg((f @> ('other:' || i))::int)) <= tolerance(bf_estimated_fpp(f), 100000) AS rate_is_right
FROM (SELECT bf_add_all(bf_create_cuckoo(4096, 4), array_agg('key:' || i % 2500)) AS f FROM generate_series(1, 3000) i) s,
     generate_series(1, 100000) i GROUP BY f;
SELECT batched, same FROM on_and_off($$SELECT scheme FROM schemes WHERE (SELECT f FROM grown) @> scheme$$);
SELECT * FROM bf_info(bf_create_cuckoo(100, bucket_size => 3, growth => 3));

CALL errors($$bf_add_all(bf_create(4, 0.01, 'cuckoo'), '{a, b, c, d, e}'::text[])$$,
            $$bf_add(bf_add_all(bf_create_cuckoo(4), array_fill('a'::text, '{200}')), 'b')$$,
            $$bf_add_all(bf_create_cuckoo(4), array_fill('a'::text, '{10000}'))$$,
            $$bf_add_all(bf_create_cuckoo(65536, growth => 32768), array_fill('a'::text, '{9}'))$$,
            'f | f FROM grown', $$bf_agg('a', 9, 0.01, 'cuckoo')$$, 'bf_add(f, 1) FROM grown',
            $$bf_create(9, 0.001, 'cuckoo')$$, 'bf_create_cuckoo(3)', 'bf_create_cuckoo(2e9)',
            'bf_create_cuckoo(999, 256)', 'bf_create_cuckoo(9, 2, 0)', 'bf_create_cuckoo(9, growth => -1)',
            $$bf_import('', 'cuckoo')$$, $$bf_import(substr(bf_export(f), 1, 200), 'cuckoo') FROM grown$$,
            $$bf_import(set_byte(bf_export(f), 0, 0), 'cuckoo') FROM grown$$,
            $$bf_import(set_byte(bf_export(f), 36, 3), 'cuckoo') FROM grown$$);

DROP TABLE events, in_parallel, kept;
