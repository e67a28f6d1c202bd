/*
 * column.c
 *		Hash the values of a followed column.
 *
 * Plain and counting tables hash a key in the same way, whatever their size.  So this
 * needs nothing from the filter table, and a trigger does not have to read it.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/tableam.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "core/table/forgetting.h"
#include "core/table/segments.h"
#include "pg/follow/column.h"

/*
 * Prepare to hash the values of a table's column.  Raises an error if they cannot be keys.
 * "context" must outlive the BfColumn.
 */
void
bf_column_init(BfColumn *column, Relation relation, AttrNumber number, MemoryContext context)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), number - 1);

	Assert(bf_table_plain.scheme->keys.hash == bf_table_counting.scheme->keys.hash);
	if (attribute->attgenerated != '\0' && attribute->attgenerated != ATTRIBUTE_GENERATED_STORED)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot follow column \"%s\"", NameStr(attribute->attname)),
				 errdetail("It is a virtual generated column, which triggers cannot read.")));

	column->number = number;
	column->keys = (BfHeader){.scheme = bf_table_plain.scheme};
	bf_hasher_init(&column->hasher, attribute->atttypid, attribute->attcollation, context);
	bf_hasher_require_suits(&column->hasher, &column->keys);
	if (column->hasher.reader.type != BF_KEY_ROW)
		bf_hasher_adopt_kind(&column->hasher, &column->keys, (Datum) 0);
}

/* Hash the column's value in a row, or return false if it is NULL. */
bool
bf_column_hash(BfColumn *column, TupleTableSlot *row, BfShortHash *hash)
{
	bool isnull;
	Datum value = slot_getattr(row, column->number, &isnull);
	BfHash whole;

	if (isnull)
		return false;
	bf_hash_keys_to_add(&column->hasher, &column->keys, &value, 1, &whole);
	*hash = bf_shorten(&whole);
	return true;
}

/*
 * Call "callback" with the hash of each value in the column that is not NULL.  This reads
 * one table, not its partitions, with the latest snapshot and without row-level security.
 * The caller's lock must keep out other writers.
 */
void
bf_column_scan(BfColumn *column, Relation relation, BfColumnCallback callback, void *state)
{
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter column", ALLOCSET_DEFAULT_SIZES);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	TupleTableSlot *row = table_slot_create(relation, NULL);
	TableScanDesc scan = table_beginscan(relation, snapshot, 0, NULL);

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		MemoryContext caller = MemoryContextSwitchTo(row_context);
		BfShortHash hash;
		bool has_key;

		CHECK_FOR_INTERRUPTS();
		has_key = bf_column_hash(column, row, &hash);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(row_context);
		if (has_key)
			callback(state, column, hash);
	}
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(row);
	UnregisterSnapshot(snapshot);
	MemoryContextDelete(row_context);
}
