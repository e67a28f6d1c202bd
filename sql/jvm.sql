-- The schemes guava and spark.  The vectors and test/t/guava.pl compare them with the real ones.
\pset null NULL

-- A filter of each strategy, version and seed, with 5 hashes, 1,024 bits and no keys
CREATE TEMP TABLE variants AS
SELECT name, scheme, decode(header || '00000010' || repeat('00', 128), 'hex') AS bytes
FROM (VALUES ('strategy 0', 'guava', '0005'), ('strategy 1', 'guava', '0105'),
             ('version 1', 'spark', '0000000100000005'), ('version 2', 'spark', '000000020000000500000000'),
             ('seed -7', 'spark', '0000000200000005fffffff9')) v (name, scheme, header);
CREATE FUNCTION pg_temp.variant(name text, key_type regtype = 'int8') RETURNS bloomfilter
RETURN (SELECT bf_import(bytes, scheme, key_type) FROM variants v WHERE v.name = variant.name);

-- Each keeps what it is through adding, merging, clearing and our own forms.
SELECT name, bf_export(bf_clear(f)) = bytes AS cleared, f::text::bloomfilter = f AS text_form,
       bf_add_all(bf_clear(f), keys) = f AS rebuilt, bf_export(f & bf_clear(f)) = bytes AS intersected,
       bf_contains_all(bf_add(bf_clear(f), 99::int8) | f, keys || 99::int8) AS merged,
       bf_export(f) = bf_export(bf_add_all(bf_create_exact(1024, 5, scheme), keys)) AS as_created
FROM variants, CAST('{1, -2, 5000000000}' AS int8[]) keys, bf_add_all(pg_temp.variant(name), keys) f ORDER BY name;

-- They set different bits, so none merges with another.
SELECT a.name = b.name AS same, outcome(format('pg_temp.variant(%L) | pg_temp.variant(%L)', a.name, b.name)), count(*)
FROM variants a, variants b GROUP BY 1, 2 ORDER BY 1, 2;
CALL errors($$pg_temp.variant('strategy 0') | pg_temp.variant('strategy 1')$$,
            $$pg_temp.variant('version 2') & pg_temp.variant('seed -7')$$);

-- One call site can meet them all in turn.
SELECT bool_and(f @> i) AS all_found
FROM (SELECT f, i FROM variants, bf_add_all(pg_temp.variant(name), ARRAY(SELECT generate_series(1, 20))) f,
                       generate_series(1, 20) i ORDER BY i OFFSET 0) s;

-- Integers are found by value, whatever the widths.
SELECT name, key_type, (bf_info(f)).key_kind,
       f @> (-5)::int2 AND f @> -5 AND f @> (-5)::int8 AND f @> 7::int2 AND f @> 7 AND f @> 7::int8 AS any_width,
       f @> 4294967291 OR f @> 4294967303 AS same_low_half
FROM variants, unnest('{int2, int4, int8}'::regtype[]) key_type,
     bf_add(bf_add(pg_temp.variant(name, key_type), (-5)::int8), 7::int2) f
WHERE name IN ('strategy 1', 'version 1') ORDER BY name, key_type::text;

-- No int equals a larger number, even in a full filter, in a batch, or in one that is read by slices.
CREATE TEMP TABLE full_of_ints (f bloomfilter);
ALTER TABLE full_of_ints ALTER f SET STORAGE EXTERNAL;
INSERT INTO full_of_ints SELECT bf_import('\x010100020000'::bytea || decode(repeat('ff', 1048576), 'hex'), 'guava', 'int4');
SELECT f @> 2147483647::int8 AS greatest, f @> 2147483648 AS beyond FROM full_of_ints;
SELECT bf_contains_each(f::bytea::bloomfilter, '{-2147483649, -2147483648, 2147483647, 2147483648}'::int8[])
FROM full_of_ints;

-- Spark has one width, and Guava two that do not mix.
SELECT scheme, bf_is_compatible(bf_agg(i, 9, 0.01, scheme), bf_agg(i::int8, 9, 0.01, scheme)) AS widths_merge,
       bf_agg(i || ' ', 9, 0.01, scheme) = bf_agg((i || ' ')::bytea, 9, 0.01, scheme) AS text_is_bytea
FROM unnest(ARRAY['guava', 'spark']) scheme, generate_series(1, 9) i GROUP BY scheme ORDER BY scheme;

CALL errors($$bf_add(pg_temp.variant('strategy 1', 'int4'), 2147483648)$$,
            $$pg_temp.variant('strategy 1') @> 'a'$$, $$pg_temp.variant('version 1', 'text') @> 1$$,
            $$pg_temp.variant('strategy 1') @> 1.0$$, $$pg_temp.variant('version 1', 'uuid')$$,
            $$pg_temp.variant('strategy 1', NULL)$$, $$pg_temp.variant('version 1', NULL)$$);

-- Sizes that these systems do not have
CALL errors($$bf_create(1, 0.7, 'guava')$$, $$bf_create(1, 0.7, 'spark')$$, $$bf_create(1, 1e-77, 'guava')$$,
            $$bf_create_exact(64, 256, 'guava')$$, $$bf_create_exact(100, 3, 'spark')$$,
            $$bf_create(9, 0.01, 'guava', 2)$$, $$bf_create(1e14, 1e-300, 'spark')$$);

-- Headers with some bytes overwritten
SELECT show_error(format($$bf_import(%L, %L, 'text')$$, overlay(bytes PLACING decode(patch, 'hex') FROM place + 1), scheme))
FROM (VALUES ('strategy 1', 0, '02'), ('strategy 1', 0, 'aced'), ('strategy 1', 1, '00'), ('strategy 1', 2, '7fffffff'),
             ('strategy 1', 2, '80'), ('strategy 1', 5, '00'), ('version 1', 3, '03'), ('version 1', 3, '02'),
             ('version 1', 7, '00'), ('version 1', 4, 'ffffffff'), ('version 2', 6, '0801'), ('version 2', 12, 'ff')
     ) p (name, place, patch), LATERAL (SELECT * FROM variants v WHERE v.name = p.name OFFSET 0) v \g /dev/null
