/*
 * following.c
 *		Read from the catalogs what a filter table follows, and whether it can lack keys.
 *
 * A filter table has all of a column's keys only while the followed table and each of its
 * descendants has a trigger that fires.  pg/follow/ddl.c keeps that so after most commands.
 * But a trigger can be disabled, a foreign table cannot have one, and event triggers do not
 * always run.  So a look-up checks the catalogs itself, and raises an error if keys may be
 * missing.  All that it reads is dumped and replicated, so a copy of the database knows too.
 *
 * A check that passes is remembered until the server invalidates one of the tables in it.
 * No lock is taken, so that look-ups do not wait for DDL.  Instead the catalogs are read
 * with one snapshot, in which a table never appears without its triggers.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "commands/comment.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/table/following.h"

/* A filter table that has passed the check. */
typedef struct Checked
{
	Oid filter;
	int ntables; /* 0 if it follows no column */
	Oid *tables; /* the followed table and its descendants, sorted */
} Checked;

static HTAB *checked_filters;
static uint64 invalidations;

/* Return copies of the rows of a catalog that match some keys.  A NULL snapshot is the latest. */
static List *
catalog_rows(Oid catalog, Oid index, Snapshot snapshot, ScanKey keys, int nkeys)
{
	Relation relation = table_open(catalog, AccessShareLock);
	SysScanDesc scan = systable_beginscan(relation, index, true, snapshot, nkeys, keys);
	List *rows = NIL;

	for (HeapTuple row; HeapTupleIsValid(row = systable_getnext(scan));)
		rows = lappend(rows, heap_copytuple(row));
	systable_endscan(scan);
	table_close(relation, AccessShareLock);
	return rows;
}

static ScanKeyData
oid_key(AttrNumber column, Oid value)
{
	ScanKeyData key;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	return key;
}

/* Return the OIDs of the tables that a table inherits from directly, or is a partition of. */
List *
bf_parents_of(Oid relid)
{
	ScanKeyData key = oid_key(Anum_pg_inherits_inhrelid, relid);
	List *rows = catalog_rows(InheritsRelationId, InheritsRelidSeqnoIndexId, NULL, &key, 1);
	List *parents = NIL;
	ListCell *cell;

	foreach (cell, rows)
		parents = lappend_oid(parents,
							  ((Form_pg_inherits) GETSTRUCT((HeapTuple) lfirst(cell)))->inhparent);
	return parents;
}

/* Return a table and all its descendants, as a snapshot sees them. */
static List *
with_descendants(Oid relid, Snapshot snapshot)
{
	List *tables = list_make1_oid(relid);

	for (int i = 0; i < list_length(tables); i++)
	{
		ScanKeyData key = oid_key(Anum_pg_inherits_inhparent, list_nth_oid(tables, i));
		List *rows = catalog_rows(InheritsRelationId, InheritsParentIndexId, snapshot, &key, 1);
		ListCell *cell;

		CHECK_FOR_INTERRUPTS();
		foreach (cell, rows)
			tables = list_append_unique_oid(
				tables, ((Form_pg_inherits) GETSTRUCT((HeapTuple) lfirst(cell)))->inhrelid);
	}
	return tables;
}

/* Does any trigger in the database have this function? */
bool
bf_any_trigger_calls(Oid function)
{
	ScanKeyData keys[] = {oid_key(Anum_pg_depend_refclassid, ProcedureRelationId),
						  oid_key(Anum_pg_depend_refobjid, function)};
	Relation catalog = table_open(DependRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL, 2, keys);
	bool found = HeapTupleIsValid(systable_getnext(scan));

	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

static Form_pg_trigger
form_of(HeapTuple trigger)
{
	return (Form_pg_trigger) GETSTRUCT(trigger);
}

/* Return the catalog's row for a table's trigger, or NULL. */
static HeapTuple
trigger_row(Oid relid, const NameData *prefix, const char *suffix, Snapshot snapshot)
{
	ScanKeyData keys[2] = {oid_key(Anum_pg_trigger_tgrelid, relid)};
	NameData name;
	List *rows;

	snprintf(NameStr(name), NAMEDATALEN, "%.*s%s", (int) (NAMEDATALEN - 1 - strlen(suffix)),
			 NameStr(*prefix), suffix);
	ScanKeyInit(&keys[1], Anum_pg_trigger_tgname, BTEqualStrategyNumber, F_NAMEEQ,
				NameGetDatum(&name));
	rows = catalog_rows(TriggerRelationId, TriggerRelidNameIndexId, snapshot, keys, 2);
	return rows != NIL ? linitial(rows) : NULL;
}

/* Is this the followed table, not a descendant?  Only it has our AFTER TRUNCATE trigger. */
static bool
is_followed_table(Oid relid, const NameData *prefix, Snapshot snapshot)
{
	HeapTuple row = trigger_row(relid, prefix, BF_TRUNCATE_SUFFIX, snapshot);

	return row != NULL && TRIGGER_FOR_AFTER(form_of(row)->tgtype);
}

/* Return the name of one of our triggers, less its suffix. */
NameData
bf_trigger_prefix(const char *trigger)
{
	NameData name;
	char *suffix;

	namestrcpy(&name, trigger);
	if ((suffix = strrchr(NameStr(name), '_')) != NULL)
		*suffix = '\0';
	return name;
}

/*
 * Do these fields describe a NAME_rows trigger?  The extension can be in any schema, so its
 * function is recognized by name.
 */
static bool
records_rows(Oid filter, int16 type, Oid function)
{
	const char *name;

	return OidIsValid(filter) && TRIGGER_FOR_INSERT(type) &&
		   (name = get_func_name(function)) != NULL && strcmp(name, BF_TRIGGER_FUNCTION) == 0;
}

/* Is this the NAME_rows trigger of some filter table? */
bool
bf_is_row_trigger(const Trigger *trigger)
{
	return records_rows(trigger->tgconstrrelid, trigger->tgtype, trigger->tgfoid);
}

/* Does a NAME_rows trigger have the comment BF_MISSED_ROWS_COMMENT? */
bool
bf_trigger_missed_rows(Oid trigger)
{
	const char *comment = GetComment(trigger, TriggerRelationId, 0);

	return comment != NULL && strcmp(comment, BF_MISSED_ROWS_COMMENT) == 0;
}

/*
 * Describe what a table's NAME_rows trigger is for.  Returns false if neither the table nor
 * any ancestor is followed, as when it has left its parent and kept the trigger.  The
 * description then has the table itself in place of the followed one.
 */
bool
bf_following_of_trigger(Oid relid, const Trigger *trigger, BfFollowing *following)
{
	List *tables = list_make1_oid(relid);

	*following = (BfFollowing){trigger->tgconstrrelid, relid, trigger->tgfoid,
							   bf_trigger_prefix(trigger->tgname)};
	for (int i = 0; i < list_length(tables); i++)
	{
		if (is_followed_table(list_nth_oid(tables, i), &following->name, NULL))
		{
			following->table = list_nth_oid(tables, i);
			return true;
		}
		tables = list_concat_unique_oid(tables, bf_parents_of(list_nth_oid(tables, i)));
	}
	return false;
}

/* Return the rows of a filter table's NAME_rows triggers, but not of the partitions' copies. */
static List *
row_triggers(Oid filter, Snapshot snapshot)
{
	ScanKeyData keys[] = {oid_key(Anum_pg_depend_refclassid, RelationRelationId),
						  oid_key(Anum_pg_depend_refobjid, filter)};
	List *dependents = catalog_rows(DependRelationId, DependReferenceIndexId, snapshot, keys, 2);
	List *triggers = NIL;
	ListCell *cell;

	foreach (cell, dependents)
	{
		Form_pg_depend dependent = (Form_pg_depend) GETSTRUCT((HeapTuple) lfirst(cell));
		ScanKeyData key = oid_key(Anum_pg_trigger_oid, dependent->objid);
		List *rows;
		Form_pg_trigger form;

		if (dependent->classid != TriggerRelationId ||
			(rows = catalog_rows(TriggerRelationId, TriggerOidIndexId, snapshot, &key, 1)) == NIL)
			continue;
		form = form_of(linitial(rows));
		if (form->tgconstrrelid == filter && !OidIsValid(form->tgparentid) &&
			records_rows(filter, form->tgtype, form->tgfoid))
			triggers = lappend(triggers, form);
	}
	return triggers;
}

/* Return every table that has a NAME_rows trigger of its own for this filter table. */
List *
bf_following_tables_with_triggers(Oid filter)
{
	List *triggers = row_triggers(filter, NULL);
	List *tables = NIL;
	ListCell *cell;

	foreach (cell, triggers)
		tables = lappend_oid(tables, ((Form_pg_trigger) lfirst(cell))->tgrelid);
	return tables;
}

static int
compare_triggers(const ListCell *a, const ListCell *b)
{
	return oid_cmp(&((Form_pg_trigger) lfirst(a))->oid, &((Form_pg_trigger) lfirst(b))->oid);
}

/*
 * Find what a filter table follows, as a snapshot sees it.  The followed table is the one with
 * our AFTER TRUNCATE trigger or, if that has been dropped, the one with the oldest NAME_rows
 * trigger.
 */
static bool
find_following(Oid filter, Snapshot snapshot, BfFollowing *following)
{
	List *triggers = row_triggers(filter, snapshot);
	ListCell *cell;

	*following = (BfFollowing){filter};
	list_sort(triggers, compare_triggers);
	foreach (cell, triggers)
	{
		Form_pg_trigger form = lfirst(cell);
		BfFollowing found = {filter, form->tgrelid, form->tgfoid,
							 bf_trigger_prefix(NameStr(form->tgname))};
		bool is_followed = is_followed_table(found.table, &found.name, snapshot);

		if (is_followed || foreach_current_index(cell) == 0)
			*following = found;
		if (is_followed)
			break;
	}
	return triggers != NIL;
}

/* Find what a filter table follows, or return false if nothing.  This locks neither table. */
bool
bf_following_find(Oid filter, BfFollowing *following)
{
	return find_following(filter, NULL, following);
}

/* Raise an error that says why keys of the table "relid" may be missing, and what to do. */
static __attribute__((noreturn)) void
refuse_look_up(const BfTable *table, Oid relid, const char *cause, const char *remedy)
{
	const char *name = get_rel_name(relid);

	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("filter table \"%s\" may lack keys of the column that it follows",
						   RelationGetRelationName(table->relation)),
					errdetail("Table \"%s\" %s.", name != NULL ? name : "?", cause),
					errhint("%s", remedy)));
}

static bool
has_visible_rows(Oid relid)
{
	Relation relation = try_relation_open(relid, AccessShareLock);
	bool found = false;

	if (relation == NULL)
		return false;
	if (relation->rd_rel->relkind == RELKIND_RELATION && !RELATION_IS_OTHER_TEMP(relation))
	{
		TupleTableSlot *row = table_slot_create(relation, NULL);
		TableScanDesc scan = table_beginscan(relation, GetActiveSnapshot(), 0, NULL BF_NO_FLAGS);

		found = table_scan_getnextslot(scan, ForwardScanDirection, row);
		table_endscan(scan);
		ExecDropSingleTupleTableSlot(row);
	}
	relation_close(relation, AccessShareLock);
	return found;
}

/*
 * Raise a serialization failure if a trigger is too new for the active snapshot.  The keys of a
 * table's existing rows are added when its trigger is created or enabled, so a snapshot from
 * before then sees those rows but not their keys.
 *
 * Under READ COMMITTED, a trigger that was created since the statement began is on a partition
 * that the statement does not read.  So at that level only an altered trigger counts.
 */
static void
check_not_too_new(const BfTable *table, HeapTuple trigger)
{
	TransactionId xmin = HeapTupleHeaderGetXmin(trigger->t_data);
	bool altered = (trigger->t_data->t_infomask & HEAP_UPDATED) != 0;

	if ((IsolationUsesXactSnapshot() || (altered && table->use == BF_TABLE_READ)) &&
		!TransactionIdIsCurrentTransactionId(xmin) &&
		XidInMVCCSnapshot(xmin, GetActiveSnapshot()) && has_visible_rows(form_of(trigger)->tgrelid))
		ereport(
			ERROR,
			(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			 errmsg("could not serialize access due to concurrent filling of filter table \"%s\"",
					RelationGetRelationName(table->relation)),
			 errhint("The transaction might succeed if retried.")));
}

/* Was a trigger made in the same transaction as its table, which still has no rows? */
static bool
is_on_new_table(HeapTuple trigger)
{
	Oid relid = form_of(trigger)->tgrelid;
	HeapTuple ctid = SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(relid),
										 Int16GetDatum(SelfItemPointerAttributeNumber));

	return HeapTupleIsValid(ctid) &&
		   HeapTupleHeaderGetRawXmin(ctid->t_data) == HeapTupleHeaderGetRawXmin(trigger->t_data) &&
		   !has_visible_rows(relid);
}

/* Is a table as new as its NAME_rows trigger, and without rows in the active snapshot? */
bool
bf_is_new_and_empty(const BfFollowing *following, Oid relid)
{
	HeapTuple trigger = trigger_row(relid, &following->name, BF_ROWS_SUFFIX, NULL);

	return trigger != NULL && is_on_new_table(trigger);
}

/*
 * Raise an error unless a table's NAME_rows trigger has recorded all its rows.
 *
 * We enable a trigger ALWAYS once the filter table has all its table's keys.  So one that is
 * merely enabled was made or changed by someone else.  That does no harm while its table is new
 * and empty, like a chunk that TimescaleDB has just made.
 */
static void
check_trigger(const BfTable *table, const BfFollowing *following, Oid relid, Snapshot snapshot)
{
	const char *rebuild = "Call bf_table_rebuild().";
	HeapTuple row = trigger_row(relid, &following->name, BF_ROWS_SUFFIX, snapshot);
	Form_pg_trigger form = row != NULL ? form_of(row) : NULL;

	if (form == NULL && get_rel_relkind(relid) == RELKIND_FOREIGN_TABLE)
		refuse_look_up(table, relid, "is a foreign table, whose changes no trigger sees",
					   "Remove it from its parent, or call bf_table_unfollow().");
	if (form == NULL || form->tgconstrrelid != following->filter)
		refuse_look_up(table, relid, "lacks the triggers that record its changes", rebuild);
	if (form->tgenabled == TRIGGER_DISABLED || form->tgenabled == TRIGGER_FIRES_ON_REPLICA)
		refuse_look_up(table, relid, "has the trigger that records its changes disabled",
					   "Enable the trigger, or call bf_table_rebuild().");
	if (bf_trigger_missed_rows(form->oid) ||
		(form->tgenabled == TRIGGER_FIRES_ON_ORIGIN && !is_on_new_table(row)))
		refuse_look_up(table, relid, "may have gained rows while no trigger recorded them",
					   rebuild);
	check_not_too_new(table, row);
}

/* Return the followed table and its descendants, or raise an error if keys may be missing. */
static List *
check_following(const BfTable *table)
{
	Snapshot snapshot = RegisterSnapshot(GetNonHistoricCatalogSnapshot(TriggerRelationId));
	BfFollowing following;
	List *tables = NIL;
	ListCell *cell;

	if (find_following(RelationGetRelid(table->relation), snapshot, &following))
	{
		if (!is_followed_table(following.table, &following.name, snapshot))
			refuse_look_up(table, following.table, "lacks the triggers that record its changes",
						   "Call bf_table_rebuild().");
		tables = with_descendants(following.table, snapshot);
	}
	foreach (cell, tables)
		check_trigger(table, &following, lfirst_oid(cell), snapshot);
	UnregisterSnapshot(snapshot);
	return tables;
}

/*
 * Relcache callback: forget the checks that involve this relation.  A filter table that follows
 * nothing is forgotten at every invalidation, because a restore can make it follow a column
 * without invalidating the filter table itself.
 */
static void
forget_checks(Datum unused, Oid relid)
{
	HASH_SEQ_STATUS iterator;

	invalidations++;
	hash_seq_init(&iterator, checked_filters);
	for (Checked *checked; (checked = hash_seq_search(&iterator)) != NULL;)
	{
		if (!OidIsValid(relid) || checked->ntables == 0 || relid == checked->filter ||
			bsearch(&relid, checked->tables, checked->ntables, sizeof(Oid), oid_cmp) != NULL)
		{
			pfree(checked->tables);
			hash_search(checked_filters, &checked->filter, HASH_REMOVE, NULL);
		}
	}
}

/* Return what is remembered of a table, or NULL.  It lasts until the catalogs are next read. */
static const Checked *
recall(Oid filter)
{
	if (checked_filters == NULL)
	{
		HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(Checked)};

		checked_filters = hash_create("bloomfilter checks", 8, &control, HASH_ELEM | HASH_BLOBS);
		CacheRegisterRelcacheCallback(forget_checks, (Datum) 0);
	}

	/* Opening the filter table skips invalidations if the transaction already had its lock. */
	AcceptInvalidationMessages();
	return hash_search(checked_filters, &filter, HASH_FIND, NULL);
}

static void
remember(Oid filter, List *tables)
{
	Checked checked = {filter, list_length(tables)};

	checked.tables = MemoryContextAlloc(TopMemoryContext, checked.ntables * sizeof(Oid));
	list_sort(tables, list_oid_cmp);
	for (int i = 0; i < checked.ntables; i++)
		checked.tables[i] = list_nth_oid(tables, i);
	*(Checked *) hash_search(checked_filters, &filter, HASH_ENTER, NULL) = checked;
}

/* Raise an error if an open table follows a column, and may lack some of its keys. */
void
bf_table_require_all_keys(const BfTable *table)
{
	Oid filter = RelationGetRelid(table->relation);
	MemoryContext scratch;
	MemoryContext caller;
	uint64 invalidations_before;
	List *tables;

	if (likely(recall(filter) != NULL))
		return;

	scratch =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter check", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	invalidations_before = invalidations;
	tables = check_following(table);
	if (invalidations == invalidations_before)
		remember(filter, tables);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* Raise an error if a table that is open for clearing or for removals follows a column. */
void
bf_table_require_not_following(const BfTable *table)
{
	const Checked *checked = recall(RelationGetRelid(table->relation));
	BfFollowing following;

	if ((checked == NULL || checked->ntables > 0) &&
		bf_following_find(RelationGetRelid(table->relation), &following))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("cannot take keys out of filter table \"%s\"",
							   RelationGetRelationName(table->relation)),
						errdetail("It follows a column of \"%s\", which may still have them.",
								  get_rel_name(following.table)),
						errhint("Call bf_table_rebuild() to drop the keys that the column no "
								"longer has, or call bf_table_unfollow() first.")));
}
