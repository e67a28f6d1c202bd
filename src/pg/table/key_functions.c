/*
 * key_functions.c
 *		The SQL functions that add keys to a filter table, look them up, count and remove them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "pg/filter/hasher.h"
#include "pg/keys/array.h"
#include "pg/keys/call.h"
#include "pg/table/following.h"
#include "pg/table/pending.h"

PG_FUNCTION_INFO_V1(bf_table_add);
PG_FUNCTION_INFO_V1(bf_table_add_all);
PG_FUNCTION_INFO_V1(bf_table_contains);
PG_FUNCTION_INFO_V1(bf_table_contains_each);
PG_FUNCTION_INFO_V1(bf_table_count);
PG_FUNCTION_INFO_V1(bf_table_remove);
PG_FUNCTION_INFO_V1(bf_table_remove_all);

/* What a call site keeps between calls. */
typedef struct CallSite
{
	BfHasher hasher;
	Oid checked_table; /* whose first and last rows were checked (ends.c), and when */
	TimestampTz checked_statement;
	CommandId checked_command;
} CallSite;

static BfRequest *
make_requests(const BfTable *table, BfHasher *hasher, const Datum *keys, size_t n)
{
	BfRequest *requests = palloc_extended(n * sizeof(BfRequest), MCXT_ALLOC_HUGE);
	BfHash hashes[BF_BATCH];

	Assert(n <= PG_INT32_MAX);
	for (size_t i = 0; i < n; i++)
	{
		if (i % BF_BATCH == 0)
		{
			CHECK_FOR_INTERRUPTS();
			bf_hash_keys(hasher, &table->meta.header, keys + i, Min(n - i, BF_BATCH), hashes);
		}
		requests[i] = (BfRequest){.hash = bf_shorten(&hashes[i % BF_BATCH]), .key = (uint32) i};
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

/*
 * Has this call site checked the table's first and last rows in the current command?  Once is
 * enough for a command that calls us for each of its rows.
 */
static bool
ends_were_checked(const CallSite *site, const BfTable *table)
{
	return site->checked_table == RelationGetRelid(table->relation) &&
		   site->checked_statement == GetCurrentStatementStartTimestamp() &&
		   site->checked_command == GetCurrentCommandId(false);
}

static void
note_ends_checked(CallSite *site, const BfTable *table)
{
	site->checked_table = RelationGetRelid(table->relation);
	site->checked_statement = GetCurrentStatementStartTimestamp();
	site->checked_command = GetCurrentCommandId(false);
}

static void
answer_keys(BfTable *table, BfHasher *hasher, BfTableAction action, const Datum *keys, size_t n,
			int64 *copies)
{
	Assert(n > 0);
	if (action == BF_ACTION_ADD)
		bf_table_settle_kind(table, hasher, keys[0]);
	if (table->meta.header.kind != BF_KIND_NONE)
	{
		BfRequest *requests = make_requests(table, hasher, keys, n);

		bf_table_visit_keys(table, action, requests, n, copies);
		if (table->changes != NULL)
			bf_pending_adjust_answers(table, requests, n, copies);
		pfree(requests);
	}
	else
	{
		BfHeader scratch = table->meta.header;

		/* Every key is absent, but one that could never be added is still an error. */
		bf_hasher_adopt_kind(hasher, &scratch, keys[0]);
		if (table->use == BF_TABLE_READ)
			bf_table_check_ends(table);
	}
}

/* Act on each key in turn, and return how many copies of it there were just before. */
static int64 *
act_on_keys(FunctionCallInfo fcinfo, BfTableAction action, const Datum *keys, size_t n)
{
	CallSite *site = call_site(fcinfo);
	int64 *copies = palloc0(n * sizeof(int64));
	BfTable table;

	bf_table_open(&table, PG_GETARG_OID(0),
				  action == BF_ACTION_ADD	 ? BF_TABLE_ADD :
				  action == BF_ACTION_REMOVE ? BF_TABLE_REMOVE :
											   BF_TABLE_READ);
	if (action == BF_ACTION_REMOVE)
		bf_table_require_not_following(&table);
	bf_table_require_action(&table, action);
	bf_table_require_all_keys(&table);
	if (table.use == BF_TABLE_READ)
		bf_pending_show(&table);
	else
		bf_pending_write_early(&table);
	table.ends_checked = ends_were_checked(site, &table);
	if (n > 0)
		answer_keys(&table, &site->hasher, action, keys, n, copies);
	if (table.ends_checked)
		note_ends_checked(site, &table);
	bf_table_close(&table);
	return copies;
}

/* An add says whether its key is new, and the others whether it was there. */
static bool
as_bool(BfTableAction action, int64 copies)
{
	return action == BF_ACTION_ADD ? copies == 0 : copies > 0;
}

/*
 * Return whether the key or array of keys is not NULL, and raise an error if the table is NULL.
 * The functions that write are not strict, so that a misspelled table name that became NULL does
 * not pass unnoticed.
 */
static bool
has_keys(FunctionCallInfo fcinfo, BfTableAction action)
{
	if (PG_ARGISNULL(0))
		ereport(ERROR,
				(errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				 action == BF_ACTION_ADD ? errmsg("cannot add to a null filter table") :
										   errmsg("cannot remove from a null filter table")));
	return !PG_ARGISNULL(1);
}

static Datum
act_on_key(FunctionCallInfo fcinfo, BfTableAction action)
{
	if (!has_keys(fcinfo, action))
		PG_RETURN_NULL();
	PG_RETURN_BOOL(as_bool(action, *act_on_keys(fcinfo, action, &PG_GETARG_DATUM(1), 1)));
}

static Datum
act_on_array(FunctionCallInfo fcinfo, BfTableAction action)
{
	BfKeyArray keys;
	int64 *copies;
	bool *answers;

	if (!has_keys(fcinfo, action))
		PG_RETURN_NULL();
	keys = bf_key_array(PG_GETARG_DATUM(1));
	copies = act_on_keys(fcinfo, action, keys.values, keys.nvalues);
	answers = palloc(keys.nvalues * sizeof(bool));
	for (size_t i = 0; i < keys.nvalues; i++)
		answers[i] = as_bool(action, copies[i]);
	pfree(copies);
	return bf_answer_array(&keys, answers);
}

Datum
bf_table_add(PG_FUNCTION_ARGS)
{
	return act_on_key(fcinfo, BF_ACTION_ADD);
}

Datum
bf_table_add_all(PG_FUNCTION_ARGS)
{
	return act_on_array(fcinfo, BF_ACTION_ADD);
}

Datum
bf_table_contains(PG_FUNCTION_ARGS)
{
	return act_on_key(fcinfo, BF_ACTION_FIND);
}

Datum
bf_table_contains_each(PG_FUNCTION_ARGS)
{
	return act_on_array(fcinfo, BF_ACTION_FIND);
}

Datum
bf_table_count(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(*act_on_keys(fcinfo, BF_ACTION_COUNT, &PG_GETARG_DATUM(1), 1));
}

Datum
bf_table_remove(PG_FUNCTION_ARGS)
{
	return act_on_key(fcinfo, BF_ACTION_REMOVE);
}

Datum
bf_table_remove_all(PG_FUNCTION_ARGS)
{
	return act_on_array(fcinfo, BF_ACTION_REMOVE);
}
