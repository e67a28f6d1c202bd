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

-- spark_v2 starts a filter with the 16 bytes that Spark 4.1.2's stat.bloomFilter() wrote.
SELECT capacity, fpp, encode(substr(bf_export(f), 1, 16), 'hex') = header AS as_in_spark, (bf_info(f)).scheme,
       get_byte(bf_export(bf_create(capacity, fpp, 'spark')), 3) AS version_of_spark
FROM (VALUES (3, 0.01, '00000002000000060000000000000001'), (1000, 0.045, '00000002000000040000000000000065'),
             (4e6, 0.01, '0000000200000007000000000009241b'), (5e6, 0.01, '000000020000000800000000000b6d21'),
             (4e6, 1e-6, '000000020000000c0000000000100000'), (1e8, 0.5, '000000020000000c0000000000100000')
     ) v (capacity, fpp, header), bf_create(capacity, fpp, 'spark_v2') f;
SELECT bf_export(bf_create_exact(1024, 5, 'spark_v2')) = bytes AS exact,
       bf_import(bytes, 'spark_v2', 'int8') = bf_import(bytes, 'spark', 'int8') AS imports,
       (bf_estimate_size(1e8, 0.01, 'spark_v2')).bits = 2 ^ 26 AS estimated
FROM variants WHERE name = 'version 2';

-- Spark 4.1.2 made this of a CHAR(8) column, for 10 keys at 1%.  It hashed the padding too.
CREATE TEMP TABLE codes (code char(8));
INSERT INTO codes VALUES ('ab'), (U&'\00E9\+01F600'), ('12345678'), (NULL);
CREATE TEMP TABLE from_spark AS
SELECT bf_import('\x000000020000000700000000000000024200020080300808a10221840088100a', 'spark', 'text') AS f;
SELECT count(*) FILTER (WHERE f @> code) AS found_as_they_are, count(*) FILTER (WHERE f @> rpad(code, 8)) AS found_padded
FROM from_spark, codes;
SELECT bf_export(ours) = bf_export(f) AS same_bytes, bf_is_compatible(ours, f) AS merges
FROM from_spark, (SELECT bf_agg(rpad(code, 8), 10, 0.01, 'spark_v2') FROM codes) built (ours);

-- Workers tell the leader which of the two they were building.
CREATE TABLE spark_keys AS SELECT generate_series(1, 5000) AS i;
CALL favor_parallel();
SELECT plan_has($$SELECT bf_agg(i, 5000, 0.01, 'spark_v2') FROM spark_keys$$, 'Finalize Aggregate') AS in_parts;
SELECT bf_agg(i, 5000, 0.01, 'spark_v2') AS in_parallel FROM spark_keys \gset
SELECT :'in_parallel' = bf_add_all(bf_create(5000, 0.01, 'spark_v2'), array_agg(i)) AS same_as_serial FROM spark_keys;
DROP TABLE spark_keys;

-- The number that they use for that is not a scheme's, even in a value with the right checksum.
SELECT show_error($$'\x424c4d46018000000000000000000000000000000000000000000000000000000000000001000000'
                    '00000000000000004000000000000000010000000000000000000000000000000000000000000000'
                    '00000000000000000000000000000000010000000300000000000000000000005e46c51e5b1ae529'::bloomfilter$$) \g /dev/null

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
