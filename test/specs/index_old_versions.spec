# An old snapshot can see row versions that a build would leave out, and that may predate the index.

setup
{
	CREATE TABLE t (id int, k int, v text) WITH (autovacuum_enabled = off, fillfactor = 50);
	INSERT INTO t SELECT i, i, CASE i WHEN 1 THEN 'bad' END FROM generate_series(1, 2000) i;
	CREATE INDEX by_k ON t USING bloomfilter (k);
	CREATE FUNCTION as_int(v text) RETURNS int IMMUTABLE LANGUAGE sql SET search_path = '' AS 'SELECT v::int';
}
teardown { DROP TABLE t; DROP FUNCTION as_int; }

session reader
setup { SET enable_seqscan = off; }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS started; }
step old_look { SELECT id FROM t WHERE k = 7; }
step commit { COMMIT; }

session writer
setup { SET enable_seqscan = off; }
step change_key { UPDATE t SET k = -7 WHERE id = 7; }
step reindex { REINDEX INDEX by_k; }
step mend { UPDATE t SET v = '0' WHERE id = 1; }
step create { CREATE INDEX by_v ON t USING bloomfilter ((v::int), (v::int + 1), (v::int + 2), (v::int + 3), (v::int + 4), v, v, v, v, v); }
step spoil { UPDATE t SET v = 'bad' WHERE id = 5; }
step mend_both { UPDATE t SET v = '0' WHERE v = 'bad'; }
step create_call { CREATE INDEX ON t USING bloomfilter (as_int(v)); }
step create_partial { CREATE INDEX ON t USING bloomfilter (id) WHERE as_int(v) = 0; }
step look_call { SELECT id FROM t WHERE as_int(v) = 0 ORDER BY id; }
step fill { UPDATE t SET v = id WHERE id > 1; }
step vacuum { VACUUM t; }
step look { SELECT id FROM t WHERE v::int IN (0, 2) ORDER BY id; }
step state { SELECT estimated_fpp < 0.001 AS accurate FROM bf_index_info('by_v'); }

# From PostgreSQL 16, the update is HOT.
permutation snapshot change_key reindex old_look commit

# The index's expression fails on the old version, whose range matches everything until it is gone.
permutation snapshot mend create fill vacuum look state commit vacuum look state

# An SQL function succeeds on a live row, fails on an old version, and is called again.
permutation spoil snapshot mend_both create_call look_call commit
permutation spoil snapshot mend_both create_partial look_call commit
