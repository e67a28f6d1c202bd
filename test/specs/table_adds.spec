# Concurrent adds to a filter table lose no key, and only one is told that a key is new.
# The table has one row, so every add meets every other.

setup { SELECT bf_table_create('t', 10, 1e-6); }
teardown { DROP TABLE t; }

session a
step prime { SELECT bf_table_add('t', 0); }
step a_add { BEGIN; SELECT bf_table_add('t', 1); }
step a_fill { BEGIN; SELECT true = ALL (bf_table_add_all('t', array_agg(-i))) AS filled FROM generate_series(1, 500) i; }
step a_commit { COMMIT; }
step a_abort { ROLLBACK; }

session b
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_same { SELECT bf_table_add('t', 1); }
step b_other { SELECT bf_table_add('t', 2); }
step b_text { SELECT bf_table_add('t', 'a'); }
step b_commit { COMMIT; }

session reader
step look { SELECT bf_table_contains_each('t', ARRAY[1, 2]); }

# The first adds of all race to set the kind of key.
permutation a_add b_same look a_commit look
permutation a_add b_text a_commit look
permutation a_add b_other a_abort look

permutation prime a_add b_same look a_commit look
permutation prime a_add b_same a_abort look
permutation prime a_add b_other a_commit look

# The row fills while b waits for it, so b's key goes on to the next layer.
permutation prime a_fill b_other a_commit look

permutation prime repeatable a_add b_same a_commit b_commit look
permutation prime repeatable a_add b_other a_commit b_commit look
permutation prime serializable a_add b_other a_commit b_commit look
permutation repeatable a_add b_other a_commit b_commit look
