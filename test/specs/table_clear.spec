# An add that races with a clear and refill keeps its key, or fails with 40001.
# Key 1 is in the table at the start, as if left over, but is not in the source.

setup
{
	CREATE TABLE source AS SELECT 2 AS k;
	SELECT bf_table_add(bf_table_create('t', 10, 1e-6), 1);
}
teardown { DROP TABLE t, source; }

session adder
step committed { BEGIN; SELECT count(*) FROM source; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM source; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM source; }
step add { INSERT INTO source VALUES (1); SELECT bf_table_add('t', 1); }
step old_look { SELECT bf_table_contains('t', 1); }
step add_commit { COMMIT; }

session rebuilder
step clear { BEGIN; SELECT bf_table_clear('t'); }
step refill { SELECT bf_table_add_all('t', array_agg(k ORDER BY k)) FROM source; }
step commit { COMMIT; }

session reader
step look { SELECT bf_table_contains_each('t', ARRAY[1, 2]); }
step missing { SELECT count(*) AS missing FROM source WHERE NOT bf_table_contains('t', k); }

# The add is first and writes nothing, but the clear waits for it.
permutation committed add clear add_commit refill commit missing
permutation repeatable add clear add_commit refill commit missing
permutation serializable add clear add_commit refill commit missing

# The clear is first.  Look-ups go on, and see the old keys until it commits.
permutation committed clear look add refill commit add_commit missing
permutation repeatable clear add refill commit add_commit missing
permutation serializable clear add refill commit add_commit missing

# The clear is over, but the adder's snapshot is older.
permutation repeatable clear refill commit old_look look add add_commit missing
