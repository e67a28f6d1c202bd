/*
 * stored_rows.c
 *		Read every row version that is stored in some of a table's pages.
 *
 * The server's scan for building an index would not do.  It leaves out dead rows, which
 * a query on a standby can see until they are pruned, and the older versions in a HOT
 * chain, whose keys may differ.  And it would raise an error for a row whose TOAST data
 * has gone, which can happen at any moment, since VACUUM holds back no horizon.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/heapam.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "access/toast_internals.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "commands/vacuum.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "pg/index/storage/stored_rows.h"

/* The columns of a TOAST table that we read */
#define CHUNK_ID 1
#define CHUNK_DATA 3

typedef struct Reader
{
	BfFiller *filler;
	Relation table;
	IndexInfo *info;
	EState *estate;
	ExprState *predicate;
	Bitmapset *computed; /* the columns that expressions use, as pull_varattnos() gives them */
	TupleTableSlot *slot;
} Reader;

/*
 * Fetch a value from its TOAST table, without decompressing it.  Returns NULL if any of its
 * chunks have been removed.
 */
static struct varlena *
fetch_if_whole(struct varlena *value)
{
	struct varatt_external pointer;
	struct varlena *result;
	size_t size;
	size_t done = 0;
	Relation toast;
	Relation *indexes;
	int nindexes;
	int valid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple chunk;

	VARATT_EXTERNAL_GET_POINTER(pointer, value);
	size = VARATT_EXTERNAL_GET_EXTSIZE(pointer);
	result = palloc(VARHDRSZ + size);
	if (VARATT_EXTERNAL_IS_COMPRESSED(pointer))
		SET_VARSIZE_COMPRESSED(result, VARHDRSZ + size);
	else
		SET_VARSIZE(result, VARHDRSZ + size);

	toast = table_open(pointer.va_toastrelid, AccessShareLock);
	valid = toast_open_indexes(toast, AccessShareLock, &indexes, &nindexes);
	ScanKeyInit(&key, CHUNK_ID, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(pointer.va_valueid));
	scan = systable_beginscan_ordered(toast, indexes[valid], SnapshotAny, 1, &key);
	while (done <= size && (chunk = systable_getnext_ordered(scan, ForwardScanDirection)) != NULL)
	{
		bool isnull;
		Pointer data = DatumGetPointer(heap_getattr(chunk, CHUNK_DATA, toast->rd_att, &isnull));

		if (done + VARSIZE_ANY_EXHDR(data) <= size)
			memcpy(VARDATA(result) + done, VARDATA_ANY(data), VARSIZE_ANY_EXHDR(data));
		done += VARSIZE_ANY_EXHDR(data);
	}
	systable_endscan_ordered(scan);
	toast_close_indexes(indexes, nindexes, AccessShareLock);
	table_close(toast, AccessShareLock);
	return done == size ? result : NULL;
}

static bool
is_indexed(const IndexInfo *info, AttrNumber column)
{
	for (int i = 0; i < info->ii_NumIndexAttrs; i++)
		if (info->ii_IndexAttrNumbers[i] == column)
			return true;
	return false;
}

/*
 * Replace the slot's TOAST pointers with their values, for the columns that the index will
 * read.  Returns false if a value is gone, which means that the row is dead.
 */
static bool
fetch_toasted_values(const Reader *reader)
{
	TupleTableSlot *slot = reader->slot;
	bool uses_whole_row = bms_is_member(-FirstLowInvalidHeapAttributeNumber, reader->computed);

	for (int i = 0; i < slot->tts_nvalid; i++)
	{
		struct varlena *value = (struct varlena *) DatumGetPointer(slot->tts_values[i]);
		Form_pg_attribute column = TupleDescAttr(slot->tts_tupleDescriptor, i);

		if (slot->tts_isnull[i] || column->attlen != -1 || column->attisdropped ||
			!VARATT_IS_EXTERNAL_ONDISK(value))
			continue;
		if (!uses_whole_row &&
			!bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, reader->computed) &&
			(!is_indexed(reader->info, column->attnum) || bf_is_too_large(slot->tts_values[i])))
			continue;
		if ((value = fetch_if_whole(value)) == NULL)
			return false;
		slot->tts_values[i] = PointerGetDatum(value);
	}
	return true;
}

/* Give the reader an executor state in which no expression has run yet. */
static void
start_executor(Reader *reader)
{
	reader->estate = CreateExecutorState();
	reader->predicate = ExecPrepareQual(reader->info->ii_Predicate, reader->estate);
	reader->info->ii_ExpressionsState = NIL; /* FormIndexDatum() prepares them */
}

static void
read_row(const Reader *reader, HeapTuple row)
{
	ExprContext *context = GetPerTupleExprContext(reader->estate);
	MemoryContext caller_context = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	TupleTableSlot *slot = reader->slot;
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];

	ExecClearTuple(slot);
	heap_deform_tuple(row, slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
	context->ecxt_scantuple = ExecStoreVirtualTuple(slot);
	if ((!HeapTupleHasExternal(row) || fetch_toasted_values(reader)) &&
		ExecQual(reader->predicate, context))
	{
		FormIndexDatum(reader->info, slot, reader->estate, values, nulls);
		bf_fill_with_row(NULL, &row->t_self, values, nulls, true, reader->filler);
	}
	MemoryContextSwitchTo(caller_context);
	ResetExprContext(context);
}

/*
 * Like read_row(), but in a subtransaction, for a row version that is not live.  The index's
 * expressions may fail on it: it may have been updated or deleted before the index was created,
 * or its insert may be about to hit the same error.  If they do fail, its range matches
 * everything until a later refresh finds the version gone.
 */
static void
read_doubtful_row(Reader *reader, HeapTuple row)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	BfFiller *filler = reader->filler;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		read_row(reader, row);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_OPERATOR_INTERVENTION)
			ReThrowError(error);
		FreeErrorData(error);
		bf_ranges_add(&filler->draft.overflowed,
					  bf_range_of(&filler->group, ItemPointerGetBlockNumber(&row->t_self)));
		filler->has_keys = true;

		/* A function that failed may have cached state that the rollback has freed. */
		MemoryContextSwitchTo(context);
		CurrentResourceOwner = owner;
		FreeExecutorState(reader->estate);
		start_executor(reader);
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
}

/*
 * Add the rows of one table page to the filler.  The pin keeps them in place after the
 * buffer is unlocked.
 *
 * An aborted insert is left out: no snapshot can see it, and what aborted it may have been
 * an error in one of the index's expressions.
 */
static void
read_page(Reader *reader, BlockNumber block, BufferAccessStrategy strategy)
{
	Buffer buffer = ReadBufferExtended(reader->table, MAIN_FORKNUM, block, RBM_NORMAL, strategy);
	Page page = BufferGetPage(buffer);
	HeapTupleData rows[MaxHeapTuplesPerPage];
	bool is_live[MaxHeapTuplesPerPage];
	bool has_expressions = reader->info->ii_Expressions != NIL || reader->info->ii_Predicate != NIL;
	int nrows = 0;
	OffsetNumber last;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	last = PageGetMaxOffsetNumber(page);
	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		HeapTuple row = &rows[nrows];
		TransactionId dead_after;
		HTSV_Result status;

		if (!ItemIdIsNormal(item))
			continue;
		row->t_data = (HeapTupleHeader) PageGetItem(page, item);
		row->t_len = ItemIdGetLength(item);
		row->t_tableOid = RelationGetRelid(reader->table);
		ItemPointerSet(&row->t_self, block, offset);
		status = HeapTupleSatisfiesVacuumHorizon(row, buffer, &dead_after);
		is_live[nrows] = status == HEAPTUPLE_LIVE;
		nrows += status != HEAPTUPLE_DEAD;
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);

	for (int i = 0; i < nrows; i++)
	{
		if (is_live[i] || !has_expressions)
			read_row(reader, &rows[i]);
		else
			read_doubtful_row(reader, &rows[i]);
	}
	ReleaseBuffer(buffer);
}

/*
 * Add to a filler the row versions that are stored in these ranges of its group, visible or
 * not.  It skips aborted inserts, rows whose TOAST data is gone, and rows that fail the
 * index's predicate.
 *
 * The table's length is read here, so every row that was written before the call is covered.
 */
void
bf_fill_with_stored_rows(BfFiller *filler, Relation table, Relation index, BfRanges ranges,
						 BufferAccessStrategy strategy)
{
	Reader reader = {filler, table};
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter rows", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(context);
	BlockNumber nblocks = RelationGetNumberOfBlocks(table);

	reader.info = BuildIndexInfo(index);
	start_executor(&reader);
	reader.slot = MakeSingleTupleTableSlot(RelationGetDescr(table), &TTSOpsVirtual);
	pull_varattnos((Node *) list_make2(reader.info->ii_Expressions, reader.info->ii_Predicate), 1,
				   &reader.computed);

	for (unsigned range = 0; range < filler->group.shape.nranges; range++)
	{
		if (!bf_ranges_have(ranges, range))
			continue;
		for (BlockNumber block = bf_range_start(&filler->group, range, nblocks);
			 block < bf_range_end(&filler->group, range, nblocks); block++)
		{
			bf_vacuum_delay_point();
			read_page(&reader, block, strategy);
		}
	}
	ExecDropSingleTupleTableSlot(reader.slot);
	FreeExecutorState(reader.estate);
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(context);
}
