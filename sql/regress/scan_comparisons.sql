-- A comparison that BloomScan tests a page at a time means just what its operator does.
SET max_parallel_workers_per_gather = 0;
SET timezone = 'Asia/Tokyo';
SELECT setseed(0.125);

CREATE TYPE size AS ENUM ('small', 'large', 'medium');
CREATE TABLE samples AS
SELECT i AS id, (ARRAY[-1, 0, 1, 32767, NULL])[1 + i % 5]::int2 AS small, (ARRAY[-1, 1, 5000000000, NULL])[1 + i % 4] AS big,
       ('{NaN, -0, 0, 0.1, Infinity, -Infinity, NULL}'::float4[])[1 + i % 7] AS single,
       ('{NaN, -0, 0.1, NULL, 1}'::float8[])[1 + i % 5] AS double, ('{NaN, 1.0, 1, 0.1, -7, NULL}'::numeric[])[1 + i % 6] AS exact,
       ('{2024-01-01, 2024-01-02, infinity, NULL, 5000000-01-01}'::date[])[1 + i % 5] AS day,
       ('{2024-01-01 00:00+09, 2024-01-01 00:00+00, -infinity}'::timestamptz[])[1 + i % 3] AS moment,
       CASE WHEN i % 97 = 0 THEN repeat('a', 9000) ELSE ('{a, B, "a ", "", NULL, é}'::text[])[1 + i % 6] END AS word,
       ('{a, "a ", b}'::char(3)[])[1 + i % 3] AS padded, ('{small, large, medium, NULL}'::size[])[1 + i % 4] AS size,
       ('{t, f, NULL}'::bool[])[1 + i % 3] AS flag, ARRAY[i % 2] AS list
FROM generate_series(1, 1500) i;
ALTER TABLE samples ADD later int DEFAULT 3;
INSERT INTO samples (id, later) VALUES (1501, 4), (1502, NULL);
CREATE TABLE everything AS SELECT bf_agg(id) AS f FROM samples;
ANALYZE samples;

CREATE TEMP TABLE conditions (condition) AS
SELECT format('%s %s %s', a, operator, b)
FROM unnest(ARRAY['=', '<>', '<', '<=', '>', '>=']) operator,
     (VALUES ('small', '0'), ('small', '5000000000'), ('1::int2', 'big'), ('small', 'big'), ('later', '3'), ('id', '2147483647'),
             ('big', '(-9223372036854775808)::int8'), ('single', $$'NaN'$$), ('single', '0::float4'), ('single', 'double'),
             ('double', $$'-0'$$), ('exact', '1'), ('exact', $$'NaN'$$), ('exact', 'big'), ('day', $$'2024-01-02'$$), ('day', 'moment'),
             ('day', $$timestamptz '2024-01-01 00:00+09'$$), ('day', $$timestamp '2024-01-01 12:00'$$),
             ('moment', $$date '2024-01-01'$$), ('word', $$'a'$$), ('word', $$'a' COLLATE "POSIX"$$), ('word', 'padded'),
             ('padded', 'word'), ('padded', $$'a'$$), ('size', $$'large'$$), ('small', '(SELECT 1)'), ('small', '(SELECT NULL::int)'),
             ('moment', $$now() - interval '100 years'$$), ('id % 7', '3')) operands (a, b)
UNION ALL VALUES
    ('flag'), ('NOT flag'), ('word IS NULL'), ('later IS NOT NULL'), ($$word LIKE 'a%'$$), ($$lower(word) = 'b'$$),
    ('small IN (1, NULL)'), ('small NOT IN (1, NULL)'), ('small NOT IN (1, 0)'), ('small <> ALL (NULL::int[])'),
    ($$small = ANY ('{}'::int[])$$), ($$small <> ALL ('{}'::int[])$$), ($$(small = ANY ((SELECT NULL::int[])::int[])) IS NULL$$),
    ($$small < ANY ('{{0, 1}, {1, 0}}'::int[])$$), ($$word IN ('a', 'B')$$), ('id IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)'),
    ('small IN ((SELECT 1), (SELECT 0))'), ('small = ANY (list)'), ('small = 1 OR big = 1'), ('id + 0 > 700'), ('ctid > ''(3,0)''');

\set query 'SELECT id FROM samples WHERE (SELECT f FROM everything) @> id AND %s'
SELECT count(*) AS conditions, count(*) FILTER (WHERE batched) > 180 AS batched, count(DISTINCT result) > 30 AS varied,
       string_agg(condition, '; ') FILTER (WHERE NOT same OR result !~ 'rows') AS differing
FROM conditions, on_and_off(format(:'query', condition));

-- Several together, batched and not, in any order
SELECT count(*) AS queries, count(*) FILTER (WHERE result <> '0 rows') > 20 AS some_with_rows,
       string_agg(condition, '; ') FILTER (WHERE NOT same OR result !~ 'rows') AS differing
FROM (SELECT (SELECT string_agg('(' || condition || ')', pick(' AND ', ' AND ', ' AND ', ' OR '))
              FROM (SELECT * FROM conditions WHERE i > 0 ORDER BY random() LIMIT 2 + i % 3) c) AS condition
      FROM generate_series(1, 200) i) s, on_and_off(format(:'query', condition));

-- No error comes that a sequential scan would not raise, and none goes.
CREATE FUNCTION fails() RETURNS int STABLE COST 0.1 LANGUAGE plpgsql AS 'BEGIN RETURN 1 / 0; END';
CREATE FUNCTION fails_for(id int) RETURNS bool STABLE STRICT COST 0.1 LANGUAGE plpgsql AS 'BEGIN RETURN 1 / (id - 1400) < 9; END';
SELECT condition, same, result FROM unnest(ARRAY[
    'id < 0 AND small = (SELECT fails())', 'id < 0 AND small = (SELECT 0) / (SELECT 0)', 'small <> 0 AND 1 / small > 0',
    'fails_for(id) AND id < 9', 'id <> 1400 AND 1 / (id - 1400) = 0 AND id < 9', 'id < 1400 AND 5 % (id - 1400) > 9',
    $$id < 0 AND word LIKE 'a\'$$, $$id < 0 AND word COLLATE "C" < (SELECT 'a')$$]) condition, on_and_off(format(:'query', condition));

-- The same with a constant filter, which holds no later condition back until it has been computed.
-- Most of these fail for just the one row that the first condition, which is not batched, leaves out.
CREATE TYPE document AS (body json);
CREATE TABLE traps AS
SELECT i AS id, true AS is_sound, 1 AS n, 'a' AS pattern, NULL::json[] AS list, NULL::document AS document,
       NULL::text COLLATE "C" AS one, NULL::text COLLATE "POSIX" AS other
FROM generate_series(1, 9) i;
INSERT INTO traps VALUES (1400, false, -2147483648, 'a\', '{1}', ROW('1'), 'aa', 'bb');
CREATE FUNCTION vouched_for(id int) RETURNS bool STABLE STRICT LEAKPROOF LANGUAGE plpgsql AS 'BEGIN RETURN fails_for(id); END';
CREATE FUNCTION precedes(a int, b int) RETURNS bool STABLE STRICT LANGUAGE plpgsql AS 'BEGIN RETURN fails_for(a); END';
CREATE OPERATOR <<< (LEFTARG = int, RIGHTARG = int, FUNCTION = precedes);
CREATE OPERATOR CLASS precedes_ops FOR TYPE int USING btree AS OPERATOR 1 <<<, FUNCTION 1 btint4cmp(int, int);
SELECT condition, result.* FROM unnest(ARRAY[
    'n - 1 < 9', 'abs(n) > 0', 'n / -1 < 9', '5 / (id % 1400) < 9', $$'aa' LIKE pattern$$, $$one LIKE 'a\'$$, $$one LIKE ANY ('{"a\\"}')$$, 'one < other',
    'list <> list', 'document <> document', 'vouched_for(id)', 'id <<< 1', 'id < 0 AND n = (SELECT 0) / (SELECT 0)',
    'n < (SELECT fails()) AND id < 0']) condition,
  on_and_off(format('SELECT id FROM traps WHERE is_sound IS TRUE AND NOT bf_add(bf_create(9), -1) @> id AND %s', condition)) result;

-- A call with three arguments, and an operator that is not strict, are left to the server.
CREATE FUNCTION lax_less(int2, int2) RETURNS bool IMMUTABLE LANGUAGE internal AS 'int2lt';
CREATE OPERATOR <<< (LEFTARG = int2, RIGHTARG = int2, FUNCTION = lax_less);
ALTER OPERATOR FAMILY precedes_ops USING btree ADD OPERATOR 1 <<< (int2, int2);
SELECT condition, result.* FROM unnest(ARRAY[$$substr(word, 1, 1) = 'a'$$, 'small <<< 1::int2']) condition,
                                on_and_off(format(:'query', condition)) result;

-- A row of NULLs is NULL too.
UPDATE traps SET document = ROW(NULL) WHERE id = 1;
SELECT * FROM on_and_off('SELECT id FROM traps WHERE NOT bf_add(bf_create(9), -1) @> id AND document IS NULL');

-- That an operand could be evaluated in one run says nothing of the next.
SELECT * FROM on_and_off('SELECT (SELECT count(*) FROM traps WHERE NOT bf_add(bf_create(9), -1) @> id AND id < i AND n = 5 / i)
                          FROM unnest(ARRAY[5, 0]) i');

-- A cheap condition goes ahead of a join's filter of long keys, and behind one of short keys that removes more.
CREATE TABLE wide AS SELECT i AS id, i % 1000 AS k, lpad((i % 1000)::text, 960, md5(i % 1000 || '')) AS long FROM generate_series(1, 10000) i;
CREATE TABLE narrow AS SELECT k, long FROM wide WHERE id <= 10;
ANALYZE wide, narrow;
SET bloomfilter.prefilter_joins = on;
SET enable_nestloop = off;
SET enable_mergejoin = off;
SELECT key, condition, scan -> 'Rows Removed by Filter' > scan -> 'Rows Removed by Bloom Filter' AS condition_first
FROM (VALUES ('long', 'id % 200 = 1'), ('long', 'abs(id % 200) = 1'), ('k', 'id % 2 = 1'), ('k', 'abs(id % 2) = 1')) v (key, condition),
     jsonb_path_query(analyzed(format('SELECT FROM narrow LEFT JOIN (SELECT * FROM wide WHERE %s) w USING (%s)', condition, key)),
                      'strict $.** ? (exists(@.Prefilters))') scan;

DROP TABLE samples, everything, wide, narrow, traps;
DROP OPERATOR FAMILY precedes_ops USING btree;
DROP OPERATOR <<< (int, int), <<< (int2, int2);
DROP FUNCTION lax_less, fails, fails_for, vouched_for, precedes;
DROP TYPE size, document;
