-- Top-k sketches.  sketches.sql has what they share with count-min.
CREATE FUNCTION listed(sketch bf_topk, n int = NULL) RETURNS text
RETURN (SELECT string_agg(format('%L %s-%s', key, count, error), ', ') FROM bf_topk_list(sketch, n));

SELECT * FROM bf_topk_list(bf_topk_add_all(bf_topk_create(3), ARRAY['redis', 'python', 'redis', 'sql', 'redis']));

SELECT * FROM bf_topk_info(bf_topk_create(10))
UNION ALL SELECT * FROM bf_topk_info(bf_topk_create(51))
UNION ALL SELECT * FROM bf_topk_info(bf_topk_add(bf_topk_create(2, counters => 2), 1, 5));

-- A list has k keys unless it is asked for more or fewer.  Ties are in the order of the keys' type.
SELECT listed(s) AS k, listed(s, 0) AS none, listed(s, 99) AS all, bf_topk_contains(s, -1) AS second,
       bf_topk_contains(s, 9) AS third, bf_topk_count(s, 9::int8) AS held, bf_topk_count(s, 8::int2) AS absent
FROM bf_topk_add_all(bf_topk_create(2), ARRAY[10, 9, -1, NULL, 100, 100]) s;
SELECT listed(bf_topk_agg(key, 9)) FROM unnest('{9223372036854775807,0,-9223372036854775808}'::int8[]) key
UNION ALL SELECT listed(bf_topk_agg('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid, 1))
UNION ALL SELECT listed(bf_topk_add(bf_topk_add(bf_topk_add(bf_topk_create(9), 'a'::char(5)), 'a'::name), 'a '::varchar))
UNION ALL SELECT listed(bf_topk_add(bf_topk_add(bf_topk_create(9), '', 1000000000), 'weightless', 0))
UNION ALL SELECT listed(bf_topk_agg(chr(97 + i % 8), 10)) FROM generate_series(1, 20) i;

-- Long keys are kept whole, whether or not they come compressed.
CREATE TABLE topk_long AS SELECT repeat('x', 65534) || i % 2 AS key FROM generate_series(1, 3) i;
SELECT length(key), right(key, 1), count FROM bf_topk_list((SELECT bf_topk_agg(key, 9) FROM topk_long));
SELECT bf_topk_count(bf_topk_agg(key, 9), repeat('x', 70000)) AS too_long_to_be_held FROM topk_long;

CALL errors(
    'bf_topk_create(0)', 'bf_topk_create(10, 9)', 'bf_topk_create(2147483647)', 'bf_topk_agg(1, NULL)',
    $$bf_topk_agg(repeat('x', 65536), 1)$$, 'bf_topk_agg(1.5, 1)', 'bf_topk_count(bf_topk_create(1), point(1, 2))',
    'bf_topk_list(bf_topk_create(1), -1)', 'bf_topk_agg(1, i) FROM generate_series(1, 2) i');

-- Half-full sketches are stored with their capacity, and merge exactly.
CREATE TABLE topk_shards AS
SELECT bf_topk_agg(i % 50 + 50 * (i % 4 / 2), 5, 1, 100)::text::bf_topk AS s
FROM generate_series(1, 1000) i GROUP BY i % 4;
SELECT (bf_topk_info(s)).*, listed(s) FROM (SELECT bf_topk_merge_agg(s) AS s FROM topk_shards) m;

-- Sketches that have dropped keys keep their total and their error.  A key that is not held may have had that many.
TRUNCATE topk_shards;
INSERT INTO topk_shards SELECT bf_topk_agg(i, 2, 1, 10)::bytea::bf_topk FROM generate_series(1, 22) i GROUP BY i % 2;
SELECT (bf_topk_info(s)).*, listed(s), bf_topk_count(s, 22) AS dropped
FROM (SELECT bf_topk_merge_agg(s) AS s FROM topk_shards) m;

-- Sketches of different sizes merge into the smaller of each, with the error bound of that size.
SELECT k, counters FROM bf_topk_info(bf_topk_merge(bf_topk_create(10), bf_topk_create(20)))
UNION ALL SELECT k, counters FROM bf_topk_info(bf_topk_merge(bf_topk_create(3, 50), bf_topk_create(7, 9)));
CREATE TABLE topk_rows AS SELECT i % 3 AS shard, 3000 / i AS key FROM generate_series(1, 3000) i;
TRUNCATE topk_shards;
INSERT INTO topk_shards SELECT bf_topk_agg(key, 5 - shard, 1, 10 + 45 * shard) FROM topk_rows GROUP BY shard;
SELECT k, counters, total, max_error BETWEEN 1 AND total / counters AS error_within_bound,
       bool_and(coalesce(n BETWEEN count - error AND count, n <= max_error)) AS counts_within_error
FROM (SELECT bf_topk_merge_agg(s)::bytea::bf_topk AS s FROM topk_shards) m, bf_topk_info(s),
     (SELECT key::text, count(*) AS n FROM topk_rows GROUP BY key) exact
     LEFT JOIN LATERAL (SELECT * FROM bf_topk_list(s, 99)) listed USING (key)
GROUP BY k, counters, total, max_error;
SELECT bool_and(bf_topk_merge(a.s, b.s)::bytea = bf_topk_merge(b.s, a.s)::bytea) AS either_way_round
FROM topk_shards a, topk_shards b;

-- Bytes from outside can hold text that is not valid.  These keys are 0xff and 0x00.
SELECT outcome(format('bf_topk_list(%L)', s::bf_topk)) FROM unnest(ARRAY[
    '424c4d4b0101000000000000000000000100000000000000010000000100000000000000000000000100000000000000010000000000000000000000000000000100000000000000ff6ff35bcb0b4fbd86',
    '424c4d4b010100000000000000000000010000000000000001000000010000000000000000000000010000000000000001000000000000000000000000000000010000000000000000a1370484b8c020e8']) s;

-- A stored sketch is read once, compressed or not.
CREATE TABLE topk_stored (compressed bf_topk, plain bf_topk);
ALTER TABLE topk_stored ALTER compressed SET STORAGE extended;
INSERT INTO topk_stored SELECT s, s FROM (SELECT bf_topk_agg(lpad(i::text, 40), 500, i) AS s FROM generate_series(1, 9000) i) a;
SELECT pg_column_size(compressed) < pg_column_size(plain) AS smaller,
       bf_topk_count(plain, lpad('77', 40)) AS plain, bf_topk_count(compressed, lpad('77', 40)) AS compressed
FROM topk_stored;
SELECT name, buffers(format('SELECT sum(bf_topk_count(%I, i::text)), max((SELECT max(key) FROM bf_topk_list(%1$I, i %% 3)))
                             FROM topk_stored, generate_series(1, 2000) i', name)) < 300 AS read_once
FROM unnest(ARRAY['compressed', 'plain']) name;

DROP TABLE topk_long, topk_shards, topk_rows, topk_stored;
DROP FUNCTION listed;
