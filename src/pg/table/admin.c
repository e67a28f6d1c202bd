/*
 * admin.c
 *		Functions on a filter table as a whole.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "utils/rel.h"

#include "core/table/forgetting.h"
#include "core/table/segments.h"
#include "pg/base/errors.h"
#include "pg/filter/inspect.h"
#include "pg/filter/key_type.h"
#include "pg/filter/value.h"
#include "pg/table/following.h"
#include "pg/table/pending.h"

PG_FUNCTION_INFO_V1(bf_table_create);
PG_FUNCTION_INFO_V1(bf_table_create_counting);
PG_FUNCTION_INFO_V1(bf_table_load);
PG_FUNCTION_INFO_V1(bf_table_set_key_type);
PG_FUNCTION_INFO_V1(bf_table_set_secret);
PG_FUNCTION_INFO_V1(bf_table_info);
PG_FUNCTION_INFO_V1(bf_table_snapshot);
PG_FUNCTION_INFO_V1(bf_table_clear);

Datum
bf_table_create(PG_FUNCTION_ARGS)
{
	BfTableMeta meta;
	BfError error;

	if (!bf_meta_plan_plain(&meta, PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2), PG_GETARG_INT32(3),
							&error))
		bf_raise(&error);
	meta.header.secret = bf_random_secret();
	PG_RETURN_OID(bf_table_define(PG_GETARG_TEXT_PP(0), &meta));
}

Datum
bf_table_create_counting(PG_FUNCTION_ARGS)
{
	BfTableMeta meta;
	BfError error;

	if (!bf_meta_plan_counting(&meta, PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2), &error))
		bf_raise(&error);
	meta.header.secret = bf_random_secret();
	PG_RETURN_OID(bf_table_define(PG_GETARG_TEXT_PP(0), &meta));
}

static void
insert_row(void *state, const BfRow *row)
{
	BfRow copy = {row->id, memcpy(bf_resize_value(NULL, row->size), row->data, row->size),
				  row->size};

	if (!bf_table_swap_row(state, &copy, (BfRowVersion){NULL}))
		ereport(ERROR, (errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
						errmsg("filter table was changed while it was being loaded")));
	pfree(DatumGetPointer(bf_finish_value(copy.data, copy.size)));
}

Datum
bf_table_load(PG_FUNCTION_ARGS)
{
	BfFilter filter;
	BfTableMeta meta;
	BfTable table;
	BfError error;
	Oid relid;

	bf_value_copy(&filter, PG_GETARG_DATUM(1));
	if (!bf_meta_plan_for_snapshot(&meta, &filter, &error))
		bf_raise(&error);
	relid = bf_table_define(PG_GETARG_TEXT_PP(0), &meta);
	bf_table_open(&table, relid, BF_TABLE_ADD);
	bf_rows_from_snapshot(&table.meta, &filter, insert_row, &table);
	bf_table_close(&table);
	PG_RETURN_OID(relid);
}

Datum
bf_table_set_key_type(PG_FUNCTION_ARGS)
{
	BfHasher hasher;
	BfTable table;

	bf_hasher_init_declared(&hasher, PG_GETARG_OID(1));
	bf_table_open(&table, PG_GETARG_OID(0), BF_TABLE_SET_KEY_TYPE);
	bf_table_settle_kind(&table, &hasher, (Datum) 0);
	bf_hasher_require_suits(&hasher, &table.meta.header);
	bf_table_check_ends(&table);
	bf_table_close(&table);
	PG_RETURN_VOID();
}

/* Convert a bytea to a secret.  The error message must not reveal its bytes. */
static BfSecret
secret_argument(const bytea *bytes)
{
	if (VARSIZE_ANY_EXHDR(bytes) != BF_SECRET_SIZE)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("secret must have %d bytes", BF_SECRET_SIZE),
						errdetail("It has %zu.", (size_t) VARSIZE_ANY_EXHDR(bytes))));
	return bf_secret_from((const uint8_t *) VARDATA_ANY(bytes));
}

/*
 * Set the secret of a table that has no keys.  Rows that remain from removed or expired keys are
 * deleted.
 */
Datum
bf_table_set_secret(PG_FUNCTION_ARGS)
{
	BfSecret secret = PG_ARGISNULL(1) ? (BfSecret){0} : secret_argument(PG_GETARG_BYTEA_PP(1));
	BfTable table;

	if (PG_ARGISNULL(0))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("cannot set the secret of a null filter table")));
	bf_table_open(&table, PG_GETARG_OID(0), BF_TABLE_SET_SECRET);
	if (IsolationUsesXactSnapshot())
		bf_table_check_rows_current(&table);
	bf_pending_write_early(&table);
	if (bf_table_summarize(&table).estimate.count > 0)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("cannot change the secret of filter table \"%s\"",
							   RelationGetRelationName(table.relation)),
						errdetail("It has keys, which would no longer be found."),
						errhint("Set the secret before adding keys or following a column.")));
	table.meta.header.secret = secret;
	bf_table_reset(&table, table.meta);
	bf_pending_discard(PG_GETARG_OID(0));
	bf_table_close(&table);
	PG_RETURN_VOID();
}

Datum
bf_table_info(PG_FUNCTION_ARGS)
{
	BfTable table;
	BfSummary summary;

	bf_table_open(&table, PG_GETARG_OID(0), BF_TABLE_READ);
	bf_pending_show(&table);
	summary = bf_table_summarize(&table);
	bf_table_close(&table);
	return bf_info_row(fcinfo, &summary);
}

static uint8_t *
resize_scratch(uint8_t *old, size_t size)
{
	return old != NULL ? repalloc(old, size) : palloc(size);
}

Datum
bf_table_snapshot(PG_FUNCTION_ARGS)
{
	BfTable table;
	BfRowScan scan;
	BfFilter filter;
	BfError error;

	bf_table_open(&table, PG_GETARG_OID(0), BF_TABLE_READ);
	bf_table_require_all_keys(&table);
	bf_pending_show(&table);
	bf_table_begin_scan(&scan, &table, ForwardScanDirection);
	if (!table.meta.type->snapshot(&table.meta, &scan.reader, &filter, bf_resize_value,
								   resize_scratch, &error))
		bf_table_raise(&table, &error);
	bf_table_end_scan(&scan);
	if (table.changes != NULL)
		bf_pending_adjust_snapshot(&table, &filter);
	bf_table_close(&table);
	return bf_value_datum(&filter);
}

Datum
bf_table_clear(PG_FUNCTION_ARGS)
{
	BfTable table;

	bf_table_require_read_committed("bf_table_clear()");
	bf_table_open(&table, PG_GETARG_OID(0), BF_TABLE_CLEAR);
	bf_table_require_not_following(&table);
	(void) bf_table_summarize(&table); /* check the rows before deleting them */
	table.meta.header.kind = BF_KIND_NONE;
	table.meta.header.row_signature = 0;
	bf_table_reset(&table, table.meta);
	bf_pending_discard(PG_GETARG_OID(0));
	bf_table_close(&table);
	PG_RETURN_VOID();
}
