-- Other systems' schemes: their keys, their limits, and what import refuses.
CREATE TEMP TABLE made AS
SELECT scheme, bf_export(bf_agg(i::text, 30, 0.01, scheme)) AS bytes
FROM schemes, generate_series(1, 20) i GROUP BY scheme;

-- Bytes are taken only as their own scheme, and only whole.
SELECT a.scheme, string_agg(b.scheme || ' ' || outcome(format($$bf_import(%L, %L, 'text')$$, a.bytes, b.scheme)),
                            ', ' ORDER BY b.scheme) AS imported_as
FROM made a, made b GROUP BY 1 ORDER BY 1;
SELECT DISTINCT outcome(format($$bf_import(%L, %L, 'text')$$, substr(bytes || bytes, 1, n), scheme)) AS cut_or_extended
FROM made, generate_series(0, length(bytes) + 16) n WHERE n <> length(bytes);

-- Import a scheme's bytes with some of them overwritten.
CREATE PROCEDURE pg_temp.patch(scheme text, VARIADIC patches text[]) LANGUAGE sql AS $$
    SELECT show_error(format($q$bf_import(%L, %L, 'text')$q$,
        overlay(bytes PLACING decode(split_part(patch, ':', 2), 'hex') FROM split_part(patch, ':', 1)::int + 1), $1))
    FROM made, unnest(patches) patch WHERE made.scheme = $1
$$;
CALL pg_temp.patch('go', '0:0000000000000000', '0:ff', '0:00000100', '8:80', '15:00', '16:ff', '56:80');
CALL pg_temp.patch('subms', '0:ff', '7:00', '4:ff', '8:ff', '44:80');
CALL pg_temp.patch('redis', '0:63', '8:00', '8:ffffffff', '12:1d', '12:0500000000', '20:01', '28:01',
                   '44:000000000000f87f', '52:000000000000f07f', '60:09', '64:00', '72:3f');
CALL pg_temp.patch('parquet', '0:16', '1:ffffffffff', '1:8101', '1:8002', '4:2c');

-- Go's JSON in any member order, spacing and alphabet
SELECT j::text AS exported, bf_import_json(j) = bf_import(bf_export(f), 'go') AS imports,
       bf_import_json(jsonb_pretty(j::jsonb)::json) = bf_import_json(j) AS reordered,
       bf_import_json(translate(j::text, '-_', '+/')::json) = bf_import_json(j) AS other_alphabet,
       bf_import_json(replace(j::text, '_', '\/')::json) = bf_import_json(j) AS escaped
FROM bf_add_all(bf_create_exact(64, 40, 'go'), ARRAY['a', 'b', 'c']) f, bf_export_json(f) j;
SELECT j, outcome(format('bf_import_json(%L)', j)) FROM unnest(ARRAY[
    '{"m":1,"k":1,"b":"AAAAAAAAAAA="}', '[]', '{"m":1,"k":1}', '{"m":1,"m":1,"b":"AAAAAAAAAAA="}',
    '{"m":1.5,"k":1,"b":"AAAAAAAAAAA="}', '{"m":-1,"k":1,"b":"AAAAAAAAAAA="}', '{"m":1,"k":1,"b":null}',
    '{"m":1,"k":1,"b":"AAAAAAAAAA!="}', '{"m":1,"k":1,"b":"AAAAAAAAAEA="}',
    '{"m":99999999999999999999,"k":1,"b":"AAAAAAAAAAA="}', '{"m":99999999999,"k":1,"b":"AAAAAAAAAAA="}']) j;

CALL errors('bf_export_json(b(1))', 'bf_export_chunks(b(1))', $$bf_import('', 'parquet')$$,
            $$bf_create(9, 0.001, 'subms')$$, $$bf_create(9, 0.01, 'go') @> 1$$,
            $$bf_create(9, 0.01, 'parquet') @> 1.5$$, $$bf_create_exact(256, 7, 'parquet')$$,
            $$bf_create_exact(100, 7, 'redis')$$);

-- Text and bytea are alike, and trailing blanks count unless they are padding.
SELECT scheme, f @> 'a '::bytea AS as_bytea, f @> 'a' AS trimmed, f @> 'b' AS padding_dropped
FROM unnest(ARRAY['go', 'subms', 'redis']) scheme,
     bf_add(bf_add(bf_create(1000, 0.01, scheme), 'a '), 'b'::char(4)) f;

-- Parquet converts by value, and makes up for zeros and NaN.
\set parquet 'bf_create(1000, 0.01, ''parquet'')'
SELECT f @> 5::int8 AS wider, f @> 5::int2 AS narrower, f @> 4294967295 AS unsigned,
       f @> 4294967301 AS out_of_range, (bf_info(f)).key_kind
FROM bf_add_all(:parquet, ARRAY[5, -1]) f;
SELECT f @> 0::float8 AS other_zero, f @> 'NaN'::float8 AS nan, f @> 1.5::float8 AS wider, f @> 0.1::float8 AS inexact
FROM bf_add_all(:parquet, '{-0, 1.5, 0.1}'::float4[]) f;
SELECT bf_export(bf_add(:parquet, date '1970-01-03')) = bf_export(bf_add(:parquet, 2)) AS days_since_1970;
CALL errors(format('bf_add(bf_add(%s, 1), 5000000000)', :'parquet'));

-- A full Redis filter refuses a new key, but an aggregate or a merge overfills it.
CREATE TEMP TABLE full_filter AS SELECT bf_add_all(bf_create(2, 1e-4, 'redis'), ARRAY['a', 'b']) AS f;
CALL errors($$bf_add(f, 'c') FROM full_filter$$);
SELECT bf_add(f, 'a') = f AS old_key, bf_contains_all(merged, ARRAY['a', 'b', 'c']) AS overfilled,
       bf_estimated_count(merged) AS capped,
       merged = (SELECT bf_agg(k, 2, 1e-4, 'redis') FROM unnest(ARRAY['a', 'b', 'c']) k) AS as_aggregated
FROM full_filter, bf_union(f, bf_add(bf_clear(f), 'c')) merged;

-- No chunk is over 16 MiB, and its iterator is one past its end.
CREATE TEMP TABLE chunks AS SELECT * FROM bf_export_chunks(bf_add(bf_create(3e7, 0.01, 'redis'), 'a'));
SELECT iter, length(chunk) FROM chunks;
SELECT bf_import(string_agg(chunk, '' ORDER BY iter), 'redis') @> 'a' AS rejoined FROM chunks;
CALL errors($$bf_import(string_agg(chunk, '' ORDER BY iter), 'redis') FROM chunks WHERE iter <> 16777217$$);

-- A Parquet filter's header gives its length, whatever follows.
SELECT bool_and(bf_parquet_length(substr(bytes, 1, 19)) = length(bytes)) AS from_header,
       bool_and(bf_parquet_length(bytes || bytes) = length(bytes)) AS from_more
FROM generate_series(8, 24) power, bf_export(bf_create_exact(1 << power, 8, 'parquet')) bytes;
SELECT DISTINCT outcome(format('bf_parquet_length(%L)', substr(bytes, 1, n))) AS cut_or_foreign
FROM made, generate_series(0, CASE scheme WHEN 'parquet' THEN 14 ELSE 32 END) n;
