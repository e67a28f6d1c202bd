-- Small stored filters that are probed a few times each.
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
