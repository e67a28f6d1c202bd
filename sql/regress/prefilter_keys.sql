-- A join's filter takes any key that the join does, and has the same idea of equality.
SET max_parallel_workers_per_gather = 0;
SET enable_mergejoin = off;
SET enable_nestloop = off;
SET timezone = 'Asia/Tokyo';
CREATE EXTENSION citext;
CREATE TYPE mood AS ENUM ('m0', 'm1', 'm2', 'm3', 'm4', 'm5', 'm6', 'm7', 'm8', 'm9');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN positive AS int CHECK (VALUE >= 0);

-- Join 1,000 keys made by one expression of i, from 0 to 999, to three made by another, from 0 to 2.
CREATE FUNCTION pg_temp.join_on(probe text, build text, condition text = 'true', method text = 'hash')
RETURNS TABLE (filters int, removed bool, same bool, result text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE p AS SELECT i, %s AS k FROM generate_series(0, 999) i', probe);
    EXECUTE format('CREATE TABLE b AS SELECT %s AS k FROM generate_series(0, 2) i', build);
    ANALYZE p, b;
    CALL set_local(join_by(method));
    RETURN QUERY SELECT * FROM prefiltered('SELECT i FROM p JOIN b ON p.k = b.k WHERE ' || condition);
    DROP TABLE p, b;
END $$;

-- Each is tried with a hash join's own filter, behind a cheaper condition, and with a side filter.
SELECT what, plain.*, guarded = plain AS same_after_a_condition, side = plain AS same_by_side_filter FROM (VALUES
    ('int2 = int8', '(-i)::int2', '(-i)::int8'),
    ('int8 = int4', 'i::int8 * 4294967296 - 1', '-i'),
    ('domain = int2', 'i::positive', 'i::int2'),
    ('oid = int4', '(-i)::oid', '-i'),
    ('numeric', 'i::numeric(9, 2)', 'i::numeric'),
    ('NaN and -0', $$CASE i WHEN 999 THEN '-NaN' WHEN 998 THEN '-0' ELSE i::float4 END$$,
     $$('{0, NaN, 2}'::float8[])[i + 1]$$),
    ('the same in one type', $$CASE i WHEN 999 THEN '-NaN' WHEN 998 THEN '-0' ELSE i::float8 END$$,
     $$('{0, NaN, 2}'::float8[])[i + 1]$$),
    ('date', $$date '2024-01-01' + i % 500$$, $$date '2024-01-01' + i$$),
    ('date = timestamptz', $$date '2024-01-01' + i % 500$$, $$(date '2024-01-01' + i)::timestamptz$$),
    ('timestamptz', 'to_timestamp(i % 500)', 'to_timestamp(i)'),
    ('interval', 'make_interval(days => i % 500)', 'make_interval(hours => 24 * i)'),
    ('uuid', 'md5((i % 500)::text)::uuid', 'md5(i::text)::uuid'),
    ('bytea', 'int4send(i % 500)', 'int4send(i)'),
    ('varchar = text', $$(i % 500 || repeat(' ', i / 500))::varchar$$, 'i::text'),
    ('varchar = char(n)', $$(i % 500 || repeat(' ', i / 500))::varchar$$, 'i::char(5)'),
    ('name = text', '(i % 500)::text::name', 'i::text'),
    ('toasted text', $$repeat((i % 500)::text, CASE WHEN i % 50 = 1 THEN 9999 ELSE 1 END)$$,
     'repeat(i::text, CASE i WHEN 1 THEN 9999 ELSE 1 END)'),
    ('citext', $$('KEY' || i % 500)::citext$$, $$('key' || i)::citext$$),
    ('enum', $$('m' || i % 10)::mood$$, $$('m' || i)::mood$$),
    ('array', 'ARRAY[i % 500]::numeric(9, 2)[]', 'ARRAY[i]::numeric[]'),
    ('composite', $$ROW(i % 500, NULL)::pair$$, $$ROW(i, NULL)::pair$$),
    ('jsonb', 'to_jsonb((i % 500)::numeric(9, 2))', 'to_jsonb(i)')
) v (what, probe, build), pg_temp.join_on(probe, build) plain, pg_temp.join_on(probe, build, 'abs(i) >= 0') guarded,
  pg_temp.join_on(probe, build, method => 'merge') side;

-- These can be sorted and not hashed, so a merge join on them gets no filter.
CREATE TYPE prices AS RANGE (subtype = money);
SELECT key, result.* FROM unnest(ARRAY['i::money', 'ARRAY[i::money]', 'prices(i::money, NULL)']) key,
                          pg_temp.join_on(key, key, method => 'merge') result;

-- Another extension's hash function meets no value that it would not have met.
CREATE FUNCTION picky_hash(i int) RETURNS int IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN
    ASSERT i < 900;
    RETURN i % 100;
END $$;
CREATE FUNCTION congruent(a int, b int) RETURNS bool IMMUTABLE STRICT COST 1
LANGUAGE plpgsql AS 'BEGIN RETURN a % 100 = b % 100; END';
CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = congruent, COMMUTATOR = ===, HASHES, JOIN = eqjoinsel);
CREATE OPERATOR CLASS congruent_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 picky_hash(int);
CREATE TABLE p AS SELECT generate_series(0, 999) AS k;
CREATE TABLE b AS SELECT generate_series(0, 2) AS k;
CREATE TABLE high AS SELECT generate_series(900, 999) AS k;
ANALYZE p, b, high;
SELECT removed, same, result FROM unnest(ARRAY[
    'SELECT p.k FROM p JOIN b ON p.k === b.k WHERE p.k < 900',
    'SELECT p.k FROM (SELECT k FROM p WHERE NOT EXISTS (SELECT FROM high WHERE k = p.k) OFFSET 0) p JOIN b ON p.k === b.k',
    'SELECT p.k FROM (SELECT * FROM (SELECT * FROM p OFFSET 0) p WHERE k < 900) p JOIN b ON p.k === b.k',
    'SELECT p.k FROM (SELECT k, generate_series(k, least(k, 899)) FROM p) p JOIN b ON p.k === b.k'
]) query, prefiltered(query);

-- Nor in an index's entries, nor in a side filter
CREATE TABLE indexed AS SELECT i % 1000 AS k, i FROM generate_series(0, 4999) i;
CREATE INDEX ON indexed (k);
ANALYZE indexed;
SELECT same, result FROM filtered('SELECT i FROM indexed x JOIN b ON x.k === b.k WHERE x.k >= 0 AND i % 1000 < 900',
                                  'enable_seqscan=off enable_bitmapscan=off');
SELECT same, result FROM filtered('SELECT i FROM indexed x JOIN high h ON x.i === h.k WHERE h.k < 902 AND i < 4000', join_by('nest'));

-- An operator that is not strict can match NULL, and a filter takes only so many keys.
CREATE FUNCTION alike(a int, b int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN a IS NOT DISTINCT FROM b; END';
CREATE OPERATOR ==? (LEFTARG = int, RIGHTARG = int, FUNCTION = alike, COMMUTATOR = ==?, HASHES, JOIN = eqjoinsel);
CREATE OPERATOR CLASS alike_ops FOR TYPE int USING hash AS OPERATOR 1 ==?, FUNCTION 1 hashint4(int);
CREATE TABLE wide AS SELECT nullif(k % 10, 0) n, k a, k b, k c, k d, k e, k f, k g, k h, k i FROM p;
ANALYZE wide;
SELECT result.* FROM unnest(ARRAY['x.n ==? y.n', 'x.n ==? y.n AND x.a = y.a + 0',
                                  '(x.a, x.b, x.c, x.d, x.e, x.f, x.g, x.h, x.i) = (y.a, y.b, y.c, y.d, y.e, y.f, y.g, y.h, y.i)']) condition,
                     prefiltered(format('SELECT x.a FROM wide x JOIN wide y ON %s WHERE y.a %% 500 = 0', condition)) result;

DROP TABLE p, b, high, indexed, wide;
DROP OPERATOR FAMILY alike_ops USING hash;
DROP OPERATOR FAMILY congruent_ops USING hash;
DROP OPERATOR === (int, int), ==? (int, int);
DROP FUNCTION picky_hash, congruent, alike;
DROP TYPE mood, pair, positive, prices;
DROP EXTENSION citext;
