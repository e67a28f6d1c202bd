-- The index on 5 million random UUIDs, beside a B-tree and BRIN's bloom operator class.
CREATE FUNCTION trace(i int8) RETURNS uuid IMMUTABLE RETURN md5(i::text)::uuid;
CREATE TABLE traces AS SELECT i AS id, trace(i), repeat('x', 26) AS note FROM generate_series(1::int8, 5000000) i;
CREATE TABLE traces_btree AS TABLE traces;
VACUUM (FREEZE, ANALYZE) traces, traces_btree;
SELECT FROM pg_prewarm('traces') a, pg_prewarm('traces_btree') b \gset

\set look_up 'SELECT * FROM traces WHERE trace = trace(%1$s * 24989)'
SELECT time_each(:'look_up', 1) AS scan \gset

-- BRIN at the rate that makes it as large as ours, with the best of three lengths of range
CREATE FUNCTION pg_temp.brin_look_up(query text, pages int) RETURNS numeric LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    ms numeric;
BEGIN
    EXECUTE format('CREATE INDEX brin ON traces USING brin (trace uuid_bloom_ops(n_distinct_per_range = %s, false_positive_rate = 0.0001))
                    WITH (pages_per_range = %s)', 97 * pages, pages);
    ms := time_each(query, 20);
    DROP INDEX brin;
    RETURN ms;
END $$;
SELECT min(pg_temp.brin_look_up(:'look_up', pages)) AS brin FROM unnest('{8, 16, 32}'::int[]) pages \gset

CREATE INDEX ours ON traces USING bloomfilter (trace);
CREATE INDEX btree ON traces_btree (trace);
SELECT pg_relation_size('ours') AS size, pg_relation_size('btree') AS btree_size, time_each(:'look_up', 200) AS ours \gset
CALL report('Size, against the B-tree', '<= 0.1', round(:size::numeric / :btree_size, 3), pg_size_pretty(:size::int8));
CALL report_times('A look-up, times faster than a scan', '>= 500', :ours, :scan);
CALL report_times('Times faster than BRIN', '>= 5', :ours, :brin);
CALL report_times('Against the B-tree', NULL, :ours, time_each(replace(:'look_up', 'traces', 'traces_btree'), 200));
SET max_parallel_maintenance_workers = 0;
CALL compare('Build, against the B-tree', '<= 0.33', 'REINDEX INDEX ours', 'REINDEX INDEX btree');

CREATE TABLE loaded (LIKE traces);
CREATE INDEX grown ON loaded USING bloomfilter (trace);
INSERT INTO loaded TABLE traces;
VACUUM (FREEZE, ANALYZE, INDEX_CLEANUP off) loaded;
CALL report('Created before the load: size, against a fresh build', '<= 1.5', round(pg_relation_size('grown')::numeric / :size, 2));
CALL report_times('Its look-up', '<= 1.5', time_each(replace(:'look_up', 'traces', 'loaded'), 200), :ours);

TRUNCATE loaded;
INSERT INTO loaded TABLE traces LIMIT 100;
CALL report('A table of 100 rows, in kB', '<= 128', pg_relation_size('grown') / 1024);

INSERT INTO loaded TABLE traces OFFSET 100 LIMIT 499900;
VACUUM (FREEZE, ANALYZE) loaded;
CALL compare('Ten times the rows: build', '<= 10', 'REINDEX INDEX ours', 'REINDEX INDEX grown');
CALL report('Size', '<= 10', round(:size::numeric / pg_relation_size('grown'), 2));
CALL report_times('Look-up', '<= 10', :ours, time_each('SELECT * FROM loaded WHERE trace = trace(%1$s * 2498)', 200));

-- A tenth of the rows, since each round rewrites them all
SELECT format('UPDATE loaded SET trace = trace(id + %s * 10000000)', round), 'VACUUM loaded' FROM generate_series(1, 10) round \gexec
ANALYZE loaded;
CREATE FUNCTION pg_temp.pages_read() RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)
    SELECT (SELECT note FROM loaded WHERE trace = trace(100000000 + i * 997)) FROM generate_series(1, 500) i INTO plan;
    RETURN (plan -> 0 -> 'Plan' -> 'Shared Hit Blocks')::numeric + (plan -> 0 -> 'Plan' -> 'Shared Read Blocks')::numeric;
END $$;
SELECT pg_temp.pages_read() AS churned \gset
REINDEX INDEX grown;
CALL report('Every key replaced ten times: pages read, against after REINDEX', '<= 3', round(:churned / pg_temp.pages_read(), 2));

TRUNCATE loaded;
INSERT INTO loaded SELECT id, trace(-id), note FROM traces LIMIT 600000;
CALL compare_inserts('Insert 200,000 rows after a checkpoint, against the B-tree', '<= 0.5', '<= 0.4', 'traces', 'traces_btree',
                     'SELECT * FROM loaded WHERE (id - 1) / 200000 + 1 = %1$s');
DROP TABLE loaded;
