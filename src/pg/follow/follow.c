/*
 * follow.c
 *		Start and stop following a column, and refill a filter table from its column.
 *
 * Filling first locks the followed table against writers, which waits for those that have begun.
 * So every row is either in the scan or seen by the trigger, and none is in both.
 * Like a writer, it locks the followed table before the filter table.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/relation.h"
#include "access/table.h"
#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_subscription.h"
#include "catalog/pg_subscription_rel.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/table/forgetting.h"
#include "core/table/segments.h"
#include "pg/base/errors.h"
#include "pg/follow/column.h"
#include "pg/follow/record.h"
#include "pg/follow/triggers.h"
#include "pg/table/bulk.h"
#include "pg/table/pending.h"

PG_FUNCTION_INFO_V1(bf_table_follow);
PG_FUNCTION_INFO_V1(bf_table_unfollow);
PG_FUNCTION_INFO_V1(bf_table_rebuild);

typedef struct Fill
{
	BfTable *table;
	BfBulkWrite *bulk;
} Fill;

/*
 * Raise an error if any of the first n arguments is NULL.  The SQL functions are not strict,
 * so that a misspelled name that became NULL does not pass unnoticed.
 */
static void
require_arguments(FunctionCallInfo fcinfo, int n)
{
	for (int i = 0; i < n; i++)
		if (PG_ARGISNULL(i))
			ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
							errmsg("argument %d of %s() must not be null", i + 1,
								   get_func_name(fcinfo->flinfo->fn_oid))));
}

/*
 * Raise an error unless the user has the privileges of a relation's owner.  Call this before
 * locking the relation, so that a user without them cannot block others.
 */
static void
require_ownership(Oid relid)
{
	Oid owner = bf_relation_owner(relid);

	if (!OidIsValid(owner))
		bf_table_refuse_missing(relid);
	if (!has_privs_of_role(GetUserId(), owner))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));
}

static __attribute__((noreturn)) void
refuse_table(Oid relid, int sqlstate, const char *detail)
{
	ereport(ERROR,
			(errcode(sqlstate), errmsg("cannot follow a column of \"%s\"", get_rel_name(relid)),
			 errdetail_internal("%s", detail)));
}

/* Lock a table and its descendants against writers, check that we can read them, and list them. */
static List *
lock_tables(Oid relid, Oid filter)
{
	List *tables;
	ListCell *cell;

	require_ownership(relid);
	relation_close(relation_open(relid, ShareRowExclusiveLock), NoLock);
	if (get_rel_relkind(relid) != RELKIND_RELATION &&
		get_rel_relkind(relid) != RELKIND_PARTITIONED_TABLE)
		refuse_table(relid, ERRCODE_WRONG_OBJECT_TYPE, "It is not a table.");
	if (relid == filter)
		refuse_table(relid, ERRCODE_INVALID_PARAMETER_VALUE, "It is the filter table itself.");
	if (get_rel_persistence(filter) == RELPERSISTENCE_TEMP &&
		get_rel_persistence(relid) != RELPERSISTENCE_TEMP)
		refuse_table(relid, ERRCODE_FEATURE_NOT_SUPPORTED,
					 "The filter table is temporary, so other sessions could not add their keys.");

	tables = find_all_inheritors(relid, ShareRowExclusiveLock, NULL);
	foreach (cell, tables)
	{
		const char *name = get_rel_name(lfirst_oid(cell));

		if (isOtherTempNamespace(get_rel_namespace(lfirst_oid(cell))))
			refuse_table(relid, ERRCODE_FEATURE_NOT_SUPPORTED,
						 psprintf("\"%s\" is a temporary table of another session.", name));
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE)
			refuse_table(
				relid, ERRCODE_WRONG_OBJECT_TYPE,
				psprintf("\"%s\" is a foreign table, whose changes no trigger sees.", name));
	}
	bf_require_owners_agree(&(BfFollowing){filter, relid});
	return tables;
}

static bool
subscribes_to(Form_pg_subscription subscription, Oid relid)
{
	XLogRecPtr position;

	return GetSubscriptionRelState(subscription->oid, relid, &position) != SUBREL_STATE_UNKNOWN;
}

/* Refuse tables that a subscription with two_phase writes, unless it has the filter table too. */
static void
check_subscriptions(Oid filter, const List *tables)
{
	Relation catalog = table_open(SubscriptionRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(catalog, 0, NULL);

	for (HeapTuple row; HeapTupleIsValid(row = heap_getnext(scan, ForwardScanDirection));)
	{
		Form_pg_subscription subscription = (Form_pg_subscription) GETSTRUCT(row);
		ListCell *cell;

		if (subscription->subdbid != MyDatabaseId ||
			subscription->subtwophasestate == LOGICALREP_TWOPHASE_STATE_DISABLED ||
			subscribes_to(subscription, filter))
			continue;
		foreach (cell, tables)
			if (subscribes_to(subscription, lfirst_oid(cell)))
				bf_refuse_two_phase(filter, NameStr(subscription->subname));
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static bool
is_counting(const BfTable *table)
{
	return table->meta.type == &bf_table_counting;
}

static void
put_key(void *state, const BfColumn *column, BfShortHash hash)
{
	Fill *fill = state;

	bf_table_offer_kind(fill->table, column->keys.kind, column->keys.row_signature);
	bf_bulk_put(fill->bulk, hash, 1);
}

/*
 * Add the keys of the followed table or of one descendant.  It must not be in use by this
 * session, since rows whose triggers have yet to fire would be counted twice.
 */
static void
scan_table(Oid relid, const BfFollowing *following, Fill *fill, const char *command)
{
	Relation relation = relation_open(relid, NoLock);
	BfColumn column;

	CheckTableNotInUse(relation, command);
	bf_column_init(&column, relation, bf_require_followed_column(relation, &following->name),
				   fill->table->meta.header.secret, CurrentMemoryContext);
	if (column.keys.kind != BF_KIND_NONE)
		bf_table_offer_kind(fill->table, column.keys.kind, column.keys.row_signature);
	bf_column_scan(&column, relation, put_key, fill);
	relation_close(relation, NoLock);
}

/*
 * Give each of the tables from lock_tables() its triggers, and replace the filter table's keys
 * with theirs, under the given metadata.
 */
static void
refill(BfTable *table, BfTableMeta meta, const BfFollowing *following, const char *column,
	   const List *tables, const char *command)
{
	Fill fill = {table};
	ListCell *cell;

	meta.header.kind = BF_KIND_NONE;
	meta.header.row_signature = 0;
	bf_table_reset(table, meta);
	bf_pending_discard(following->filter);

	fill.bulk = bf_bulk_begin(table);
	foreach (cell, tables)
	{
		bf_triggers_create(following, lfirst_oid(cell), column, is_counting(table));
		bf_triggers_enable(following, lfirst_oid(cell));
		scan_table(lfirst_oid(cell), following, &fill, command);
	}
	bf_bulk_finish(fill.bulk);
	bf_watch_on_commit_actions(following);
}

static void
require_free_to_follow(const BfTable *table)
{
	const char *name = RelationGetRelationName(table->relation);
	BfFollowing following;

	if (table->meta.type == &bf_table_expiring)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("filter table \"%s\" cannot follow a column", name),
						errdetail("It is an expiring table, so it would forget keys that the "
								  "column still has."),
						errhint("Use a plain or counting table.")));
	if (bf_following_find(RelationGetRelid(table->relation), &following))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("filter table \"%s\" already follows a column of \"%s\"", name,
							   get_rel_name(following.table)),
						errhint("Call bf_table_unfollow() first.")));
}

static void
require_key_column(Oid relid, const char *name)
{
	Relation relation = relation_open(relid, NoLock);
	int number = attnameAttNum(relation, name, false);
	BfColumn column;

	if (number == InvalidAttrNumber)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
						errmsg("column \"%s\" of relation \"%s\" does not exist", name,
							   RelationGetRelationName(relation))));
	bf_column_init(&column, relation, (AttrNumber) number, (BfSecret){0}, CurrentMemoryContext);
	relation_close(relation, NoLock);
}

/* Replace a filter table's keys with those of a column, and keep them so. */
Datum
bf_table_follow(PG_FUNCTION_ARGS)
{
	const char *command = "bf_table_follow()";
	Oid filter = PG_GETARG_OID(0);
	Oid relid = PG_GETARG_OID(1);
	const char *column;
	List *tables;
	BfTable table;
	BfFollowing following;

	require_arguments(fcinfo, 3);
	column = NameStr(*PG_GETARG_NAME(2));
	PreventCommandIfReadOnly(command);
	bf_table_require_read_committed(command);
	require_ownership(filter);
	tables = lock_tables(relid, filter);
	require_key_column(relid, column);
	check_subscriptions(filter, tables);
	bf_table_open(&table, filter, BF_TABLE_CLEAR);
	require_free_to_follow(&table);
	(void) bf_table_summarize(&table); /* check that its rows are a filter's before deleting them */

	following = bf_following_plan(filter, relid, bf_trigger_function(fcinfo));
	refill(&table, table.meta, &following, column, tables, command);
	bf_table_close(&table);
	PG_RETURN_VOID();
}

/*
 * Find what a filter table follows and lock that table, or raise an error if it follows
 * nothing.  That may change while we wait for the lock, so it is looked up again afterwards.
 */
static BfFollowing
lock_followed_table(Oid filter, LOCKMODE lock)
{
	Oid locked = InvalidOid;
	BfFollowing following;

	require_ownership(filter);
	while (bf_following_find(filter, &following))
	{
		if (following.table == locked)
			return following;
		require_ownership(following.table);
		LockRelationOid(following.table, lock);
		locked = following.table;
	}
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("\"%s\" does not follow a column", get_rel_name(filter)),
					errhint("The view bf_tables shows what each filter table follows.")));
}

/*
 * Drop a filter table's triggers.  Its keys stay, and changes that this transaction has
 * recorded are still written when it commits.
 */
Datum
bf_table_unfollow(PG_FUNCTION_ARGS)
{
	BfFollowing following;
	List *tables;
	ListCell *cell;

	require_arguments(fcinfo, 1);
	PreventCommandIfReadOnly("bf_table_unfollow()");
	following = lock_followed_table(PG_GETARG_OID(0), AccessExclusiveLock);

	/* A former child may have kept its triggers. */
	tables = list_concat_unique_oid(find_all_inheritors(following.table, AccessExclusiveLock, NULL),
									bf_following_tables_with_triggers(following.filter));
	foreach (cell, tables)
		bf_triggers_drop(&following, lfirst_oid(cell));
	PG_RETURN_VOID();
}

static BfTableMeta
plan_for_capacity(const BfTable *table, double capacity)
{
	const BfHeader *header = &table->meta.header;
	BfTableMeta meta;
	BfError error;

	if (is_counting(table) ?
			!bf_meta_plan_counting(&meta, capacity, header->fpp, &error) :
			!bf_meta_plan_plain(&meta, capacity, header->fpp, header->growth, &error))
		bf_raise(&error);
	meta.header.secret = header->secret;
	return meta;
}

/* Refill a filter table from the column that it follows, at a new capacity if one is given. */
Datum
bf_table_rebuild(PG_FUNCTION_ARGS)
{
	const char *command = "bf_table_rebuild()";
	BfFollowing following;
	List *tables;
	BfTable table;

	require_arguments(fcinfo, 1);
	PreventCommandIfReadOnly(command);
	bf_table_require_read_committed(command);
	following = lock_followed_table(PG_GETARG_OID(0), ShareRowExclusiveLock);
	tables = lock_tables(following.table, following.filter);
	bf_table_open(&table, following.filter, BF_TABLE_CLEAR);

	refill(&table, PG_ARGISNULL(1) ? table.meta : plan_for_capacity(&table, PG_GETARG_FLOAT8(1)),
		   &following, bf_followed_column_name(&following), tables, command);
	bf_table_close(&table);
	PG_RETURN_VOID();
}
