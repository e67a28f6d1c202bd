/*
 * read.c
 *		Read the metadata and the rows of a filter table that is open.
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
#include "utils/timestamp.h"

#include "core/table/row.h"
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
								 HeapTupleHeaderGetXmin(tuple->t_data),
								 (tuple->t_data->t_infomask & HEAP_XMAX_INVALID) == 0};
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
		bf_table_raise(table, &error);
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

static BfRow
checked_row(const BfTable *table, int64 id, bytea *data)
{
	BfRow row = {id, (uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ};
	BfError error;

	if (!bf_row_check(&table->meta, &row, &error))
		bf_table_raise(table, &error);
	return row;
}

BfRowVersion
bf_table_read_row(const BfTable *table, int64 id, BfRow *row)
{
	Snapshot snapshot = register_snapshot(table);
	BfRowVersion version = fetch(table, id, snapshot);

	UnregisterSnapshot(snapshot);
	*row = version.data != NULL ? checked_row(table, id, version.data) : (BfRow){.id = id};
	return version;
}

/* The row as last committed, whatever our snapshot.  False if it was deleted or cleared. */
bool
bf_table_read_latest_row(const BfTable *table, int64 id, BfRow *row)
{
	bytea *data = fetch(table, id, SnapshotSelf).data;
	BfError error;

	if (data == NULL)
		return false;
	*row = (BfRow){id, (uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ};
	return bf_row_check(&table->meta, row, &error);
}

static const BfRow *
next_row(BfRowSource *source)
{
	BfRowScan *scan = (BfRowScan *) source;
	const BfTable *table = scan->table;
	HeapTuple tuple;

	CHECK_FOR_INTERRUPTS();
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
		if (scan->data != NULL)
			pfree(scan->data);
		scan->data = copy_data(table, tuple);
		scan->row = checked_row(table, id, scan->data);
		return &scan->row;
	}
	systable_endscan_ordered(scan->scan);
	scan->scan = NULL;
	return NULL;
}

/*
 * Rows come in order of id, so that sums over them do not depend on where they
 * lie.  Every pass of one scan sees the same rows, at the same time.  A
 * transaction's own snapshot misses later renewals, so its keys do not age.
 */
void
bf_table_begin_scan(BfRowScan *scan, const BfTable *table, ScanDirection direction)
{
	TimestampTz now =
		IsolationUsesXactSnapshot() ? GetCurrentTransactionStartTimestamp() : GetCurrentTimestamp();

	*scan = (BfRowScan){.source = {next_row, now},
						.table = table,
						.direction = direction,
						.snapshot = register_snapshot(table),
						.index = index_open(table->primary_key, AccessShareLock)};
}

void
bf_table_end_scan(BfRowScan *scan)
{
	if (scan->scan != NULL)
		systable_endscan_ordered(scan->scan);
	index_close(scan->index, NoLock);
	UnregisterSnapshot(scan->snapshot);
}
