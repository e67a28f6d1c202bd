-- Shrinking.  test/core/shrink.c compares it with trying every size.
\pset null NULL

CREATE FUNCTION pg_temp.bits(f bloomfilter) RETURNS int8 RETURN (bf_info(f)).bits;

-- The bit array alone, without the metadata and the checksum
CREATE FUNCTION pg_temp.bit_array(f bloomfilter) RETURNS bytea RETURN substr(f::bytea, 105, pg_temp.bits(f)::int / 8);

CREATE TEMP TABLE ids AS SELECT ARRAY(SELECT generate_series(1::int8, 10000)) AS keys;

-- A filter a hundred times too large loses no key, keeps its rate, and comes near the right size.
SELECT name, rate, bf_contains_all(small, keys) AS keys_kept, info.estimated_fpp <= rate AS within_rate,
       info.bits <= 2.1 * (bf_estimate_size(10000, rate, name)).bits AS near_right_size,
       pg_temp.bit_array(small) = pg_temp.bit_array(bf_add_all(bf_create_exact(info.bits, info.hashes, name), keys)) AS as_built,
       bf_shrink(small) = small AS final, info.fpp = rate AND
       info.capacity = 1000000 * info.bits / (bf_estimate_size(1e6, rate, name)).bits AS request_scaled
FROM ids, unnest(ARRAY['blocked', 'parquet']) name, unnest('{0.1, 0.01, 1e-4}'::float8[]) rate,
     bf_shrink(bf_add_all(bf_create(1e6, rate, name), keys)) small, bf_info(small) info ORDER BY name, rate;

-- Another rate can be asked for.  A filter that does not know its own takes 1%.
SELECT pg_temp.bits(bf_shrink(f, 0.2)) < pg_temp.bits(bf_shrink(f)) AS looser,
       bf_estimated_fpp(bf_shrink(f, 1e-5)) <= 1e-5 AS tighter, bf_shrink(f, 1e-300) = f AS out_of_reach,
       bf_shrink(f) = bf_shrink(f, 0.01) AS default_rate, (bf_info(bf_shrink(f))).capacity
FROM ids, bf_add_all(bf_create_exact(1 << 23, 6, 'blocked'), keys) f;

-- Shards share a generous capacity and merge.  Shrinking them first gives the same.
SELECT bf_shrink_to(bf_union_agg(shard), size) = bf_union_agg(bf_shrink_to(shard, size)) AS commutes,
       bf_shrink(bf_union_agg(shard)) = whole AS as_one
FROM (SELECT bf_agg(i, 1e6) AS shard FROM generate_series(1, 5000) i GROUP BY i % 4) shards,
     (SELECT bf_shrink(bf_agg(i, 1e6)) AS whole FROM generate_series(1, 5000) i) w, pg_temp.bits(whole) size
GROUP BY size, whole;

-- Filters of two sizes merge at a size that they have in common, and the result takes more keys.
SELECT scheme, bf_is_compatible(a, b) AS before,
       bf_contains_all(bf_add(bf_shrink_to(a, size) | bf_shrink_to(b, size), 3), ARRAY[1, 2, 3]) AS after,
       bf_shrink_to(a, pg_temp.bits(a)) = a AS own_size
FROM unnest(ARRAY['blocked', 'parquet']) scheme, bf_add(bf_create(1e5, 0.01, scheme), 1) a,
     bf_add(bf_create(1e6, 0.01, scheme), 2) b, gcd(pg_temp.bits(a), pg_temp.bits(b)) size ORDER BY scheme;

-- Rows stay rows, and Parquet's zeros are still found.
SELECT bf_shrink(bf_add(bf_create(1e5), ROW(1, 'a'))) @> ROW(1, 'a') AS row_key,
       bf_shrink(bf_add(bf_create(1e5, 0.01, 'parquet'), '-0'::float8)) @> 0::float8 AS zero;

-- A table's snapshot becomes an ordinary filter, unless its keys have several blocks within a segment.
SELECT count(bf_table_set_secret(bf_table_create(name, 1e6, rate, 0), NULL)) AS tables
FROM (VALUES ('shrink_one_block', 0.01), ('shrink_two_blocks', 1e-4)) t (name, rate);
SELECT count(bf_table_add_all(name, keys[:1000])) AS filled
FROM ids, unnest(ARRAY['shrink_one_block', 'shrink_two_blocks']) name;
SELECT name, bf_contains_all(small, keys[:1000]) AS keys_kept, info.estimated_fpp <= info.fpp AS within_rate,
       pg_temp.bits(f) / info.bits > 8 AS past_segments, info.bits < pg_temp.bits(f) AS smaller,
       bf_is_compatible(small, bf_create_exact(info.bits, info.hashes, 'blocked')) AS ordinary
FROM ids, unnest(ARRAY['shrink_one_block', 'shrink_two_blocks']) name, bf_table_snapshot(name) f, bf_shrink(f) small,
     bf_info(small) info ORDER BY name;
SELECT outcome($$bf_shrink_to(bf_table_snapshot('shrink_two_blocks'), 512)$$) AS below_a_block_for_each_segment;
DROP TABLE shrink_one_block, shrink_two_blocks;

-- NULL, the empty filter, and a filter with no keys
SELECT bf_shrink(NULL), bf_shrink_to(NULL, 512), bf_shrink_to(b(1), NULL), bf_shrink(b(1), NULL) = bf_shrink(b(1)) AS own_rate,
       bf_shrink(f) = f AND bf_shrink_to(f, 512) = f AS empty, pg_temp.bits(bf_shrink(bf_create(1e6))) AS no_keys
FROM (SELECT bf_union_agg(NULL) AS f) nothing;

SELECT outcome, string_agg(scheme, ', ' ORDER BY scheme) AS schemes
FROM all_schemes() scheme, outcome(format('bf_shrink(bf_create(1000, 0.01, %L))', scheme)) GROUP BY 1 ORDER BY 1;
SELECT DISTINCT outcome(format('bf_shrink(b(1), %L)', rate)) AS bad_rate FROM unnest('{0, 1, -1, NaN}'::float8[]) rate;
SELECT DISTINCT outcome(format($$bf_shrink_to(bf_create_exact(6144, 6, 'blocked'), %s)$$, bits)) AS bad_size
FROM unnest('{-9223372036854775808, 0, 1, 256, 513, 2560, 6145, 12288, 9223372036854775807}'::int8[]) bits;
CALL errors($$bf_shrink_to(bf_create_exact(6144, 6, 'blocked'), 2560)$$, $$bf_shrink_to(bf_create(9, 0.01, 'go'), 64)$$,
            'bf_shrink(bf_create(1000, growth => 2))');
