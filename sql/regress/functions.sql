-- Creating, adding, probing and inspecting.
\pset null NULL

SELECT bf_contains(f, 'alice') AS present, f @> 'alice' AS by_operator, f @> 'bob' AS absent
FROM bf_add(bf_create(100), 'alice') f;

SELECT * FROM bf_info(bf_create(1e6));
SELECT * FROM bf_info(bf_add_all(bf_create_exact(1024, 10, 'blocked'), ARRAY[1, 2, 3]));

-- Capacity is rounded up, and 0 means 1.
SELECT bf_create(0) = bf_create(1) AS zero, bf_create(99.01) = bf_create(100::int8) AS fraction,
       bf_add(bf_create(1, 0.99), 1) @> 1 AS degenerate, bf_add(bf_create(9, 1e-15), 1) @> 1 AS lowest;

-- Shapes are part of the format.
SELECT fpp, size.* FROM unnest('{0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-9, 1e-12}'::float8[]) fpp,
                        bf_estimate_size(1e6, fpp) size;
SELECT info.scheme, (size.bits, size.hashes, size.bytes) = (info.bits, info.hashes, info.bytes) AS as_created,
       info.bytes = length(f::bytea) AS bytes_are_serialized
FROM schemes s, bf_estimate_size(5000, 0.01, s.scheme) size, bf_create(5000, 0.01, s.scheme) f, bf_info(f) info
WHERE s.scheme <> 'counting'; -- whose size follows its keys
SELECT bytes > 1e12 AS allocates_nothing FROM bf_estimate_size(1e12);

-- Arrays
SELECT bf_add_all(bf_create(1000, 1e-6), ARRAY[[1, NULL], [2, 1]]) = bf_add(b(1), 2) AS add_all;
SELECT bf_contains_each(b(1), '[0:1][5:6]={{1,2},{NULL,1}}'::int[]) AS same_shape,
       bf_contains_each(b(1), '{}'::int[]) AS no_keys;
SELECT keys, bf_contains_any(b(1), keys) AS "any", 1 = ANY (keys) AS like_any,
       bf_contains_all(b(1), keys) AS "all", 1 = ALL (keys) AS like_all
FROM (VALUES ('{}'::int[]), ('{1}'), ('{2}'), ('{1,2}'), ('{1,NULL}'), ('{2,NULL}'), (NULL)) v (keys);
SELECT bf_contains_all(bf_add_all(bf_create(1000), keys), keys) AS many_batches
FROM (SELECT array_agg(i) FROM generate_series(1, 1000) i) v (keys);

SELECT key, present, filter @> key AS afterwards
FROM unnest(ARRAY[1, 2, NULL]) key, bf_test_and_add(b(1), key);

SELECT bf_clear(b(1)) = bf_create(1000, 1e-6) AS cleared, bf_add(bf_clear(b(1)), 'a') @> 'a' AS any_kind;

-- NULL neither wipes a filter nor is added to it.
CREATE TEMP TABLE kept AS SELECT b(1) AS f;
UPDATE kept SET f = bf_add(f, NULL::int);
UPDATE kept SET f = bf_add_all(f, NULL::int[]);
UPDATE kept SET f = bf_union(f, NULL);
SELECT f = b(1) AS unchanged, f @> NULL::int AS null_key, NULL::bloomfilter @> 1 AS null_filter FROM kept;
CALL errors('bf_add(NULL, 1)', 'bf_add_all(NULL, ARRAY[1])', 'bf_test_and_add(NULL, 1)');

-- No call changes its argument, whether that is in a table, a variable or a plan.
CREATE TEMP TABLE small AS SELECT bf_add(bf_create(10, 1e-6), 1) AS f;
SELECT bf_add(f, 9) @> 9 AS added, (f | bf_add(bf_clear(f), 8)) @> 8 AS merged,
       (f & bf_clear(f)) @> 1 AS intersected FROM small;
SELECT bf_union_agg(f) @> 7 AS aggregated
FROM (SELECT f FROM small UNION ALL SELECT bf_add(bf_clear(f), 7) FROM small) s;
SELECT f = bf_add(bf_create(10, 1e-6), 1) AS unchanged FROM small;
SELECT i, bf_contains_each(bf_add(bf_create(10, 1e-6), i), ARRAY[1, 2]) FROM generate_series(1, 2) i;

-- The empty filter
CREATE TEMP TABLE nothing AS SELECT bf_agg(1) AS f WHERE false;
SELECT info.* FROM nothing, bf_info(f) info;
SELECT f @> 1 AS number, f @> 'a' AS text, f @> ROW(1, 2) AS row, bf_clear(f) = f AS cleared,
       f::text::bloomfilter = f AS round_trip, bf_add(bf_union(bf_create(10), f), 1) @> 1 AS given_a_shape
FROM nothing;
CALL errors('bf_add(f, 1) FROM nothing', 'bf_export(f) FROM nothing',
            'bf_simulate_fpp(f, 1) FROM nothing');

-- Bad arguments
CALL errors($$bf_create('NaN')$$, 'bf_create(-1)', 'bf_create(0.01, 1000)', 'bf_create(10, 1)',
            'bf_create(10, 1e-16)', $$bf_create(10, 0.01, 'ribbon')$$, 'bf_create(1e18)',
            'bf_create(1e9)', 'bf_create(10, growth => 1)', $$bf_create(10, 0.01, 'go', 2)$$,
            $$bf_create_exact(1000, 7, 'blocked')$$, $$bf_create_exact(1024, 9, 'blocked')$$,
            $$bf_create_exact(0, 1, 'go')$$, $$bf_create_exact(1e18::int8, 1, 'go')$$,
            'bf_simulate_fpp(b(1), -1)');

-- Every entry point refuses a size in the same way.
SELECT arguments, outcome(format('bf_create(%s)', arguments)) AS "create",
       outcome(format('bf_agg(1, %s)', arguments)) AS aggregate,
       outcome(format('bf_agg(NULL::int, %s)', arguments)) AS with_no_key,
       outcome(format('bf_estimate_size(%s)', arguments)) AS estimate,
       outcome(format($$bf_table_create('never', %s)$$, arguments)) AS "table"
FROM unnest(ARRAY[$$'NaN'$$, '-1', '0.5', '1e18', $$'Infinity'$$, '1, 0', '1, 1', $$1, 'NaN'$$,
                  '1, -0.1', '1, 1e-300']) arguments;
SELECT outcome('bf_agg(1, 1e9)') AS too_large, outcome('bf_agg(1, NULL, 2)') AS rate_alone;
