/*
 * pending.c
 *		Changes to filter tables that wait for their transaction to commit.
 *
 * The triggers on a followed column only record its changes.  They are written just
 * before the commit, table by table in order of OID and row by row in order of id.
 * So these writers cannot deadlock, and hold a row's lock only while they commit.
 * Until then, the transaction's own look-ups combine the stored rows with the changes.
 *
 * Clearing a table, or writing its changes early, ends one set of changes and starts
 * another.  The earlier set is kept: it applies again if a savepoint undoes that
 * step, and a cursor that was opened before the step still reads it.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "replication/origin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/portal.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/base/errors.h"
#include "pg/filter/value.h"
#include "pg/table/bulk.h"
#include "pg/table/change_log.h"
#include "pg/table/pending.h"

/* Each edit of a counting filter value can rewrite all of it, so keys are applied in batches. */
#define DIGESTS_PER_EDIT ((size_t) 1 << 18)

typedef struct BfChangeSet
{
	struct BfChangeSet *earlier;
	TransactionId xid; /* of the (sub)transaction that started it; 0 in the first set */
	CommandId command;
	bool clears;	  /* the stored keys are to be deleted first */
	BfChangeLog *log; /* NULL until there is a change */
	BfHeader keys;	  /* the kind of the keys in the log, and the secret that hashed them */
} BfChangeSet;

typedef struct PendingTable
{
	Oid relid;
	BfChangeSet *newest;
} PendingTable;

/* In order of OID, and in TopTransactionContext. */
static List *pending_tables;

static PendingTable *
find_table(Oid relid, bool create)
{
	MemoryContext caller;
	PendingTable *pending;
	int i;

	for (i = 0; i < list_length(pending_tables); i++)
	{
		pending = list_nth(pending_tables, i);
		if (pending->relid == relid)
			return pending;
		if (pending->relid > relid)
			break;
	}
	if (!create)
		return NULL;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	pending = palloc(sizeof(PendingTable));
	*pending = (PendingTable){relid, palloc0(sizeof(BfChangeSet))};
	pending_tables = list_insert_nth(pending_tables, i, pending);
	MemoryContextSwitchTo(caller);
	return pending;
}

/* The set that a command sees.  InvalidCommandId sees the current one. */
static BfChangeSet *
set_for(const PendingTable *pending, CommandId command)
{
	BfChangeSet *set = pending->newest;

	while (set->earlier != NULL &&
		   !(set->command < command && TransactionIdIsCurrentTransactionId(set->xid)))
		set = set->earlier;
	return set;
}

static bool
has_work(const BfChangeSet *set)
{
	return set->clears || set->log != NULL;
}

static void
start_set(PendingTable *pending, bool clears)
{
	BfChangeSet *set = MemoryContextAlloc(TopTransactionContext, sizeof(BfChangeSet));

	*set = (BfChangeSet){.earlier = pending->newest,
						 .xid = GetCurrentTransactionId(),
						 .command = GetCurrentCommandId(true),
						 .clears = clears};
	pending->newest = set;
}

/*
 * Raise a serialization failure unless the set's keys were hashed with this header's secret.  The
 * two can differ: an old snapshot can show an earlier secret, and rolling back to a savepoint
 * frees the lock that kept the secret from changing.
 */
static void
require_secret(const BfChangeSet *set, const BfHeader *header)
{
	if (!bf_same_secret(&set->keys.secret, &header->secret))
		ereport(ERROR,
				(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				 errmsg("could not serialize access due to a change of a filter table's secret"),
				 errhint("The transaction might succeed if retried.")));
}

static void
require_same_keys(const BfChangeSet *set, const BfHeader *header)
{
	require_secret(set, header);
	if (set->keys.kind != header->kind || set->keys.row_signature != header->row_signature)
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("filter table holds another kind of key than the column it follows"),
						errhint("Refill it with bf_table_rebuild().")));
}

/*
 * Record that one copy of a key is to be added to a filter table or removed from it.
 * The header gives the kind of key and the secret.  The table is written with its owner's rights,
 * so the caller must have checked that the owner agrees to the change.
 */
void
bf_pending_change(Oid relid, const BfHeader *keys, BfShortHash hash, bool removal)
{
	BfChangeSet *set = set_for(find_table(relid, true), InvalidCommandId);

	if (set->log == NULL)
	{
		set->keys = *keys;
		set->log = bf_change_log_create();
	}
	require_same_keys(set, keys);
	bf_change_log_append(set->log, hash, removal);
}

/*
 * Record that all of a table's keys are to be deleted.  As for bf_pending_change(), the caller
 * must have checked that the owner agrees.
 */
void
bf_pending_clear(Oid relid)
{
	start_set(find_table(relid, true), true);
}

/* Forget a table's changes so far, because it has been cleared or they have been written. */
void
bf_pending_discard(Oid relid)
{
	start_set(find_table(relid, true), false);
}

static void
put_in_bulk(void *bulk, BfShortHash hash, int64 copies)
{
	bf_bulk_put(bulk, hash, copies);
}

/*
 * Write a set of changes to its filter table, or skip the table if it has no row of metadata.
 * Such a table is waiting for a restore, which will bring the keys of the rows that it loads.
 * Until then every look-up in it is an error.
 */
static void
write_set(Oid relid, const BfChangeSet *set)
{
	BfTable table;

	if (!bf_table_open_unless_blank(&table, relid, set->clears ? BF_TABLE_CLEAR : BF_TABLE_ADD))
		return;
	if (set->clears)
		bf_table_reset(&table, table.meta);
	if (set->log != NULL)
	{
		BfBulkWrite *bulk = bf_bulk_begin(&table);

		bf_table_offer_kind(&table, set->keys.kind, set->keys.row_signature);
		require_same_keys(set, &table.meta.header);
		bf_change_log_read(set->log, InvalidCommandId, put_in_bulk, bulk);
		bf_bulk_finish(bulk);
	}
	bf_table_close(&table);
}

/*
 * Write a table's current changes as its owner.  The table may have triggers of its own, so this
 * runs as a security-restricted operation, as REINDEX does.  After an error, the abort restores
 * the user.
 */
static void
write_as_owner(PendingTable *pending)
{
	const BfChangeSet *set = set_for(pending, InvalidCommandId);
	Oid owner = bf_relation_owner(pending->relid);
	Oid user;
	int security;
	int level;

	start_set(pending, false);
	if (!OidIsValid(owner))
		return; /* this transaction has dropped it */

	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(owner,
						   security | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
	level = NewGUCNestLevel();
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	write_set(pending->relid, set);
	AtEOXact_GUC(false, level);
	SetUserIdAndSecContext(user, security);
}

/*
 * Write the pending changes of a table that is open for writing, so that they take effect before
 * the caller's own write.
 */
void
bf_pending_write_early(BfTable *table)
{
	PendingTable *pending = find_table(RelationGetRelid(table->relation), false);
	const BfChangeSet *set;

	Assert(table->use != BF_TABLE_READ);
	if (pending == NULL || !has_work(set = set_for(pending, InvalidCommandId)))
		return;
	if (set->clears)
	{
		bf_table_require_read_committed(
			"changing a filter table after emptying the column that it follows");
		write_as_owner(pending);
	}
	else
	{
		/* The caller has the rights, and the table's deferred triggers can wait as usual. */
		start_set(pending, false);
		write_set(pending->relid, set);
	}
	CommandCounterIncrement();
	bf_table_read_meta(table);
}

/*
 * Return the first table that has changes to write, or NULL.  The search starts afresh each time,
 * since a filter table's own triggers may record more changes while it is written.
 */
static PendingTable *
first_with_work(void)
{
	ListCell *cell;

	foreach (cell, pending_tables)
		if (has_work(set_for(lfirst(cell), InvalidCommandId)))
			return lfirst(cell);
	return NULL;
}

/*
 * Call this if an error ends a commit or a PREPARE.  A logical replication worker has by then
 * set its origin's position past the transaction, and some versions of the server record that
 * position with the abort.  The transaction would then never be applied again.
 */
void
bf_keep_origin_position(void)
{
	if (IsLogicalWorker())
		replorigin_session_origin_lsn = InvalidXLogRecPtr;
}

/*
 * Write all pending changes, just before a commit or a PREPARE.  They must be applied to the
 * latest rows, whatever the transaction's snapshot showed.  Its own queries are over, so it
 * can go on as READ COMMITTED, and can write even if it has since been made read-only.
 *
 * The server has already fired deferred triggers and closed cursors.  So the filter tables'
 * own triggers are made to fire at once, and any cursors that they open are closed after them.
 */
static void
write_all(bool preparing)
{
	int isolation = XactIsoLevel;
	bool read_only = XactReadOnly;

	XactIsoLevel = XACT_READ_COMMITTED;
	XactReadOnly = false;
	PG_TRY();
	{
		AfterTriggerSetState(&(ConstraintsSetStmt){T_ConstraintsSetStmt, .deferred = false});
		for (PendingTable *pending; (pending = first_with_work()) != NULL;)
			write_as_owner(pending);
		PreCommit_Portals(preparing);
	}
	PG_CATCH();
	{
		XactIsoLevel = isolation;
		XactReadOnly = read_only;
		bf_keep_origin_position();
		PG_RE_THROW();
	}
	PG_END_TRY();
	XactIsoLevel = isolation;
	XactReadOnly = read_only;
}

static void
close_logs(void)
{
	ListCell *cell;

	foreach (cell, pending_tables)
		for (BfChangeSet *set = ((PendingTable *) lfirst(cell))->newest; set; set = set->earlier)
			if (set->log != NULL)
				bf_change_log_close(set->log);
}

static void
at_transaction_event(XactEvent event, void *unused)
{
	if (pending_tables != NIL &&
		(event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE))
	{
		write_all(event == XACT_EVENT_PRE_PREPARE);
		close_logs();
	}
	pending_tables = NIL;
}

/* Called once, when the library is loaded. */
void
bf_install_commit_hook(void)
{
	RegisterXactCallback(at_transaction_event, NULL);
}

/* Make a table that is open for reading show this transaction's changes. */
void
bf_pending_show(BfTable *table)
{
	const PendingTable *pending = find_table(RelationGetRelid(table->relation), false);
	const BfChangeSet *set;

	Assert(table->use == BF_TABLE_READ);
	if (pending == NULL)
		return;
	set = set_for(pending, GetActiveSnapshot()->curcid);
	table->hides_rows = set->clears;
	table->changes = set->log;
	if (set->log != NULL)
		require_secret(set, &table->meta.header);
	if (set->log != NULL && table->meta.header.kind == BF_KIND_NONE)
	{
		table->meta.header.kind = set->keys.kind;
		table->meta.header.row_signature = set->keys.row_signature;
	}
}

/* Adjust the answers from the stored rows for this transaction's pending changes. */
void
bf_pending_adjust_answers(const BfTable *table, const BfRequest *requests, size_t n, int64 *answers)
{
	bool removes = bf_meta_has_action(&table->meta, BF_ACTION_REMOVE);

	for (size_t i = 0; i < n; i++)
	{
		int64 *answer = &answers[requests[i].key];
		int64 added;
		int64 removed;

		CHECK_FOR_INTERRUPTS();
		bf_change_log_find(table->changes, requests[i].hash, GetActiveSnapshot()->curcid, &added,
						   &removed);
		*answer = Max(*answer + added - (removes ? removed : 0), 0);
	}
}

/* Applies either the additions or the removals to a value. */
typedef struct ValueEdit
{
	BfFilter *filter;
	bool removing;
	uint64_t *digests; /* NULL unless the value keeps copies */
	size_t ndigests;
} ValueEdit;

static void
apply_digests(ValueEdit *edit)
{
	const BfCopyKeeping *copies = edit->filter->header.scheme->copies;
	BfError error;

	if (edit->ndigests > 0 &&
		!(edit->removing ? copies->remove : copies->add)(edit->filter, edit->digests,
														 edit->ndigests, bf_resize_value, &error))
		bf_raise(&error);
	edit->ndigests = 0;
}

static void
edit_value(void *state, BfShortHash short_hash, int64 copies)
{
	ValueEdit *edit = state;
	BfHash hash = bf_lengthen(short_hash);
	BfError error;

	if (edit->digests == NULL)
	{
		if (copies > 0 && !bf_filter_add(edit->filter, &hash, 1, bf_resize_value, &error))
			bf_raise(&error);
		return;
	}
	for (int64 i = edit->removing ? -copies : copies; i > 0; i--)
	{
		if (edit->ndigests == DIGESTS_PER_EDIT)
			apply_digests(edit);
		edit->digests[edit->ndigests++] = bf_digest(&hash);
	}
}

/* Bring a snapshot of the stored rows up to date.  Its bytes must be from bf_resize_value(). */
void
bf_pending_adjust_snapshot(const BfTable *table, BfFilter *filter)
{
	CommandId command = GetActiveSnapshot()->curcid;
	ValueEdit edit = {.filter = filter};

	if (filter->header.scheme->copies != NULL)
		edit.digests = palloc(DIGESTS_PER_EDIT * sizeof(uint64_t));
	bf_change_log_read(table->changes, command, edit_value, &edit);
	if (edit.digests == NULL)
		return;

	apply_digests(&edit);
	edit.removing = true;
	bf_change_log_read(table->changes, command, edit_value, &edit);
	apply_digests(&edit);
	pfree(edit.digests);
}
