-- Equal keys are found, whatever their type or spelling; other keys are refused.

-- Ask by every route.  They must agree, so the result is one answer or one SQLSTATE.
CREATE FUNCTION pg_temp.finds(added text, asked text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answers bool[];
BEGIN
    EXECUTE format('CREATE TEMP TABLE asked AS SELECT %s AS key FROM generate_series(1, 3)', asked);
    EXECUTE format($q$
        SELECT ARRAY[b(%1$s) @> (%2$s),
                     bf_contains_any(bf_add_all(bf_create(1000, 1e-6), ARRAY[%1$s]), ARRAY[%2$s]),
                     (SELECT bf_agg(%1$s, 1000, 1e-6) FROM generate_series(1, 3)) @> (%2$s),
                     b(ROW(%1$s, 1)) @> ROW(%2$s, 1),
                     (SELECT count(*) = 3 FROM asked WHERE bf_contains((SELECT b(%1$s)), key))] $q$,
        added, asked) INTO answers;
    DROP TABLE asked;
    RETURN (SELECT string_agg(DISTINCT answer::text, ' ') FROM unnest(answers) answer);
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;

CREATE DOMAIN pg_temp.positive AS int CHECK (VALUE > 0);
CREATE TYPE pg_temp.pair AS (a int2, gone int, b varchar);
ALTER TYPE pg_temp.pair DROP ATTRIBUTE gone;
CREATE DOMAIN pg_temp.named_pair AS pg_temp.pair;

SELECT added, asked, pg_temp.finds(added, asked) AS equal FROM (VALUES
    ('(-1)::int2', '-1::int8'), ('5.00', '5'), ('5', '5.000'), ('1.50', '1.5'), ('0.00', '0'),
    ('1e18', '1000000000000000000'), ('-9223372036854775808.0', '(-9223372036854775808)::int8'),
    ('1e30', '1000000000000000000000000000000.0'), ($$'NaN'::numeric$$, $$'NaN'::numeric$$),
    ('7::pg_temp.positive', '7'),
    ($$'-0'::float8$$, '0::float8'), ('1.5::float4', '1.5::float8'),
    ($$'NaN'::float4$$, $$-'NaN'::float8$$),
    ($$'a'::char(5)$$, $$'a'::text$$), ($$'a'::char(5)$$, $$'a    '::text$$),
    ($$'a '::varchar$$, $$'a'::char(3)$$), ($$'é'::name$$, $$'é'::text$$),
    ($$repeat('ab', 9) || ' '$$, $$repeat('ab', 9)$$),
    ($$date '2024-02-29'$$, $$timestamp '2024-02-29'$$), ($$date '0044-03-15 BC'$$, $$timestamp '0044-03-15 BC'$$),
    ($$date 'infinity'$$, $$timestamp 'infinity'$$), ($$date '-infinity'$$, $$timestamp '-infinity'$$),
    ($$date '294276-12-31'$$, $$timestamp '294276-12-31'$$), ($$date '5874897-12-31'$$, $$date '5874897-12-31'$$),
    ($$timestamptz '2024-01-01 12:00Z'$$, $$timestamptz '2024-01-01 13:00+01'$$),
    ($$interval '1 month'$$, $$interval '720 hours'$$), ($$interval '1 day -1 s'$$, $$interval '86399 s'$$),
    ($$inet '10.0.0.0/8'$$, $$cidr '10/8'$$),
    ($$(1, 'a')::pg_temp.pair$$, $$(1, 'a ')::pg_temp.named_pair$$)
) v (added, asked);

SELECT added, asked, pg_temp.finds(added, asked) AS unequal FROM (VALUES
    ('1', '1.0001'), ('1e30', '1e34'), ('1.5', '-1.5'), ('4294967296', '1'),
    ($$'Infinity'::numeric$$, $$'-Infinity'::numeric$$), ('0.1::float4', '0.1::float8'),
    ($$'a'::text$$, $$' a'::text$$), ($$'a'::text$$, $$'A'::text$$), ($$'a'::bytea$$, $$'a '::bytea$$),
    ($$date '2024-02-29'$$, $$timestamp '2024-02-29 00:00:01'$$), ($$time '00:00'$$, $$time '24:00'$$),
    ($$inet '10.0.0.1/8'$$, $$inet '10.0.0.1'$$), ($$inet '0.0.0.0/0'$$, $$inet '::/0'$$),
    ($$(1, NULL)::pg_temp.pair$$, $$(1, '')::pg_temp.pair$$)
) v (added, asked);

SELECT added, asked, pg_temp.finds(added, asked) AS other_kind FROM (VALUES
    ('1', $$'1'::text$$), ('1', '1::float8'), ('1', '1::oid'), ($$'a'::text$$, $$'a'::bytea$$),
    ($$timestamp '2024-01-01'$$, $$timestamptz '2024-01-01'$$), ('1', $$(1, 'a')::pg_temp.pair$$)
) v (added, asked);

-- Rows
SELECT b(ROW(1, 'a')) @> (1, 'a')::pg_temp.pair AS named_or_not,
       b(ROW(1, ROW(2.0, 'x'))) @> ROW(1::int8, ROW(2, 'x '::text)) AS nested,
       b(ROW(1, NULL::int)) @> ROW(1, NULL::int8) AS null_field,
       b(ROW(1, NULL::pg_temp.pair)) @> ROW(1, (NULL, NULL)::pg_temp.pair) AS null_is_not_nulls,
       b(ROW('ab', 'c')) @> ROW('a', 'bc') AS fields_run_together,
       b(ROW(NULL::int, 1)) @> ROW(1, NULL::int) AS null_moved;
SELECT key, outcome('b(ROW(1, ROW(2, 3))) @> ' || key) AS probe,
       outcome(format('bf_add(b(ROW(1, ROW(2, 3))), %s)', key)) AS add,
       outcome(format('b(ROW(1, ROW(2, 3))) | b(%s)', key)) AS merge
FROM unnest(ARRAY['ROW(4, ROW(5, 6))', 'ROW(1, 2, 3)', $$ROW(1, ROW(2, 'c'))$$, 'ROW(ROW(1, 2), 3)']) key;

-- The display form is not hashed.
SET timezone = 'UTC';
CREATE TEMP TABLE moments AS SELECT b(timestamptz '2024-06-01 12:00') AS f;
SET timezone = 'Asia/Tokyo';
SELECT f @> timestamptz '2024-06-01 21:00' AS in_another_zone FROM moments;
RESET timezone;

-- Toasted keys, compressed and not
CREATE TEMP TABLE long_keys AS
SELECT repeat('x', 1000000) AS key UNION ALL SELECT string_agg(md5(i::text), '') FROM generate_series(1, 32768) i;
SELECT bool_and(b(key || '') @> key AND (SELECT bf_agg(key) FROM long_keys) @> (key || '')) AS toasted
FROM long_keys;

-- An untyped parameter is text.
PREPARE lookup AS SELECT b('alice'::text) @> $1 AS untyped_parameter;
EXECUTE lookup ('alice');

-- Types whose equality could change
BEGIN;
CREATE EXTENSION citext;
CREATE TYPE mood AS ENUM ('glad');
CALL errors($$b('a'::citext)$$, $$bf_create(9, 0.01, 'go') @> 'a'::citext$$,
            $$b('glad'::mood)$$, 'b(point(1, 2))',
            'b(1) @> 1::float8', 'b(ROW(1)) @> ROW(1, 2)');
CREATE TABLE odd (a citext, c mood);
INSERT INTO odd VALUES ('A', 'glad');
SELECT DISTINCT outcome(format(call, key) || ' FROM odd')
FROM unnest(ARRAY['a', 'c', 'ROW(1, a)', 'ROW(ROW(c))', 'odd']) key,
     unnest(ARRAY['bf_add(bf_create(9), %s)', 'bf_add_all(bf_create(9), ARRAY[%s])', 'bf_agg(%s)',
                  'bf_create(9) @> %s', 'bf_contains_each(bf_create(9), ARRAY[%s])']) call;
SELECT b(lower(a::text)) @> 'a' AS as_hinted FROM odd;
ROLLBACK;

-- Pinned bytes for every kind.  If one changes, stored filters give false negatives.
SELECT (bf_info(f)).key_kind, md5(f::bytea) FROM (VALUES
    ((SELECT bf_agg(repeat('é', n), 100) FROM generate_series(0, 32) n)),
    ((SELECT bf_agg(decode(repeat('fe', n), 'hex'), 100) FROM generate_series(0, 64) n)),
    (bf_add_all(b(-1), '{1.5, -1e-20, 1e30, NaN, Infinity, -Infinity}'::numeric[])),
    (bf_add_all(b(1.5::float4), '{0, NaN, -Infinity}'::float8[])),
    (bf_add_all(b(timestamp '1999-12-31 23:59'), '{infinity, 5874897-12-31}'::date[])),
    (b(ROW(1, 'a', NULL::date, ROW(true, 2.5)))),
    (b(uuid 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11')),
    (b(true)),
    (b(4000000000::oid)),
    (b(timestamptz '2024-01-01 00:00Z')),
    (b(time '12:34:56.789')),
    (bf_add(b(interval '1 year 2 days 3 s'), interval '-1 s')),
    (bf_add(b(inet '192.168.0.1/24'), inet '2001:db8::1')),
    (b(macaddr '08:00:2b:01:02:03'))
) v (f);

-- A row has a limited number of fields, even if it is NULL and they are only those of its type.
BEGIN;
CREATE TYPE nest0 AS (a int, b int);
DO $$
BEGIN
    FOR depth IN 1..18 LOOP
        EXECUTE format('CREATE TYPE nest%s AS (a nest%2$s, b nest%2$s)', depth, depth - 1);
    END LOOP;
END $$;
CALL errors('b(ROW(NULL::nest11))', 'b(ROW(NULL::nest18))');
ROLLBACK;
