# A prefiltered join rechecks rows that change under it, as the plain join does.

setup
{
	CREATE TABLE fact AS SELECT i AS id, i AS k FROM generate_series(1, 2000) i;
	CREATE TABLE dim AS SELECT i * 500 AS k, 0 AS hits FROM generate_series(1, 4) i;
	ANALYZE fact, dim;
	CREATE FUNCTION is_prefiltered(query text) RETURNS bool LANGUAGE plpgsql AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN plan::text ~ 'BloomBuild';
	END $$;
}
teardown { DROP TABLE fact, dim; DROP FUNCTION is_prefiltered; }

# One key of each table leaves the join, and another changes but stays in it.
session writer
step change
{
	BEGIN;
	UPDATE dim SET k = CASE k WHEN 500 THEN 7 ELSE k END, hits = 10 WHERE k <= 1000;
	UPDATE fact SET k = CASE id WHEN 1500 THEN 8 ELSE k END WHERE id IN (1500, 2000);
}
step move { BEGIN; UPDATE dim SET k = 7 WHERE k = 500; UPDATE fact SET k = 7 WHERE id = 500; }
step move_all { BEGIN; UPDATE dim SET k = k + 7; UPDATE fact SET k = k + 7 WHERE id % 500 = 0; }
step commit { COMMIT; }

session joiner
setup { RESET ALL; SET enable_nestloop = off; SELECT bf_prefilter_joins(); }
step off { SET bloomfilter.prefilter_joins = off; }
step side { SET enable_hashjoin = off; }
step by_index { CREATE INDEX ON fact (k); SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_mergejoin = off; }
step plans
{
	SELECT is_prefiltered('UPDATE dim SET hits = hits + 1 FROM fact WHERE fact.k = dim.k') AS update,
	       is_prefiltered('MERGE INTO dim USING fact ON fact.k = dim.k WHEN MATCHED THEN DELETE') AS merge,
	       is_prefiltered('SELECT id FROM fact JOIN dim USING (k) FOR UPDATE') AS lock;
}
step update { UPDATE dim SET hits = hits + 1 FROM fact WHERE fact.k = dim.k RETURNING id, dim.*; }
step merge { MERGE INTO dim USING fact ON fact.k = dim.k WHEN MATCHED THEN UPDATE SET hits = hits + 1; }
step lock { SELECT * FROM fact JOIN dim USING (k) FOR UPDATE; }
step lock_left
{
	SELECT dim.k, id FROM dim LEFT JOIN (SELECT k, min(id) AS id FROM fact GROUP BY k) f USING (k) ORDER BY 1 FOR UPDATE OF dim;
}
step lock_range { SELECT * FROM fact JOIN dim USING (k) WHERE fact.k > 0 FOR UPDATE; }
step show { SELECT * FROM dim ORDER BY k; }

permutation plans change update commit
permutation change merge commit show
permutation change lock commit

# With a side filter, and new keys that no filter holds
permutation side plans change update commit
permutation side move lock_left commit
permutation side move lock commit
permutation side move_all lock commit

# With a filter that tests an index's entries
permutation by_index move_all lock_range commit

permutation off plans change update commit
permutation off change merge commit show
permutation off change lock commit
permutation off side move lock_left commit
permutation off side move lock commit
permutation off side move_all lock commit
permutation off by_index move_all lock_range commit
