# Writers of a followed column do not wait for each other, and lose no key to a rebuild.
# The filter tables are so small that all keys share a row.

setup
{
	CREATE TABLE followed (k int);
	INSERT INTO followed VALUES (1);
	SELECT bf_table_follow(bf_table_create_counting('counted', 10, 1e-6), 'followed', 'k'),
	       bf_table_follow(bf_table_create('plain', 10, 1e-6), 'followed', 'k'),
	       bf_table_create_counting('late', 10, 1e-6);
}
teardown { DROP TABLE followed, counted, plain, late; }

session a
step a_begin { BEGIN; }
step a_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM followed; }
step a_insert { INSERT INTO followed VALUES (2); }
step a_delete { DELETE FROM followed WHERE k = 1; }
step a_truncate { TRUNCATE followed; }
step a_look { SELECT bf_table_contains_each('counted', ARRAY[1, 2, 3]); }
step a_commit { COMMIT; }

session b
step b_begin { BEGIN; }
step b_insert { INSERT INTO followed VALUES (3); }
step b_empty { TRUNCATE followed; }
step b_rebuild { SELECT bf_table_rebuild('counted', 1e4), bf_table_rebuild('plain', 1e4); }
step b_follow { SELECT bf_table_follow('late', 'followed', 'k'); }
step b_commit { COMMIT; }

session reader
step look
{
	SELECT array_agg(bf_table_count('counted', k)) AS counted, array_agg(bf_table_contains('plain', k)) AS plain
	FROM generate_series(1, 3) k;
}
step look_late { SELECT array_agg(bf_table_count('late', k)) AS late FROM generate_series(1, 3) k; }

# Neither waits, and each one's changes are its own until it commits.
permutation a_begin b_begin a_insert b_insert a_delete a_look look b_commit a_look a_commit look

# An old snapshot is no obstacle, whether the row was changed, created or planned anew since.
permutation a_repeatable b_insert a_insert a_delete a_look a_commit look
permutation b_empty a_repeatable b_insert a_insert a_commit look
permutation a_repeatable b_rebuild a_insert a_delete a_look a_commit look
permutation a_repeatable b_insert a_truncate a_insert a_look a_commit look

# A rebuild waits for writers, and they wait for it.  Look-ups see the old keys meanwhile.
permutation a_begin a_insert a_delete b_rebuild a_commit look
permutation b_begin b_rebuild look a_insert b_commit look

# So does following.
permutation a_begin a_insert b_follow a_commit look_late
permutation b_begin b_follow a_repeatable a_insert b_commit a_commit look_late
