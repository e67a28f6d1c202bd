/*
 * follow.c
 *		Start and stop following a column, and refill a filter table from its column.
 *
 * Filling first locks the source against writers, which waits for those that have begun.
 * So every row is either in the scan or seen by the trigger, and none is in both.
 * Like a writer, it locks the source before the filter table.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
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
#include "pg/follow/links.h"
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

static Oid
extension_schema(FunctionCallInfo fcinfo)
{
	return get_func_namespace(fcinfo->flinfo->fn_oid);
}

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
refuse_source(Relation source, int sqlstate, const char *detail)
{
	ereport(ERROR, (errcode(sqlstate),
					errmsg("cannot follow a column of \"%s\"", RelationGetRelationName(source)),
					errdetail_internal("%s", detail)));
}

/* Open a source, and lock it and its partitions against writers. */
static Relation
open_source(Oid relid, Oid filter)
{
	Relation source;
	List *relids;

	require_ownership(relid);
	source = relation_open(relid, ShareRowExclusiveLock);
	if (source->rd_rel->relkind != RELKIND_RELATION &&
		source->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		refuse_source(source, ERRCODE_WRONG_OBJECT_TYPE, "It is not a table.");
	if (relid == filter)
		refuse_source(source, ERRCODE_INVALID_PARAMETER_VALUE, "It is the filter table itself.");
	if (RELATION_IS_OTHER_TEMP(source))
		refuse_source(source, ERRCODE_FEATURE_NOT_SUPPORTED,
					  "It is a temporary table of another session.");
	if (get_rel_persistence(filter) == RELPERSISTENCE_TEMP && !RelationUsesLocalBuffers(source))
		refuse_source(source, ERRCODE_FEATURE_NOT_SUPPORTED,
					  "The filter table is temporary, so other sessions could not add their keys.");
	relids = find_all_inheritors(relid, ShareRowExclusiveLock, NULL);
	if (source->rd_rel->relkind == RELKIND_RELATION && list_length(relids) > 1)
		refuse_source(source, ERRCODE_FEATURE_NOT_SUPPORTED,
					  "It has inheritance children, whose rows its triggers would not see.");
	bf_link_require_owner(relid, filter);
	return source;
}

static void
put_key(void *state, const BfColumn *column, BfShortHash hash)
{
	Fill *fill = state;

	bf_table_offer_kind(fill->table, column->keys.kind, column->keys.row_signature);
	bf_bulk_put(fill->bulk, hash, 1);
}

/*
 * Add the keys of the source or of one of its partitions.  The table must not be in use by
 * this session, since rows whose triggers have yet to fire would be counted twice.
 */
static void
scan_part(Oid relid, const BfLink *link, Fill *fill, const char *command)
{
	Relation part = relation_open(relid, NoLock);
	BfColumn column;

	CheckTableNotInUse(part, command);
	bf_column_init(&column, part, bf_link_require_column(part, NameStr(link->name)),
				   CurrentMemoryContext);
	if (column.keys.kind != BF_KIND_NONE)
		bf_table_offer_kind(fill->table, column.keys.kind, column.keys.row_signature);
	if (part->rd_rel->relkind == RELKIND_RELATION)
		bf_column_scan(&column, part, put_key, fill);
	relation_close(part, NoLock);
}

/* Replace a table's keys with its column's, under the given metadata. */
static void
refill(BfTable *table, BfTableMeta meta, const BfLink *link, const char *command)
{
	List *relids = find_all_inheritors(link->source, NoLock, NULL);
	Fill fill = {table};
	ListCell *cell;

	meta.header.kind = BF_KIND_NONE;
	meta.header.row_signature = 0;
	bf_table_reset(table, meta);
	bf_pending_discard(link->filter);

	fill.bulk = bf_bulk_begin(table);
	foreach (cell, relids)
		scan_part(lfirst_oid(cell), link, &fill, command);
	bf_bulk_finish(fill.bulk);
}

static bool
is_counting(const BfTable *table)
{
	return table->meta.table_kind == &bf_table_counting;
}

static void
require_free_to_follow(const BfTable *table, Oid schema)
{
	const char *name = RelationGetRelationName(table->relation);
	BfLink link;

	if (table->meta.table_kind == &bf_table_expiring)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("filter table \"%s\" cannot follow a column", name),
						errdetail("It is an expiring table, so it would forget keys that the "
								  "column still has."),
						errhint("Use a plain or counting table.")));
	if (bf_link_find(RelationGetRelid(table->relation), schema, &link))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("filter table \"%s\" already follows a column of \"%s\"", name,
							   get_rel_name(link.source)),
						errhint("Call bf_table_unfollow() first.")));
}

static void
require_key_column(Relation source, const char *name)
{
	int number = attnameAttNum(source, name, false);
	BfColumn column;

	if (number == InvalidAttrNumber)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
						errmsg("column \"%s\" of relation \"%s\" does not exist", name,
							   RelationGetRelationName(source))));
	bf_column_init(&column, source, (AttrNumber) number, CurrentMemoryContext);
}

/* Replace a filter table's keys with those of a column, and create the link between them. */
Datum
bf_table_follow(PG_FUNCTION_ARGS)
{
	const char *command = "bf_table_follow()";
	Oid filter = PG_GETARG_OID(0);
	Oid schema = extension_schema(fcinfo);
	Relation source;
	BfTable table;
	BfLink link;

	require_arguments(fcinfo, 3);
	PreventCommandIfReadOnly(command);
	bf_table_require_read_committed(command);
	require_ownership(filter);
	source = open_source(PG_GETARG_OID(1), filter);
	require_key_column(source, NameStr(*PG_GETARG_NAME(2)));
	bf_table_open(&table, filter, BF_TABLE_CLEAR);
	require_free_to_follow(&table, schema);
	(void) bf_table_summarize(&table); /* check that its rows are a filter's before deleting them */

	link = bf_link_create(filter, source, NameStr(*PG_GETARG_NAME(2)), schema);
	relation_close(source, NoLock);
	refill(&table, table.meta, &link, command);
	bf_link_complete(&link, is_counting(&table), schema);
	bf_table_close(&table);
	PG_RETURN_VOID();
}

/*
 * Find a filter table's link and lock its source, or raise an error if it has none.  The
 * link may change while we wait for the lock, so it is looked up again afterwards.
 */
static BfLink
lock_link(Oid filter, Oid schema, LOCKMODE lock)
{
	Oid locked = InvalidOid;
	BfLink link;

	require_ownership(filter);
	while (bf_link_find(filter, schema, &link))
	{
		if (link.source == locked)
			return link;
		require_ownership(link.source);
		LockRelationOid(link.source, lock);
		locked = link.source;
	}
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("\"%s\" does not follow a column", get_rel_name(filter)),
					errhint("The view bf_tables shows what each filter table follows.")));
}

/*
 * Drop a filter table's link.  Its keys stay, and changes that this transaction has recorded
 * are still written when it commits.
 */
Datum
bf_table_unfollow(PG_FUNCTION_ARGS)
{
	const char *command = "bf_table_unfollow()";
	Oid schema = extension_schema(fcinfo);
	BfLink link;

	require_arguments(fcinfo, 1);
	PreventCommandIfReadOnly(command);
	link = lock_link(PG_GETARG_OID(0), schema, AccessExclusiveLock);
	bf_link_drop(&link, schema);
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
	return meta;
}

/* Refill a filter table from the column that it follows, at a new capacity if one is given. */
Datum
bf_table_rebuild(PG_FUNCTION_ARGS)
{
	const char *command = "bf_table_rebuild()";
	Oid schema = extension_schema(fcinfo);
	BfTable table;
	BfLink link;

	require_arguments(fcinfo, 1);
	PreventCommandIfReadOnly(command);
	bf_table_require_read_committed(command);
	link = lock_link(PG_GETARG_OID(0), schema, ShareRowExclusiveLock);
	relation_close(open_source(link.source, link.filter), NoLock);
	bf_table_open(&table, link.filter, BF_TABLE_CLEAR);

	refill(&table, PG_ARGISNULL(1) ? table.meta : plan_for_capacity(&table, PG_GETARG_FLOAT8(1)),
		   &link, command);
	bf_link_complete(&link, is_counting(&table), schema);
	bf_table_close(&table);
	PG_RETURN_VOID();
}
