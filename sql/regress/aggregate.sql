-- bf_agg: the same keys give the same bytes, however they arrive.

-- The counts cross each point at which a group changes how it holds its keys.
SELECT n, automatic = bf_add_all(bf_create(n), keys) AS sized_for_distinct_keys,
       sized = bf_add_all(bf_create(5000), keys) AS sized_equals_added,
       tiny = bf_add_all(bf_create(1), keys) AS overfull_equals_added,
       names = bf_add_all(bf_create(n, 1e-9), keys::text[]) AS with_text_keys
FROM unnest(ARRAY[1, 4, 5, 17, 65, 171, 257, 400, 3000, 150000]) n,
     LATERAL (SELECT array_agg(i) FROM generate_series(1, n) i) a (keys),
     LATERAL (SELECT bf_agg(k) AS automatic, bf_agg(k, 5000) AS sized, bf_agg(k, 1) AS tiny,
                     bf_agg(k::text, NULL, 1e-9) AS names
              FROM generate_series(1, 3 * n) i, LATERAL (SELECT 1 + i % n AS k) k) b;

SELECT bf_agg(i, 100, NULL, NULL) = bf_agg(i, 100) AS null_is_default,
       bf_agg(i, NULL) = bf_agg(i) AS null_is_automatic,
       bf_agg(nullif(i, 5)) = bf_agg(i) FILTER (WHERE i <> 5) AS null_keys_skipped,
       bf_agg(DISTINCT i ORDER BY i DESC) = bf_agg(i) AS any_order
FROM generate_series(1, 100) i;

-- With no keys, the result is the empty filter, so an anti join keeps its rows.
SELECT count(*) FROM generate_series(1, 5) k
WHERE NOT bf_contains((SELECT bf_agg(i) FROM generate_series(1, 0) i), k)
  AND NOT bf_contains((SELECT bf_agg(NULL::int, 100) FROM generate_series(1, 3)), k);

-- Each row of a window equals its frame's aggregate.
SELECT bool_and(running = (SELECT bf_agg(j) FROM generate_series(1, i) j)) AS running,
       bool_and(sized = (SELECT bf_agg(j, 20000) FROM generate_series(1, i) j)) AS sized,
       bool_and(moving = (SELECT bf_agg(j, 10) FROM generate_series(greatest(1, i - 9), i) j)) AS moving
FROM (SELECT i, bf_agg(i) OVER w AS running, bf_agg(i, 20000) OVER w AS sized,
             bf_agg(i, 10) OVER (w ROWS 9 PRECEDING) AS moving
      FROM generate_series(1, 600) i WINDOW w AS (ORDER BY i)) s;

-- A long window with repeated keys, past the point at which the hashes are partitioned
SELECT bool_and(running = (SELECT bf_agg(j) FROM generate_series(0, i / 2) j)) AS long_running
FROM (SELECT i, bf_agg(i / 2) OVER (ORDER BY i / 300) AS running FROM generate_series(0, 269999) i OFFSET 0) s
WHERE i % 27000 = 26999;

SELECT bf_union_agg(f) FILTER (WHERE part IS NOT NULL) = bf_union_agg(f) FILTER (WHERE part IS NULL) AS rollup
FROM (SELECT i % 3 AS part, bf_agg(i, 3000) AS f FROM generate_series(1, 3000) i GROUP BY ROLLUP (1)) s;

CALL errors('bf_agg(i, i) FROM generate_series(1, 2) i', 'bf_agg(i, nullif(i, 2)) FROM generate_series(1, 2) i',
            'bf_agg(i, 9, 0.1 / i) FROM generate_series(1, 2) i',
            $$bf_agg('a', 9, 0.01, scheme) FROM schemes$$, $$bf_agg('a', NULL, NULL, 'go')$$);

-- Parallel and partition-wise, with one partition empty and one all NULL
CREATE TABLE parts (part int, k int8) PARTITION BY LIST (part);
CREATE TABLE parts_large PARTITION OF parts FOR VALUES IN (1);
CREATE TABLE parts_small PARTITION OF parts FOR VALUES IN (2);
CREATE TABLE parts_null PARTITION OF parts FOR VALUES IN (3);
CREATE TABLE parts_empty PARTITION OF parts FOR VALUES IN (4);
INSERT INTO parts SELECT 1, i % 90000 FROM generate_series(1, 120000) i
UNION ALL VALUES (2, 5), (2, -5), (3, NULL), (3, NULL);
ANALYZE parts;

CREATE VIEW builds AS
SELECT bf_agg(k) AS automatic, bf_agg(k, 1e5) AS sized, bf_agg(ROW(k, part), 1e5, 1e-6) AS of_rows,
       bf_agg(k) FILTER (WHERE k < 10) AS few, bf_agg(k) FILTER (WHERE k IS NULL) AS nothing,
       bf_agg(k::text, 1e5, 0.01, 'go') AS go, bf_agg(k::text, 1e5, 0.01, 'subms') AS subms,
       bf_agg(k::text, 1e4, 0.01, 'redis') AS redis, bf_agg(k, 1e5, 0.01, 'parquet') AS parquet,
       bf_union_agg(bf_add(bf_create(99), k)) FILTER (WHERE k < 10) AS union,
       bf_intersect_agg(bf_add_all(bf_create(99), ARRAY[0, k])) FILTER (WHERE k < 10) AS intersection
FROM parts;
SET max_parallel_workers_per_gather = 0;
CREATE TABLE serial AS TABLE builds;

SET enable_partitionwise_aggregate = on;
SET cpu_tuple_cost = 1;
CREATE TABLE partitionwise AS TABLE builds;
SELECT plan_has('TABLE builds', 'Append\s+->  Partial Aggregate') AS is_partitionwise,
       s = p AS equals_serial FROM (SELECT ROW(s.*) FROM serial s) a (s), (SELECT ROW(p.*) FROM partitionwise p) b (p);
CALL errors('bf_agg(k, part) FROM parts');
RESET ALL;

CALL favor_parallel();
CREATE TABLE parallel AS TABLE builds;
SELECT plan_has('TABLE builds', 'Gather.*Partial Aggregate.*Parallel Seq Scan') AS is_parallel,
       s = p AS equals_serial FROM (SELECT ROW(s.*) FROM serial s) a (s), (SELECT ROW(p.*) FROM parallel p) b (p);
RESET ALL;
DROP VIEW builds;
DROP TABLE parts, serial, partitionwise, parallel;
