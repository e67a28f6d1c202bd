/*
 * admin.c
 *		Functions on a filter table as a whole.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "common/pg_prng.h"

#include "pg/base/errors.h"
#include "pg/filter/inspect.h"
#include "pg/filter/value.h"
#include "pg/table/table.h"

PG_FUNCTION_INFO_V1(bf_table_create);
PG_FUNCTION_INFO_V1(bf_table_info);
PG_FUNCTION_INFO_V1(bf_table_snapshot);
PG_FUNCTION_INFO_V1(bf_table_clear);

/* An open table and the totals over its rows. */
typedef struct Survey
{
	BfTable table;
	BfSegmentTotals totals;
} Survey;

Datum
bf_table_create(PG_FUNCTION_ARGS)
{
	BfTableMeta meta;
	BfError error;

	if (!bf_meta_plan(&meta, PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2), PG_GETARG_INT32(3), &error))
		bf_raise(&error);

	/* This gives the table a stamp of its own, so that no other's rows pass for its rows. */
	meta.generation = pg_prng_uint64(&pg_global_prng_state);
	PG_RETURN_OID(bf_table_define(PG_GETARG_TEXT_PP(0), &meta));
}

static void
add_to_totals(const BfSegment *segment, void *arg)
{
	Survey *survey = arg;

	bf_totals_add_segment(&survey->totals, &survey->table.meta, segment);
}

/* This validates every row on the way. */
static Survey *
survey_table(Oid relid, BfTableUse use)
{
	Survey *survey = palloc0(sizeof(Survey));

	bf_table_open(&survey->table, relid, use);
	bf_table_visit_segments(&survey->table, add_to_totals, survey);
	return survey;
}

Datum
bf_table_info(PG_FUNCTION_ARGS)
{
	Survey *survey = survey_table(PG_GETARG_OID(0), BF_TABLE_READ);
	BfSummary summary = bf_totals_summarize(&survey->totals, &survey->table.meta);

	bf_table_close(&survey->table);
	return bf_info_row(fcinfo, &summary);
}

static void
add_to_snapshot(const BfSegment *segment, void *filter)
{
	bf_snapshot_add_segment(filter, segment);
}

Datum
bf_table_snapshot(PG_FUNCTION_ARGS)
{
	Survey *survey = survey_table(PG_GETARG_OID(0), BF_TABLE_READ);
	BfFilter filter;
	BfError error;

	if (!bf_snapshot_create(&filter, &survey->table.meta, &survey->totals, bf_resize_value, &error))
		bf_raise(&error);
	bf_table_visit_segments(&survey->table, add_to_snapshot, &filter);
	bf_table_close(&survey->table);
	return bf_value_datum(&filter);
}

Datum
bf_table_clear(PG_FUNCTION_ARGS)
{
	BfTable *table;

	if (IsolationUsesXactSnapshot())
		ereport(ERROR, (errcode(ERRCODE_INVALID_TRANSACTION_STATE),
						errmsg("bf_table_clear() requires the READ COMMITTED isolation level"),
						errdetail("With an older snapshot, refilling the table would miss keys "
								  "that were added while waiting for its lock.")));

	table = &survey_table(PG_GETARG_OID(0), BF_TABLE_CLEAR)->table;
	bf_table_delete_rows(table);
	table->meta.generation++;
	table->meta.header.kind = BF_KIND_NONE;
	table->meta.header.fingerprint = 0;

	/* Our lock keeps out every other writer, but not the table's own triggers. */
	if (!bf_table_swap_meta(table))
		ereport(ERROR, (errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
						errmsg("filter table was changed while it was being cleared")));
	bf_table_close(table);
	PG_RETURN_VOID();
}
