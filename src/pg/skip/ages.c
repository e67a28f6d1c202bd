/*
 * ages.c
 *		Tell whether a table's constraints hold for the rows that the current snapshot sees.
 *
 * A new constraint is checked against the latest rows.  An older snapshot can still see rows
 * that were deleted before that, and that break it.  So a constraint is relied on only if the
 * snapshot also sees the transaction that last wrote its row in the catalogs.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/skip/ages.h"

/*
 * Does the active snapshot see the transaction that wrote this catalog row?  If that is our own
 * transaction, and it keeps one snapshot throughout, the row counts as too new.
 */
static bool
row_predates_snapshot(HeapTuple row)
{
	TransactionId writer = HeapTupleHeaderGetXmin(row->t_data);

	if (TransactionIdIsCurrentTransactionId(writer))
		return !IsolationUsesXactSnapshot();
	return !XidInMVCCSnapshot(writer, GetActiveSnapshot());
}

/*
 * Is a table's pg_class row, which holds its partition bounds, older than the snapshot?
 * Returns false if the row is gone, as when a sibling partition has just been dropped.
 */
static bool
table_predates_snapshot(Oid table)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
	bool result = HeapTupleIsValid(row) && row_predates_snapshot(row);

	if (HeapTupleIsValid(row))
		ReleaseSysCache(row);
	return result;
}

/*
 * Are a partition's bounds, at every level, older than the active snapshot?  "parents" lists
 * the tables above it, as far as the one that the query names.  A default partition's bounds
 * are made of those of its siblings.
 */
bool
bf_bounds_predate_snapshot(Oid table, const List *parents)
{
	ListCell *parent;
	ListCell *sibling;

	if (get_rel_relispartition(llast_oid(parents)))
		parents = list_concat_copy(parents, get_partition_ancestors(llast_oid(parents)));
	foreach (parent, parents)
	{
		if (!table_predates_snapshot(table))
			return false;
		if (get_default_partition_oid(lfirst_oid(parent)) == table)
			foreach (sibling, find_inheritance_children(lfirst_oid(parent), NoLock))
				if (!table_predates_snapshot(lfirst_oid(sibling)))
					return false;
		table = lfirst_oid(parent);
	}
	return true;
}

/* Are all of a table's CHECK constraints older than the active snapshot? */
bool
bf_checks_predate_snapshot(Oid table)
{
	Relation constraints = table_open(ConstraintRelationId, AccessShareLock);
	bool result = true;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, Anum_pg_constraint_conrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	scan = systable_beginscan(constraints, ConstraintRelidTypidNameIndexId, true, NULL, 1, &key);
	while (result && HeapTupleIsValid(row = systable_getnext(scan)))
		result = ((Form_pg_constraint) GETSTRUCT(row))->contype != CONSTRAINT_CHECK ||
				 row_predates_snapshot(row);
	systable_endscan(scan);
	table_close(constraints, AccessShareLock);
	return result;
}
