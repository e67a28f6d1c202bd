-- Count-min sketches.  sketches.sql has what they share with top-k.
SELECT * FROM bf_cms_info(bf_cms_create())
UNION ALL SELECT * FROM bf_cms_info(bf_cms_create(confidence => 0.5, error => 0.1))
UNION ALL SELECT * FROM bf_cms_info(bf_cms_add(bf_cms_create_exact(100, 3), 'a', 1000));

SELECT bf_cms_count(s, 'a') AS a, bf_cms_count(s, '') AS blank, bf_cms_count(s, 'z') AS absent,
       bf_cms_count_each(s, '[0:1][1:2]={{NULL,a},{z,b}}'::text[]) AS each,
       bf_cms_count_each(s, '{}'::text[]) AS none
FROM bf_cms_add(bf_cms_add_all(bf_cms_create(), ARRAY['a', 'b', NULL, 'a']), '', 1000000000) s;

-- Keys are equal as they are for filters.
SELECT bf_cms_count(bf_cms_agg(5), 5.00) AS number, bf_cms_count(bf_cms_agg('a'::char(3)), 'a ') AS text,
       bf_cms_count(bf_cms_agg(date '2024-01-01'), timestamp '2024-01-01') AS date,
       bf_cms_count(bf_cms_agg(ROW(1, 'a')), ROW(1::int8, 'a')) AS row;

CALL errors(
    'bf_cms_create(0)', 'bf_cms_create(0.1, 1)', 'bf_cms_create(1e-300)', 'bf_cms_create_exact(0, 1)',
    'bf_cms_merge(bf_cms_create(), bf_cms_create(0.01))', 'bf_cms_count(bf_cms_agg(ROW(1)), ROW(1, 2))',
    'bf_cms_merge(bf_cms_agg(ROW(1)), bf_cms_agg(ROW(1, 2)))', 'bf_cms_agg(point(1, 2))',
    'bf_cms_agg(i, 1, 0.1 / i, 0.9) FROM generate_series(1, 2) i');
SELECT call, outcome(call) FROM unnest(ARRAY[
    $$bf_cms_create('NaN')$$, $$bf_cms_create(0.1, 'NaN')$$, 'bf_cms_create(1)', 'bf_cms_create(0.1, 0)',
    'bf_cms_create(5e-324)', 'bf_cms_create_exact(1, -1)', 'bf_cms_create_exact(1, 1024)',
    'bf_cms_create_exact(1, 1025)', 'bf_cms_create_exact(65535994, 1)',
    'bf_cms_create_exact(2147483647, 2147483647)', 'bf_cms_agg(NULL::int, 1, 2, 0.9)',
    'bf_cms_agg(1, 1, NULL, NULL)']) call;

-- Every way of building gives the same bytes.  Groups are of 1 to 10,000 rows, so that some
-- still list their keys and others have counters.
CREATE TABLE cms_rows AS
SELECT i, floor(ln(i))::int AS g, nullif(hashint4(i) % 300, 7) AS key, nullif(i % 5, 4) AS weight
FROM generate_series(1, 20000) i;
ANALYZE cms_rows;
CREATE TABLE cms_groups AS SELECT g, bf_cms_agg(key, weight) AS s FROM cms_rows GROUP BY g;

SELECT bf_cms_agg(key)::bytea = bf_cms_add_all(bf_cms_create(), array_agg(key ORDER BY key))::bytea AS in_any_order,
       bf_cms_agg(key, weight)::bytea = (SELECT bf_cms_merge_agg(s) FROM cms_groups)::bytea AS merged
FROM cms_rows;

-- If one width divides the other, a merge is the sketch of the smaller width and the smaller depth.
CREATE FUNCTION pg_temp.shaped(width int, depth int, keys int[]) RETURNS bf_cms
RETURN bf_cms_add_all(bf_cms_create_exact(width, depth), keys);
WITH shapes (width, depth) AS (VALUES (1, 2), (7, 5), (7, 3), (21, 3), (840, 1), (840, 6)),
     halves AS (SELECT array_agg(key) FILTER (WHERE i % 2 = 0) AS even, array_agg(key) FILTER (WHERE i % 2 = 1) AS odd
                FROM cms_rows WHERE i <= 2000)
SELECT count(*) AS pairs,
       bool_and(bf_cms_merge(pg_temp.shaped(a.width, a.depth, even), pg_temp.shaped(b.width, b.depth, odd))::bytea
                = pg_temp.shaped(least(a.width, b.width), least(a.depth, b.depth), even || odd)::bytea) AS same
FROM shapes a, shapes b, halves;
SELECT bf_cms_merge_agg(s ORDER BY confidence DESC)::bytea
       = (SELECT bf_cms_agg(key, 3, 0.01, 0.9) FROM cms_rows)::bytea AS least_confidence
FROM (SELECT confidence, bf_cms_agg(key, 1, 0.01, confidence) AS s
      FROM cms_rows, unnest('{0.9,0.99,0.999}'::float8[]) confidence GROUP BY confidence) parts;

CALL favor_parallel();
\set grouped 'SELECT g, bf_cms_agg(key, weight) AS s FROM cms_rows GROUP BY g'
SELECT plan_has(:'grouped', 'Partial \w*Aggregate') AS parallel;
CREATE TABLE cms_parallel AS :grouped;
RESET ALL;
SELECT count(*), bool_and(a.s::bytea = b.s::bytea) AS same FROM cms_groups a JOIN cms_parallel b USING (g);

-- A frame that moves takes rows out, down to frames that have no key.
SELECT bool_and(moving::bytea = (SELECT bf_cms_agg(key, weight, 0.1, 0.9) FROM cms_rows r
                                 WHERE r.i BETWEEN w.i - 1 AND w.i)::bytea) AS same
FROM (SELECT i, bf_cms_agg(key, weight, 0.1, 0.9) OVER (ORDER BY i ROWS 1 PRECEDING) AS moving
      FROM cms_rows WHERE i <= 40) w;
SELECT key, (bf_cms_info(bf_cms_agg(key) OVER (ORDER BY i ROWS 1 PRECEDING))).*
FROM unnest('{a,NULL,NULL,b,b}'::text[]) WITH ORDINALITY u (key, i);

-- It does so without going over the frame again: each row's key is computed twice.
CREATE SEQUENCE cms_calls;
CREATE FUNCTION cms_counted(i int) RETURNS int8 STABLE LANGUAGE plpgsql
AS $$BEGIN RETURN i + 0 * nextval('cms_calls'); END$$;
SELECT count(s) FROM (SELECT bf_cms_agg(cms_counted(i)) OVER (ROWS 100 PRECEDING) AS s
                      FROM generate_series(1, 300) i) w;
SELECT currval('cms_calls') <= 600 AS linear;

-- One key is answered from slices of a large sketch, and many from one reading of it.
CREATE TABLE cms_large AS SELECT bf_cms_agg(key, 1, 2e-5, 0.99) AS s FROM cms_rows;
SELECT pg_column_size(s) / 8192 AS pages FROM cms_large \gset
SELECT buffers('SELECT bf_cms_count(s, 1) FROM cms_large') < :pages / 10 AS sliced,
       buffers('SELECT bf_cms_info(s) FROM cms_large') < :pages / 10 AS header_only;
SELECT buffers('SELECT sum(bf_cms_count(s, i)) FROM cms_large, generate_series(1, 5000) i') < 2 * :pages AS read_once;
SELECT bool_and(bf_cms_count(s, key) = n) AS exact_by_slices_and_whole
FROM cms_large, (SELECT key, count(*) AS n FROM cms_rows GROUP BY key) counts;

DROP TABLE cms_rows, cms_groups, cms_parallel, cms_large;
DROP SEQUENCE cms_calls;
DROP FUNCTION cms_counted;
