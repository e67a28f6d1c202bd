-- Text, binary and bytea input and output.

-- The example in docs/format.md.
SELECT regexp_replace(substr(bf_add(bf_create(10), 'alice')::text, 3), '(.{48})', E'\\1\n', 'g') AS bytes;

CREATE TEMP TABLE samples AS
SELECT bf_agg(i::text, 20, 0.01, scheme) AS f FROM schemes, generate_series(1, 9) i GROUP BY scheme
UNION ALL SELECT bf_add_all(bf_create(1, growth => 2), ARRAY[1, 2, 3, 4])
UNION ALL SELECT bf_agg(1) WHERE false;

SELECT bool_and(f::text::bloomfilter = f) AS text,
       bool_and(f::bytea::bloomfilter = f) AS bytea,
       bool_and(f::text = '\x' || encode(bloomfilter_send(f), 'hex')) AS one_serializer,
       bool_and(upper(f::text)::bloomfilter = f) AS upper_case,
       bool_and(substr(f::text, 3)::bloomfilter = f) AS no_prefix,
       bool_and((' ' || regexp_replace(f::text, '(.)', E'\\1 \t\r\n', 'g'))::bloomfilter = f) AS spaced
FROM samples;

-- Every cut, extension and flipped bit is refused, by text and by cast.
WITH damaged (bytes) AS (
    SELECT substr(f::bytea, 1, n) FROM samples, generate_series(0, length(f::bytea) - 1) n
    UNION ALL
    SELECT f::bytea || substr(f::bytea, 1, n) FROM samples, generate_series(1, 16) n
    UNION ALL
    SELECT set_bit(f::bytea, n, 1 - get_bit(f::bytea, n))
    FROM samples, generate_series(0, 8 * length(f::bytea) - 1, 7) n
)
SELECT DISTINCT outcome(format('%L::bloomfilter', bytes)) AS text,
                outcome(format('%L::bytea::bloomfilter', bytes)) AS cast
FROM damaged;

CALL errors($$''::bloomfilter$$, $$'\x424c4d4g'::bloomfilter$$, $$'\x424'::bloomfilter$$,
            $$'\x424c4d4601'::bloomfilter$$, 'set_byte(b(1)::bytea, 200, 1)::bloomfilter',
            'set_byte(b(1)::bytea, 4, 4)::bloomfilter',
            $$bf_export(bf_create(10, 0.01, 'go'))::bloomfilter$$);

-- From version 16, a caller can ask for input errors to be returned and not raised.
SELECT current_setting('server_version_num')::int >= 160000 AS has_soft_errors \gset
\if :has_soft_errors
SELECT pg_input_is_valid(b(1)::text, 'bloomfilter') AND NOT pg_input_is_valid('\x42', 'bloomfilter')
       AND sql_error_code = '22P02' AS soft_errors_work
FROM pg_input_error_info('nonsense', 'bloomfilter') \gset
\else
SELECT outcome($$'nonsense'::bloomfilter$$) = '22P02' AS soft_errors_work \gset
\endif
\echo :soft_errors_work

-- Equality, by hashing and by sorting
SELECT b(1) = b(1) AS equal, b(1) <> b(2) AS unequal, count(DISTINCT f) AS different
FROM samples, generate_series(1, 3);
SET enable_sort = off;
SELECT count(*), plan_has('SELECT f FROM samples GROUP BY f', 'HashAgg') AS hashed
FROM (SELECT f FROM samples, generate_series(1, 3) GROUP BY f) s;
RESET enable_sort;
SELECT opcname, amvalidate(oid) FROM pg_opclass WHERE opcintype = 'bloomfilter'::regtype;
