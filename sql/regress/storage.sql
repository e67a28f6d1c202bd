-- Stored filters: read in slices or once, in any form, and never stale.
SET max_parallel_workers_per_gather = 0;
SET jit = off;

CREATE TABLE stored AS
SELECT scheme, bf_agg(i::text, 2e6, 0.01, scheme) AS f FROM schemes, generate_series(1, 1000) i GROUP BY scheme
UNION ALL
SELECT 'layers', bf_add_all(bf_create(1e5, 1e-9, growth => 2), array_agg(i::text)) FROM generate_series(1, 110000) i
UNION ALL
SELECT 'long head', bf_add_all(bf_create(10, 0.01, 'redis', 1), array_agg(i::text)) FROM generate_series(1, 2000) i;

-- One probe reads a few pages.  Each statement here starts with an empty cache.
SELECT count(*) FROM stored WHERE f @> '1';
SELECT scheme, f @> '1000' AS present, f @> 'absent' AS absent FROM stored ORDER BY scheme;
SELECT buffers($$SELECT f @> '7' FROM stored WHERE scheme = 'blocked'$$) <= 12 AS by_slices;
SELECT buffers('SELECT bf_is_compatible(f, f) FROM stored') < 100 AS heads_alone;

-- Slices and the whole give the same answers, as a filter passes from one to the other.
SELECT bool_and(f @> key = bf_contains_any(whole, ARRAY[key])) AS agree
FROM (SELECT f, f::bytea::bloomfilter AS whole FROM stored OFFSET 0) s,
     LATERAL (SELECT (i * 20)::text AS key FROM generate_series(1, 100) i WHERE f IS NOT NULL) k;

-- Two filters that alternate are each read about once, unless the cache can hold only one.
CREATE TABLE two AS SELECT bf_agg(i, 1e5) AS f FROM generate_series(1, 1000) i GROUP BY i % 2;
\set alternate 'SELECT count(f) FROM generate_series(1, %s) k LEFT JOIN two ON f @> k'
SELECT buffers(format(:'alternate', 100000)) < 3 * buffers('SELECT md5(f::bytea) FROM two') AS read_once;
SET bloomfilter.cache_size = 0;
SELECT count(f) FROM generate_series(1, 1000) k LEFT JOIN two ON f @> k;
SELECT buffers('SELECT count(*) FROM generate_series(1, 100000) k WHERE (SELECT f FROM two LIMIT 1) @> k')
       < 3 * buffers('SELECT md5(f::bytea) FROM two') AS one_is_always_kept;
SET bloomfilter.cache_size = '200kB';
SELECT buffers($$SELECT count(*) FROM generate_series(1, 20000) k
                 WHERE NOT (SELECT f FROM stored WHERE scheme = 'go') @> (-k)::text
                   AND NOT (SELECT f FROM two LIMIT 1) @> k$$) < 1000 AS large_and_small_both_kept;
RESET bloomfilter.cache_size;

-- Short headers, and compression in line and out of line
CREATE TABLE forms (id int, f bloomfilter);
ALTER TABLE forms ALTER f SET STORAGE extended;
INSERT INTO forms VALUES
    (1, bf_add(bf_create(1, 0.01, 'go'), '1')), (2, bf_add(bf_create(1e4), '2')),
    (3, bf_add(bf_create(1e4), '3')), (4, bf_add(bf_create(5e6), '4'));
SELECT id, pg_column_compression(f) IS NOT NULL AS compressed, pg_column_size(f) < 127 AS short,
       pg_column_size(f) > 8192 AS out_of_line,
       ARRAY(SELECT k FROM generate_series(1, 4) k WHERE f @> k::text) AS holds,
       (f | bf_add(bf_clear(f), 'x')) @> id::text AS merges, f::text::bloomfilter = f AS round_trip
FROM forms ORDER BY id;

-- A constant that is probed often is copied, and still gives the answers of a batch.
CREATE FUNCTION pg_temp.evens(n int) RETURNS int[] RETURN ARRAY(SELECT generate_series(2, n, 2));
PREPARE by_constants (bloomfilter, bloomfilter) AS
SELECT array_agg(bf_contains($1, i)) = bf_contains_each($1, array_agg(i)) AND
       array_agg(bf_contains($2, i)) = bf_contains_each($2, array_agg(i)) AS same
FROM generate_series(1, 5000) i;
EXECUTE by_constants (b(1), b(4000));
EXECUTE by_constants (bf_add_all(bf_create(100, growth => 2), pg_temp.evens(3000)), b(2));

-- A new value is never mistaken for the one before it, committed or not, stored or not.
CREATE TABLE changing AS SELECT bf_create(1e5, 1e-6) AS f;
DO $$
DECLARE
    variable bloomfilter := bf_create(100, 1e-6);
    other bloomfilter;
BEGIN
    FOR i IN 1..40 LOOP
        ASSERT (SELECT NOT bf_contains_any(f, array_fill(i, ARRAY[50])) FROM changing);
        UPDATE changing SET f = bf_add(f, i);
        ASSERT (SELECT f @> i FROM changing);

        BEGIN
            UPDATE changing SET f = bf_clear(f);
            ASSERT (SELECT NOT f @> i FROM changing);
            RAISE division_by_zero;
        EXCEPTION WHEN division_by_zero THEN
            ASSERT (SELECT f @> i FROM changing);
        END;

        variable := bf_add(variable, i);
        other := bf_add(bf_create(i * 30), i);
        ASSERT variable @> i AND other @> i;
        IF i % 10 = 0 THEN
            COMMIT;
        END IF;
    END LOOP;
END $$;

BEGIN;
SELECT f @> 41 AS before FROM changing;
ALTER TABLE changing ALTER f TYPE bloomfilter USING bf_add(f, 41);
SELECT f @> 41 AS after_rewrite FROM changing;
TRUNCATE changing;
INSERT INTO changing VALUES (bf_add(bf_create(1e5, 1e-6), 42));
SELECT f @> 41 AS old_key, f @> 42 AS new_key FROM changing;
COMMIT;

DROP TABLE stored, two, forms, changing;
