/*
 * keys.c
 *		Add keys to a filter table, and look them up.
 *
 * Both take a batch of keys through the layers, reading each row that it
 * touches once.  Two connections that add the same key reach the same row, and
 * only one can write it, so only one is told that the key is new.
 *
 * A batch writes rows in order of id: the metadata, and then each layer in
 * turn.  Since all batches agree on that order, they cannot deadlock.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "pg/keys/array.h"
#include "pg/keys/read.h"
#include "pg/table/table.h"

PG_FUNCTION_INFO_V1(bf_table_add);
PG_FUNCTION_INFO_V1(bf_table_add_all);
PG_FUNCTION_INFO_V1(bf_table_contains);
PG_FUNCTION_INFO_V1(bf_table_contains_each);

/* A key that is on its way to a row. */
typedef struct Errand
{
	int64 row_id;
	BfShortHash hash;
	uint32 key; /* its index in the batch */
	BfRowAnswer answer;
} Errand;

/*
 * Within a row, keys keep the caller's order.  Then it is the first of two
 * equal keys that is new, and which keys overflow has nothing to do with their
 * hashes, so the row's blocks fill evenly.
 */
#define ST_SORT sort_errands
#define ST_ELEMENT_TYPE Errand
#define ST_COMPARE(a, b) \
	((a)->row_id != (b)->row_id ? ((a)->row_id < (b)->row_id ? -1 : 1) : \
								  (int) (a)->key - (int) (b)->key)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Answer the errands for one row, and when adding put in the keys that it has room for. */
static void
visit_row(BfTable *table, Errand *errands, size_t n)
{
	bool adding = table->use == BF_TABLE_ADD;
	bool changed;
	BfRowVersion old;
	BfRow row;

	do
	{
		CHECK_FOR_INTERRUPTS();
		old = bf_table_read_row(table, errands[0].row_id, &row);
		changed = false;
		for (size_t i = 0; i < n; i++)
		{
			errands[i].answer = bf_row_probe(&row, &table->meta, errands[i].hash, adding);
			changed |= adding && errands[i].answer == BF_ROW_LACKS_KEY;
		}
	} while (changed && !bf_table_swap_row(table, &row, old));
}

static void
visit_layer(BfTable *table, uint32 layer, Errand *errands, size_t n)
{
	MemoryContext row_context = AllocSetContextCreate(CurrentMemoryContext, "bloomfilter table row",
													  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(row_context);

	for (size_t i = 0; i < n; i++)
		errands[i].row_id = bf_row_id(&table->meta, layer, errands[i].hash);
	sort_errands(errands, n);

	for (size_t start = 0, end = 0; start < n; start = end)
	{
		while (end < n && errands[end].row_id == errands[start].row_id)
			end++;
		visit_row(table, errands + start, end - start);
		MemoryContextReset(row_context);
	}
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(row_context);
}

/* Find which keys were present, adding the others if the table was opened for that. */
static void
visit_layers(BfTable *table, Errand *errands, size_t n, bool *present)
{
	for (uint32 layer = 1; layer <= table->meta.header.nlayers && n > 0; layer++)
	{
		size_t overflowed = 0;

		visit_layer(table, layer, errands, n);
		for (size_t i = 0; i < n; i++)
		{
			present[errands[i].key] = errands[i].answer == BF_ROW_HAS_KEY;
			if (errands[i].answer == BF_ROW_IS_FULL)
				errands[overflowed++] = errands[i];
		}
		n = overflowed;
	}

	if (n > 0 && table->use == BF_TABLE_ADD)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("filter table \"%s\" cannot grow further",
							   RelationGetRelationName(table->relation))));
}

/*
 * Returns whether the table has a kind of key, as after an add it must.  If two
 * first adds race, the loser finds the winner's kind.
 */
static bool
settle_kind(BfTable *table, BfKeyReader *reader, Datum key)
{
	while (table->meta.header.kind == BF_KIND_NONE)
	{
		bf_key_adopt_kind(reader, &table->meta.header, key);
		if (table->use != BF_TABLE_ADD)
			return false;
		bf_table_swap_meta(table);
		bf_table_read_meta(table);
	}
	return true;
}

static Errand *
make_errands(const BfTable *table, BfKeyReader *reader, const Datum *keys, size_t n)
{
	Errand *errands = palloc_extended(n * sizeof(Errand), MCXT_ALLOC_HUGE);
	BfHash hashes[BF_BATCH];

	for (size_t i = 0; i < n; i++)
	{
		if (i % BF_BATCH == 0)
		{
			CHECK_FOR_INTERRUPTS();
			bf_key_hash(reader, &table->meta.header, keys + i, Min(n - i, BF_BATCH), hashes);
		}
		errands[i] = (Errand){.hash = bf_shorten(&hashes[i % BF_BATCH]), .key = (uint32) i};
	}
	return errands;
}

/* The answer for each key: whether it is new when adding, or else whether it is present. */
static bool *
answer_keys(FunctionCallInfo fcinfo, BfTableUse use, const Datum *keys, size_t n)
{
	BfKeyReader *reader = bf_key_reader_for_call(fcinfo, PG_GET_COLLATION());
	bool *answers = palloc0(n * sizeof(bool));
	BfTable table;

	bf_table_open(&table, PG_GETARG_OID(0), use);
	if (n > 0)
	{
		bool has_kind = settle_kind(&table, reader, keys[0]);

		bf_table_check_ends(&table);
		if (has_kind)
		{
			Errand *errands = make_errands(&table, reader, keys, n);

			visit_layers(&table, errands, n, answers);
			pfree(errands);
		}
	}
	bf_table_close(&table);

	for (size_t i = 0; i < n && use == BF_TABLE_ADD; i++)
		answers[i] = !answers[i];
	return answers;
}

static Datum
answer_array(FunctionCallInfo fcinfo, BfTableUse use)
{
	BfKeyArray keys = bf_key_array(PG_GETARG_DATUM(1));

	return bf_answer_array(&keys, answer_keys(fcinfo, use, keys.values, keys.nvalues));
}

static void
require_table(FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(0))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("cannot add to a null filter table")));
}

Datum
bf_table_add(PG_FUNCTION_ARGS)
{
	require_table(fcinfo);
	if (PG_ARGISNULL(1))
		PG_RETURN_NULL();
	PG_RETURN_BOOL(*answer_keys(fcinfo, BF_TABLE_ADD, &PG_GETARG_DATUM(1), 1));
}

Datum
bf_table_add_all(PG_FUNCTION_ARGS)
{
	require_table(fcinfo);
	if (PG_ARGISNULL(1))
		PG_RETURN_NULL();
	return answer_array(fcinfo, BF_TABLE_ADD);
}

Datum
bf_table_contains(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(*answer_keys(fcinfo, BF_TABLE_READ, &PG_GETARG_DATUM(1), 1));
}

Datum
bf_table_contains_each(PG_FUNCTION_ARGS)
{
	return answer_array(fcinfo, BF_TABLE_READ);
}
