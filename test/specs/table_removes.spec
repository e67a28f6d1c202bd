# Adds, removals and clears that race in a counting table lose no copy, and remove none twice.
# The table has one row, and starts with one copy of key 1.

setup { SELECT bf_table_add(bf_table_create_counting('t', 10, 1e-6), 1); }
teardown { DROP TABLE t; }

session a
setup { BEGIN; }
step a_add { SELECT bf_table_add('t', 1); }
step a_remove { SELECT bf_table_remove('t', 1); }
step a_clear { SELECT bf_table_clear('t'); }
step a_declare { SELECT bf_table_set_key_type('t', 'uuid'); }
step a_commit { COMMIT; }
step a_abort { ROLLBACK; }

session b
step committed { BEGIN; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_count { SELECT bf_table_count('t', 1); }
step b_add { SELECT bf_table_add('t', 1); }
step b_remove { SELECT bf_table_remove('t', 1); }
step b_commit { COMMIT; }

session reader
step empty { SELECT bf_table_clear('t'); }
step count { SELECT bf_table_count('t', 1); }

# Only one removes the only copy.
permutation committed a_remove b_remove count a_commit b_commit count
permutation committed a_remove b_remove a_abort b_commit count
permutation repeatable a_remove b_remove a_commit b_commit count
permutation serializable a_remove b_remove a_commit b_commit count

# Every add counts.
permutation committed a_add b_add a_commit b_commit count
permutation committed a_remove b_add a_commit b_commit count
permutation committed a_add b_remove a_commit b_commit count
permutation repeatable a_remove b_add a_commit b_commit count
permutation serializable a_add b_remove a_commit b_commit count

# A clear waits for a removal, and a removal for a clear.
permutation committed b_remove a_clear b_commit a_add a_commit count
permutation committed a_clear b_remove a_commit b_commit count
permutation committed a_clear b_remove a_add a_add a_commit b_commit count
permutation repeatable b_count a_clear a_add a_commit b_remove b_commit count
permutation serializable b_count a_clear a_add a_commit b_remove b_commit count

# A declared kind of key binds an add that was waiting for it.
permutation empty a_declare b_add a_commit
