-- The filter that parquet-mr wrote for Apache's parquet-testing, in hex in :apache.
SELECT 'apache', bf_contains_all(f, keys) AND NOT f @> 'absent' AND bf_export(f) = bytes
       AND bf_export(bf_add_all(bf_create_exact(8192, 8, 'parquet'), keys)) = bytes
FROM decode(:'apache', 'hex') bytes, bf_import(bytes, 'parquet', 'text') f,
     (VALUES (ARRAY['hello', 'parquet', 'bloom', 'filter'])) v (keys);
