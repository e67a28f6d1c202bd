-- Union and intersection.
\pset null NULL

CREATE TEMP TABLE halves AS
SELECT scheme, bf_agg(i::text, 1000, 0.01, scheme) FILTER (WHERE i <= 600) AS low,
               bf_agg(i::text, 1000, 0.01, scheme) FILTER (WHERE i > 400) AS high,
               bf_agg(i::text, 1000, 0.01, scheme) AS whole
FROM schemes, generate_series(1, 1000) i GROUP BY scheme;

-- A union of counts has the common keys twice.
UPDATE halves SET whole = bf_add_all(whole, ARRAY(SELECT generate_series(401, 600)::text)) WHERE scheme = 'counting';

SELECT scheme, low | high = whole AS union_is_whole, low & high = high & low AS commutes,
       bf_contains_all(low & high, ARRAY(SELECT generate_series(401, 600)::text)) AS common_keys_kept,
       bf_estimated_count(low & high) < 400 AS others_mostly_gone,
       (SELECT bf_union_agg(f) FROM unnest(ARRAY[low, NULL, high]) f) = whole AS union_agg,
       (SELECT bf_intersect_agg(f) FROM unnest(ARRAY[NULL, low, high, NULL]) f) = low & high AS intersect_agg
FROM halves ORDER BY scheme;

-- Filters of one shape may have been asked for differently.  The greater request is kept.
SELECT capacity, fpp, x | y = y | x AS commutes, (x | y) | z = x | (y | z) AS associates
FROM bf_add(bf_create(10, 0.012), 1) x, bf_add(bf_create(12, 0.01), 2) y, bf_create(12, 0.011) z,
     bf_info(x | y | z);

-- NULL, the empty filter, and a filter with no kind of key yet
CREATE TEMP TABLE nothing AS SELECT bf_union_agg(NULL) AS f;
SELECT b(1) | NULL = b(1) AS union_null, NULL | b(1) = b(1) AS null_union, b(1) & NULL AS intersect_null,
       f | b(1) = b(1) AND b(1) | f = b(1) AS union_empty, (f & b(1)) @> 1 AS intersect_empty,
       bf_is_compatible(f, b(1)) AS compatible, bf_create(1000, 1e-6) | b('a'::text) = b('a'::text) AS no_kind
FROM nothing;
SELECT bf_union_agg(f) = (SELECT f FROM nothing) AS union_of_none, bf_intersect_agg(f) AS intersection_of_none
FROM nothing WHERE false;

-- An aggregate's result is not changed by the rows that follow it.
SELECT i, bf_contains_each(bf_union_agg(b(i)) OVER (ORDER BY i), ARRAY[1, 2, 3]) AS running,
       bf_contains_each(bf_union_agg(b(i)) OVER (ORDER BY i ROWS 1 PRECEDING), ARRAY[1, 2, 3]) AS moving,
       bf_intersect_agg(b(i)) OVER (ORDER BY i) @> 1 AS intersection
FROM generate_series(1, 3) i;

SELECT other, outcome('b(1) | ' || other) AS union, outcome('b(1) & ' || other) AS intersect,
       outcome(format('SELECT 1 / (NOT bf_is_compatible(b(1), %s))::int', other)) = 'ok' AS incompatible
FROM unnest(ARRAY['bf_create(2000, 1e-6)', 'bf_create(1000, 0.01)', $$bf_create(1000, 1e-6, 'go')$$,
                  'bf_create(1000, 1e-6, growth => 2)', $$b('a'::text)$$]) other;
CALL errors('b(1) | bf_create(2000)', $$b(1) | b('a'::text)$$,
            'bf_create(9, growth => 2) | bf_create(9, growth => 2)');

-- Parquet hashes 0 and -0 apart, but they are one key, which an intersection keeps.
CREATE TEMP TABLE zeros AS
SELECT width, bits, keys, CASE width WHEN 4 THEN bf_add_all(f, keys::float4[]) ELSE bf_add_all(f, keys::float8[]) END AS f,
       0 = ANY (keys::float8[]) AS has_zero
FROM unnest(ARRAY[4, 8]) width, unnest(ARRAY[256, 4096]) bits, bf_create_exact(bits, 8, 'parquet') f,
     unnest(ARRAY['{0}', '{-0, 1}', '{0, -0}', '{1, 2, 3, 4, 5, 6, 7, 8, 9}', '{}']) keys;
SELECT width, bool_and((a.f & b.f) @> 0::float8 = (a.has_zero AND b.has_zero)) AS zero_if_in_both,
       bool_and(a.f & b.f = b.f & a.f) AS commutes, bool_and((a.f & b.f) & c.f = a.f & (b.f & c.f)) AS associates
FROM zeros a JOIN zeros b USING (width, bits) JOIN zeros c USING (width, bits) GROUP BY 1 ORDER BY 1;
SELECT bf_intersect_agg(f) @> '-0'::float8 AS zero_kept FROM zeros WHERE has_zero GROUP BY width, bits;
