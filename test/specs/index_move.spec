# VACUUM moves a group to larger pages in the middle of a statement that is inserting into it.

# The groups are sized for NULLs, and the table is then emptied.
setup
{
	CREATE TABLE t (k int) WITH (autovacuum_enabled = off, vacuum_truncate = off);
	INSERT INTO t SELECT NULL FROM generate_series(1, 18000);
	CREATE INDEX t_index ON t USING bloomfilter (k);
	DELETE FROM t;
}
setup { VACUUM t; }
teardown { DROP TABLE t; }

session holder
step hold { SELECT FROM pg_advisory_lock(1); }
step vacuum { VACUUM t; }
step release { SELECT FROM pg_advisory_unlock(1); }
step check
{
	SET enable_seqscan = off;
	SELECT count(*) AS found, pg_relation_size('t_index') > 10 * 8192 AS moved
	FROM generate_series(1, 14000) i WHERE EXISTS (SELECT FROM t WHERE k = i OFFSET 0) AND i > 11000;
}

session writer
step insert
{
	INSERT INTO t SELECT i FROM generate_series(1, 14000) i
	WHERE CASE i WHEN 12000 THEN pg_advisory_xact_lock_shared(1) IS NOT NULL ELSE true END;
}

permutation hold insert vacuum release check
