# A key in an expiring table does not go early because a transaction was slow.

setup { SELECT bf_table_add(bf_table_create_expiring('t', 10, '2 s', 1e-6), 'kept'); }
teardown { DROP TABLE t; }

session slow
step begin { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT bf_table_contains('t', 'kept'); }
step look
{
	SELECT bf_table_contains('t', 'kept') AS renewed_since, bf_table_contains('t', 'later') AS added_since,
	       bf_table_snapshot('t') @> 'kept' AS in_snapshot;
}
step hold { BEGIN; SELECT bf_table_add('t', 'undone'); }
step outlast { SELECT pg_sleep(2.6); }
step rollback { ROLLBACK; }

session other
step renew { SELECT bf_table_add_all('t', ARRAY['kept', 'later']) IS NOT NULL AS added; }
step add { SELECT bf_table_add('t', 'waited') AS is_new; }
step find { SELECT bf_table_contains('t', 'waited') AS found; }

# The reader's snapshot has the key only as it was before it was renewed.
permutation begin outlast renew look rollback

# The add waits for longer than a lifetime.
permutation hold add outlast rollback find
