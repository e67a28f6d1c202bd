/*
 * keys.c
 *		Add keys to a filter table, and look them up.
 *
 * Both take a batch of keys through the layers, reading each segment that it
 * touches once.  Two connections that add the same key reach the same segment, and
 * only one can write it, so only one is told that the key is new.
 *
 * A batch writes segments in order of id: the metadata, and then each layer in
 * turn.  Since all batches agree on that order, they cannot deadlock.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "pg/filter/hasher.h"
#include "pg/keys/array.h"
#include "pg/keys/call.h"
#include "pg/table/table.h"

PG_FUNCTION_INFO_V1(bf_table_add);
PG_FUNCTION_INFO_V1(bf_table_add_all);
PG_FUNCTION_INFO_V1(bf_table_contains);
PG_FUNCTION_INFO_V1(bf_table_contains_each);

/* What a call site keeps between calls. */
typedef struct CallSite
{
	BfHasher hasher;
	Oid checked_table;
	TimestampTz checked_statement;
	CommandId checked_command;
} CallSite;

/* One key of a batch, and the segment that it must be looked for in next. */
typedef struct Request
{
	int64 segment_id;
	BfShortHash hash;
	uint32 key; /* its index in the batch */
	BfSegmentAnswer answer;
} Request;

/*
 * Within a segment, keys keep the caller's order.  Then it is the first of two
 * equal keys that is new, and which keys overflow has nothing to do with their
 * hashes, so the segment's blocks fill evenly.
 */
#define ST_SORT sort_requests
#define ST_ELEMENT_TYPE Request
#define ST_COMPARE(a, b) \
	((a)->segment_id != (b)->segment_id ? ((a)->segment_id < (b)->segment_id ? -1 : 1) : \
										  (int) (a)->key - (int) (b)->key)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Answer the requests for one segment, and when adding put in the keys that it has room for. */
static void
visit_segment(BfTable *table, Request *requests, size_t n)
{
	bool adding = table->use == BF_TABLE_ADD;
	bool changed;
	BfRowVersion old;
	BfSegment segment;

	do
	{
		CHECK_FOR_INTERRUPTS();
		old = bf_table_read_segment(table, requests[0].segment_id, &segment);
		changed = false;
		for (size_t i = 0; i < n; i++)
		{
			requests[i].answer = bf_segment_probe(&segment, &table->meta, requests[i].hash, adding);
			changed |= adding && requests[i].answer == BF_SEGMENT_LACKS_KEY;
		}
	} while (changed && !bf_table_swap_segment(table, &segment, old));
}

static void
visit_layer(BfTable *table, uint32 layer, Request *requests, size_t n)
{
	MemoryContext segment_context = AllocSetContextCreate(
		CurrentMemoryContext, "bloomfilter table segment", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(segment_context);

	for (size_t i = 0; i < n; i++)
		requests[i].segment_id = bf_segment_id(&table->meta, layer, requests[i].hash);
	sort_requests(requests, n);

	for (size_t start = 0, end = 0; start < n; start = end)
	{
		while (end < n && requests[end].segment_id == requests[start].segment_id)
			end++;
		visit_segment(table, requests + start, end - start);
		MemoryContextReset(segment_context);
	}
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(segment_context);
}

/* Find which keys were present, adding the others if the table was opened for that. */
static void
visit_layers(BfTable *table, Request *requests, size_t n, bool *present)
{
	for (uint32 layer = 1; layer <= table->meta.header.nlayers && n > 0; layer++)
	{
		size_t overflowed = 0;

		visit_layer(table, layer, requests, n);
		for (size_t i = 0; i < n; i++)
		{
			present[requests[i].key] = requests[i].answer == BF_SEGMENT_HAS_KEY;
			if (requests[i].answer == BF_SEGMENT_IS_FULL)
				requests[overflowed++] = requests[i];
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
settle_kind(BfTable *table, BfHasher *hasher, Datum key)
{
	while (table->meta.header.kind == BF_KIND_NONE)
	{
		bf_hasher_adopt_kind(hasher, &table->meta.header, key);
		if (table->use != BF_TABLE_ADD)
			return false;
		bf_table_swap_meta(table);
		bf_table_read_meta(table);
	}
	return true;
}

static Request *
make_requests(const BfTable *table, BfHasher *hasher, const Datum *keys, size_t n)
{
	Request *requests = palloc_extended(n * sizeof(Request), MCXT_ALLOC_HUGE);
	BfHash hashes[BF_BATCH];

	for (size_t i = 0; i < n; i++)
	{
		if (i % BF_BATCH == 0)
		{
			CHECK_FOR_INTERRUPTS();
			bf_hash_keys(hasher, &table->meta.header, keys + i, Min(n - i, BF_BATCH), hashes);
		}
		requests[i] = (Request){.hash = bf_shorten(&hashes[i % BF_BATCH]), .key = (uint32) i};
	}
	return requests;
}

static CallSite *
call_site(FunctionCallInfo fcinfo)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (call->fn_extra == NULL)
	{
		CallSite *site = MemoryContextAllocZero(call->fn_mcxt, sizeof(CallSite));

		bf_hasher_init(&site->hasher, bf_key_argument_type(fcinfo), PG_GET_COLLATION(),
					   call->fn_mcxt);
		call->fn_extra = site;
	}
	return call->fn_extra;
}

/* Once is enough for a command that calls us for each of its rows. */
static void
check_ends_once(CallSite *site, BfTable *table)
{
	if (site->checked_table == RelationGetRelid(table->relation) &&
		site->checked_statement == GetCurrentStatementStartTimestamp() &&
		site->checked_command == GetCurrentCommandId(false))
		return;
	bf_table_check_ends(table);
	site->checked_table = RelationGetRelid(table->relation);
	site->checked_statement = GetCurrentStatementStartTimestamp();
	site->checked_command = GetCurrentCommandId(false);
}

/* The answer for each key: whether it is new when adding, or else whether it is present. */
static bool *
answer_keys(FunctionCallInfo fcinfo, BfTableUse use, const Datum *keys, size_t n)
{
	CallSite *site = call_site(fcinfo);
	BfHasher *hasher = &site->hasher;
	bool *answers = palloc0(n * sizeof(bool));
	BfTable table;

	bf_table_open(&table, PG_GETARG_OID(0), use);
	if (n > 0)
	{
		bool has_kind = settle_kind(&table, hasher, keys[0]);

		check_ends_once(site, &table);
		if (has_kind)
		{
			Request *requests = make_requests(&table, hasher, keys, n);

			visit_layers(&table, requests, n, answers);
			pfree(requests);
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
