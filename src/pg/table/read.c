/*
 * read.c
 *		Read the metadata and the rows of a filter table that is open.
 *
 * Rows are read straight from the primary key, as a query for each would cost
 * more than all the rest of a look-up.
 *
 * Every read has an MVCC snapshot.  Without one, a scan that runs beside an
 * update can miss both versions of the row, and the row's keys would seem absent.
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
#include "utils/timestamp.h"

#include "core/table/forgetting.h"
#include "core/table/row.h"
#include "pg/base/errors.h"
#include "pg/base/varlena.h"
#include "pg/table/table.h"

/* Raise an error that says why a relation is no filter table. */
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

/* Raise an error from the core, naming the table. */
void
bf_table_raise(const BfTable *table, BfError *error)
{
	size_t len = strlen(error->message);

	snprintf(error->message + len, sizeof(error->message) - len, ": \"%s\"",
			 RelationGetRelationName(table->relation));
	bf_raise(error);
}

/*
 * Register the snapshot to read rows with.  A look-up sees what its query sees.  A writer sees
 * what a new statement would, which under READ COMMITTED includes whatever it has just waited
 * for.  The caller must unregister the result.
 */
static Snapshot
register_snapshot(const BfTable *table)
{
	return RegisterSnapshot(table->use == BF_TABLE_READ ? GetActiveSnapshot() :
														  GetTransactionSnapshot());
}

/*
 * Register a snapshot of all that has been committed by now.  GetLatestSnapshot() is an error
 * during a parallel query, whose leader may do look-ups.  A catalog snapshot does as well, since
 * the server takes a new one each time for a table that it does not cache.
 */
static Snapshot
register_latest_snapshot(const BfTable *table)
{
	return RegisterSnapshot(GetNonHistoricCatalogSnapshot(RelationGetRelid(table->relation)));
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

static BfRowVersion
version_of(const BfTable *table, HeapTuple tuple)
{
	return (BfRowVersion){copy_data(table, tuple), tuple->t_self,
						  HeapTupleHeaderGetXmin(tuple->t_data),
						  (tuple->t_data->t_infomask & HEAP_XMAX_INVALID) == 0};
}

static BfRowVersion
fetch(const BfTable *table, int64 id, Snapshot snapshot)
{
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	BfRowVersion version = {NULL};

	Assert(IsMVCCSnapshot(snapshot) && snapshot->regd_count > 0);
	ScanKeyInit(&key, table->id_column, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(id));
	scan = systable_beginscan(table->relation, table->primary_key, true, snapshot, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		version = version_of(table, tuple);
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
 * Raise a serialization failure if another transaction has committed metadata that our snapshot
 * cannot see.  A query locks its tables before it takes its snapshot, but we lock the filter
 * table only when we are called.  If it was rewritten, reloaded or created in between, the
 * snapshot sees none of its rows, though a retry would.
 */
static void
check_not_rewritten(const BfTable *table)
{
	Snapshot snapshot = register_latest_snapshot(table);
	BfRowVersion latest = fetch(table, BF_META_ID, snapshot);

	UnregisterSnapshot(snapshot);
	if (latest.data != NULL && !TransactionIdIsCurrentTransactionId(latest.xmin))
		fail_to_serialize(table, "rewrite");
}

/* Decode the row of metadata, or raise an error that says what is wrong with it. */
static void
decode_meta(const BfTable *table, const bytea *data, BfTableMeta *meta)
{
	BfError error;

	if (data == NULL || !bf_meta_is_ours((uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ))
		bf_table_refuse(table, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
						"It has no row of filter metadata that this transaction can see.");
	if (!bf_meta_read(meta, (uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ, &error))
		bf_table_raise(table, &error);
}

static BfRowVersion
fetch_meta(const BfTable *table, Snapshot snapshot, BfTableMeta *meta)
{
	BfRowVersion version = fetch(table, BF_META_ID, snapshot);

	if (version.data == NULL)
		check_not_rewritten(table);
	decode_meta(table, version.data, meta);
	return version;
}

/* Read the metadata as last committed, or return false if the table has no such row. */
bool
bf_table_read_latest_meta(BfTable *table)
{
	Snapshot snapshot = register_latest_snapshot(table);
	const bytea *data = fetch(table, BF_META_ID, snapshot).data;

	UnregisterSnapshot(snapshot);
	if (data != NULL)
		decode_meta(table, data, &table->meta);
	return data != NULL;
}

/* Read the metadata into the table, or return false if it is missing or damaged. */
bool
bf_table_try_read_meta(BfTable *table)
{
	Snapshot snapshot = register_snapshot(table);
	const bytea *data;
	BfError error;

	table->meta_version = fetch(table, BF_META_ID, snapshot);
	UnregisterSnapshot(snapshot);
	data = table->meta_version.data;
	return data != NULL && bf_meta_is_ours((uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ) &&
		   bf_meta_read(&table->meta, (uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ, &error);
}

/* The same, with an error that says what is wrong. */
void
bf_table_read_meta(BfTable *table)
{
	Snapshot snapshot = register_snapshot(table);

	table->meta_version = fetch_meta(table, snapshot, &table->meta);
	UnregisterSnapshot(snapshot);
}

/*
 * Raise a serialization failure if the table was cleared after the transaction's snapshot.
 * An add would otherwise find its key in a row that is gone, and write nothing.
 */
void
bf_table_check_not_cleared(const BfTable *table)
{
	Snapshot snapshot = register_latest_snapshot(table);
	BfTableMeta latest;

	fetch_meta(table, snapshot, &latest);
	UnregisterSnapshot(snapshot);
	if (latest.generation != table->meta.generation)
		fail_to_serialize(table, "clear");
}

/*
 * Raise a serialization failure if the table has a row that the transaction's snapshot does
 * not show as it is now.  The caller's lock must keep out other writers.
 */
void
bf_table_check_rows_current(const BfTable *table)
{
	Snapshot snapshot = register_latest_snapshot(table);
	SysScanDesc scan =
		systable_beginscan(table->relation, table->primary_key, true, snapshot, 0, NULL);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		TransactionId xmin = HeapTupleHeaderGetXmin(tuple->t_data);

		CHECK_FOR_INTERRUPTS();
		if (!TransactionIdIsCurrentTransactionId(xmin) &&
			XidInMVCCSnapshot(xmin, GetTransactionSnapshot()))
			fail_to_serialize(table, "update");
	}
	systable_endscan(scan);
	UnregisterSnapshot(snapshot);
}

static BfRow
checked_row(const BfTable *table, const BfTableMeta *meta, int64 id, bytea *data)
{
	BfRow row = {id, (uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ};
	BfError error;

	if (!bf_row_check(meta, &row, &error))
		bf_table_raise(table, &error);
	return row;
}

/*
 * Fetch and check a row as last committed, or return NULL if there is none.  The table may have
 * been cleared since our snapshot, so the row may need checking against newer metadata.
 */
static bytea *
fetch_latest(const BfTable *table, int64 id, BfRow *row)
{
	Snapshot snapshot = register_latest_snapshot(table);
	bytea *data = fetch(table, id, snapshot).data;
	BfTableMeta meta;
	BfError error;

	if (data != NULL)
	{
		*row = (BfRow){id, (uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ};
		if (!bf_row_check(&table->meta, row, &error))
		{
			fetch_meta(table, snapshot, &meta);
			*row = checked_row(table, &meta, id, data);
			if (!bf_meta_same_expiring_plan(&meta, &table->meta))
				fail_to_serialize(table, "rewrite");
		}
	}
	UnregisterSnapshot(snapshot);
	return data;
}

/*
 * Check a row, and make it ready for use.  This may replace the version's data.
 *
 * In an expiring table, a reader's snapshot can be much older than its clock, so a key that
 * seems to have expired may have been renewed in time.  So if the row has a later version, the
 * keys get their expiry times from that version.  The clock must have been read before the row
 * was, or a renewal could fall between the two.  A writer needs none of this, since its write
 * fails if there is a later version.
 */
static BfRow
usable_row(const BfTable *table, int64 id, BfRowVersion *version)
{
	BfRow row = checked_row(table, &table->meta, id, version->data);
	BfRow latest;
	bytea *latest_data;
	BfError error;

	if (table->meta.lifetime == 0 || table->use != BF_TABLE_READ || !version->touched ||
		(latest_data = fetch_latest(table, id, &latest)) == NULL)
		return row;

	if (!bf_row_take_renewals(&table->meta, &row, &latest, bf_resize_value, &error))
		bf_table_raise(table, &error);
	pfree(latest_data);
	pfree(version->data);
	version->data = (bytea *) DatumGetPointer(bf_finish_value(row.data, row.size));
	return row;
}

/*
 * Read and check one row; row->data is NULL if there is none.  Returns the version that was read,
 * which the caller needs in order to replace or delete the row.
 */
BfRowVersion
bf_table_read_row(const BfTable *table, int64 id, BfRow *row)
{
	Snapshot snapshot = register_snapshot(table);
	BfRowVersion version = table->hides_rows ? (BfRowVersion){NULL} : fetch(table, id, snapshot);

	Assert(id != BF_META_ID);
	UnregisterSnapshot(snapshot);
	*row = version.data != NULL ? usable_row(table, id, &version) : (BfRow){.id = id};
	return version;
}

static const BfRow *
next_row(BfRowReader *reader)
{
	BfRowScan *scan = (BfRowScan *) reader;
	const BfTable *table = scan->table;
	HeapTuple tuple;

	Assert(IsMVCCSnapshot(scan->snapshot));
	CHECK_FOR_INTERRUPTS();
	if (table->hides_rows)
		return NULL;
	if (scan->scan == NULL)
		scan->scan =
			systable_beginscan_ordered(table->relation, scan->index, scan->snapshot, 0, NULL);

	while (HeapTupleIsValid(tuple = systable_getnext_ordered(scan->scan, scan->direction)))
	{
		bool isnull;
		int64 id = DatumGetInt64(
			heap_getattr(tuple, table->id_column, RelationGetDescr(table->relation), &isnull));

		if (id == BF_META_ID)
			continue;
		if (scan->version.data != NULL)
			pfree(scan->version.data);
		scan->version = version_of(table, tuple);
		scan->row = usable_row(table, id, &scan->version);
		return &scan->row;
	}
	systable_endscan_ordered(scan->scan);
	scan->scan = NULL;
	return NULL;
}

/*
 * Start a scan.  Rows come in order of id, so that floating-point sums over them are
 * repeatable.  Every pass of one scan has the same snapshot and the same reading of the clock.
 */
void
bf_table_begin_scan(BfRowScan *scan, const BfTable *table, ScanDirection direction)
{
	*scan = (BfRowScan){.reader = {next_row, GetCurrentTimestamp()},
						.table = table,
						.direction = direction,
						.snapshot = register_snapshot(table),
						.index = index_open(table->primary_key, AccessShareLock)};
}

/* End a scan, whether or not it has reached the last row. */
void
bf_table_end_scan(BfRowScan *scan)
{
	if (scan->scan != NULL)
		systable_endscan_ordered(scan->scan);
	index_close(scan->index, NoLock);
	UnregisterSnapshot(scan->snapshot);
}

/* Describe the stored rows as a whole, and check each of them on the way. */
BfSummary
bf_table_summarize(const BfTable *table)
{
	BfRowScan scan;
	BfSummary summary;
	BfError error;

	bf_table_begin_scan(&scan, table, ForwardScanDirection);
	if (!table->meta.type->summarize(&table->meta, &scan.reader, &summary, &error))
		bf_table_raise(table, &error);
	bf_table_end_scan(&scan);
	summary.bytes += bf_meta_size(&table->meta);
	return summary;
}
