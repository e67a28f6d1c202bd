# A reader whose snapshot is older than a lifetime finds the keys that have been renewed since, and
# no others.  The table has one row, in which the key 1 expired long
# ago.  table_expiry.spec has the same bytes.

setup
{
	CREATE TABLE t (id int8 PRIMARY KEY, data bytea NOT NULL);
	INSERT INTO t VALUES
		(0, '\x424c4d540202020000000000000000000a000000000000008dedb5a0f7c6b03e0000000001000000'
		    '000000000000000001000000000000000060d71d140000005812ca08128023c5'),
		(281474976710656, '\x8ad25801f394e9d9ffe901b8f1a31c');
	CREATE VIEW answers AS
	SELECT bf_table_contains('t', 1) AS found, bf_table_snapshot('t') @> 1 AS in_snapshot,
	       (bf_table_info('t')).estimated_count AS counted, bf_table_contains('t', 2) AS added_since;
}
teardown { DROP TABLE t CASCADE; }

# A cursor keeps its snapshot, as a slow statement does.
session reader
setup { BEGIN; }
step repeatable { SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; }
step serializable { SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; }
step start { DECLARE late CURSOR FOR TABLE answers; }
step look { FETCH late; }
step look_in_parallel
{
	SET LOCAL parallel_setup_cost = 0;
	SET LOCAL parallel_tuple_cost = 0;
	SET LOCAL min_parallel_table_scan_size = 0;
	SELECT * FROM answers WHERE (SELECT max(prosrc) FROM pg_proc) IS NOT NULL;
}
teardown { COMMIT; }

session writer
step renew { SELECT bf_table_add_all('t', ARRAY[1, 2]); }
step add_another { SELECT bf_table_add('t', 2); }
step expire { SELECT bf_table_expire('t'); }
step clear { SELECT bf_table_clear('t'); }
step damage { UPDATE t SET data = set_bit(data, 0, 1 - get_bit(data, 0)) WHERE id > 0; }
step replace
{
	DELETE FROM t;
	SELECT bf_table_add(bf_table_create_expiring('other', 10, '1 hour'), 1);
	INSERT INTO t TABLE other;
	DROP TABLE other;
}

permutation start renew look
permutation repeatable start renew look look_in_parallel
permutation serializable start renew look
permutation start clear renew look

# The key was not renewed.
permutation start add_another look
permutation start expire look
permutation start clear look

# A later version that cannot be read may hold a renewal.
permutation start renew damage look
permutation start renew replace look
