-- More stored values than the cache holds.
SET max_parallel_workers_per_gather = 0;

-- More filters than the cache holds, taking turns, are probed by slices and not read again and again.
CREATE TABLE turns AS SELECT bf_add(bf_create(14500), i) AS f FROM generate_series(1, 100) i;
SET bloomfilter.cache_size = '500kB';
SELECT buffers('SELECT count(f) FROM generate_series(1, 50) k LEFT JOIN turns ON f @> k') < 1.2 * 50 * 100 AS a_page_each;

-- Their chunks may move between two probes.
BEGIN ISOLATION LEVEL REPEATABLE READ;
CREATE INDEX backward ON turns (md5(f::bytea));
SELECT count(*) FROM turns WHERE f @> 7;
CLUSTER turns USING backward;
SELECT count(f) FROM generate_series(1, 50) k LEFT JOIN turns ON f @> k;
COMMIT;
RESET bloomfilter.cache_size;
DROP TABLE turns;

-- Values that a statement uses for every row are each read about once, however little room there is.
CREATE TABLE keys AS SELECT i AS k FROM generate_series(1, 6000) i;
CREATE TABLE steady AS
SELECT n, bf_agg(k + n, 2e5) AS f, bf_agg(k + n, 1e5, 1e-9, 'counting') AS counting,
       bf_cms_agg(k + n) AS c, bf_topk_agg(k + n, 300) AS t
FROM keys, generate_series(0, 2) n GROUP BY n;
ALTER TABLE steady ADD compressed bf_topk, ALTER compressed SET STORAGE extended;
UPDATE steady SET compressed = t::bytea::bf_topk;
ANALYZE keys, steady;
CREATE FUNCTION pg_temp.thrice(condition text, OUT batched bool, OUT read_once bool, OUT result int8)
LANGUAGE plpgsql SET bloomfilter.cache_size = '16kB' AS $$
DECLARE
    query text := 'SELECT count(*) FROM keys WHERE ' ||
        string_agg(regexp_replace(condition, ':(\w+)', format('(SELECT \1 FROM steady WHERE n = %s)', n)), ' AND ')
        FROM generate_series(0, 2) n;
BEGIN
    batched := plan_has(query, 'BloomScan');
    read_once := buffers(query) < 1000; -- for 18,000 calls
    EXECUTE query INTO result;
END $$;
SELECT condition, t.* FROM unnest(ARRAY[
    ':f @> k', ':f @> (k + 0)', 'bf_contains_any(:f, ARRAY[k])', 'bf_count(:counting, k) > 0', 'bf_cms_count(:c, k) > 0',
    'bf_topk_count(:t, k) > 0', 'bf_topk_count(:compressed, k) > 0',
    'EXISTS (SELECT FROM bf_topk_list(:compressed, k / k))']) condition, pg_temp.thrice(condition) t;

-- So are those that come from a join.
SET bloomfilter.cache_size = '16kB';
SET bloomfilter.enable_scan = off;
SELECT buffers('SELECT count(*) FILTER (WHERE a.f @> k AND b.f @> k AND c.f @> k) FROM keys, steady a, steady b, steady c
                WHERE (a.n, b.n, c.n) = (0, 1, 2)') < 4 * buffers('SELECT md5(f::bytea) FROM steady') AS read_once;
RESET bloomfilter.enable_scan;

-- They give up their room after the statement, even one that fails.
CREATE VIEW cached AS SELECT sum(used_bytes) AS bytes FROM pg_backend_memory_contexts WHERE name = 'bloomfilter cache';
BEGIN;
SELECT outcome('SELECT count(*) FROM keys WHERE (SELECT f FROM steady WHERE n = 0) @> k AND (SELECT f FROM steady WHERE n = 1) @> k
                AND (SELECT f FROM steady WHERE n = 2) @> k AND 1 / (6000 - k) = 0');
SELECT bytes > 700000 AS three_filters FROM cached;
SELECT bf_cms_count(c, 1) FROM steady WHERE n = 0;
SELECT bytes < 350000 AS at_most_one FROM cached;
COMMIT;

-- Sketches that take turns are read by slices, with the answers that the whole gives.
CREATE TABLE sketch_turns AS
SELECT n, bf_topk_agg(repeat(k::text, k % 3 * 20), 10, k % 50 + n, 20000) AS t, bf_cms_agg(k + n, 1, 0.0003, 0.9) AS c
FROM generate_series(1, 24000) k, generate_series(1, 4) n GROUP BY n;
CREATE FUNCTION pg_temp.in_turns(sketch text, call text, OUT by_slices bool, OUT same bool) LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT ARRAY(SELECT ARRAY(SELECT %s::text FROM sketch_turns)::text FROM generate_series(1, 30) k)', call);
    whole int := buffers(format('SELECT md5(%s::bytea) FROM sketch_turns', sketch));
    sliced text[];
BEGIN
    by_slices := buffers(query) < 30 * whole * 0.6;
    EXECUTE query INTO sliced;
    SET LOCAL bloomfilter.cache_size = '64MB';
    EXECUTE format('SELECT (%s) = $1', query) INTO same USING sliced;
END $$;
SELECT * FROM pg_temp.in_turns('t', 'bf_topk_count(t, repeat(k::text, k % 3 * 20))');
SELECT * FROM pg_temp.in_turns('t', 'bf_topk_contains(t, repeat(k::text, k % 3 * 20))');
SELECT * FROM pg_temp.in_turns('t', 'ARRAY(SELECT bf_topk_list(t, k % 4))');
SELECT * FROM pg_temp.in_turns('c', 'bf_cms_count_each(c, ARRAY[k, -k])');

-- Where there is room for directories of their keys, a look-up takes a few slices and not dozens.
SET bloomfilter.cache_size = '600kB';
SELECT * FROM pg_temp.in_turns('t', 'bf_topk_count(t, repeat((k * 777 + 1)::text, k % 2 * 20))');
SELECT buffers('SELECT (SELECT sum(bf_topk_count(t, repeat(k::text, 20))) FROM sketch_turns) FROM generate_series(1, 2000) k')
       < 2000 * 4 * 10 AS few_slices;

-- A compressed value cannot be sliced.  If a few too many take turns, only about that many are read again.
CREATE TABLE compressed_turns (t bf_topk);
ALTER TABLE compressed_turns ALTER t SET STORAGE extended;
INSERT INTO compressed_turns SELECT bf_topk_agg(k + n, 10) FROM generate_series(1, 1000) k, generate_series(1, 40) n GROUP BY n;
SET bloomfilter.cache_size = '1100kB';
SELECT buffers('SELECT (SELECT sum(bf_topk_count(t, k)) FROM compressed_turns) FROM generate_series(1, 50) k')
       < 50 * buffers('SELECT md5(t::bytea) FROM compressed_turns') / 3 AS most_stay;

-- Values that are in use still take the places of idle ones.
BEGIN;
SELECT sum(bf_topk_count(t, 500)) FROM compressed_turns;
SELECT buffers('SELECT (SELECT sum(bf_topk_count(compressed, k)) FROM steady) FROM generate_series(1, 2000) k')
       < 2000 + 50 * buffers('SELECT md5(compressed::bytea) FROM steady') AS newcomers_stay;
COMMIT;

RESET bloomfilter.cache_size;
DROP VIEW cached;
DROP TABLE keys, steady, sketch_turns, compressed_turns;
