# BloomScan rechecks rows that change under it, and like BloomAgg takes part in serializable conflicts.

setup
{
	CREATE TABLE t AS SELECT i AS id, i AS k, 0 AS hits FROM generate_series(1, 1000) i;
	CREATE TABLE f AS SELECT bf_agg(i, 10, 1e-6) AS filter FROM generate_series(1, 3) i;
	ANALYZE t, f;
	CREATE FUNCTION node(query text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN jsonb_path_query_first(plan, '$.**."Custom Plan Provider"')::text;
	END $$;
}
teardown { DROP TABLE t, f; DROP FUNCTION node; }

# Row 1 leaves the filter, row 2 stays in it, and row 9 enters it too late to be seen.
session writer
step change { BEGIN; UPDATE t SET k = CASE id WHEN 1 THEN 500 ELSE 3 END WHERE id IN (1, 2, 9); }
step skew { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(hits) FROM t; INSERT INTO t VALUES (0, 1, 0); }
step commit { COMMIT; }

session scanner
step off { SET bloomfilter.enable_scan = off; }
step plans
{
	SELECT node('UPDATE t SET hits = 1 WHERE (SELECT filter FROM f) @> k') AS update,
	       node('DELETE FROM t USING f WHERE filter @> k') AS delete,
	       node('SELECT id FROM t WHERE (SELECT filter FROM f) @> k FOR UPDATE') AS lock;
}
step update { UPDATE t SET hits = 1 WHERE (SELECT filter FROM f) @> k RETURNING id, k; }
step delete { DELETE FROM t USING f WHERE filter @> k RETURNING id, k; }
step lock { SELECT id, k FROM t WHERE (SELECT filter FROM f) @> k FOR UPDATE; }
step count
{
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	SELECT count(*) FROM t WHERE (SELECT filter FROM f) @> k;
	INSERT INTO t VALUES (-1, 900, 1);
}
step build
{
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	SELECT bf_agg(k) @> 1, node('SELECT bf_agg(k) FROM t') FROM t;
	INSERT INTO t VALUES (-1, 900, 1);
}
step done { COMMIT; }

permutation plans change update commit
permutation change delete commit
permutation change lock commit
permutation count skew commit done
permutation build skew commit done

permutation off plans change update commit
permutation off change delete commit
permutation off change lock commit
permutation off count skew commit done
