/*
 * read.c
 *		Read the metadata and the segments of a filter table that is open.
 *
 * Rows are read straight from the primary key, as a query for each would cost
 * more than all the rest of a look-up.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/base/errors.h"
#include "pg/base/varlena.h"
#include "pg/table/table.h"

void
bf_table_refuse(const BfTable *table, int sqlstate, const char *detail)
{
	ereport(ERROR, (errcode(sqlstate),
					errmsg("\"%s\" cannot be used as a filter table",
						   RelationGetRelationName(table->relation)),
					errdetail_internal("%s", detail),
					sqlstate == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE ?
						errhint("Make filter tables with bf_table_create(), and empty them only "
								"with bf_table_clear().") :
						0));
}

static __attribute__((noreturn)) void
raise_for_table(const BfTable *table, BfError *error)
{
	size_t len = strlen(error->message);

	snprintf(error->message + len, sizeof(error->message) - len, ": \"%s\"",
			 RelationGetRelationName(table->relation));
	bf_raise(error);
}

/*
 * A look-up sees what its query sees.  A writer sees what a new statement
 * would, which under READ COMMITTED includes whatever it has just waited for.
 * The caller must unregister the result.
 */
static Snapshot
register_snapshot(const BfTable *table)
{
	return RegisterSnapshot(table->use == BF_TABLE_READ ? GetActiveSnapshot() :
														  GetTransactionSnapshot());
}

/* A copy of a row's data.  NULL reads as no bytes, which is never valid. */
static bytea *
copy_data(const BfTable *table, HeapTuple tuple)
{
	bool isnull;
	Datum data =
		heap_getattr(tuple, table->data_column, RelationGetDescr(table->relation), &isnull);

	return isnull ? bf_new_bytea(0) : DatumGetByteaPCopy(data);
}

/* An MVCC snapshot must be registered. */
static BfRowVersion
fetch(const BfTable *table, int64 id, Snapshot snapshot)
{
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	BfRowVersion version = {NULL};

	ScanKeyInit(&key, table->id_column, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(id));
	scan = systable_beginscan(table->relation, table->primary_key, true, snapshot, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		version = (BfRowVersion){copy_data(table, tuple), tuple->t_self,
								 HeapTupleHeaderGetXmin(tuple->t_data)};
	systable_endscan(scan);
	return version;
}

static __attribute__((noreturn)) void
fail_to_serialize(const BfTable *table, const char *change)
{
	ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
					errmsg("could not serialize access due to concurrent %s of filter table \"%s\"",
						   change, RelationGetRelationName(table->relation)),
					errhint("The transaction might succeed if retried.")));
}

/*
 * A query locks its tables before it takes its snapshot, but we are called too
 * late for that.  If another transaction has rewritten, reloaded or created the
 * table in between, the snapshot sees none of its rows, though a retry would.
 */
static void
check_not_rewritten(const BfTable *table)
{
	BfRowVersion latest = fetch(table, BF_META_ID, SnapshotSelf);

	if (latest.data != NULL && !TransactionIdIsCurrentTransactionId(latest.xmin))
		fail_to_serialize(table, "rewrite");
}

static BfRowVersion
fetch_meta(const BfTable *table, Snapshot snapshot, BfTableMeta *meta)
{
	BfRowVersion version = fetch(table, BF_META_ID, snapshot);
	const bytea *data = version.data;
	BfError error;

	if (data == NULL)
		check_not_rewritten(table);
	if (data == NULL || !bf_meta_is_ours((uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ))
		bf_table_refuse(table, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
						"It has no row of filter metadata that this transaction can see.");
	if (!bf_meta_read(meta, (uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ, &error))
		raise_for_table(table, &error);
	return version;
}

void
bf_table_read_meta(BfTable *table)
{
	Snapshot snapshot = register_snapshot(table);

	table->meta_version = fetch_meta(table, snapshot, &table->meta);
	UnregisterSnapshot(snapshot);
}

/* A snapshot from before a clear would find keys present that no longer are. */
void
bf_table_check_not_cleared(const BfTable *table)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	BfTableMeta latest;

	fetch_meta(table, snapshot, &latest);
	UnregisterSnapshot(snapshot);
	if (latest.generation != table->meta.generation)
		fail_to_serialize(table, "clear");
}

static void
decode_segment(const BfTable *table, int64 id, const bytea *data, BfSegment *segment)
{
	BfError error;

	if (!bf_segment_read(segment, &table->meta, id, (const uint8_t *) VARDATA(data),
						 VARSIZE(data) - VARHDRSZ, &error))
		raise_for_table(table, &error);
}

/* A segment that has no row yet has no keys. */
BfRowVersion
bf_table_read_segment(BfTable *table, int64 id, BfSegment *segment)
{
	Snapshot snapshot = register_snapshot(table);
	BfRowVersion version = fetch(table, id, snapshot);

	UnregisterSnapshot(snapshot);
	if (version.data != NULL)
		decode_segment(table, id, version.data, segment);
	else
		*segment = (BfSegment){.id = id};
	return version;
}

/* Validate up to limit rows, from one end of the table, and show them to the visitor if any. */
static void
scan_rows(BfTable *table, ScanDirection direction, uint64 limit, BfSegmentVisitor visitor,
		  void *arg)
{
	Snapshot snapshot = register_snapshot(table);
	Relation index = index_open(table->primary_key, AccessShareLock);
	SysScanDesc scan = systable_beginscan_ordered(table->relation, index, snapshot, 0, NULL);
	HeapTuple tuple;

	while (limit > 0 && HeapTupleIsValid(tuple = systable_getnext_ordered(scan, direction)))
	{
		bool isnull;
		int64 id = DatumGetInt64(
			heap_getattr(tuple, table->id_column, RelationGetDescr(table->relation), &isnull));
		bytea *data;
		BfSegment segment;

		CHECK_FOR_INTERRUPTS();
		if (id == BF_META_ID)
			continue;
		data = copy_data(table, tuple);
		decode_segment(table, id, data, &segment);
		pfree(data);
		if (visitor != NULL)
			visitor(&segment, arg);
		limit--;
	}
	systable_endscan_ordered(scan);
	index_close(index, NoLock);
	UnregisterSnapshot(snapshot);
}

/* In order of id, so that sums over the rows do not depend on where they lie. */
void
bf_table_visit_segments(BfTable *table, BfSegmentVisitor visitor, void *arg)
{
	scan_rows(table, ForwardScanDirection, PG_UINT64_MAX, visitor, arg);
}

/*
 * Rows that were loaded from another filter table fail their checksums.  But
 * under the wrong metadata a key may never be led to one of them, and would
 * just seem absent.  Reading every row would cost too much, so read the first
 * and the last.
 *
 * A writer must have settled the kind of key, or a concurrent first add could
 * outdate its metadata.
 */
void
bf_table_check_ends(BfTable *table)
{
	scan_rows(table, ForwardScanDirection, 1, NULL, NULL);
	scan_rows(table, BackwardScanDirection, 1, NULL, NULL);
}
