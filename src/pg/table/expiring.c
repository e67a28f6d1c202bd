/*
 * expiring.c
 *		The SQL functions that only an expiring filter table has.
 *
 * The rules for when a key expires are in core/table/forgetting.c.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "common/int.h"
#include "utils/timestamp.h"

#include "core/table/forgetting.h"
#include "pg/base/errors.h"
#include "pg/table/table.h"

PG_FUNCTION_INFO_V1(bf_table_create_expiring);
PG_FUNCTION_INFO_V1(bf_table_expire);

/* A key must not expire early, so every month counts as one of the longest. */
#define DAYS_PER_LONGEST_MONTH 31

/*
 * Convert a lifetime to microseconds, or raise an error if that overflows.  An infinite interval
 * needs no special case: its fields are all at their limits, so it overflows too.
 */
static int64
lifetime_in_microseconds(const Interval *lifetime)
{
	int64 days = (int64) lifetime->month * DAYS_PER_LONGEST_MONTH + lifetime->day;
	int64 result;

	if (pg_mul_s64_overflow(days, USECS_PER_DAY, &result) ||
		pg_add_s64_overflow(result, lifetime->time, &result))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("lifetime is out of range"),
				 errhint("For keys that never expire, use bf_table_create().")));
	return result;
}

Datum
bf_table_create_expiring(PG_FUNCTION_ARGS)
{
	BfTableMeta meta;
	BfError error;

	if (!bf_meta_plan_expiring(&meta, PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(3),
							   lifetime_in_microseconds(PG_GETARG_INTERVAL_P(2)), &error))
		bf_raise(&error);
	meta.header.secret = bf_random_secret();
	PG_RETURN_OID(bf_table_define(PG_GETARG_TEXT_PP(0), &meta));
}

/* Drop the expired keys of every row, and count them.  Only rows that have some are written. */
static int64
expire_rows(BfTable *table)
{
	BfRowScan scan;
	int64 expired = 0;

	Assert(table->use == BF_TABLE_EXPIRE && table->meta.lifetime > 0);
	bf_table_begin_scan(&scan, table, ForwardScanDirection);
	for (const BfRow *row; (row = scan.reader.next(&scan.reader)) != NULL;)
	{
		BfVisit visit = {.action = BF_ACTION_EXPIRE};

		bf_table_visit_row(table, row->id, &visit);
		expired += visit.expired;
	}
	bf_table_end_scan(&scan);
	return expired;
}

Datum
bf_table_expire(PG_FUNCTION_ARGS)
{
	BfTable table;
	int64 expired = 0;

	bf_table_open(&table, PG_GETARG_OID(0), BF_TABLE_EXPIRE);
	bf_table_require_action(&table, BF_ACTION_EXPIRE);

	/*
	 * A table with no kind of key had no rows when we read its metadata.  Any that a
	 * concurrent first add has made since would fail their checksums under that metadata.
	 */
	if (table.meta.header.kind != BF_KIND_NONE)
		expired = expire_rows(&table);
	bf_table_close(&table);
	PG_RETURN_INT64(expired);
}
