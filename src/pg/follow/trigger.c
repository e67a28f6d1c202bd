/*
 * trigger.c
 *		The trigger function, which records the changes of a followed column.
 *
 * The changes are later written with the rights of the filter table's owner.  Anyone can
 * name this function in a trigger, so each statement first checks who owns the source.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/partition.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "replication/logicalworker.h"
#include "replication/worker_internal.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/rel.h"

#include "pg/follow/column.h"
#include "pg/follow/links.h"
#include "pg/table/pending.h"

PG_FUNCTION_INFO_V1(bf_table_follow_trigger);

/* What a statement keeps between the rows of one table. */
typedef struct Follower
{
	Oid filter; /* InvalidOid if there is nothing to record */
	BfColumn column;
} Follower;

static __attribute__((noreturn)) void
refuse_misuse(void)
{
	ereport(ERROR, (errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
					errmsg("bf_table_follow_trigger() is only for triggers that bf_table_follow() "
						   "creates")));
}

/*
 * Return the table on which a trigger was created.  For a partition's clone, that is an
 * ancestor.
 */
static Oid
source_of(Relation relation, const Trigger *trigger)
{
	Oid source = RelationGetRelid(relation);
	List *ancestors = trigger->tgisclone ? get_partition_ancestors(source) : NIL;
	ListCell *cell;

	foreach (cell, ancestors)
	{
		if (!OidIsValid(get_trigger_oid(lfirst_oid(cell), trigger->tgname, true)))
			break;
		source = lfirst_oid(cell);
	}
	return source;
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
 * Check a row trigger and its table's owner, and prepare to record changes.
 *
 * The filter table is locked now, in a mode that does not block other writers.  A DROP or a
 * clear then waits for our commit, and cannot deadlock with it.
 */
static void
init_follower(Follower *follower, Relation relation, const Trigger *trigger, MemoryContext context)
{
	Oid filter = trigger->tgconstrrelid;
	NameData name = bf_link_name(trigger->tgname);

	if (!OidIsValid(filter) || trigger->tgdeferrable)
		refuse_misuse();
	if (bf_relation_owner(filter) != relation->rd_rel->relowner)
		bf_link_require_owner(source_of(relation, trigger), filter);
	bf_column_init(&follower->column, relation, bf_link_require_column(relation, NameStr(name)),
				   context);
	follower->filter = is_replicated_too(filter) ? InvalidOid : filter;
	LockRelationOid(filter, RowExclusiveLock);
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

static void
record_row(const TriggerData *data, FmgrInfo *call)
{
	Follower *follower = call->fn_extra;

	if (follower == NULL)
	{
		follower = MemoryContextAlloc(call->fn_mcxt, sizeof(Follower));
		init_follower(follower, data->tg_relation, data->tg_trigger, call->fn_mcxt);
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
record_removal(void *state, const BfColumn *column, BfShortHash hash)
{
	bf_pending_change(((Follower *) state)->filter, &column->keys, hash, true);
}

/*
 * Record a TRUNCATE: of the source, as a clear of the filter table, and of a partition, as
 * the removal of its keys.  If the whole source is truncated, its partitions' triggers fire
 * before its own, and the clear supersedes their removals.
 */
static void
record_truncation(const TriggerData *data)
{
	Relation relation = data->tg_relation;
	const Trigger *trigger = bf_link_row_trigger(relation, data->tg_trigger);
	Follower follower;

	if (trigger == NULL)
		return;
	init_follower(&follower, relation, trigger, CurrentMemoryContext);
	if (!OidIsValid(follower.filter))
		return;
	if (TRIGGER_FIRED_AFTER(data->tg_event) && !trigger->tgisclone)
		bf_pending_clear(follower.filter);
	else if (TRIGGER_FIRED_BEFORE(data->tg_event) && relation->rd_rel->relkind == RELKIND_RELATION)
		bf_column_scan(&follower.column, relation, record_removal, &follower);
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
