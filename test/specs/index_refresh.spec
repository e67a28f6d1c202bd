# VACUUM refreshes an index's ranges while others read and write, and no row is lost.
#
# The index's expression stops the refresh, after it has emptied the ranges, at the row whose id is 1.

setup
{
	CREATE FUNCTION paused(id int, k text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		IF id = 1 AND current_setting('test.pause', true) = 'on' THEN
			PERFORM pg_advisory_xact_lock_shared(1);
		END IF;
		RETURN k;
	END $$;
	CREATE TABLE t (id int, k text) WITH (autovacuum_enabled = off, fillfactor = 10);
	ALTER TABLE t ALTER k SET STORAGE external;
	INSERT INTO t SELECT i, CASE i WHEN 60 THEN repeat('long', 9000) END FROM generate_series(1, 80) i;
	CREATE INDEX t_index ON t USING bloomfilter (paused(id, k), k, k, k, k, k, k, k);
	CREATE FUNCTION found(key text) RETURNS int8 LANGUAGE sql SET enable_seqscan = off AS
	$$SELECT count(*) FROM t WHERE paused(id, k) = key$$;
}
setup { UPDATE t SET k = 'old' WHERE id = 2; }

# Keys that fill the ranges, and then are gone
setup { DO $$BEGIN FOR n IN 1..7 LOOP UPDATE t SET k = nullif(n, 7) || ' ' || id WHERE id NOT IN (1, 2, 60); END LOOP; END$$; }
teardown { DROP TABLE t; DROP ROUTINE paused, found; }

session holder
step hold { SELECT FROM pg_advisory_lock(1); }
step release { SELECT FROM pg_advisory_unlock(1); }
step cancel { SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database(); }
step state { SELECT estimated_fpp > 0.9 AS marked, estimated_fpp < 0.0002 AS clean FROM bf_index_info('t_index'); }
step look { SELECT found('old') AS old, found('new') AS new, found('open') AS open, found(repeat('long', 9000)) AS long; }

session cleaner
setup { SET test.pause = on; }
step vacuum { VACUUM t; }

session writer
step open { BEGIN; UPDATE t SET k = 'open' WHERE id = 3; }
step commit { COMMIT; }
step write { UPDATE t SET k = 'new' WHERE id IN (2, 4); }
step drop_long { DELETE FROM t WHERE id = 60; }
step prune_toast
{
	DO $$BEGIN EXECUTE (SELECT format('SELECT FROM %s', reltoastrelid::regclass) FROM pg_class WHERE relname = 't'); END$$;
}

session reader
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT found('old'); }
step old_look { SELECT found('old'); COMMIT; }

# A row is written before the refresh and committed after it, and another in the middle of it.
permutation state open hold vacuum state look write look release commit state look

# A refresh that is cancelled leaves its ranges matching, and the next one finishes it.
permutation hold vacuum(cancel) cancel release state look vacuum state look

# An old snapshot still finds the row's old key.
permutation snapshot write hold vacuum release old_look look

# A row's TOAST data goes while the refresh is under way.
permutation hold vacuum drop_long prune_toast release state look
