# A transaction that is under way when rows join a followed column without its triggers does not
# take their keys for absent.

setup
{
	CREATE TABLE t (k int) PARTITION BY RANGE (k);
	CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
	CREATE TABLE high AS SELECT 11 AS k;
	INSERT INTO t VALUES (1);
	SELECT bf_table_follow(bf_table_create('f', 10, 1e-6), 't', 'k');
}
teardown { DROP TABLE IF EXISTS t, high, f; }

session a
step a_begin { BEGIN; }
step a_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_look { SELECT bf_table_contains_each('f', ARRAY[1, 2, 11]); }
step a_insert { INSERT INTO t VALUES (2); }
step a_secret { SELECT bf_table_set_secret('f', NULL); }
step a_end { COMMIT; }

session b
step b_begin { BEGIN; }
step b_attach { ALTER TABLE t ATTACH PARTITION high DEFAULT; }
step b_create { CREATE TABLE new PARTITION OF t DEFAULT; INSERT INTO t VALUES (11); }
step b_unseen { ALTER TABLE low DISABLE TRIGGER ALL; INSERT INTO t VALUES (2); }
step b_enable { ALTER TABLE low ENABLE TRIGGER ALL; }
step b_empty { TRUNCATE t; }
step b_secret { SELECT bf_table_set_secret('f', 'sixteen bytes...'); }
step b_insert { INSERT INTO t VALUES (2); }
step b_commit { COMMIT; }

# A look-up does not wait for such a command, and notices it even within a transaction.
permutation a_begin a_look b_begin b_attach a_look b_commit a_look a_end
permutation a_begin a_look b_unseen a_look a_end b_enable a_look

# An older snapshot sees the rows and not their keys, so it must be retried.  New rows are no obstacle.
permutation a_repeatable a_look b_attach a_look a_end a_look
permutation a_repeatable a_look b_create a_look a_end a_look

# A change of the secret waits for writers.  One with an older snapshot hashes with the new secret.
permutation b_empty a_begin a_insert b_secret a_end a_look
permutation b_empty a_repeatable a_look b_secret a_insert a_end a_look
permutation b_empty a_repeatable a_look b_secret a_insert a_look a_end

# Nor is the secret changed over keys that the snapshot does not see.
permutation b_empty a_repeatable a_look b_insert a_secret a_end a_look
