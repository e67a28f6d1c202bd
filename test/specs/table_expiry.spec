# A key that is renewed while bf_table_expire() runs is kept, and only one add finds it new.
# The table has one row, whose only key expired long ago.  sql/regress/table_expiring.sql has the same bytes.

setup
{
	CREATE TABLE t (id int8 PRIMARY KEY, data bytea NOT NULL);
	INSERT INTO t VALUES
		(0, '\x424c4d540202020000000000000000000a000000000000008dedb5a0f7c6b03e0000000001000000'
		    '000000000000000001000000000000000060d71d140000005812ca08128023c5'),
		(281474976710656, '\x8ad25801f394e9d9ffe901b8f1a31c');
}
teardown { DROP TABLE t; }

session a
setup { BEGIN; }
step a_add { SELECT bf_table_add('t', 1); }
step a_expire { SELECT bf_table_expire('t'); }
step a_clear { SELECT bf_table_clear('t'); }
step a_commit { COMMIT; }
step a_abort { ROLLBACK; }

session b
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_add { SELECT bf_table_add('t', 1); }
step b_expire { SELECT bf_table_expire('t'); }
step b_commit { COMMIT; }

session reader
step look { SELECT bf_table_contains('t', 1), count(*) - 1 AS rows FROM t; }

permutation a_add b_add look a_commit look
permutation a_add b_add a_abort look
permutation repeatable a_add b_add a_commit b_commit look

permutation a_add b_expire a_commit look
permutation repeatable a_add b_expire a_commit b_commit look
permutation serializable a_add b_expire a_commit b_commit look

# The row is deleted while b waits for it.
permutation a_expire b_add a_commit look
permutation a_expire b_expire a_commit look
permutation repeatable a_expire b_add a_commit b_commit look
permutation serializable a_expire b_add a_commit b_commit look

permutation a_clear b_expire a_commit look
permutation a_clear b_add a_commit look
