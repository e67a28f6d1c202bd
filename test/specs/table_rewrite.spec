# A call takes its table's lock after its query's snapshot.  If the table is
# rewritten in between, the call gives the right answer or fails with 40001.

setup { SELECT bf_table_add(bf_table_create('t', 10, 1e-6), 1); }
teardown { DROP TABLE t; }

session owner
setup { BEGIN; }
step rewrite { ALTER TABLE t SET UNLOGGED; }
step reload { CREATE TEMP TABLE copy ON COMMIT DROP AS TABLE t; TRUNCATE t; INSERT INTO t TABLE copy; }
step truncate { TRUNCATE t; }
step commit { COMMIT; }

session caller
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS started; }
step look { SELECT bf_table_contains('t', 1); }
step snapshot { SELECT bf_table_snapshot('t') @> 1 AS found; }
step add { SELECT bf_table_add('t', 1); }
step rollback { ROLLBACK; }

permutation rewrite look commit look
permutation reload snapshot commit snapshot
permutation rewrite add commit
permutation repeatable rewrite commit add rollback add

# No retry would help here.
permutation truncate look commit
