/*
 * record.c
 *		Record the changes of a followed column, to be written to its filter table at commit.
 *
 * They are written with the rights of the filter table's owner.  Anyone can name our function
 * in a trigger, so each statement first checks who owns the followed table.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_trigger.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "replication/logicalworker.h"
#include "replication/worker_internal.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "pg/follow/column.h"
#include "pg/follow/record.h"
#include "pg/follow/triggers.h"
#include "pg/table/pending.h"

PG_FUNCTION_INFO_V1(bf_table_follow_trigger);

/* What a statement keeps between the rows of one table. */
typedef struct Follower
{
	Oid filter; /* InvalidOid if there is nothing to record */
	BfColumn column;
} Follower;

/* The BfFollowing of each temporary followed table that this transaction may have given rows. */
static List *temporary_followings;

/* In a logical replication worker, a filter table for which this transaction has changes. */
static Oid filter_in_worker;

static __attribute__((noreturn)) void
refuse_misuse(void)
{
	ereport(ERROR, (errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
					errmsg("bf_table_follow_trigger() is only for triggers that bf_table_follow() "
						   "creates")));
}

/*
 * Test whether this is a logical replication worker whose subscription includes the filter
 * table.  If so, the filter table's changes arrive from the publisher, and must not be made
 * twice.
 */
static bool
is_replicated_too(Oid filter)
{
	XLogRecPtr position;

	return IsLogicalWorker() && MySubscription != NULL &&
		   GetSubscriptionRelState(MySubscription->oid, filter, &position) != SUBREL_STATE_UNKNOWN;
}

/*
 * Stop this replication worker from sending warnings to its leader; they still go to the log.
 * When a worker fires an AFTER trigger on a partition, the server can leak a reference, and warns
 * of each leak at commit.  A parallel worker's leader is by then waiting for the commit and does
 * not read the warnings, so both would wait for ever.
 */
static void
keep_warnings_from_leader(void)
{
	if (client_min_messages < ERROR)
		SetConfigOption("client_min_messages", "error", PGC_USERSET, PGC_S_OVERRIDE);
}

/*
 * Prepare to record one table's changes.  Record nothing if the filter table has no metadata
 * row: it is being restored, and the dump already has the keys of the rows being loaded.
 *
 * The filter table is locked now, in a mode that does not block other writers.  A DROP or a
 * change of its secret then waits for our commit, and cannot deadlock with it.
 */
static void
init_follower(Follower *follower, const BfFollowing *following, Relation relation,
			  MemoryContext context)
{
	AttrNumber column = bf_require_followed_column(relation, &following->name);
	BfTableMeta meta;

	follower->filter = InvalidOid;
	if (!bf_table_read_unchecked(following->filter, &meta) || is_replicated_too(following->filter))
		return;

	follower->filter = following->filter;
	bf_column_init(&follower->column, relation, column, meta.header.secret, context);
	if (RelationUsesLocalBuffers(relation))
		bf_watch_on_commit_actions(following);
	if (IsLogicalWorker())
	{
		filter_in_worker = following->filter;
		keep_warnings_from_leader();
	}
}

/* Check a NAME_rows trigger and the owners, and return whether its table is still followed. */
static bool
check_trigger(Relation relation, const Trigger *trigger, BfFollowing *following)
{
	Oid relid = RelationGetRelid(relation);
	bool is_followed = true;
	const Trigger *truncate;

	if (!OidIsValid(trigger->tgconstrrelid) || trigger->tgdeferrable)
		refuse_misuse();

	/* The relcache is enough for the followed table itself, which spares reading the catalogs. */
	*following = (BfFollowing){trigger->tgconstrrelid, relid, trigger->tgfoid,
							   bf_trigger_prefix(trigger->tgname)};
	truncate = bf_trigger_find(relation, &following->name, BF_TRUNCATE_SUFFIX);
	if (truncate == NULL || !TRIGGER_FOR_AFTER(truncate->tgtype))
		is_followed = bf_following_of_trigger(relid, trigger, following);
	bf_require_owners_agree(following);
	return is_followed;
}

static void
record_value(Follower *follower, TupleTableSlot *row, bool removal)
{
	BfShortHash hash;

	if (bf_column_hash(&follower->column, row, &hash))
		bf_pending_change(follower->filter, &follower->column.keys, hash, removal);
}

/*
 * Test whether an update left a column alone.  This compares stored bytes, so it detoasts
 * nothing.
 */
static bool
is_unchanged(const TriggerData *data, AttrNumber number)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(data->tg_relation), number - 1);
	bool old_is_null;
	bool new_is_null;
	Datum old = slot_getattr(data->tg_trigslot, number, &old_is_null);
	Datum new = slot_getattr(data->tg_newslot, number, &new_is_null);

	if (old_is_null || new_is_null)
		return old_is_null && new_is_null;
	return datumIsEqual(old, new, attribute->attbyval, attribute->attlen);
}

/*
 * Enable a table's triggers ALWAYS if it is new and was empty before this statement, so that none
 * of its keys is missing.  TimescaleDB copies our triggers to a new chunk without ALWAYS, and
 * look-ups trust such a table only while it is empty.
 */
static void
adopt_new_table(const BfFollowing *following, Oid relid)
{
	if (ActiveSnapshotSet() && bf_is_new_and_empty(following, relid) &&
		ConditionalLockRelationOid(relid, ShareUpdateExclusiveLock))
		bf_triggers_enable(following, relid);
}

static void
record_row(const TriggerData *data, FmgrInfo *call)
{
	Follower *follower = call->fn_extra;

	if (follower == NULL)
	{
		BfFollowing following;

		follower = MemoryContextAllocZero(call->fn_mcxt, sizeof(Follower));
		if (check_trigger(data->tg_relation, data->tg_trigger, &following))
			init_follower(follower, &following, data->tg_relation, call->fn_mcxt);
		if (OidIsValid(follower->filter) && data->tg_trigger->tgenabled == TRIGGER_FIRES_ON_ORIGIN)
			adopt_new_table(&following, RelationGetRelid(data->tg_relation));
		call->fn_extra = follower;
	}
	if (!OidIsValid(follower->filter))
		return;

	if (!TRIGGER_FIRED_BY_UPDATE(data->tg_event))
		record_value(follower, data->tg_trigslot, TRIGGER_FIRED_BY_DELETE(data->tg_event));
	else if (!is_unchanged(data, follower->column.number))
	{
		record_value(follower, data->tg_trigslot, true);
		record_value(follower, data->tg_newslot, false);
	}
}

static void
record_addition(void *follower, const BfColumn *column, BfShortHash hash)
{
	bf_pending_change(((Follower *) follower)->filter, &column->keys, hash, false);
}

static void
record_removal(void *follower, const BfColumn *column, BfShortHash hash)
{
	bf_pending_change(((Follower *) follower)->filter, &column->keys, hash, true);
}

/*
 * Lock one table against writers, and pass each of its keys to "record".  A table that lacks our
 * triggers is skipped, since look-ups raise an error anyway until a rebuild.
 */
static void
record_table(const BfFollowing *following, Oid relid, BfColumnCallback record)
{
	Relation relation = relation_open(relid, ShareRowExclusiveLock);
	Follower follower = {InvalidOid};

	if (bf_followed_column(relation, &following->name) != InvalidAttrNumber)
		init_follower(&follower, following, relation, CurrentMemoryContext);
	if (OidIsValid(follower.filter))
		bf_column_scan(&follower.column, relation, record, &follower);
	relation_close(relation, NoLock);
}

/*
 * Record an addition for each row of one table, and lock it against writers.  Returns false if
 * its rows cannot be read.  The caller must have checked bf_owners_agree().
 */
bool
bf_record_keys_of(const BfFollowing *following, Oid relid)
{
	if (isOtherTempNamespace(get_rel_namespace(relid)))
		return false;
	record_table(following, relid, record_addition);
	return true;
}

/*
 * Record that the filter table is to have exactly the keys that the column has now.  Returns
 * false, and records nothing, if some rows cannot be read.  The caller must have checked
 * bf_owners_agree().
 */
bool
bf_record_refill(const BfFollowing *following)
{
	List *tables = find_all_inheritors(following->table, ShareRowExclusiveLock, NULL);
	BfTableMeta meta;
	ListCell *cell;

	foreach (cell, tables)
		if (isOtherTempNamespace(get_rel_namespace(lfirst_oid(cell))))
			return false;
	if (!bf_table_read_unchecked(following->filter, &meta) || is_replicated_too(following->filter))
		return true;

	bf_pending_clear(following->filter);
	foreach (cell, tables)
	{
		record_table(following, lfirst_oid(cell), record_addition);
		if (bf_row_trigger_state(following, lfirst_oid(cell)) == BF_TRIGGER_MAY_HAVE_MISSED)
			bf_triggers_enable(following, lfirst_oid(cell));
	}
	return true;
}

/*
 * Record a TRUNCATE.  The followed table is read again afterwards, since it need not be empty:
 * TRUNCATE ONLY spares its children, and an earlier trigger may have inserted rows.
 *
 * For a descendant, its keys are removed beforehand, unless the filter table may lack some.
 * If the followed table is truncated too, its refill supersedes those removals.
 */
static void
record_truncation(const TriggerData *data)
{
	NameData prefix = bf_trigger_prefix(data->tg_trigger->tgname);
	const Trigger *rows = bf_trigger_find(data->tg_relation, &prefix, BF_ROWS_SUFFIX);
	Oid relid = RelationGetRelid(data->tg_relation);
	BfFollowing following;

	if (rows == NULL || rows->tgfoid != data->tg_trigger->tgfoid ||
		!check_trigger(data->tg_relation, rows, &following))
		return;
	if (TRIGGER_FIRED_AFTER(data->tg_event))
		bf_record_refill(&following);
	else if (bf_row_trigger_state(&following, relid) == BF_TRIGGER_COMPLETE)
		record_table(&following, relid, record_removal);
}

/* Record a row's change or a TRUNCATE, to be written to the filter table at commit. */
Datum
bf_table_follow_trigger(PG_FUNCTION_ARGS)
{
	const TriggerData *data = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo))
		refuse_misuse();
	if (TRIGGER_FIRED_BY_TRUNCATE(data->tg_event))
		record_truncation(data);
	else if (TRIGGER_FIRED_FOR_ROW(data->tg_event) && TRIGGER_FIRED_AFTER(data->tg_event))
		record_row(data, fcinfo->flinfo);
	else
		refuse_misuse();
	return PointerGetDatum(NULL);
}

/* If the followed table is temporary, see at commit whether ON COMMIT DELETE ROWS empties it. */
void
bf_watch_on_commit_actions(const BfFollowing *following)
{
	MemoryContext caller;
	ListCell *cell;

	if (get_rel_persistence(following->table) != RELPERSISTENCE_TEMP)
		return;
	foreach (cell, temporary_followings)
		if (memcmp(lfirst(cell), following, offsetof(BfFollowing, name)) == 0)
			return;
	caller = MemoryContextSwitchTo(TopTransactionContext);
	temporary_followings = lappend(
		temporary_followings, memcpy(palloc(sizeof(BfFollowing)), following, sizeof(BfFollowing)));
	MemoryContextSwitchTo(caller);
}

/*
 * Count the pages of a followed table and its descendants.  Returns 0 if the table is no longer
 * followed.
 */
static uint64
count_pages(const BfFollowing *following)
{
	BfFollowing now;
	List *tables = NIL;
	uint64 pages = 0;
	ListCell *cell;

	if (bf_following_find(following->filter, &now) && now.table == following->table)
		tables = find_all_inheritors(following->table, AccessShareLock, NULL);
	foreach (cell, tables)
	{
		Relation relation = relation_open(lfirst_oid(cell), NoLock);

		if (RELKIND_HAS_STORAGE(relation->rd_rel->relkind))
			pages += RelationGetNumberOfBlocks(relation);
		relation_close(relation, NoLock);
	}
	return pages;
}

/*
 * ON COMMIT DELETE ROWS fires no trigger, and the server does not tell which tables have it.
 * It would act just after us, so make it act now, and refill the filters of tables that shrink.
 */
static void
follow_on_commit_actions(void)
{
	int n = list_length(temporary_followings);
	uint64 *pages = palloc(n * sizeof(uint64));

	for (int i = 0; i < n; i++)
		pages[i] = count_pages(list_nth(temporary_followings, i));
	PreCommit_on_commit_actions();
	CommandCounterIncrement();
	for (int i = 0; i < n; i++)
	{
		const BfFollowing *following = list_nth(temporary_followings, i);

		if (OidIsValid(bf_relation_owner(following->table)) && count_pages(following) < pages[i])
			bf_record_refill(following);
	}
}

/*
 * Raise the error for a column that a subscription with two_phase writes.  A transaction that it
 * has prepared would keep rows of the filter table locked.  The subscription would wait for them
 * in a later transaction, and so never get to the COMMIT PREPARED.
 */
void
bf_refuse_two_phase(Oid filter, const char *subscription)
{
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("filter table \"%s\" cannot follow a column that subscription \"%s\" writes",
					get_rel_name(filter), subscription),
			 errdetail("With two_phase, the subscription would wait for ever for rows of the "
					   "filter table that one of its own prepared transactions has locked."),
			 errhint("Use a subscription without two_phase, or call bf_table_unfollow() here and "
					 "replicate the filter table too.")));
}

static void
at_transaction_event(XactEvent event, void *unused)
{
	if (event == XACT_EVENT_PRE_COMMIT && temporary_followings != NIL)
		follow_on_commit_actions();
	if (event == XACT_EVENT_PRE_PREPARE && OidIsValid(filter_in_worker))
	{
		bf_keep_origin_position();
		bf_refuse_two_phase(filter_in_worker, MySubscription->name);
	}
	temporary_followings = NIL;
	filter_in_worker = InvalidOid;
}

/*
 * Call this once, after bf_install_commit_hook().  The server calls the later hook first, and
 * ours must record its changes before that one writes them.
 */
void
bf_install_follow_hook(void)
{
	RegisterXactCallback(at_transaction_event, NULL);
}
