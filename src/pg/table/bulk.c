/*
 * bulk.c
 *		Add and remove any number of keys, in one ordered pass over a filter table.
 *
 * The keys are sorted by their row, within work_mem, and each row's additions and
 * removals are made together.  Keys that find their row full are sorted again for
 * the next layer.  So rows are written in order of id, as by every other call.
 *
 * Within a row the order is unrelated to the keys' bits.  Otherwise the keys that
 * come first, and fit, would crowd into a few of the row's blocks.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "pg/table/bulk.h"
#include "pg/table/change_log.h"

/* A row that has more keys than this waiting is written more than once. */
#define GROUP_SIZE 4096

/* The columns of what is sorted.  The first two are the sort key. */
enum
{
	COLUMN_ROW_ID,
	COLUMN_ORDER,
	COLUMN_LOW,
	COLUMN_HIGH,
	COLUMN_COPIES,
	NCOLUMNS
};

/* Keys that wait to be added to one row, or to be removed from it. */
typedef struct KeyGroup
{
	BfTableAction action;
	BfRequest *requests;
	size_t n;
} KeyGroup;

struct BfBulkWrite
{
	BfTable *table;
	bool keeps_copies;
	uint32 layer;		  /* that the sort is for */
	Tuplesortstate *sort; /* NULL until it has a key */
	size_t nkeys;		  /* copies put in the sort, up to GROUP_SIZE */
	TupleTableSlot *input;
	TupleTableSlot *output;
	int64 *answers;
};

/* Start a pass over a table that is open for writing. */
BfBulkWrite *
bf_bulk_begin(BfTable *table)
{
	BfBulkWrite *bulk = palloc(sizeof(BfBulkWrite));
	TupleDesc descriptor = CreateTemplateTupleDesc(NCOLUMNS);

	Assert(table->use != BF_TABLE_READ);
	for (int i = 1; i <= NCOLUMNS; i++)
		TupleDescInitBuiltinEntry(descriptor, (AttrNumber) i, "", INT8OID, -1, 0);
	TupleDescFinalize(descriptor);
	*bulk = (BfBulkWrite){.table = table,
						  .keeps_copies = bf_meta_has_action(&table->meta, BF_ACTION_REMOVE),
						  .layer = 1,
						  .input = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual),
						  .output = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple)};
	return bulk;
}

static Tuplesortstate *
begin_sort(TupleDesc descriptor)
{
	AttrNumber columns[] = {COLUMN_ROW_ID + 1, COLUMN_ORDER + 1};
	Oid operators[] = {Int8LessOperator, Int8LessOperator};
	Oid collations[] = {InvalidOid, InvalidOid};
	bool nulls_first[] = {false, false};

	return tuplesort_begin_heap(descriptor, lengthof(columns), columns, operators, collations,
								nulls_first, work_mem, NULL, TUPLESORT_NONE);
}

/*
 * Ask for copies of a key to be added, or removed if the number is negative.  A
 * table that cannot remove keys ignores removals.  Call this in the memory context
 * of bf_bulk_begin().
 */
void
bf_bulk_put(BfBulkWrite *bulk, BfShortHash hash, int64 copies)
{
	const BfTableMeta *meta = &bulk->table->meta;
	TupleTableSlot *slot = bulk->input;
	BfRequest request = {.hash = hash};

	if (copies < 0 && !bulk->keeps_copies)
		return;
	if (bulk->layer > meta->header.nlayers)
		bf_table_refuse_growth(bulk->table);
	if (bulk->sort == NULL)
		bulk->sort = begin_sort(slot->tts_tupleDescriptor);
	meta->type->locate(meta, bulk->layer, &request);

	ExecClearTuple(slot);
	slot->tts_values[COLUMN_ROW_ID] = Int64GetDatum(request.row_id);
	slot->tts_values[COLUMN_ORDER] = Int64GetDatum(bf_neutral_order(hash));
	slot->tts_values[COLUMN_LOW] = UInt64GetDatum(hash.low);
	slot->tts_values[COLUMN_HIGH] = UInt64GetDatum(hash.high);
	slot->tts_values[COLUMN_COPIES] = Int64GetDatum(copies);
	memset(slot->tts_isnull, false, NCOLUMNS * sizeof(bool));
	tuplesort_puttupleslot(bulk->sort, ExecStoreVirtualTuple(slot));
	bulk->nkeys = Min(bulk->nkeys + (size_t) (copies < 0 ? -copies : copies), GROUP_SIZE);
}

/*
 * Write a group of keys to their row, and queue those that find it full for the next layer.
 * bulk->layer is already that next layer, so the group's own is bulk->layer - 1.
 */
static void
write_group(BfBulkWrite *bulk, KeyGroup *group)
{
	size_t overflowed;

	if (group->n == 0)
		return;
	overflowed = bf_table_visit_layer(bulk->table, bulk->layer - 1, group->action, group->requests,
									  group->n, bulk->answers);
	for (size_t i = 0; i < overflowed; i++)
		bf_bulk_put(bulk, group->requests[i].hash, 1);
	group->n = 0;
}

static void
join_group(BfBulkWrite *bulk, KeyGroup *group, BfShortHash hash, int64 copies)
{
	for (int64 i = bulk->keeps_copies ? copies : Min(copies, 1); i > 0; i--)
	{
		if (group->n == GROUP_SIZE)
			write_group(bulk, group);
		group->requests[group->n] = (BfRequest){.hash = hash, .key = (uint32) group->n};
		group->n++;
	}
}

/* Fetch the next key of a sort and its copies.  At the end, the row's id is BF_META_ID. */
static BfRequest
next_key(BfBulkWrite *bulk, Tuplesortstate *sort, int64 *copies)
{
	const Datum *values = bulk->output->tts_values;

	CHECK_FOR_INTERRUPTS();
	*copies = 0;
	if (!tuplesort_gettupleslot(sort, true, false, bulk->output, NULL))
		return (BfRequest){.row_id = BF_META_ID};
	slot_getallattrs(bulk->output);
	*copies = DatumGetInt64(values[COLUMN_COPIES]);
	return (BfRequest){
		.row_id = DatumGetInt64(values[COLUMN_ROW_ID]),
		.hash = {DatumGetUInt64(values[COLUMN_LOW]), DatumGetUInt64(values[COLUMN_HIGH])}};
}

static void
write_layer(BfBulkWrite *bulk, KeyGroup *additions, KeyGroup *removals)
{
	Tuplesortstate *sort = bulk->sort;
	BfRequest next;
	int64 copies;

	bulk->sort = NULL;
	bulk->layer++;
	tuplesort_performsort(sort);
	next = next_key(bulk, sort, &copies);
	while (next.row_id != BF_META_ID)
	{
		BfRequest key = next;
		int64 net = 0;

		/* Equal keys are neighbours, so an addition and a removal cancel here. */
		for (; next.row_id == key.row_id && bf_same_hash(next.hash, key.hash);
			 next = next_key(bulk, sort, &copies))
			net += copies;
		join_group(bulk, net > 0 ? additions : removals, key.hash, net > 0 ? net : -net);

		if (next.row_id != key.row_id)
		{
			Assert(next.row_id > key.row_id || next.row_id == BF_META_ID);
			write_group(bulk, additions);
			write_group(bulk, removals);
		}
	}
	tuplesort_end(sort);
}

/* Write the keys given to bf_bulk_put().  If there are any, the table must have a kind of key. */
void
bf_bulk_finish(BfBulkWrite *bulk)
{
	KeyGroup additions = {BF_ACTION_ADD, palloc(bulk->nkeys * sizeof(BfRequest))};
	KeyGroup removals = {BF_ACTION_REMOVE, palloc(bulk->nkeys * sizeof(BfRequest))};

	bulk->answers = palloc(bulk->nkeys * sizeof(int64));
	while (bulk->sort != NULL)
		write_layer(bulk, &additions, &removals);
	ExecDropSingleTupleTableSlot(bulk->input);
	ExecDropSingleTupleTableSlot(bulk->output);
	pfree(additions.requests);
	pfree(removals.requests);
	pfree(bulk->answers);
	pfree(bulk);
}
