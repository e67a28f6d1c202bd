-- What count-min and top-k sketches share.  In a template, @ is the type, and # is the
-- argument k that only top-k has.
CREATE FUNCTION for_both(VARIADIC templates text[]) RETURNS TABLE (call text, cms text, topk text)
LANGUAGE plpgsql AS $$
DECLARE
    results text[];
    query text;
BEGIN
    FOREACH call IN ARRAY templates LOOP
        FOR i IN 1..2 LOOP
            query := replace(replace(call, '@', (ARRAY['bf_cms', 'bf_topk'])[i]), '#', (ARRAY['', ', 3'])[i]);
            BEGIN
                EXECUTE format('SELECT (SELECT %s)::text', query) INTO query;
            EXCEPTION WHEN OTHERS THEN
                query := 'error ' || SQLSTATE;
            END;
            results[i] := coalesce(query, 'NULL');
        END LOOP;
        SELECT results[1], results[2] INTO cms, topk;
        RETURN NEXT;
    END LOOP;
END $$;

-- NULL, and the empty sketch
SELECT * FROM for_both(
    '@_info(@_agg(1#)) WHERE false', '@_info(@_agg(NULL::int#))', '@_info(@_agg(1#, NULL))',
    '@_info(@_merge_agg(NULL))', '(@_info(@_agg(1#, 0))).key_kind',
    '@_count(@_agg(1#), ''a'') WHERE false', '@_count(@_agg(1#), NULL::int)', '@_count(NULL, 1)',
    '@_count(@_add(@_agg(1#), NULL::int), 1)', '@_count(@_add(@_agg(1#), 1, NULL), 1)',
    '@_count(@_add_all(@_agg(1#), NULL::int[]), 1)', '@_add(NULL, 1)', '@_add_all(NULL, ARRAY[1])',
    '@_add(@_agg(1#), 1) WHERE false', '@_merge(NULL, NULL)', '@_count(@_merge(NULL, @_agg(1#)), 1)',
    '@_count(@_merge(@_agg(1#), NULL), 1)', '@_count(@_merge(@_agg(1#), @_merge_agg(NULL)), 1)',
    '@_count(@_merge(@_merge_agg(NULL), @_agg(1#)), 1)');
SELECT (SELECT count(*) FROM bf_topk_list(NULL)) AS of_null, bf_topk_create(NULL) IS NULL AS no_k,
       (SELECT count(*) FROM bf_topk_list((SELECT bf_topk_merge_agg(NULL)))) AS of_empty;

-- Weights and kinds of key
\set most 9223372036854775807
SELECT * FROM for_both(
    '@_agg(1#, -1)', '@_add(@_agg(1#), 1, -1)', format('@_count(@_agg(1#, %s), 1)', :most),
    format('@_add(@_agg(1#, %s), 2)', :most), format('@_merge(@_agg(1#, %s), @_agg(2#))', :most),
    format('@_agg(i#, %s) FROM generate_series(1, 2) i', :most),
    '@_count(@_agg(1#), ''a'')', '@_add(@_agg(1#), ''a'')', '@_merge(@_agg(1#), @_agg(''a''#))',
    '@_agg(''{}''::jsonb#)');
CALL errors('bf_cms_add(NULL, 1)', 'bf_topk_add(bf_topk_merge_agg(NULL), 1)', 'bf_cms_agg(1, -1)',
            format('bf_cms_add(bf_cms_agg(1, %s), 2)', :most), $$bf_topk_count(bf_topk_agg(1, 1), 'a')$$);

-- Input and output
SELECT * FROM for_both(
    '@_agg(1#)::text::@::bytea::@::text = @_agg(1#)::text', '@_merge_agg(NULL)::text::@ IS NULL',
    '(@_info(@_agg(1#))).bytes = length(@_agg(1#)::bytea)', '''nonsense''::@', '''''::bytea::@',
    'left(@_agg(1#)::text, -2)::@', '(@_agg(1#)::bytea || ''a'')::@',
    'set_bit(@_agg(1#)::bytea, 400, 1)::@', 'set_byte(@_agg(1#)::bytea, 4, 2)::@', 'bf_agg(1)::bytea::@');

-- Bytes that skip the reader, as if damaged on disk, give an answer or a clear error.
BEGIN;
ALTER EXTENSION bloomfilter DROP CAST (bytea AS bf_cms);
ALTER EXTENSION bloomfilter DROP CAST (bytea AS bf_topk);
DROP CAST (bytea AS bf_cms);
DROP CAST (bytea AS bf_topk);
CREATE CAST (bytea AS bf_cms) WITHOUT FUNCTION;
CREATE CAST (bytea AS bf_topk) WITHOUT FUNCTION;
CREATE TABLE damaged AS
SELECT type, value FROM (SELECT bf_cms_agg(i::text, i, 0.9, 0.7)::bytea AS cms, bf_topk_agg(i::text, 2, i, 3)::bytea AS topk
                         FROM generate_series(1, 4) i) a,
    LATERAL (VALUES ('bf_cms', cms), ('bf_topk', topk)) t (type, sealed),
    substr(sealed, 1, length(sealed) - 8) stored, generate_series(0, length(stored) - 1) n,
    unnest(ARRAY[set_byte(stored, n, 255), substr(stored, 1, n)]) value;
SELECT DISTINCT type, outcome(format(call, type, format('%L::bytea::%s', value, type)))
FROM damaged, unnest(ARRAY[$$%s_count(%s, '4')$$, $$%s_add(%s, '5')$$, '%s_merge(%s, %2$s)', '%s_info(%s)',
                           '%s_list(%s, 9)']) call
WHERE type = 'bf_topk' OR call NOT LIKE '%list%' ORDER BY 1, 2;
ROLLBACK;

-- Every call resolves with parameters that have no type, as drivers send them.
PREPARE untyped_cms AS
SELECT bf_cms_count(bf_cms_add(bf_cms_add(bf_cms_create($1, $2), $3), $3, $4), $3) AS added,
       bf_cms_count(bf_cms_merge(bf_cms_create_exact($5, $6), $7), $3) AS merged,
       bf_cms_count(bf_cms_agg($8), $3) AS one, bf_cms_count(bf_cms_agg($9, $10), $3) AS two,
       bf_cms_count(bf_cms_agg($11, $12, $13, $14), $3) AS four, bf_cms_merge_agg($15) IS NOT NULL AS merging,
       bf_cms_count_each(bf_cms_add_all(bf_cms_create(), $16), $17) AS arrays;
EXECUTE untyped_cms('0.1', '0.9', 'a', '2', '5', '5', NULL, 'a', 'a', '2', 'a', '4', '0.1', '0.9', NULL, '{a}', '{a,b}');
PREPARE untyped_topk AS
SELECT bf_topk_count(bf_topk_add(bf_topk_add(bf_topk_create($1, $2), $3), $3, $4), $3) AS added,
       bf_topk_contains(bf_topk_agg($5, $6), $3) AS two, bf_topk_count(bf_topk_agg($7, $8, $9), $3) AS three,
       bf_topk_count(bf_topk_agg($10, $11, $12, $13), $3) AS four, bf_topk_merge_agg($14) IS NOT NULL AS merging,
       bf_topk_list(bf_topk_add_all(bf_topk_create($15), $16), $17) AS arrays;
EXECUTE untyped_topk('1', '2', 'a', '2', 'a', '1', 'a', '1', '3', 'a', '1', '4', '9', NULL, '1', '{a}', '1');

-- Citus pushes down an aggregate whose state is an ordinary value.
SELECT aggfnoid::regprocedure, aggtranstype::regtype, aggcombinefn
FROM pg_aggregate WHERE aggfnoid::text ~ '^bf_(cms|topk)_merge_agg' ORDER BY aggfnoid::text;

-- Windows.  A result must not change when later rows are added.
SELECT i, bf_cms_count(c, 1) AS c, bf_topk_count(t, 1) AS t, bf_topk_count(moving, 1) AS moving,
       bf_cms_count(bf_cms_merge_agg(c) OVER (ORDER BY i), 1) AS c_merged,
       bf_topk_count(bf_topk_merge_agg(t) OVER (ORDER BY i), 1) AS t_merged
FROM (SELECT i, bf_cms_agg(i % 2, i) OVER w AS c, bf_topk_agg(i % 2, 2, i) OVER w AS t,
             bf_topk_agg(i % 2, 2, i) OVER (w ROWS 1 PRECEDING) AS moving
      FROM generate_series(1, 5) i WINDOW w AS (ORDER BY i)) s;

-- The bounds, against exact counts: built in one pass, in parallel, and from stored shards.
CREATE TABLE streams AS
SELECT i, input, 'key' || key AS key, 1 + i % 3 * (i % 100) AS weight
FROM generate_series(1, 10000) i, LATERAL (VALUES
    ('uniform', hashint4(i) % 500), ('Zipf', floor(1e4::float8 ^ (hashint4(i) / 2::float8 ^ 32 + 0.5))),
    ('sorted', 10000 / i), ('distinct', i)) v (input, key);
ANALYZE streams;
\set sketches 'input, bf_cms_agg(key, weight, 0.01, 0.99) AS c, bf_topk_agg(key, 10, weight, 100) AS t FROM streams'
\set merges 'input, bf_cms_merge_agg(c) AS c, bf_topk_merge_agg(t) AS t FROM shards'
CREATE TABLE shards AS SELECT i / 300 AS hour, :sketches GROUP BY input, hour;
ANALYZE shards;
CREATE TABLE built AS
SELECT 'serial' AS how, :sketches GROUP BY input
UNION ALL SELECT 'merged', :merges GROUP BY input
UNION ALL SELECT 'merged twice', input, bf_cms_merge_agg(c), bf_topk_merge_agg(t)
          FROM (SELECT :merges GROUP BY input, hour % 5) days GROUP BY input;
CALL favor_parallel();
ALTER TABLE shards SET (parallel_workers = 2);
SELECT plan_has(format('SELECT %s GROUP BY input', q), 'Partial \w*Aggregate') AS parallel
FROM unnest(ARRAY[:'sketches', :'merges']) q;
CREATE TABLE in_parallel AS SELECT 'parallel' AS how, :sketches GROUP BY input;
CREATE TABLE merged_in_parallel AS SELECT 'merged in parallel' AS how, :merges GROUP BY input;
RESET ALL;
INSERT INTO built TABLE in_parallel UNION ALL TABLE merged_in_parallel;

WITH exact AS (
    SELECT input, key, sum(weight) AS n, sum(sum(weight)) OVER (PARTITION BY input) AS total
    FROM streams GROUP BY input, key
), listed AS MATERIALIZED (SELECT how, input, l.* FROM built, bf_topk_list(t, 100) l)
SELECT how, count(DISTINCT input) AS inputs, bool_and(bf_cms_count(c, key) >= n) AS cms_never_under,
       avg((bf_cms_count(c, key) > n + 0.01 * total)::int) <= 0.01 AS cms_seldom_over,
       bool_and(n BETWEEN count - error AND count AND error <= total / 100) AS topk_bounded,
       bool_and(count IS NOT NULL OR n <= total / 100) AS heavy_keys_held,
       bool_and(bf_topk_count(t, key) >= n) AS topk_never_under
FROM built JOIN exact USING (input) LEFT JOIN listed USING (how, input, key)
GROUP BY how ORDER BY how;
SELECT count(DISTINCT c::bytea) = 4 AS cms_same_bytes_every_way FROM built;

DROP TABLE streams, shards, built, in_parallel, merged_in_parallel;
DROP FUNCTION for_both;
