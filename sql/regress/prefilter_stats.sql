-- bf_stat_joins counts what filters do, for those who may see it.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET enable_nestloop = off;
SET enable_mergejoin = off;
SELECT bf_prefilter_joins();
CREATE TEMP VIEW counts AS
SELECT filters_built, rows_tested > 9000 AS tested_most, rows_removed > 9000 AS removed_most, rows_tested = 0 AS tested_none,
       partitions_skipped, pages_skipped > 0 AS skipped_pages FROM bf_stat_joins;

SELECT clock_timestamp() AS before, bf_stat_reset_joins() \gset
SELECT stats_reset BETWEEN :'before' AND clock_timestamp() AS was_reset FROM bf_stat_joins;
TABLE counts;
SELECT count(*) FROM orders JOIN few USING (k);
TABLE counts;

-- Other connections see the totals, and workers add to them.
\connect
SET search_path = shop, public;
SELECT filters_built FROM bf_stat_joins;
SELECT bf_prefilter_joins(), bf_stat_reset_joins();
SET enable_nestloop = off;
SET enable_mergejoin = off;
CALL favor_parallel();
SET parallel_leader_participation = off;
SELECT count(*) FROM orders JOIN few USING (k);
SELECT rows_removed > 9000 AS by_workers FROM bf_stat_joins;
SET max_parallel_workers_per_gather = 0;

SELECT bf_stat_reset_joins();
SELECT count(*) FROM divided JOIN few ON id = few.k;
SELECT count(*) FROM indexed JOIN (SELECT * FROM few LIMIT 2) f ON id = f.k;
SELECT partitions_skipped, pages_skipped > 50 AS skipped_pages FROM bf_stat_joins;

-- Scans under row-level security are left out.
BEGIN;
CREATE ROLE regress_bf_watcher;
GRANT USAGE ON SCHEMA shop TO regress_bf_watcher;
GRANT SELECT ON divided, few TO regress_bf_watcher;
ALTER TABLE divided ENABLE ROW LEVEL SECURITY;
CREATE POLICY shown ON divided USING (batch <> 3);
SELECT bf_stat_reset_joins();
SET ROLE regress_bf_watcher;
SELECT plan_has('SELECT FROM divided JOIN few ON id = few.k', 'BloomSkip.*Prefilters') AS filtered, count(*) FROM divided JOIN few ON id = few.k;
SELECT outcome('SELECT * FROM bf_stat_joins') AS read, outcome('bf_stat_get_joins()') AS call, outcome('bf_stat_reset_joins()') AS reset;
RESET ROLE;
GRANT pg_read_all_stats TO regress_bf_watcher;
SET ROLE regress_bf_watcher;
SELECT filters_built, rows_tested, rows_removed, partitions_skipped, outcome('bf_stat_reset_joins()') AS reset FROM bf_stat_joins;
ROLLBACK;
